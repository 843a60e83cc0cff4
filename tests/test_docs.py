"""The manual's examples run, its links lead somewhere, and its table of settings is current."""

import re
import shlex
from pathlib import Path

import pytest

import explorer
from explorer import cli
from explorer.runs.defaults import setting_with_auto
from explorer.runs.recipe import SETTINGS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEVER_ENDS_OR_IS_LONG = ("serve", "site", "lab", "reproduce")


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(read(page))], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch, haste):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in EXAMPLE.findall(read(page)):
        if language == "python":
            exec(code, names)
            continue
        for line in re.findall(r"^rbm-explorer (.*)", code, re.MULTILINE):
            arguments = shlex.split(line, comments=True)
            if arguments[0] in NEVER_ENDS_OR_IS_LONG:
                cli.parser().parse_args(arguments)
            else:
                assert cli.main(arguments) == 0


def test_links_between_pages_lead_to_a_file_and_a_heading():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
                assert anchor in [each.lower().replace(" ", "-") for each in headings], page.name


def test_the_api_page_has_every_public_name_and_setting():
    api = read(ROOT / "docs" / "api.md")
    assert [name for name in explorer.__all__ if f"`{name}" not in api] == []
    defaults = dict(re.findall(r"^\| `(\w+)`(?: †)? \| `?([^ `]+)`? \|", api, re.MULTILINE))
    assert {name: str(setting_with_auto(name).default).lower() for name in SETTINGS} == defaults
