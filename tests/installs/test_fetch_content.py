import json
import os

from stranger import ROOT, run

DEBIAN_PACKAGES = ["libdw-dev", "zlib1g-dev", "nlohmann-json3-dev", "libxxhash-dev"]


def test_with_the_systems_compiler_and_packages_and_no_optional_part(repository, tmp_path):
    assert " ".join(DEBIAN_PACKAGES) in (ROOT / "README.md").read_text()
    run(ROOT / "scripts/unpack-debian-packages", tmp_path / "debian", *DEBIAN_PACKAGES, "libtrilinos-kokkos-dev")
    options = [f"-DREPOSITORY=file://{repository}", f"-DCMAKE_PREFIX_PATH={tmp_path}/debian/usr"]
    options += [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Torch", "MPI", "CUDAToolkit")]
    build = tmp_path / "build"
    run("cmake", "-S", ROOT / "tests/installs/fetch_content", "-B", build, *options)
    targets = ["probe", "courier", "views"]
    assert "warning" not in run("cmake", "--build", build, "--parallel", os.cpu_count(), "--target", *targets)

    report = json.loads(run(build / "probe"))
    assert [finding["path"] for finding in report["findings"]] == ["task.store.file", "task.hook.trace"]
    assert run("sh", "-c", "./courier pack | ./courier run", cwd=build) == "answer 1"
    assert run("sh", "-c", "./views pack | ./views run", cwd=build) == run(build / "views", "here")
    report = json.loads(run(build / "views", "refused"))
    assert sum(row["bytes"] for row in report["tree"]["children"]) == report["total_bytes"]
    refusals = [(finding["code"], finding["path"]) for finding in report["findings"]]
    assert refusals == [("dangling-pointer", "task.row"), ("raw-pointer", "task.borrowed")]
