"""A user's own apps, under plain `panel serve`."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.browser.dashboard import Dashboard, panel_serving
from tests.browser.driver import Tab

pytestmark = pytest.mark.slow
NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "10-your-own-dashboard.ipynb"
QUICK_ENDS = "--unused-session-lifetime=3000", "--check-unused-sessions=500"
AWKWARD_APP = """
import threading, time
import panel as pn
import explorer

view = explorer.Explorer("bars", budget=10**7)

def report():
    time.sleep(2.5)  # longer than a run waits for a plot that has stopped asking for frames
    print("steps", view.steps, flush=True)
    time.sleep(0.3)
    print("steps", view.steps, flush=True)

view.param.watch(lambda event: 1 / 0, "steps")
view.param.watch(lambda event: report(), "steps")
[trainer] = [each for each in threading.enumerate() if each.name == "rbm-trainer"]
report_end = lambda trainer=trainer, print=print: (trainer.join(), print("ended", flush=True))
threading.Thread(target=report_end, daemon=True).start()
pn.Row(view.plots.raster).servable()
"""


class Framed(Tab):
    @property
    def app(self):
        return self.page.frames[-1]


def test_the_dashboard_notebook_can_be_served(browser):
    with panel_serving(NOTEBOOK) as server:
        (tab := Dashboard(browser, 1300, 800)).page.goto(server.url, timeout=90_000)
        tab.check()
        tab.close()
    assert (tab.errors, tab.outside) == ([], [])


def test_the_whole_page_is_a_panel_object_whose_sliders_move_the_parameters(
    browser, tmp_path, monkeypatch
):
    # With an empty cache, the page is laid out while the app is being served.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (app := tmp_path / "app.py").write_text(
        "import explorer, panel as pn\n"
        "view = explorer.Explorer('bars', budget=300)\n"
        "pn.Column(view.param.phi, view).servable()"
    )
    with panel_serving(app) as server:
        (tab := Framed(browser, 1300, 800)).page.goto(server.url, timeout=90_000)
        tab.until(lambda: tab.frame()["step"] == 300)
        tab.type(tab.app.locator(".typed-phi input"), 0.25)
        tab.page.get_by_text("φ: 0.25").wait_for()
        tab.until(lambda: tab.frame()["step"] == 600)
        assert tab.app.locator("html").bounding_box()["width"] > 1200
        tab.close()
        assert "Traceback" not in server.log()
    assert (tab.errors, tab.outside) == ([], [])


def test_a_plot_can_be_read_in_a_dark_template(browser, tmp_path):
    (app := tmp_path / "app.py").write_text(
        "import explorer, panel as pn\n"
        "plot = explorer.Explorer('bars', budget=300).plots.lifetime\n"
        "plot.css_classes = ['own']\n"
        "pn.template.FastListTemplate(theme='dark', main=[plot]).servable()"
    )
    with panel_serving(app) as server:
        (tab := Dashboard(browser)).page.route("https://**", lambda request: request.abort())
        tab.page.goto(server.url, timeout=90_000)
        tab.until(lambda: tab.frames_of("lifetime") > 0)
        picture = tab.page.locator(".own").screenshot()
        tab.close()
    pixels = np.asarray(Image.open(io.BytesIO(picture)).convert("RGB"))[4:-4, 8:-8]
    brightness = pixels.max(axis=2)  # in which the title's blue words are not dark
    for words in brightness[:18], brightness[-18:]:  # the title, and the axis's label
        assert np.median(words) == 255 and (words < 100).sum() > 20


def test_a_run_outlasts_slow_and_failing_functions_and_ends_with_its_session(browser, tmp_path):
    (app := tmp_path / "app.py").write_text(AWKWARD_APP)
    with panel_serving(app, *QUICK_ENDS) as server:
        (tab := Dashboard(browser)).page.goto(server.url, timeout=90_000)
        tab.until(lambda: server.log().count("\nsteps ") >= 2)
        first, second = (int(each.split()[0]) for each in server.log().split("\nsteps ")[1:3])
        assert second > first
        shown = tab.frames_of("raster")
        tab.until(lambda: tab.frames_of("raster") > shown + 5)
        assert server.log().count("ZeroDivisionError") == 1 and "ended" not in server.log()
        tab.page.goto("about:blank")
        tab.until(lambda: "ended" in server.log())
        tab.close()
