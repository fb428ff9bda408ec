import shutil

from programs import ROOT, run


def test_with_no_package_manager_one_line_says_how_to_get_one(tmp_path):
    for tool in ("bash", "cat", "dirname", "head", "sed"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    environment = {"PATH": str(tmp_path), "SHIPSCAN_DEV_DIR": str(tmp_path / "state")}
    [line] = run(ROOT / "dev", "demo", status=2, env=environment).splitlines()
    assert "needs micromamba, mamba or conda; get one with" in line
