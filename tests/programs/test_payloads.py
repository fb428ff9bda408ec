"""A payload opens in the build that made it, and in no other."""

import os
import shutil
import subprocess

import pytest
from programs import HERE, run


@pytest.fixture(scope="module")
def link(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("courier")
    # Type units put the types in a section of their own, which a payload must be able to name.
    flags = ["-std=c++20", "-gdwarf-4", "-fdebug-types-section", "-femit-class-debug-always"]
    run("g++", *flags, "-I", prefix / "include", "-c", HERE / "courier.cpp", "-o", folder / "courier.o")

    def link(name, *options):
        libraries = [*prefix.glob("lib*/libshipscan.a"), *os.environ["SHIPSCAN_LINK_FLAGS"].split(";")]
        run("g++", folder / "courier.o", *options, *libraries, "-o", folder / name)
        return folder / name

    return link


@pytest.fixture(scope="module")
def courier(link):
    return link("courier", "-Wl,--build-id")


def deliver(sender, receiver):
    payload = subprocess.run([sender[0], "pack", *sender[1:]], capture_output=True, check=True).stdout
    return subprocess.run(
        [receiver[0], "run", *receiver[1:]], input=payload, capture_output=True, check=True
    ).stdout.decode()


def test_a_copy_of_the_program_takes_it_and_another_build_does_not(courier, link, tmp_path):
    assert deliver([courier], [shutil.copy(courier, tmp_path / "renamed")]) == "answer 1"
    assert "another build" in deliver([courier], [link("other", "-Wl,--build-id", "-Wl,--defsym=extra=1")])


def test_builds_without_an_id_are_told_apart_too(link):
    first = link("first", "-Wl,--build-id=none")
    assert deliver([first], [first]) == "answer 1"
    assert "another build" in deliver([first], [link("second", "-Wl,--build-id=none", "-Wl,--defsym=extra=1")])


def test_a_stripped_receiver_says_so(courier, tmp_path):
    run("objcopy", "--strip-all", courier, tmp_path / "stripped")
    assert "stripped has no debug info" in deliver([courier], [tmp_path / "stripped"])


def test_a_library_that_is_missing_or_differs_is_named(courier, tmp_path):
    libraries = []
    for number in (2, 3):
        libraries.append(tmp_path / str(number) / "libanswer.so")
        libraries[-1].parent.mkdir()
        source = f'extern "C" int answer() {{ return {number}; }}'
        run("g++", "-shared", "-fPIC", "-xc++", "-", "-o", libraries[-1], input=source)
    assert deliver([courier, libraries[0]], [courier, libraries[0]]) == "answer 2"
    assert "another build of libanswer.so" in deliver([courier, libraries[0]], [courier, libraries[1]])
    assert "needs libanswer.so, which is not loaded" in deliver([courier, libraries[0]], [courier])
