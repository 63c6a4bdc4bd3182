import pytest

from support.tools import write_chain


@pytest.fixture
def setting(opgrid):
    """A file of a tool's SDK, beside a model."""
    write_chain(opgrid.folder)
    (opgrid.folder / "sdk").mkdir()
    (opgrid.folder / "sdk/setting").write_text("accept")
    return opgrid.folder / "sdk/setting"
