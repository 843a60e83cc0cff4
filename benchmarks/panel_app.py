"""Three live plots in a user's own app, under plain `panel serve`. Exits non-zero on a miss."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import Targets
from playwright.sync_api import sync_playwright

import explorer
from explorer.studies.provenance import describe_machine
from tests.browser.dashboard import Dashboard, panel_serving
from tests.browser.driver import launch

VISITS, SECONDS = 3, 8
PLOTS = "filters", "raster", "lifetime"
APP = f"""
import explorer, panel as pn
view = explorer.Explorer("digits", budget=10**7)
step = pn.widgets.StaticText(name="step", value=view.param.steps)
pn.Column(pn.Row(*(getattr(view.plots, name) for name in {PLOTS})), step).servable()
"""
# Counts the animation frames in which each plot had something new to paint.
_COUNT_PAINTED = """names => {
  const document = Bokeh.documents[0], seen = {}
  window.painted = Object.fromEntries(names.map(name => [name, 0]))
  ;(function count() {
    for (const name of names) {
      const [frames] = document.get_model_by_name(`${name}:shown`).tags
      painted[name] += frames != seen[name]
      seen[name] = frames
    }
    requestAnimationFrame(count)
  })()
}"""


def unshown_rate():
    view = explorer.Explorer("digits", budget=10**7)
    view.play()
    time.sleep(1)
    first, start = view.steps, time.perf_counter()
    time.sleep(SECONDS)
    rate = (view.steps - first) / (time.perf_counter() - start)
    view.close()
    return rate


def visit(browser, url):
    """Return the slowest plot's frames a second, and the training steps a second."""
    (tab := Dashboard(browser, 1366, 650)).page.goto(url)
    tab.until(lambda: tab.frames_of("filters") > 10)

    def step():
        return int(tab.page.locator(".bk-clearfix", has_text="step").inner_text().split()[-1])

    tab.page.evaluate(_COUNT_PAINTED, PLOTS)
    first, start = step(), time.perf_counter()
    tab.page.wait_for_timeout(1000 * SECONDS)
    frames, steps = min(tab.page.evaluate("painted").values()), step() - first
    seconds = time.perf_counter() - start
    tab.close()
    return frames / seconds, steps / seconds


def main():
    print(describe_machine())
    alone, targets = np.median([unshown_rate() for _ in range(VISITS)]), Targets()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (app := Path(folder, "app.py")).write_text(APP)
        with panel_serving(app) as server:
            browser = launch(playwright)
            frames, steps = zip(*(visit(browser, server.url) for _ in range(VISITS)), strict=True)
    targets.at_least(f"Frames a second, slowest plot in {VISITS} visits", min(frames), 8)
    targets.note("Steps a second with nothing shown", alone)
    targets.at_least("Share of that rate beside the plots, worst visit", min(steps) / alone, 0.5)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
