"""Starts the product's servers and drives its pages in Chromium. Benchmarks use this too."""

import os
import re
import shutil
import socket
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import psutil
from playwright.sync_api import Error, expect

COMMAND = [sys.executable, "-m", "explorer"]
# Full-speed painting and training each take a core. In tests, runs rest sooner.
THRIFT = "from explorer.live import host; host.STEP_BUDGET = 500\n"
THRIFTY_COMMAND = [sys.executable, "-c", f"{THRIFT}import explorer.cli; explorer.cli.main()"]


def chromium_path():
    names = "chromium", "chromium-browser", "google-chrome"
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def launch(playwright, is_light=False, has_page_cache=False):
    """A browser that can reach only loopback. A light one is the same engine with no window.

    `playwright` may be a browser that is running. Users have the back/forward cache, which
    Playwright switches off.
    """
    shell = is_light and not os.environ.get("CHROMIUM") and shutil.which("chromium-headless-shell")
    no_internet = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    chromium = getattr(playwright, "browser_type", None) or playwright.chromium
    return chromium.launch(
        executable_path=shell or chromium_path(),
        args=["--disable-gpu", "--disable-quic", no_internet],
        ignore_default_args=["--disable-back-forward-cache"] * has_page_cache,
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, port, **options):
    """A process that listens on `port`, ended afterwards with all that it started."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        process = psutil.Popen(command, stdout=output, stderr=output, **options)
        try:
            deadline = time.monotonic() + 240  # the static site is built first
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield SimpleNamespace(
                url=f"http://127.0.0.1:{port}", port=port, process=process, log=log.read_text
            )
        finally:
            family = [*process.children(recursive=True), process] if process.is_running() else []
            if family:
                process.terminate()  # so that it removes its temporary files
                psutil.wait_procs([process], 1)
            for each in family:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            psutil.wait_procs(family, 10)


@contextmanager
def serving(*flags, command=THRIFTY_COMMAND, **options):
    port = free_port()
    command = [*command, "serve", "--no-browser", f"--port={port}", *flags]
    with running(command, port, **options) as server:
        while "Open http" not in server.log():  # it listens before it is ready
            assert server.process.poll() is None, server.log()
            time.sleep(0.05)
        yield server


class Tab:
    """A browser tab that notes script errors and requests to anywhere but loopback."""

    def __init__(self, browser, width=1366, height=650, page=None):
        self.page = (
            page or browser.new_context(viewport={"width": width, "height": height}).new_page()
        )
        self.page.set_default_timeout(30_000)
        self.errors, self.outside = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack[:300]))
        self.page.on("request", self._note)

    def _note(self, request):
        url = urlsplit(request.url)
        if url.scheme.startswith("http") and url.hostname != "127.0.0.1":
            self.outside.append(request.url)

    @property
    def app(self):
        """Where the explorer's page is: the tab itself, unless it is in a notebook."""
        return self.page

    def close(self):
        self.page.context.close()

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert not self.errors
            assert time.monotonic() < deadline, f"timed out at frame {self.frame()}"
            self.page.wait_for_timeout(120)
        return result

    def read(self, name, expression):
        """Of `m`, the Bokeh model of that name."""
        model = "window.explorer?.document?.get_model_by_name(name)"
        return self.app.evaluate(
            f"name => {{ const m = {model}; return m ? {expression} : null }}", name
        )

    def frame(self):
        facts = (
            "window.explorer?.isBuilt && explorer.heard == explorer.sent && explorer.parts.facts"
        )
        nothing = {"step": -1, "status": None, "mu": np.nan, "phi": np.nan, "lam": np.nan}
        try:
            return self.app.evaluate(facts) or nothing
        except Error:  # it is going to another page
            return nothing

    def open(self, url, steps=1):
        self.page.goto(url)
        self.page.locator("#page:not([inert])").wait_for()
        self.until(lambda: not steps or self.frame()["step"] >= steps)
        return self

    def follow(self, name):
        """Waits for the linked page, since reading the old one as it goes raises an error."""
        self.page.get_by_role("link", name=name, exact=True).click()
        expect(self.page).to_have_title(re.compile(f"^{name}"), timeout=60_000)

    def pause(self):
        """Gives the step. Not by the button, which says Play if the run has begun to rest."""
        self.app.evaluate("explorer.send('pause')")
        self.until(lambda: self.frame()["status"] == "paused")
        return self.frame()["step"]

    def train(self, steps):
        self.until(lambda: self.frame()["status"])
        goal = self.frame()["step"] + steps
        self.until(lambda: self.frame()["step"] >= goal or self.frame()["status"] == "resting")
        if self.frame()["step"] < goal:
            self.app.evaluate("explorer.send('play')")
            self.until(lambda: self.frame()["step"] >= goal)

    def column(self, source, column):
        return self.read(source, f"Array.from(m.data.{column})")

    def image(self, source):
        return np.array(self.read(source, "Array.from(m.data.image[0] ?? [], word => word & 255)"))

    def text(self, name):
        try:
            return " ".join(self.app.locator(f'live-text[name="{name}"]').all_inner_texts())
        except Error as error:
            if "navigation" not in error.message:
                raise
            return self.text(name)  # of the page that it has gone to

    def histogram_mean(self, name):
        bars = self.read(f"{name}.bars", "['left', 'right', 'top'].map(c => Array.from(m.data[c]))")
        return (
            np.average(np.mean(bars[:2], axis=0), weights=bars[2]) if bars and bars[0] else np.nan
        )

    def press(self, name):
        self.app.get_by_role("button", name=name, exact=True).last.click()

    def slide(self, name, position, steps=4):
        """Drag a slider's handle to `position`, from 0 to 1."""
        slider = self.app.locator(f".slider-{name}").last
        slider.locator(".noUi-handle").hover()
        track = slider.locator(".noUi-base").bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(
            track["x"] + (position or -0.05) * track["width"], track["y"] + 4, steps=steps
        )
        self.page.mouse.up()

    def type(self, locator, value):
        locator.fill(str(value))
        locator.press("Enter")

    def point(self, plot, x, y):
        """Where a canvas's point (y runs down) is in the window."""
        left, top, *_ = self.app.locator("html").bounding_box().values()
        return self.read(
            plot,
            f"""(view => {{
                const box = view.canvas_view.el.getBoundingClientRect(), frame = view.frame
                const x = frame.x_scale.compute({x}), y = frame.y_scale.compute({-y})
                return [{left} + box.left + x, {top} + box.top + y]
            }})(Bokeh.index.find_one(m))""",
        )

    def tap(self, plot, x, y):
        self.page.mouse.click(*self.point(plot, x, y))

    def drag(self, plot, start, end, hesitation=0):
        self.page.mouse.move(*self.point(plot, *start))
        self.page.mouse.down()
        self.page.wait_for_timeout(1000 * hesitation)
        self.page.mouse.move(*self.point(plot, *end), steps=40)
        self.page.mouse.up()

    def download(self, name):
        with self.page.expect_download() as started:
            self.press(name)
        return Path(started.value.path()).read_bytes()

    def check_sliders(self):
        """Each of the three moves the plotted histograms in its own direction."""
        self.train(150)
        biased = self.histogram_mean("lifetime")
        self.slide("mu", 0.95)
        self.until(
            lambda: self.frame()["mu"] > 0.3 and self.histogram_mean("lifetime") > 2 * biased
        )
        self.slide("mu", 0.6)
        self.until(lambda: self.histogram_mean("lifetime") < 1.2 * biased)
        self.slide("phi", 0)
        self.until(
            lambda: self.frame()["phi"] == 0 and self.histogram_mean("population") > 1.4 * biased
        )
        self.train(300)
        plain = self.histogram_mean("population")
        self.slide("lam", 0.7)
        self.until(
            lambda: self.frame()["lam"] > 0.3 and self.histogram_mean("population") < 0.6 * plain
        )
