"""What the benchmarks share: targets, and a watch on memory."""

import sys
import threading
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))  # for the tests' browser driver


class Targets:
    def __init__(self):
        self.rows = []

    def at_least(self, name, value, goal):
        self.rows.append((name, value, f"≥ {goal:g}", value >= goal))

    def at_most(self, name, value, goal):
        self.rows.append((name, value, f"≤ {goal:g}", value <= goal))

    def note(self, name, value):
        self.rows.append((name, value, "", True))

    def report(self):
        """Print them, and give the exit status."""
        print("\n| Measure | Result | Target |\n|---|---|---|")
        for name, value, goal, is_met in self.rows:
            print(f"| {name} | {float(f'{value:.3g}'):g} | {goal}{'' if is_met else ' MISSED'} |")
        return int(not all(row[-1] for row in self.rows))


class PeakMemory:
    """The most resident memory of a process (by default this one), sampled in a `with` block."""

    def __init__(self, process=None, every=0.002):
        import psutil

        self._process, self._every = process or psutil.Process(), every
        self._done = threading.Event()

    def __enter__(self):
        self.before = self.peak = self._process.memory_info().rss
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def _watch(self):
        while not self._done.wait(self._every):
            self.peak = max(self.peak, self._process.memory_info().rss)

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self.added = self.peak - self.before
