from functools import partial

import panel as pn
import pytest

from explorer.ui.hosts import documents


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """The pages laid out so far, by a stand-in for the slow layout."""
    made = []

    def lay_out(name):
        made.append(f"page {len(made)}".encode())
        return made[-1]

    monkeypatch.setattr(documents, "_laid_out_apart", lay_out)
    monkeypatch.setattr(documents.platformdirs, "user_cache_path", lambda name: tmp_path / name)
    return made


def test_a_page_is_laid_out_again_only_when_the_code_changes(builds, monkeypatch):
    assert documents.notebook_page() == documents.notebook_page() == b"page 0"
    monkeypatch.setattr(documents, "_SOURCE", "edited")
    assert documents.notebook_page() == b"page 1"


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_page_is_laid_out_again(builds, tmp_path):
    documents.notebook_page()
    [kept] = tmp_path.rglob("output.pkl")
    kept.write_bytes(kept.read_bytes()[:5])
    assert documents.notebook_page() == b"page 1"


def test_a_page_needs_no_cache_folder(builds, tmp_path):
    (tmp_path / "rbm-explorer").write_text("a file is in the way")
    assert documents.notebook_page() == b"page 0"


@pytest.mark.parametrize(
    "page", [partial(documents.notebook_page, "raster"), documents.player_template]
)
def test_a_page_takes_nothing_from_the_users_panel_settings(page, monkeypatch, tmp_path):
    monkeypatch.setattr(documents.platformdirs, "user_cache_path", lambda name: tmp_path / name)
    with pn.config.set(raw_css=[".users-own { color: red }"], css_files=["https://a.test/own.css"]):
        html = page()
    assert html.startswith(b"<!DOCTYPE html>") and b"users-own" not in html
