import os
from pathlib import Path

import pytest

from support.dependencies import missing
from support.farm import Farm
from support.program import ROOT, Opgrid


@pytest.fixture(scope="session")
def reference_models():
    """The folder with models/, awkward/ and faults/, which is kept outside the repository."""
    folder = Path(os.environ.get("OPGRID_TEST_MODELS", ROOT.parent / "shared"))
    if not (folder / "faults" / "expected.json").exists():
        missing(f"the folder of test models ({folder})")
    return folder


@pytest.fixture
def opgrid(tmp_path):
    """The built program, with state of its own."""
    return Opgrid(tmp_path)


@pytest.fixture
def farm(tmp_path):
    """With Redis running, and nothing else yet."""
    (tmp_path / "farm").mkdir()
    farm = Farm(tmp_path / "farm")
    farm.redis = farm.start_redis()
    yield farm
    farm.stop()
