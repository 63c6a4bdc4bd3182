import pytest

from support.program import ROOT


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test works in its own folder, with state and temporary files of its own."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPGRID_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    return tmp_path / "home"
