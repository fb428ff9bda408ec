"""What a forked receiver would share. The checks that need PyTorch are in libraries/."""

import contextlib
import functools
import http.client
import socket
import sqlite3
import threading

import pytest
from oracle import findings, scan
from shipscan import Receiver

FORK = Receiver(start_method="fork")


class Rows:
    def __init__(self, held):
        self.held = held

    def __getstate__(self):
        raise AssertionError("a fork pickles nothing")


@pytest.fixture
def database():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        yield connection


def test_a_fork_shares_what_is_open_whatever_getstate_says(database):
    assert findings(Rows(database), receiver=FORK) == ["fork-shared-handle Rows.held"]
    assert findings(Rows([0] * 5000 + [{"db": database}]), receiver=FORK) == [
        "fork-shared-handle Rows.held[5000]['db']"
    ]
    assert findings(Rows([database.cursor(), database.cursor()]), receiver=FORK) == [
        "fork-shared-handle Rows.held[*] x2"
    ]
    assert findings(Rows(database), receiver=FORK, silence_paths=["held"]) == []
    database.close()
    assert findings(Rows([database, threading.Lock(), lambda: 0]), receiver=FORK) == []


def test_a_captured_handle_is_quoted(database):
    report = scan(functools.partial(lambda row: database.execute(row), "x"), receiver=FORK, name="query")
    [finding] = report.findings
    assert (report.ok, finding.path, finding.type) == (True, "query.func.database", "sqlite3.Connection")
    assert "database.execute(row)" in finding.location.source
    assert str(report).startswith("shippable with fork: 1 warning\n")


def test_only_a_connected_socket_or_client_is_shared_with_harm():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(type=socket.SOCK_DGRAM) as metrics:
        metrics.connect(server.getsockname())
        client = http.client.HTTPConnection(*server.getsockname())
        assert findings(Rows([server, metrics, client]), receiver=FORK) == []
        client.connect()
        assert findings(Rows(client), receiver=FORK) == ["fork-shared-handle Rows.held"]
        assert findings(Rows(client.sock), receiver=FORK) == ["fork-shared-handle Rows.held"]
        client.close()


def test_a_task_for_a_running_forked_worker_is_still_pickled():
    assert findings([threading.Lock()], "forking", spawning=False, receiver=FORK) == ["lock object[0]"]


@pytest.mark.parametrize(
    ("receiver", "complaint"),
    [
        ({"gpus": 0}, "takes a shipscan.Receiver"),
        (Receiver(gpus=-1), "gpus"),
        (Receiver(start_method="x"), "start_method"),
    ],
)
def test_an_impossible_receiver_is_refused(receiver, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        scan(1, receiver=receiver)
