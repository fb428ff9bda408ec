"""What the table tells `lint` of each handle, against the real objects and the real serializers."""

import pickle
import subprocess
import sys

import pytest
from linting import lint, write

ALWAYS = [
    "boto3.client('s3', 'us-east-1', endpoint_url='http://127.0.0.1:9', "
    "aws_access_key_id='x', aws_secret_access_key='x')",
    "concurrent.futures.Future()",
    "concurrent.futures.ThreadPoolExecutor()",
    "csv.reader(open(__file__, 'rb'))",
    "grpc.insecure_channel('127.0.0.1:9')",
    "gzip.open('a.gz', 'wb')",
    "h5py.File('a.h5', 'w')",
    "h5py.File('b.h5', 'w').create_dataset('x', (3,), 'f')",
    "httpx.Client()",
    "mmap.mmap(-1, 10)",
    "multiprocessing.Lock()",
    "multiprocessing.Queue()",
    "multiprocessing.Semaphore()",
    "next(os.scandir())",
    "open('log', 'w')",
    "open(__file__, 'rb')",
    "queue.Queue()",
    "queue.SimpleQueue()",
    "sqlalchemy.create_engine('sqlite://')",
    "sqlite3.connect('')",
    "sqlite3.connect('').cursor()",
    "ssl.create_default_context()",
    "tempfile.NamedTemporaryFile()",
    "tensorboardX.SummaryWriter('events')",
    "threading.Condition()",
    "threading.Event()",
    "threading.Lock()",
    "threading.Semaphore()",
    "threading.Thread()",
    "threading.local()",
    "urllib3.PoolManager()",
    "weakref.ref(os)",
    "(each for each in 'ab')",
]
SOMETIMES = ["open(__file__)", "socket.socket()", "os", "{'a': 1}.keys()", "lambda: 1", "memoryview(b'a')"]
NEVER = [
    "requests.Session()",
    "http.client.HTTPConnection('127.0.0.1')",
    "io.BytesIO()",
    "multiprocessing.RawValue('i').value",
]
MODULES = """boto3, concurrent.futures, csv, grpc, gzip, h5py, http.client, httpx, io, mmap, multiprocessing, os, \
    queue, requests, socket, sqlalchemy, sqlite3, ssl, tempfile, tensorboardX, threading, urllib3, weakref"""
SHIP_POINTS = {
    "pickle": "import pickle; pickle.dumps({})",
    "cloudpickle": "import cloudpickle; cloudpickle.dumps({})",
    "forking": "multiprocessing.get_context('fork').Pool().apply(len, [{}])",
    "dill": "import multiprocess; multiprocess.get_context('fork').Pool().apply(len, [{}])",
}
TRIAL = """
import cloudpickle, multiprocess.reduction, multiprocessing.reduction, pickle, sys
forking, dill = multiprocessing.reduction.ForkingPickler.dumps, multiprocess.reduction.ForkingPickler.dumps
failing = {}
multiprocessing.reduction.ForkingPickler._extra_reducers.pop(type({}.keys()), None)  # Only a Manager's module adds it.
for name, dumps in [("pickle", pickle.dumps), ("cloudpickle", cloudpickle.dumps), ("forking", forking), ("dill", dill)]:
    for text, value in zip(TEXTS, values):
        try:
            dumps(value)
        except Exception:
            failing.setdefault(name, set()).add(text)
pickle.dump(failing, sys.stdout.buffer)
"""
TEXTS = ALWAYS + SOMETIMES + NEVER
HEAD = f"import {MODULES}\nclass Holder:\n    def __init__(self):\n"
MAKE = HEAD + "".join(f"        self.value{index} = {text}\n" for index, text in enumerate(TEXTS))


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handles")
    write(folder, {"trial.py": f"{MAKE}\nTEXTS = {TEXTS!r}\nvalues = list(vars(Holder()).values())\n{TRIAL}"})
    return pickle.loads(subprocess.check_output([sys.executable, "trial.py"], cwd=folder, timeout=300))


@pytest.mark.parametrize("serializer", SHIP_POINTS)
def test_a_finding_is_a_dump_that_fails(serializer, failing, tmp_path):
    write(tmp_path, {"job.py": f"{MAKE}\n{SHIP_POINTS[serializer].format('Holder()')}\n"})
    found = {TEXTS[each["location"]["line"] - HEAD.count("\n") - 1] for each in lint(tmp_path)}
    assert found - failing[serializer] == set()
    expected = {"sqlite3.connect('')", "(each for each in 'ab')"} if serializer == "dill" else failing[serializer]
    assert expected - found == set()
