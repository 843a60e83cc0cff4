"""The manual's examples run, its links lead somewhere, and its table of settings is current."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import explorer
from explorer import cli
from explorer.runs.defaults import setting_with_auto
from explorer.runs.families import FAMILIES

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
        prose = re.sub(r"(?ms)^(```+).*?^\1$", "", read(page))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
                assert anchor in [each.lower().replace(" ", "-") for each in headings], page.name


def test_the_api_page_has_every_public_name_and_setting():
    api = read(ROOT / "docs" / "api.md")
    assert [name for name in explorer.__all__ if f"`{name}" not in api] == []
    defaults = dict(re.findall(r"^\| `(\w+)`(?: †)? \| `?([^ `]+)`? \|", api, re.MULTILINE))
    assert {
        name: str(setting_with_auto(name).default).lower() for name in FAMILIES["rbm"].settings
    } == defaults


def copy_the_product(folder):
    for name in "explorer", "docs":
        shutil.copytree(ROOT / name, folder / name)


NEW_PICTURE_AT_WORK = """
import numpy as np, explorer
from explorer.ui.hosts.documents import notebook_page
from tests.live.conftest import Room
from tests.live.screens.test_screens import table

view = explorer.Explorer("bars")
view.step(50)
assert np.allclose(view.plots.means.table().y, np.sort(view.activations.mean(axis=0)))
assert view.plots.means.get_root().select_one({"name": "means.means"}).data["y"]
assert b'"means.means"' in notebook_page()

visitor = Room().visit(query="data=bars").wait()
assert np.allclose(table(visitor, "means").y, visitor.column("means.means", "y"), atol=1e-3)
assert b"Unit, sorted" in visitor.download("export", "svg")
"""


@pytest.mark.slow
def test_the_manuals_new_picture_works_everywhere_after_its_two_edits(tmp_path):
    manual = read(ROOT / "docs" / "extending.md").partition("## Add a picture")[2]
    copy_the_product(tmp_path)
    path, code = re.search(r"```python\n# (.*?)\n(.*?)```", manual, re.DOTALL).groups()
    (tmp_path / path).write_text(code, encoding="utf-8")
    listing = tmp_path / "explorer" / "live" / "frames" / "run_plots.py"
    for line, added in re.findall(r"^ (.*\n)\+(.*\n)", manual, re.MULTILINE):
        listing.write_text(read(listing).replace(line, line + added), encoding="utf-8")
    command = [sys.executable, "-c", NEW_PICTURE_AT_WORK]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)


NEW_FAMILY_AT_WORK = """
import numpy as np
from explorer.cli import main
from explorer.ui.hosts.documents import notebook_page
from tests.live.conftest import Room

def exported(visitor):
    return visitor.do("drawer", "Export").download("take-home", ".rbm")

room = Room(budget=300)
visitor = room.visit(query="family=ista&data=bars&iterations=5").wait()
assert visitor.value("iterations") == 5 and "Unexplained variance" in visitor.text("status")
before = visitor.screen.timeline.snapshots[0]
after = visitor.do("iterations", 30).wait().screen.timeline.snapshots[0]
assert "iterations=30" in visitor.query and after.step > before.step
assert after.unexplained < before.unexplained < 0.9
assert room.visit().wait().drop("ista.rbm", exported(visitor)).value("iterations") == 30
assert b"slider-iterations" in notebook_page()
assert room.visit("map", "family=ista").value("y") == "iterations"
assert room.visit("compare", "a.family=ista&a.iterations=3").value("iterations") == 3

train = ["train", "bars", "--family=ista", "--iterations=15", "--n-components=24", "--out=bars.rbm"]
assert main([*train, "--steps=200"]) == main([*train, "--steps=300", "--resume"]) == 0
"""


@pytest.mark.slow
def test_the_manuals_new_family_works_on_the_pages_and_in_train_as_one_new_file(tmp_path):
    manual = read(ROOT / "docs" / "extending.md").partition("## Add a kind of model")[2]
    copy_the_product(tmp_path)
    path, code = re.search(r"```python\n# (.*?)\n(.*?)```", manual, re.DOTALL).groups()
    (tmp_path / path).write_text(code, encoding="utf-8")
    command = [sys.executable, "-c", NEW_FAMILY_AT_WORK]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)


def test_the_readmes_dashboard_is_the_notebooks():
    source = read(ROOT / "notebooks" / "source" / "10-your-own-dashboard.py")
    [app] = [code for _, code in EXAMPLE.findall(read(PAGES[0])) if "servable" in code]
    assert app in source
