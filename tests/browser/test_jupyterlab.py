"""The tour notebook in a real JupyterLab, with no internet."""

import os
import sys
from pathlib import Path

import pytest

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

    def answer(self, code):
        """Run `code` in the tour's second code cell, and give what it prints."""
        editor = self.page.locator(".jp-CodeCell .cm-content").nth(1)
        editor.fill(f"print('answer:', {code})")
        editor.press("Control+Enter")
        output = (
            self.page.locator(".jp-CodeCell")
            .nth(1)
            .locator(".jp-OutputArea-output", has_text="answer:")
        )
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
        yield (tab := Lab(browser, 1500, 1000)).open_tour(
            f"{server.url}/lab/tree/1-tour.ipynb?token=test"
        )
        tab.close()
    assert tab.outside == []


def test_the_sliders_work_other_cells_steer_and_a_rerun_leaves_no_trainer(lab):
    lab.run("explorer.Explorer(")
    lab.check_sliders()
    lab.type(lab.app.locator(".typed-mu input"), 0.03)  # Enter is enough
    lab.until(lambda: lab.frame()["mu"] == 0.03)
    lab.run("view.mu = 0.02")
    lab.until(
        lambda: (
            lab.frame()["mu"] == 0.02 and lab.app.locator(".typed-mu input").input_value() == "0.02"
        )
    )
    lab.app.locator(".slider-mu").scroll_into_view_if_needed()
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
    assert 2000 < saving.value.json()["size"] < 20_000


def test_it_embeds_in_ipywidgets_and_follows_their_slider(lab):
    lab.run("explorer.Explorer(")
    lab.until(lambda: lab.frame()["step"] >= 200)
    cell = lab.run("ipywidgets.VBox")
    cell.frame_locator("iframe").locator(".slider-mu").wait_for()
    lab.train(100)
    biased = lab.histogram_mean("lifetime")
    handle = cell.locator(".widget-slider .noUi-handle")
    for _ in range(10):
        handle.press("ArrowLeft")
    lab.until(lambda: lab.frame()["phi"] == 0 and lab.histogram_mean("lifetime") > 1.4 * biased)

    # The first view is still open. It may not echo a drag's earlier values back.
    lab.answer("view.param.watch(lambda event: seen.append(event.new), 'lam'), (seen := [])")
    lab.slide("lam", 0.5, steps=25)
    lab.until(lambda: lab.frame()["lam"] == 0.5)
    lab.train(300)
    assert lab.answer("len(seen) > 1, seen == sorted(seen), seen[-1]") == "True True 0.5"


def test_after_a_restart_of_the_kernel_a_view_says_that_it_is_closed(lab):
    earlier = lab.page.frames
    lab.run("explorer.Explorer(")
    lab.until(lambda: lab.app not in earlier and lab.frame()["step"] > 0)
    lab.page.get_by_role("button", name="Restart the kernel", exact=False).first.click()
    lab.page.locator(".jp-Dialog button", has_text="Restart").click()
    lab.until(lambda: "kernel has stopped" in lab.app.locator("#banner").inner_text())
