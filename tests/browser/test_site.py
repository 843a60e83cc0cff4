"""The static site, from a plain server and under a sub-path. Each start of Python takes seconds."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer.engine.devices import select_backend
from explorer.live.presets import DIGITS, live_recipe
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData
from tests.browser.driver import THRIFTY_COMMAND, free_port, running, serving
from tests.browser.test_firefox import errors_in_firefox

START_SECONDS = 120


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
    tab.page.get_by_role("link", name=name, exact=True).click()
    tab.until(lambda: tab.page.title().startswith(name))
    return started(tab)


def drop(tab, path):
    if not tab.page.locator("drop-zone").count():
        tab.press("Your data")
    tab.page.locator("drop-zone input").first.set_input_files(path)


def test_one_python_serves_every_page_and_learns_as_the_installed_one(
    tab, static, digits, tmp_path
):
    workers = []
    tab.page.on("worker", lambda worker: workers.append(worker))
    tab.page.goto(f"{static}/")
    tab.until(lambda: started(tab).frame()["status"])
    tab.page.evaluate("step => explorer.send('step', 1000 - step)", tab.pause())
    tab.until(lambda: tab.frame()["step"] == 1000)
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
    tab.press("PDF")
    tab.until(lambda: "rbm-explorer serve" in tab.text("notice"))

    go(tab, "Map").until(lambda: "of 25 runs" in tab.text("progress"))
    tab.tap("map", 1.1 + 2 * 1.5, 3.5)
    tab.until(lambda: "16 of 16 recovered" in tab.text("filters.title"))
    tab.press("Undo")
    tab.until(lambda: tab.frame()["step"] == 1000 and "data=digits" in tab.page.url)
    go(tab, "Recording").page.get_by_text("rbm-explorer assemblies").wait_for()
    go(tab, "Results").until(tab.page.get_by_role("row").filter(has_text="reproduced").count)
    tab.page.go_back()
    tab.page.get_by_text("rbm-explorer assemblies").wait_for()
    assert len(workers) == tab.page.evaluate("Bokeh.documents.length") == 1


def test_a_table_stays_in_the_browser_and_its_run_outlasts_a_reload(tab, runtime, tmp_path):
    table = np.random.default_rng(0).poisson(2, (200, 12))
    np.savetxt(path := tmp_path / "counts.csv", table, "%d", ";", header=";".join("abcdefghijkl"))
    (workbook := tmp_path / "book.xlsx").write_bytes(b"PK")
    model = explorer.SparseRBM(n_components=8).advance(explorer.load_data("bars"), 30)
    explorer.save(model, tmp_path / "installed.rbm")
    with serving("--in-browser", "--password=owl", "--prefix=/class", *runtime) as server:
        home, methods = f"{server.url}/class/", set()
        assert tab.page.request.get(f"{home}credits.txt", max_redirects=0).status == 302
        tab.page.goto(f"{home}?data=bars")
        tab.type(tab.page.locator("input[type=password]"), "owl")
        started(tab).page.on("request", lambda request: methods.add(request.method))
        drop(tab, tmp_path / "installed.rbm")
        tab.until(lambda: "installed.rbm" in tab.text("notice") and tab.frame()["step"] >= 30)
        drop(tab, workbook)
        tab.until(lambda: "rbm-explorer serve" in tab.text("understood"))
        drop(tab, path)
        tab.until(lambda: "200 examples of 12 features" in tab.text("understood"))
        tab.press("Train on this")
        tab.until(lambda: "own=" in tab.page.url and tab.frame()["status"] == "resting")
        step, filters = tab.pause(), tab.image("filters.images")
        tab.page.reload()
        started(tab).until(lambda: tab.frame()["step"] == step)
        tab.until(lambda: np.array_equal(tab.image("filters.images"), filters))
        assert methods == {"GET"}


def test_it_shows_a_recording_as_it_loads_and_says_why_it_cannot_start(tab, static):
    held = []
    tab.page.context.route("**/packages-*", lambda route: held.append(route))
    try:
        tab.page.goto(f"{static}/")
        tab.until(lambda: held and "of a recording" in tab.text("progress"))
        assert tab.image("filters.images").std() > 10 and tab.page.locator("#loading").is_visible()
        held[0].fulfill(status=404)
        tab.until(lambda: "could not start" in tab.page.inner_text("#banner"))
        assert "404" in tab.page.inner_text("#banner")
    finally:
        tab.page.context.unroute_all()


def test_every_page_draws_in_firefox(static, tmp_path):
    assert errors_in_firefox(static, tmp_path, by_menu=True) == []
