"""Drives a user's own Panel app that has our plots in it. The benchmark uses this too."""

import sys
from contextlib import contextmanager

from tests.browser.driver import Tab, free_port, running


@contextmanager
def panel_serving(app, *flags):
    """Plain `panel serve`, as a user would start it."""
    port = free_port()
    address = f"--port={port}", "--address=127.0.0.1", f"--allow-websocket-origin=127.0.0.1:{port}"
    with running([sys.executable, "-m", "panel", "serve", app, *address, *flags], port) as server:
        yield server


class Dashboard(Tab):
    def read(self, name, expression):
        model = "window.Bokeh?.documents?.at(-1)?.get_model_by_name(name)"
        return self.page.evaluate(
            f"name => {{ const m = {model}; return m ? {expression} : null }}", name
        )

    def frames_of(self, plot):
        return self.read(f"{plot}:shown", "m.tags[0]") or 0

    def own_picture(self):
        return self.page.locator('img[src^="data:image/png"]:visible').first.get_attribute("src")

    def check(self):
        """The dashboard notebook trains, is steered, takes clicks and redraws its own plot."""
        self.page.set_default_timeout(90_000)
        self.until(lambda: self.histogram_mean("lifetime") < 0.12, 120)
        own = self.own_picture()

        self.page.get_by_text("Filters", exact=True).scroll_into_view_if_needed()
        self.tap("filters", 29 * 2.5, 29 * 1.5)
        self.page.get_by_text("Unit 14", exact=True).wait_for()

        phi = self.page.locator(".noUi-handle").nth(1)
        phi.press("Home")
        self.until(lambda: self.histogram_mean("lifetime") > 0.16)
        self.until(lambda: self.own_picture() != own)
