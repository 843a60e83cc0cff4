"""Starts the product's servers and drives its pages in Chromium. Benchmarks use this too."""

import os
import shutil
import socket
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import psutil

COMMAND = [sys.executable, "-m", "explorer"]
# Full-speed painting and training each take a core. Tests paint less, and rest sooner.
THRIFT = """
from explorer.live import scheduler
from explorer.ui import steering
scheduler.FASTEST_FRAME, steering.STEP_BUDGET = scheduler.SLOWEST_FRAME, 1000
"""
THRIFTY_COMMAND = [sys.executable, "-c", f"{THRIFT}import explorer.cli; explorer.cli.main()"]
# The newest view's model of that name.
MODEL = "name => window.Bokeh?.documents.map(d => d.get_model_by_name(name)).findLast(m => m)"


def chromium_path():
    names = "chromium", "chromium-browser", "google-chrome"
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    """A browser that can reach only loopback."""
    no_internet = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return playwright.chromium.launch(
        executable_path=chromium_path(), args=["--disable-gpu", "--disable-quic", no_internet]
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
            deadline = time.monotonic() + 90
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
            for each in family:
                each.kill()
            psutil.wait_procs(family, 10)


def serving(*flags, command=THRIFTY_COMMAND):
    port = free_port()
    return running([*command, "serve", "--no-browser", f"--port={port}", *flags], port)


class Tab:
    """A browser tab that notes script errors and requests to anywhere but loopback."""

    def __init__(self, browser, width=1366, height=650):
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self.page.set_default_timeout(30_000)
        self.errors, self.outside = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack[:300]))
        self.page.on("request", self._note)

    def _note(self, request):
        url = urlsplit(request.url)
        if url.scheme.startswith("http") and url.hostname != "127.0.0.1":
            self.outside.append(request.url)

    def until(self, condition, seconds=40):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"timed out at frame {self.frame()}"
            self.page.wait_for_timeout(60)
        return result

    def read(self, name, expression):
        return self.page.evaluate(
            f"name => {{ const m = ({MODEL})(name); return m ? {expression} : null }}", name
        )

    def frame(self):
        return (self.read("sent", "m.tags[1]")) or {"step": -1, "status": None}

    def open(self, url, steps=1):
        self.page.goto(url)
        self.until(
            lambda: (
                self.frame()["step"] >= steps
                if steps
                else self.page.get_by_role("navigation").count()
            )
        )
        return self

    def train(self, steps):
        goal = self.frame()["step"] + steps
        self.until(lambda: self.frame()["step"] >= goal or self.frame()["status"] == "resting")
        if self.frame()["step"] < goal:
            self.press("Play")
            self.until(lambda: self.frame()["step"] >= goal)

    def column(self, source, column):
        return self.read(source, f"Array.from(m.data.{column})")

    def image(self, source):
        return np.array(self.read(source, "Array.from(m.data.image[0] ?? [])"))

    def text(self, name):
        return self.read(name, "m.text") or ""

    def histogram_mean(self, name):
        bars = self.read(f"{name}.bars", "[Array.from(m.data.at), Array.from(m.data.to)]")
        return np.average(bars[0], weights=bars[1]) if bars and bars[0] else np.nan

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def slide(self, name, position, steps=4):
        """Drag a slider's handle to `position`, from 0 to 1."""
        slider = self.page.locator(f".slider-{name}").last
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
        return self.read(
            plot,
            f"""(view => {{
                const box = view.canvas_view.el.getBoundingClientRect(), frame = view.frame
                const x = frame.x_scale.compute({x}), y = frame.y_scale.compute({-y})
                return [box.left + x, box.top + y]
            }})(Bokeh.index.find_one(m))""",
        )

    def tap(self, plot, x, y):
        self.page.mouse.click(*self.point(plot, x, y))

    def drag(self, plot, start, end):
        self.page.mouse.move(*self.point(plot, *start))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(plot, *end), steps=40)
        self.page.mouse.up()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_text(name, exact=True).click()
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
