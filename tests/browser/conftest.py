import os

import pytest

from tests.browser.driver import Tab, chromium_path, launch, serving
from tests.conftest import need

_NO_CHROMIUM = "Chromium is not on PATH; install it, or set CHROMIUM to its path"


@pytest.fixture(scope="package")
def browser():
    need(chromium_path(), _NO_CHROMIUM)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch(playwright, is_light=True)


@pytest.fixture(scope="session")
def _server():
    need(chromium_path(), _NO_CHROMIUM)
    flags = os.environ.get("SERVE_FLAGS", "").split()  # --in-browser tries the site's host
    with serving("--max-upload=2", "--workers=1", *flags) as server:
        yield server


@pytest.fixture
def site(_server):
    """The served app's address. The server may log no error during the test."""
    before = len(_server.log())
    yield _server.url
    assert "Traceback" not in _server.log()[before:], _server.log()[before:]


@pytest.fixture(scope="package")
def _window(browser):
    """Shared, so that the browser compiles Bokeh once. A workspace belongs to a tab."""
    return browser.new_context(viewport={"width": 1366, "height": 650})


@pytest.fixture
def tab(_window):
    yield (tab := Tab(None, page=_window.new_page()))
    for page in _window.pages:
        page.close()
    _window.set_offline(False)
    _window.clear_cookies()
    assert tab.outside == []
    assert tab.errors == []
