"""The static site in Chromium, against one native thread and `serve`. Exits non-zero on a miss.

Name some of the parts (speed, lesson, memory, server) to run only those. It takes `site`'s runtime
from the cache, or from RBM_EXPLORER_RUNTIME.
"""

import http.client
import sys
import time
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import numpy as np
import psutil
from machine import thread_rate
from measuring import Targets, cpu_seconds
from painting import WatchedTab
from playwright.sync_api import sync_playwright
from slow_link import slow_link

from explorer.studies.provenance import describe_machine
from tests.browser.driver import COMMAND, launch, serving

VISITS, STUDENTS, RESTARTS = 2, 100, 20
_AT_STEP_50 = "painted.find((frame) => frame.at > START && frame.step >= 50 && frame.status)?.at"


def seconds_to_step_50(tab, start=0.0):
    painted = _AT_STEP_50.replace("START", str(start))
    found = tab.page.wait_for_function(painted, polling=200, timeout=300_000)
    return found.json_value() - start


def steps_a_second(tab):
    tab.page.wait_for_timeout(1000)  # the browser is still optimising the WebAssembly
    start = tab.now()
    tab.page.wait_for_timeout(4000)
    first, *_, last = tab.frames_since(start)
    return (last["step"] - first["step"]) / (last["at"] - first["at"])


def slider_delays(tab):
    keys = ("PageUp", "PageDown") * 2
    return [tab.nudge(name, key) for name in ("mu", "phi", "lam") for key in keys]


def speed(playwright, site, targets):
    firsts, laters, rates, delays, served_delays, natives = [], [], [], [], [], []
    for _ in range(VISITS):
        natives.append(thread_rate())
        with closing(launch(playwright)) as browser:  # a new one has no cache of any kind
            tab = WatchedTab(browser)
            tab.page.goto(site.url, wait_until="commit")
            firsts.append(seconds_to_step_50(tab))
            rates.append(steps_a_second(tab))
            delays += slider_delays(tab)
            tab.pause()
            start = tab.now()
            tab.page.get_by_role("link", name="Deep", exact=True).click()
            laters.append(seconds_to_step_50(tab, start))
    with serving(command=COMMAND) as server, closing(launch(playwright)) as browser:
        for _ in range(VISITS):
            tab = WatchedTab(browser).open(server.url, steps=1500)
            served_delays += slider_delays(tab)
            tab.close()
    targets.note("One native thread, steps a second", np.mean(natives))
    targets.note("The default page, steps a second", np.mean(rates))
    targets.at_least("Their ratio", np.mean(rates) / np.mean(natives), 0.25)
    targets.at_most("Seconds from opening to step 50, empty cache, worst visit", max(firsts), 10)
    targets.at_most("Seconds from a click on Deep to step 50, worst visit", max(laters), 3)
    served = round(1000 * np.median(served_delays))
    targets.note("Slider to painted effect under `serve`, median ms", served)
    targets.at_most("Slider to painted effect, median ms", 1000 * np.median(delays), served)


def lesson(playwright, site, targets):
    """On a link of 10 Mbit/s with a round trip of 40 ms, which the worker's downloads share."""
    seconds = []
    for _ in range(VISITS):
        with closing(launch(playwright)) as browser, slow_link(site.port, 10e6, 0.04) as port:
            tab = WatchedTab(browser)
            tab.page.goto(f"http://127.0.0.1:{port}/learn.html", wait_until="commit")
            is_shown = "document.querySelector('.stills img')?.naturalWidth && performance.now()"
            seconds.append(tab.page.wait_for_function(is_shown).json_value() / 1000)
    targets.at_most("Seconds to the lesson's first words and picture, worst", max(seconds), 2)


def tab_megabytes(tab):
    """What the largest renderer has resident, and has to itself. The worker is its thread."""
    tab.page.wait_for_timeout(2000)
    children = psutil.Process().children(recursive=True)
    renderers = [each for each in children if "--type=renderer" in " ".join(each.cmdline())]
    largest = max((each.memory_full_info() for each in renderers), key=lambda each: each.rss)
    return largest.rss / 1e6, largest.uss / 1e6


def memory(playwright, site, targets):
    with closing(launch(playwright)) as browser:
        tab, sizes = WatchedTab(browser), []
        tab.page.goto(site.url)
        tab.page.wait_for_function(
            "window.explorer?.parts.facts?.step >= 20000", polling=1000, timeout=0
        )
        sizes.append(tab_megabytes(tab))
        for seed in range(1, RESTARTS + 1):  # a new seed, so that nothing can be used again
            tab.page.evaluate(
                "seed => ['seed', 'restart', 'play'].forEach((name) => explorer.send(name, seed))",
                seed,
            )
            tab.until(lambda seed=seed: f"seed={seed}" in tab.page.url)
            tab.until(lambda: tab.frame()["step"] >= 260)  # past a keyframe
            if seed % (RESTARTS // 2) == 0:
                tab.pause()
                sizes.append(tab_megabytes(tab))
    sizes, own = zip(*sizes, strict=True)
    targets.note("The tab's memory after 20,000 steps, MB", sizes[0])
    targets.note(f"After {RESTARTS // 2} restarts more, MB", sizes[1])
    targets.at_most(f"After {RESTARTS} restarts, MB", sizes[2], 500)
    targets.note("Of which shared with no other process, MB", own[2])
    targets.at_most("Growth over the later half of them, as a share", sizes[2] / sizes[1] - 1, 0.03)


def download(connection, paths):
    """The bytes that travel."""
    total = 0
    for path in paths:
        connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
        reply = connection.getresponse()
        assert reply.status == 200, path
        total += len(reply.read())
    return total


def server(playwright, site, targets):
    """One student has a browser. The others fetch what it fetched, and leave the line open."""
    with closing(launch(playwright)) as browser, ExitStack() as others:
        tab, addresses = WatchedTab(browser), []
        tab.page.context.on("request", lambda request: addresses.append(request.url))
        tab.page.goto(site.url)
        seconds_to_step_50(tab)
        paths = {urlsplit(each).path for each in addresses if each.startswith("http")}
        assert any("packages" in each for each in paths), "the worker's requests were not seen"
        before = cpu_seconds(site.process)
        for _ in range(STUDENTS - 1):
            connection = http.client.HTTPConnection("127.0.0.1", site.port)
            size = download(others.enter_context(closing(connection)), paths)
        loaded, start = cpu_seconds(site.process), time.monotonic()
        addresses.clear()
        slider_delays(tab)
        tab.page.get_by_role("link", name="Deep", exact=True).click()
        tab.page.wait_for_timeout(5000)
        share = (cpu_seconds(site.process) - loaded) / (time.monotonic() - start)
    targets.at_most("Download for the default page, compressed, MB", size / 1e6, 15)
    targets.note(f"The server's CPU seconds for {STUDENTS} downloads", loaded - before)
    targets.at_most("Requests while a student steers and changes page", len(addresses), 0)
    targets.at_most("The server's CPU meanwhile, as a share of one core", share, 0.01)


def main():
    print(describe_machine())
    targets, parts = Targets(), {each.__name__: each for each in (speed, lesson, memory, server)}
    with sync_playwright() as playwright, serving("--in-browser", command=COMMAND) as site:
        for name in sys.argv[1:] or parts:
            parts[name](playwright, site, targets)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
