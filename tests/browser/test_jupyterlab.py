"""The tour notebook in a real JupyterLab, with no internet."""

import os
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import Dashboard
from tests.browser.driver import COMMAND, THRIFT, Tab, free_port, running

pytestmark = pytest.mark.slow


class Lab(Tab):
    @property
    def app(self):
        """The newest view."""
        return self.page.frames[-1]

    def open_tour(self, url):
        self.page.goto(url)
        self.page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
        return self

    def run(self, containing):
        cell = self.page.locator(".jp-CodeCell", has_text=containing).first
        cell.locator(".cm-content").click()
        self.page.keyboard.press("Control+Enter")
        return cell

    def retype(self, number, code):
        """Run `code` in place of the code cell of that number."""
        editor = (cell := self.page.locator(".jp-CodeCell").nth(number)).locator(".cm-content")
        editor.fill(code)
        editor.press("Control+Enter")
        return cell

    def answer(self, code):
        """Run `code` in the tour's second code cell, and give what it prints."""
        cell = self.retype(1, f"print('answer:', {code})")
        output = cell.locator(".jp-OutputArea-output", has_text="answer:")
        return output.inner_text().removeprefix("answer:").strip()


def own_jupyter(folder):
    """An environment in which Jupyter reads and writes nothing of the user's."""
    settings = folder / "settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    (startup := folder / "ipython" / "profile_default" / "startup").mkdir(parents=True)
    (startup / "thrift.py").write_text(THRIFT)
    homes = {f"JUPYTER_{kind}_DIR": str(folder / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    spaces = {
        "IPYTHONDIR": str(folder / "ipython"),
        "JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(folder / "spaces"),
    }
    return {**os.environ, **homes, **spaces}


def test_binders_launcher_opens_the_app_under_a_base_url(browser, tmp_path):
    port, root = free_port(), Path(__file__).parents[2]
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        f"--config={root / 'binder' / 'jupyter_server_config.py'}",
        *(f"--port={port}", "--ip=127.0.0.1", "--IdentityProvider.token=test"),
        "--ServerApp.base_url=/user/jos%C3%A9/",
    ]
    with running(command, port, cwd=tmp_path, env=own_jupyter(tmp_path)) as server:
        tab = Tab(browser)
        tab.page.goto(f"{server.url}/user/jos%C3%A9/lab?token=test")
        with tab.page.expect_popup() as opened:
            tab.page.locator(".jp-LauncherCard", has_text="RBM explorer").click()
        launcher, tab.page = tab.page, opened.value
        tab.until(lambda: tab.frame()["step"] > 0)
        tab.type(tab.page.locator(".typed-phi input"), 0.3)
        tab.until(lambda: tab.frame()["phi"] == 0.3)
        tab.follow("Concepts")
        tab.until(lambda: tab.text("worked"))
        assert tab.page.url.startswith(f"{server.url}/user/jos%C3%A9/rbm-explorer/concepts")
        tab.open(f"{server.url}/user/jos%C3%A9/rbm-explorer/concepts/", steps=0)

        # Other users of the machine have no port to connect to, and may not open the socket.
        [app] = [each for each in server.process.children() if "serve" in each.cmdline()]
        assert app.net_connections("inet") == []
        [path] = {each.laddr for each in app.net_connections("unix") if each.laddr}
        assert Path(path).stat().st_mode & 0o077 == 0
        launcher.context.close()
    assert tab.outside == []


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    port, tmp_path = free_port(), tmp_path_factory.mktemp("lab")
    command = [
        *COMMAND,
        "lab",
        "--no-browser",
        f"--port={port}",
        "--",
        "--IdentityProvider.token=test",
        "--ip=127.0.0.1",
    ]
    with running(command, port, cwd=tmp_path, env=own_jupyter(tmp_path)) as server:
        yield (tab := Lab(browser, 1250, 1000)).open_tour(
            f"{server.url}/lab/tree/1-tour.ipynb?token=test"
        )
        tab.close()
    assert tab.outside == []


def test_the_sliders_work_other_cells_steer_and_a_rerun_leaves_no_trainer(lab):
    lab.run("explorer.Explorer(")
    lab.check_sliders()
    lab.type(lab.app.locator(".typed-mu input"), 0.03)  # Enter is enough
    lab.until(lambda: lab.frame()["mu"] == 0.03)
    (editor := lab.page.locator(".cm-content", has_text="view.mu = 0.02")).click()
    lab.app.evaluate("explorer.send('mu', 0.04)")
    lab.train(100)
    expect(editor).to_be_focused()  # a view that trains must not take the user's typing
    lab.run("view.mu = 0.02")
    lab.until(
        lambda: (
            lab.frame()["mu"] == 0.02 and lab.app.locator(".typed-mu input").input_value() == "0.02"
        )
    )
    lab.app.locator(".slider-mu").scroll_into_view_if_needed()
    window = lab.app.locator("html").bounding_box()
    for plot in "lifetime", "population":  # with no scrolling inside the view
        assert lab.point(plot, 0.1, 0)[1] < window["y"] + 600
    lab.tap("filters", 29 * 2.5, 29 * 1.5)
    lab.until(lambda: "Unit 14" in lab.text("detail.title"))

    lab.run("explorer.Explorer(")
    lab.until(lambda: lab.frame().get("mu") == 0.05)
    lab.train(50)
    threads = "[each.name for each in __import__('threading').enumerate()].count('rbm-trainer')"
    assert lab.answer(f"{threads}, view.model.mu") == "1 0.05"

    with lab.page.expect_response(
        lambda reply: reply.request.method == "PUT" and "ipynb" in reply.url
    ) as saving:
        lab.page.keyboard.press("Control+s")
    assert saving.value.json()["size"] < 600_000  # its still picture, and not its page
    assert not lab.page.get_by_text("Would you like to get notified").count()


def test_single_plots_fit_in_ipywidgets_and_follow_their_slider(lab):
    lab.run("explorer.Explorer(")
    lab.until(lambda: lab.frame()["step"] >= 200)
    cell = lab.run("ipywidgets.VBox")
    cell.frame_locator("iframe").last.locator("#page").get_by_text("Lifetime ratio").wait_for()
    biased = lab.until(
        lambda: lab.histogram_mean("lifetime") > 0 and lab.histogram_mean("lifetime")
    )
    assert lab.read("raster", "m.name") is None
    handle = cell.locator(".widget-slider .noUi-handle")
    for _ in range(10):
        handle.press("ArrowLeft")
    lab.until(lambda: lab.histogram_mean("lifetime") > 1.4 * biased)
    assert lab.answer("view.phi") == "0.0"


def test_two_views_of_a_run_do_not_echo_a_drags_earlier_values(lab):
    lab.run("explorer.Explorer(")
    lab.until(lambda: lab.frame()["step"] > 0)
    lab.answer("view.param.watch(lambda event: seen.append(event.new), 'lam'), (seen := [])")
    cell = lab.retype(2, "view.widget()")
    cell.frame_locator("iframe").locator(".slider-mu").wait_for()
    lab.until(lambda: lab.frame()["step"] > 0)
    lab.slide("lam", 0.5, steps=25)
    lab.until(lambda: lab.frame()["lam"] == 0.5)
    lab.train(300)
    assert lab.answer("len(seen) > 1, seen == sorted(seen), seen[-1]") == "True True 0.5"


def test_after_a_restart_a_view_says_it_is_closed_and_its_saved_picture_shows(lab):
    earlier = lab.page.frames
    lab.run("explorer.Explorer(")
    lab.until(lambda: lab.app not in earlier and lab.frame()["step"] > 0)
    still = lab.page.locator(".jp-CodeCell").first.locator(".rbm-still img")
    lab.until(lambda: "step 500, μ 0.05" in still.get_attribute("alt"))
    assert not still.is_visible()
    lab.page.get_by_role("button", name="Restart the kernel", exact=False).first.click()
    lab.page.locator(".jp-Dialog button", has_text="Restart").click()
    lab.until(lambda: "kernel has stopped" in lab.app.locator("#banner").inner_text())

    with lab.page.expect_response(
        lambda reply: reply.request.method == "PUT" and "ipynb" in reply.url
    ):
        lab.page.keyboard.press("Control+s")
    lab.open_tour(lab.page.url)
    still.wait_for()
    assert "step 500, μ 0.05" in still.get_attribute("alt")
    first_cell = lab.page.locator(".jp-CodeCell").first
    assert "widget" not in first_cell.locator(".jp-OutputArea").inner_text()


def test_the_dashboard_notebook_is_live_in_jupyterlab(lab):
    root = lab.page.url.partition("/lab")[0]
    tab = Dashboard(None, page=lab.page.context.new_page())
    tab.page.goto(f"{root}/lab/workspaces/own/tree/10-your-own-dashboard.ipynb")
    tab.page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    Lab.run(tab, "pn.extension")
    tab.check()
    assert not tab.page.locator(".rbm-still").is_visible()

    Lab.retype(tab, 0, "pn.Row(explorer.Explorer('bars'))")
    tab.page.frame_locator("iframe").get_by_text("16 of 16 recovered").wait_for()
    assert (tab.errors, tab.outside) == ([], [])
