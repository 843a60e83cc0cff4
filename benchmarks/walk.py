"""A long walk by a restless student, in Chromium. It prints each fault, and exits non-zero on any.

Give `--in-browser` for the static site, whose runtime comes from the cache or RBM_EXPLORER_RUNTIME.
"""

import argparse
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser.driver import launch, serving
from tests.browser.walker import Walker


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--patience", type=float, default=25, help="seconds for a plot to appear")
    options, flags = parser.parse_known_args()
    faults = 0
    with serving("--workers=1", *flags) as server, sync_playwright() as playwright:
        browser = launch(playwright, is_light=True, has_page_cache=True)
        walker = Walker(browser, server.url, options.seed, options.patience)
        for fault in walker.walk(options.moves):
            faults += 1
            print(f"Move {len(walker.moves)}: {fault}", flush=True)
        if "Traceback" in server.log():
            faults += 1
            print(server.log())
    print(f"{options.moves:,} moves with seed {options.seed} found {faults} faults.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
