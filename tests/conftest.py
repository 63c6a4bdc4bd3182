import pytest

from support.docker import ensure_base
from support.farm import Farm
from support.program import TEST_MODELS, Opgrid


@pytest.fixture(scope="session")
def reference_models():
    if not (TEST_MODELS / "faults" / "expected.json").exists():
        # Nothing can install them, so CI may lack them too.
        pytest.skip(f"the folder of test models ({TEST_MODELS}) is missing")
    return TEST_MODELS


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """The image that every container of the tests is built on."""
    return ensure_base(tmp_path_factory.mktemp("root"))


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
