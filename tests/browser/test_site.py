"""The static site, from a plain server and under a sub-path. Each start of Python takes seconds."""

import csv
import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer.engine.devices import select_backend
from explorer.live.files.lesson import read_lesson
from explorer.live.presets import DIGITS, live_recipe
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData
from tests.browser.driver import THRIFTY_COMMAND, Tab, free_port, running, serving
from tests.browser.test_firefox import errors_in_firefox
from tests.browser.test_lesson import at
from tests.browser.walker import DROP

pytestmark = pytest.mark.slow
START_SECONDS = 120
COLUMNS = "explorer.parts['read.columns']?.html ?? ''"


@pytest.fixture(scope="module")
def static(runtime, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("www"), free_port()
    subprocess.run([*THRIFTY_COMMAND, "site", folder / "a/course", *runtime], check=True)
    assert (folder / "a/course/index.html").is_file()
    command = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, str(port)]
    with running(command, port) as server:
        yield f"{server.url}/a/course"


def started(tab):
    tab.page.locator("#page:not([inert])").wait_for(timeout=1000 * START_SECONDS)
    return tab


def go(tab, name):
    tab.follow(name)
    return started(tab)


def drop(tab, path):
    if not tab.page.locator("drop-zone").count():
        tab.press("Your data")
    tab.page.locator("drop-zone input").first.set_input_files(path)


@pytest.fixture(scope="module")
def _visit(browser, static):
    tab = Tab(browser)
    tab.workers, tab.methods = [], set()
    tab.page.on("worker", lambda worker: tab.workers.append(worker))
    tab.page.context.on("request", lambda request: tab.methods.add(request.method))
    tab.page.goto(f"{static}/")
    yield started(tab)
    tab.close()


@pytest.fixture
def visit(_visit):
    """One tab for several tests, each of which leaves it on Explore."""
    yield _visit
    assert (_visit.errors, _visit.outside, _visit.methods) == ([], [], {"GET"})


def test_it_learns_as_the_installed_program_does_and_exports(visit, digits, tmp_path):
    tab = visit
    tab.until(lambda: tab.frame()["status"])
    tab.page.evaluate("step => explorer.send('step', 1000 - step)", tab.pause())
    tab.until(lambda: tab.frame()["step"] == 1000, START_SECONDS)
    tab.press("Export")
    (file := tmp_path / "site.rbm").write_bytes(tab.download("Download model"))
    recipe = live_recipe(DIGITS)
    native = Run(recipe, TrainingData.of(digits, recipe, select_backend("cpu")))
    native.step(1000)
    codes = explorer.load(file).transform(digits.examples), native.model.encode(digits.examples)
    for axis in 0, 1:
        here, there = (np.nanmean(explorer.activity_ratio(code, axis=axis)) for code in codes)
        assert abs(here - there) < 0.01

    assert np.ptp(Image.open(io.BytesIO(tab.download("PNG"))).convert("L")) > 200
    table = list(csv.reader(io.StringIO(tab.download("CSV").decode("utf-8-sig"))))
    assert (len(table), len(table[0])) == (145, 785)
    tab.press("Close")


def test_a_change_of_page_keeps_python_and_the_run_and_needs_no_network(visit):
    tab, step = visit, visit.pause()
    tab.page.context.set_offline(True)
    go(tab, "Recording").page.get_by_text("rbm-explorer assemblies").wait_for()
    tab.page.go_back()
    tab.until(lambda: tab.frame()["step"] == step)
    tab.page.context.set_offline(False)
    assert len(tab.workers) == tab.page.evaluate("Bokeh.documents.length") == 1


