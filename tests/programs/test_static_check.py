"""`shipscan check PROGRAM` and shipscan_check(), as installed."""

import json
import os
import shutil
import subprocess

import pytest
from programs import COMPILERS, HERE, findings, report_of, run

SOURCES = HERE / "static_check"
FULL = {"g++": ("-g", "-femit-class-debug-always"), "clang++": ("-g", "-fstandalone-debug")}


@pytest.fixture(scope="module")
def check(prefix):
    def check(*arguments, status, **options):
        command = [prefix / "bin/shipscan", "check", "--format=json", *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert result.returncode == status, result.stdout + result.stderr
        if status != 2:
            return json.loads(result.stdout)
        [line] = result.stderr.splitlines()
        return line

    return check


@pytest.fixture(scope="module", params=COMPILERS)
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def plain(compiler, tmp_path_factory):
    program = tmp_path_factory.mktemp("plain") / "plain"
    run(compiler, "-g", "-c", SOURCES / "plain.cpp", "-o", program.with_suffix(".o"))
    run(compiler, program.with_suffix(".o"), "-o", program)
    return program


@pytest.fixture(scope="module")
def server(compiler, tmp_path_factory):
    """Two units, each compiled in a folder of its own and with relative paths, as a distribution builds them."""
    root = tmp_path_factory.mktemp("server")
    shutil.copytree(SOURCES, root / "src")
    objects = [root / "build" / part / "unit.o" for part in ("first", "second")]
    for each in objects:
        each.parent.mkdir(parents=True)
        flags = [*FULL[compiler], "-fPIC", f"-ffile-prefix-map={root}=."]
        run(compiler, *flags, "-c", root / "src/many_ways.cpp", "-o", each, cwd=each.parent)
    run(compiler, "-shared", *objects, "-o", root / "server.so")
    return root / "server.so"


def line_with(text, file):
    [number] = [number for number, line in enumerate(file.read_text().splitlines(), 1) if text in line]
    return number


def placed(report):
    return {
        (each["code"], each["path"], each["location"]["file"], each["location"]["line"]) for each in report["findings"]
    }


def ways(report):
    return [(each["path"], each["count"]) for each in report["findings"]]


def test_it_finds_what_a_run_finds_when_every_handle_is_open(compiler, prefix, check, tmp_path):
    program = tmp_path / "all_open"
    libraries = [*prefix.glob("lib*/libshipscan.a"), *os.environ["SHIPSCAN_LINK_FLAGS"].split(";")]
    flags = ["-std=c++20", "-O2", *FULL[compiler], "-I", prefix / "include"]
    run(compiler, *flags, SOURCES / "all_open.cpp", *libraries, "-o", program)
    static = check(program, status=1)
    assert len(static["findings"]) == 6
    assert placed(static) == placed(report_of(program))
    notes = {each["path"]: each["notes"] for each in static["findings"]}
    assert "through the derived class Remote" in notes["task.job.sink.sock"]


def test_members_with_a_declared_way_out_fail_nothing(compiler, prefix, check, tmp_path):
    flags = ["-std=c++20", "-O2", *FULL[compiler], "-I", prefix / "include", "-shared", "-fPIC"]
    run(compiler, *flags, SOURCES / "declared.cpp", "-o", tmp_path / "declared.so")
    report = check(tmp_path / "declared.so", status=1)
    undecided = ["task.cache.disk", "task.cache.entry", "task.cache.loggers[*]", "task.logger"]
    assert sorted(findings(report)) == [("file-handle", "task.reader.trace")] + [("needs-run", at) for at in undecided]


def test_a_type_is_checked_in_a_program_that_never_linked_shipscan(plain, check):
    for name, root in [("data::FileLoader", "FileLoader"), ("::data::Loader<_IO_FILE *>", "Loader"), ("Loader",) * 2]:
        report = check(plain, "--type", name, status=1, cwd=plain.parent)
        assert findings(report) == [("file-handle", f"{root}.source")]
        assert report["findings"][0]["location"]["line"] == line_with("Source source;", SOURCES / "plain.cpp")
    assert findings(check(plain, "--type=Config", "--type=Loader<int>", status=0)) == []
    assert "defines no type ata::Config" in check(plain, "--type=ata::Config", status=2)
    assert not (plain.parent / "mark").exists()


def test_a_lambda_is_named_by_its_line(plain, check):
    refused, fine = (line_with(f"auto {name} =", SOURCES / "plain.cpp") for name in ("refused", "fine"))
    for file in ("plain.cpp", "./static_check/plain.cpp", SOURCES / "plain.cpp"):
        assert findings(check(plain, f"--lambda={file}:{refused}", status=1)) == [("file-handle", "task.files.source")]
    assert findings(check(plain, f"--lambda=plain.cpp:{fine}", status=0)) == []
    assert f"the nearest is on line {fine}" in check(plain, f"--lambda=plain.cpp:{fine + 1}", status=2)
    assert "no lambda in lain.cpp" in check(plain, f"--lambda=lain.cpp:{fine}", status=2)
    assert "as FILE:LINE" in check(plain, "--lambda=plain.cpp", status=2)


def test_what_depends_on_values_is_said_and_fails_nothing(plain, check):
    members = ["hook", "guard", "rows", "context", "plugin", "pipe"]
    report = check(plain, "--type=Undecided", status=0)
    assert findings(report) == [("needs-run", f"Undecided.{member}") for member in members]


def test_each_place_is_reported_once_and_the_surest_first(server, check):
    report = check(server, "--type=Daemon", "--type=Monitor", status=1, cwd=server.parent)
    assert ways(report) == [
        ("Daemon.last.value.value.bytes", 1),
        ("Monitor.layers.left.left.log.file", 2**6 + 2**2 + 1),  # Longer than Daemon.store.journal.file, but surer.
        ("Daemon.store.lock_fd", 1),
        ("Daemon.hook", 1),
    ]
    log = report["findings"][1]
    assert any(note.startswith("reached in 69 ways, from 2 of the checked types") for note in log["notes"])
    assert (log["location"]["file"], log["location"]["source"].strip()) == ("src/many_ways.hpp", "std::FILE* file;")


def test_a_templates_member_is_one_place_for_each_cause(server, check):
    report = check(server, "--type=Slots", status=1)
    assert sorted(ways(report)) == [("Slots.both[0]", 2), ("Slots.hook.value", 1), ("Slots.one.value", 2)]
    rest = check(server, "--type=Slots", "--silence=both[0]", "--silence=one", status=1)
    assert sorted(ways(rest)) == [("Slots.both[1]", 1), ("Slots.hook.value", 1), ("Slots.many.value[*]", 1)]


def test_ways_too_many_to_list_are_still_one_finding(server, check):
    [finding] = check(server, "--type=Layer<60>", "--silence=left", status=1, timeout=60)["findings"]
    assert finding["path"].startswith("Layer.right.left.")
    assert any(note.startswith("reached in 1,000 or more ways") for note in finding["notes"])


def test_a_place_stands_until_every_way_to_it_is_silenced(server, check):
    def silencing(*paths, status):
        return check(server, "--type=Monitor", *(f"--silence={path}" for path in paths), status=status)

    paths = [f"Monitor.layers.{a}.{b}.log.file" for a in ("left", "right") for b in ("left", "right")]
    for silenced, path in enumerate(paths):
        report = silencing(*paths[:silenced], status=1)
        assert (ways(report), report["silenced"]) == ([(path, len(paths) - silenced)], [])
    assert ways(silencing("layers.*.left", status=1)) == [(paths[1], 2)]
    for all_ways in (paths, ["layers"], ["layers.*.*.log"], ["Monitor"], ["file-handle"]):
        assert [(each["path"], each["count"]) for each in silencing(*all_ways, status=0)["silenced"]] == [(paths[0], 4)]


def test_a_way_does_not_go_round_a_circle_of_classes(server, check):
    assert ways(check(server, "--type=Session", status=1)) == [("Session.trace", 1)]
    assert findings(check(server, "--type=Session", "--silence=trace", status=0)) == []
    assert findings(check(server, "--type=Writer", "--silence=out.file", status=0)) == []
    first, second = "Cluster.session.trace", "Cluster.peer.session.trace"
    assert ways(check(server, "--type=Cluster", f"--silence={first}", status=1)) == [(second, 1)]
    assert findings(check(server, "--type=Cluster", f"--silence={first}", f"--silence={second}", status=0)) == []


def test_what_cannot_be_checked_is_never_called_clean(plain, check, tmp_path):
    assert "name one with --type or --lambda" in check(plain, status=2)
    assert "link it first" in check(plain.with_suffix(".o"), "--type=Config", status=2)
    (tmp_path / "cut").write_bytes(plain.read_bytes()[:-100])
    assert "truncated" in check(tmp_path / "cut", "--type=Config", status=2)

    stripped = shutil.copy(plain, tmp_path / "stripped")
    run("objcopy", "--only-keep-debug", stripped, tmp_path / "stripped.debug")
    run("objcopy", "--strip-all", stripped)
    assert "stripped has no debug info" in check(stripped, "--type=Config", status=2)
    run("objcopy", f"--add-gnu-debuglink={tmp_path / 'stripped.debug'}", stripped)
    assert check(stripped, "--type=Config", status=0)["ok"]


def test_libtorchs_types_pass_where_the_adapter_is_linked(build_dir, check):
    assert check(build_dir / "examples/fashion_mnist", status=0)["tree"]["children"]


def test_only_the_refused_task_of_the_data_parallel_example_is_refused(build_dir, check):
    [(code, path)] = findings(check(build_dir / "examples/data_parallel", status=1))
    assert code == "tls-context"
    assert path.startswith("task.dataset.client.")


def test_the_check_fails_the_build_of_the_refused_example_until_it_is_fixed(prefix, tmp_path):
    def build(target):
        command = ["cmake", "--build", tmp_path, "--target", target]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        return result.returncode == 0, result.stdout

    run("cmake", "-S", SOURCES, "-B", tmp_path, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    for target, path in [("demo", "task.dataset.store_.client_.ctx_"), *[("plain", "FileLoader.source")] * 2]:
        built, output = build(target)
        assert not built
        assert f"path: {path} " in output
    run("cmake", tmp_path, "-DSILENCE=source")
    built, output = build("plain")
    assert built
    assert "shippable" not in output
