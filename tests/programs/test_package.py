from programs import HERE, ISOLATED, PROBE_FINDINGS, findings, report_of, run


def test_a_release_build_against_the_installed_package_just_works(prefix, tmp_path):
    with_torch = (prefix / "include/shipscan/torch.hpp").exists()
    options = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWITH_TORCH={with_torch}"]
    run("cmake", "-S", HERE / "consumer", "-B", tmp_path, *options)
    run("cmake", "--build", tmp_path, "--parallel", 1)
    assert findings(report_of(tmp_path / "probe")) == PROBE_FINDINGS
    assert run(*ISOLATED, tmp_path / "launch_probe") == "3 3\n"
    if with_torch:
        assert findings(report_of(tmp_path / "torch_probe")) == [("oversized-view", "object")]
