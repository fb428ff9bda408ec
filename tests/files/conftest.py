import pytest


@pytest.fixture
def file(tmp_path):
    """Its name says nothing of its format."""
    return tmp_path / "saved.dat"
