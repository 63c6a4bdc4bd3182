import pytest

from support.credentials import Credentials


@pytest.fixture
def credentials(tmp_path):
    return Credentials(tmp_path)


@pytest.fixture
def secure_farm(farm, credentials):
    """With a coordinator that needs TLS and tokens."""
    farm.start_coordinator(*credentials.coordinator_flags())
    return farm
