import hashlib
import json
import sys
from pathlib import Path

import pytest

from explorer.errors import UserError
from explorer.ui.site import packaging
from explorer.ui.site.build import LISTING, check_free, write_site
from tests.browser.driver import free_port, running


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A folder with a runtime of one small file, and an empty cache."""
    (folder := tmp_path / "published").mkdir()
    (folder / "pyodide.mjs").write_bytes(b"code")
    checksums = {"pyodide.mjs": hashlib.sha256(b"code").hexdigest()}
    monkeypatch.setattr(packaging, "CHECKSUMS", checksums)
    monkeypatch.setattr(packaging.platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return folder


def test_the_runtime_is_fetched_once_and_only_kept_if_it_is_the_pinned_one(published, monkeypatch):
    port = free_port()
    command = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", published, str(port)]
    with running(command, port) as server:
        monkeypatch.setattr(packaging, "PYODIDE_URL", f"{server.url}/missing/")
        with pytest.raises(UserError, match=r"could not be fetched.*--runtime"):
            packaging.runtime_files([])
        monkeypatch.setattr(packaging, "PYODIDE_URL", f"{server.url}/")
        (published / "pyodide.mjs").write_bytes(b"cod")
        with pytest.raises(UserError, match="another checksum"):
            packaging.runtime_files([])
        (published / "pyodide.mjs").write_bytes(b"code")
        assert packaging.runtime_files([]) == {"pyodide.mjs": b"code"}
    assert packaging.runtime_files([]) == {"pyodide.mjs": b"code"}


def test_a_folder_is_checked_too(published, tmp_path):
    assert packaging.runtime_files([tmp_path, published]) == {"pyodide.mjs": b"code"}
    with pytest.raises(UserError, match=r"pyodide\.mjs is not in .*npm install"):
        packaging.runtime_files([tmp_path])
    (published / "pyodide.mjs").write_bytes(b"other")
    with pytest.raises(UserError, match="another checksum"):
        packaging.runtime_files([published])


def test_the_tests_fetch_the_versions_that_are_pinned():
    root = Path(__file__).parents[3]
    tools = json.loads((root / "package.json").read_bytes())["devDependencies"]
    assert tools["pyodide"] == packaging.PYODIDE
    assert f"numpy=={packaging.NUMPY} " in (root / "Makefile").read_text("utf-8")


def test_a_new_site_replaces_the_last_and_nothing_else(tmp_path):
    (tmp_path / ".git").mkdir()
    check_free(tmp_path)
    write_site(tmp_path, {"index.html": b"1", "static/old.js": b""})
    (tmp_path / "CNAME").write_text("mine")
    check_free(tmp_path)
    write_site(tmp_path, {"index.html": b"2", "static/new.js": b""})
    names = {each.name for each in tmp_path.rglob("*") if each.is_file()}
    assert names == {"index.html", "new.js", "CNAME", LISTING}
    (tmp_path / LISTING).unlink()
    for used in tmp_path, tmp_path / "CNAME":
        with pytest.raises(UserError, match="in use"):
            check_free(used)
