"""With debug info in any form that can be read, the answer is exact. With any other, it is never "ok"."""

import functools
import os
import shutil

import pytest
from programs import COMPILERS, HERE, PROBE_FINDINGS, findings, report_of, run

FULL = {"g++": ("-g", "-femit-class-debug-always"), "clang++": ("-g", "-fstandalone-debug")}


@pytest.fixture(scope="module", params=COMPILERS)
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def build(compiler, prefix, tmp_path_factory):
    # The program's own debug info is to be all that there is, however the library was built.
    library = tmp_path_factory.mktemp("library") / "libshipscan.a"
    run("objcopy", "--strip-debug", *prefix.glob("lib*/libshipscan.a"), library)
    libraries = [library, *os.environ["SHIPSCAN_LINK_FLAGS"].split(";")]

    @functools.cache
    def compile_with(flags):
        output = tmp_path_factory.mktemp("object") / "probe.o"
        run(compiler, "-std=c++20", "-O2", *flags, "-I", prefix / "include", "-c", HERE / "probe.cpp", "-o", output)
        return output

    def build(*flags, link=()):
        program = tmp_path_factory.mktemp("program") / "probe"
        run(compiler, compile_with(flags), *link, *libraries, "-o", program)
        return program

    return build


def split_off_debug_info(program, folder="."):
    debug_file = program.parent / folder / "probe.debug"
    debug_file.parent.mkdir(exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug_file)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)
    return debug_file


def refusal(program):
    report = report_of(program)
    assert not report["ok"]
    assert [code for code, _ in findings(report)] == ["no-debug-info"]
    return report["findings"][0]


def test_a_build_without_debug_info_is_told_the_flags(build, compiler):
    finding = refusal(build())
    assert finding["message"].startswith("probe has no debug info")
    assert " ".join(FULL[compiler]) in finding["help"]


def test_line_tables_alone_are_not_enough(build, compiler):
    assert " ".join(FULL[compiler]) in refusal(build("-g1"))["help"]


def test_a_stripped_program_is_refused(build, compiler):
    assert "stripped" in refusal(build(*FULL[compiler], link=["-s"]))["message"]


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_dwarf_is_refused(build, compiler, version):
    assert "-gno-split-dwarf" in refusal(build(*FULL[compiler], version, "-gsplit-dwarf"))["help"]


@pytest.mark.parametrize(("folder", "build_id"), [(".", "sha1"), (".debug", "none")])
def test_a_separate_debug_file_is_read(build, compiler, folder, build_id):
    program = build(*FULL[compiler], link=[f"-Wl,--build-id={build_id}"])
    split_off_debug_info(program, folder)
    assert findings(report_of(program)) == PROBE_FINDINGS


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_the_debug_file_of_another_build_is_ignored(build, compiler, build_id):
    link = [f"-Wl,--build-id={build_id}"]
    program = build(*FULL[compiler], link=link)
    shutil.copy(split_off_debug_info(build(*FULL[compiler], "-fno-rtti", link=link)), split_off_debug_info(program))
    refusal(program)


@pytest.mark.parametrize(
    ("flags", "link"),
    [
        (["-fdebug-types-section", "-gdwarf-4"], []),
        (["-fdebug-types-section", "-gdwarf-5"], []),
        (["-fno-rtti"], []),
        ([], ["-no-pie"]),
        ([], ["-Wl,--compress-debug-sections=zlib"]),
    ],
    ids=" ".join,
)
def test_other_forms_are_read(build, compiler, flags, link):
    assert findings(report_of(build(*FULL[compiler], *flags, link=link))) == PROBE_FINDINGS


def test_plain_g_is_enough_for_the_programs_own_types(build):
    assert findings(report_of(build("-g"))) == PROBE_FINDINGS


def test_managers_that_the_linker_folded_are_ambiguous(build, compiler):
    program = build(*FULL[compiler], "-fno-rtti", "-ffunction-sections", link=["-fuse-ld=lld", "-Wl,--icf=all"])
    assert findings(report_of(program)) == [
        ("file-handle", "task.store.file"),
        ("ambiguous-type", "task.hook"),
        ("ambiguous-type", "task.twin"),
    ]


def test_a_program_whose_file_is_gone_still_reads_itself(build, compiler):
    program = build(*FULL[compiler])
    assert findings(report_of(program, program)) == PROBE_FINDINGS
