import pytest

from support.boards import Rack
from support.tools import write_chain


@pytest.fixture
def rack(tmp_path):
    rack = Rack(tmp_path)
    yield rack
    rack.switch_off()


@pytest.fixture
def model(tmp_path):
    """Two cases and a whole model, since each costs a board several logins."""
    return write_chain(tmp_path, ops=("Relu", "Tanh"))
