import pytest

from support.browser import start_browser
from support.page import Page


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def page(browser):
    """A script's error, or anything that the page's policy blocks, fails the test."""
    yield Page(browser)
    assert browser.get_log("browser") == []
