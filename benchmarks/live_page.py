"""How live the Explore page feels to one visitor, in Chromium. Exits non-zero on a miss."""

import sys
import time

import numpy as np
from measuring import PeakMemory, Targets
from painting import WatchedTab
from playwright.sync_api import sync_playwright

from explorer.studies.provenance import describe_machine
from tests.browser.driver import COMMAND, launch, serving

VISITS = 3
STROKE_CORRELATION = 0.75  # between a weight and its neighbour: about 0 for noise, 0.85 for strokes

_SHOWS_STROKES = """() => {
  const image = window.explorer?.parts["filters.images"]?.data.image[0].bytes
  if (!image) return false
  let both = 0, own = 0
  for (let i = 0; i < image.length - 1; i++) {
    if (image[i] == 255 || image[i + 1] == 255) continue
    both += (image[i] - 127) * (image[i + 1] - 127)
    own += (image[i] - 127) ** 2
  }
  return both / own > LEAST && window.painted.length > 0 && performance.now()
}""".replace("LEAST", str(STROKE_CORRELATION))


def visit(browser, url):
    tab = WatchedTab(browser)
    tab.page.goto(url, wait_until="commit")
    strokes = tab.page.wait_for_function(_SHOWS_STROKES, polling="raf").json_value() / 1000
    start = tab.now()
    tab.page.wait_for_timeout(5000)
    rate = len(tab.frames_since(start)) / (tab.now() - start)
    delays = [
        tab.nudge(name, key) for name in ("mu", "phi", "lam") for key in ("PageUp", "PageDown")
    ]

    tab.page.get_by_label("Preset").select_option("Plain RBM")
    tab.until(lambda: tab.frame()["phi"] == 0 and tab.frame()["step"] > 1500)
    plain, field = tab.histogram_mean("lifetime"), tab.page.locator(".typed-phi input")
    field.fill("0.5")
    start = time.perf_counter()
    field.press("Enter")
    tab.until(lambda: tab.histogram_mean("lifetime") <= plain / 2)
    halving = time.perf_counter() - start
    tab.close()
    return strokes, rate, delays, halving


def main():
    print(describe_machine())
    targets = Targets()
    with (
        sync_playwright() as playwright,
        serving(command=COMMAND) as server,
        PeakMemory(server.process, 0.5) as memory,
    ):
        browser = launch(playwright)
        strokes, rates, delays, halvings = zip(
            *(visit(browser, server.url) for _ in range(VISITS)), strict=True
        )
    targets.at_most(f"Seconds from opening to strokes, worst of {VISITS} visits", max(strokes), 3)
    targets.at_least("Painted frames a second, worst visit", min(rates), 8)
    targets.at_most("Slider to painted effect, median ms", 1000 * np.median(delays), 240)
    targets.at_most(
        f"Slider to painted effect, worst of {np.size(delays)}, ms", 1000 * np.max(delays), 250
    )
    targets.at_most("Seconds to halve the lifetime mean from plain, worst visit", max(halvings), 2)
    targets.at_most("Peak memory of all the server's processes, MB", memory.peak / 1e6, 400)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