def test_dropped_files_stay_in_the_browser_and_their_run_outlasts_a_reload(visit, tmp_path):
    tab, table = visit, np.random.default_rng(0).poisson(2, (200, 12))
    np.savetxt(path := tmp_path / "counts.csv", table, "%d", ";", header=";".join("abcdefghijkl"))
    (workbook := tmp_path / "book.xlsx").write_bytes(b"PK")
    explorer.save(explorer.SparseRBM(n_components=8).advance(table, 30), tmp_path / "installed.rbm")
    drop(tab, workbook)
    tab.until(lambda: "under Install" in tab.text("understood"))
    drop(tab, path)
    tab.until(lambda: "200 examples of 12 features" in tab.text("understood"))
    tab.press("Train on this")
    tab.until(lambda: "own=" in tab.page.url)
    drop(tab, tmp_path / "installed.rbm")
    tab.until(lambda: "installed.rbm" in tab.text("notice") and tab.frame()["step"] >= 30)
    tab.page.evaluate("explorer.send('play')")
    tab.train(20)
    step, raster = tab.pause(), tab.image("raster.images")
    tab.page.reload()
    started(tab).until(lambda: tab.frame()["step"] == step)
    tab.until(lambda: np.array_equal(tab.image("raster.images"), raster))


def test_a_duplicated_tab_leaves_the_others_file_and_undo_outlasts_a_reload(visit):
    tab = visit
    step = tab.pause()
    with tab.page.expect_popup() as opened:
        tab.page.evaluate("void open(location.href)")
    copy = started(Tab(None, page=opened.value))
    copy.until(lambda: copy.frame()["step"] == step)
    for number in range(40, 47):  # so that it forgets the first file
        copy.page.evaluate(DROP, f"a,b\n1,2\n3,{number}\n2,2\n")
        copy.until(lambda number=number: f">{number}<" in copy.page.evaluate(COLUMNS))
        copy.page.evaluate("explorer.send('use-upload')")
        copy.until(lambda: not copy.page.locator("drop-zone").count())
    copy.page.close()
    tab.press("Try it")
    tab.until(lambda: "data=digits" in tab.page.url)
    tab.page.reload()
    started(tab).press("Undo")
    tab.until(lambda: tab.frame()["step"] == step and "own=" in tab.page.url)


def test_behind_a_password_it_shows_a_recording_and_says_why_it_cannot_start(tab, runtime):
    held = []
    tab.page.context.route("**/packages-*", lambda route: held.append(route))
    with serving("--in-browser", "--password=owl", "--prefix=/class", *runtime) as server:
        home = f"{server.url}/class/"
        assert tab.page.request.get(f"{home}credits.txt", max_redirects=0).status == 302
        tab.page.goto(home)
        tab.type(tab.page.locator("input[type=password]"), "owl")
        tab.until(lambda: held and "of a recording" in tab.text("progress"))
        assert tab.image("filters.images").std() > 10 and tab.page.locator("#loading").is_visible()
        assert tab.page.request.get(held[0].request.url, max_redirects=0).status == 200
        held[0].fulfill(status=404)
        tab.until(lambda: "could not start" in tab.page.inner_text("#banner"))
        assert "404" in tab.page.inner_text("#banner")
    tab.page.context.unroute_all()


def test_every_page_draws_in_firefox(static, tmp_path):
    assert errors_in_firefox(static, tmp_path, by_menu=True) == []


def test_the_lesson_is_read_before_python_loads_and_then_comes_alive(browser, static):
    tab, held, steps = Tab(browser), [], read_lesson().steps
    tab.page.context.route("**/packages-*", lambda route: held.append(route))
    tab.page.goto(f"{static}/learn.html")
    for step in steps[:2]:
        tab.page.get_by_role("heading", name=step.title).wait_for()
        still = tab.page.locator(".stills img:visible").first
        tab.until(lambda still=still: still.evaluate("image => image.naturalWidth"))
        tab.page.get_by_role("link", name="Next").click()
    tab.until(lambda: held)[0].continue_()
    at(started(tab), steps[2])
    assert not tab.page.locator(".stills img:visible").count()
    tab.page.get_by_role("link", name="Open this run in Explore").click()
    tab.until(lambda: tab.page.locator("#introduction").count() and tab.text("status"))
    tab.page.go_back()
    at(tab, steps[2])
    with tab.page.expect_download() as wheel:
        go(tab, "Install").page.get_by_role("link", name=".whl").click()
    assert "explorer/cli/web.py" in zipfile.ZipFile(wheel.value.path()).namelist()
    assert (tab.errors, tab.outside) == ([], [])
    tab.close()
