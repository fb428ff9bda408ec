"""What must work on every system. These tests need only pytest, cloudpickle and dill."""

import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder and the temporary one. No Windows code page has all the letters of their names."""
    work, scratch = tmp_path / "my données Ж 数据", tmp_path / "temp é Ж 数"
    work.mkdir()
    scratch.mkdir()
    monkeypatch.chdir(work)
    for name in ("TMPDIR", "TEMP", "TMP"):
        monkeypatch.setenv(name, str(scratch))
    monkeypatch.setattr("tempfile.tempdir", None)
    yield work
    assert list(scratch.glob("shipscan*")) == []
