import pytest

from tests.browser.driver import Tab, chromium_path, launch, serving
from tests.conftest import need


@pytest.fixture(scope="package")
def browser():
    need(chromium_path(), "Chromium is not on PATH; install it, or set CHROMIUM to its path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def _server(browser):
    with serving("--max-upload=2") as server:
        yield server


@pytest.fixture
def site(_server):
    """The served app's address. The server may log no error during the test."""
    before = len(_server.log())
    yield _server.url
    assert "Traceback" not in _server.log()[before:], _server.log()[before:]


@pytest.fixture
def tab(browser):
    yield (tab := Tab(browser))
    tab.close()
    assert tab.outside == []
    assert tab.errors == []
