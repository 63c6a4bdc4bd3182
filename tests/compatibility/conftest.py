import pytest

from compatibility.releases import RELEASES

assert RELEASES, "no release is recorded, so these tests would all skip"


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of a recorded release."""
    return request.param
