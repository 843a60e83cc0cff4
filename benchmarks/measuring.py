"""What the benchmarks share: targets, and a watch on memory."""

import sys
import threading
from contextlib import suppress
from functools import partial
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


def family(process):
    return [process, *process.children(recursive=True)]


def memory_of(process):
    """Resident bytes, with its descendants'. Pages that they share count once for each."""
    import psutil  # the GPU benchmark must run without it

    total = 0
    for each in family(process):
        with suppress(psutil.NoSuchProcess):
            total += each.memory_info().rss
    return total


def cpu_seconds(process):
    return sum(sum(each.cpu_times()[:2]) for each in family(process))


class PeakMemory:
    """The most resident memory of a process's family, or of this process, in a `with` block."""

    def __init__(self, process=None, every=0.002):
        import psutil

        self._process, self._every = process or psutil.Process(), every
        self._done = threading.Event()
        self._now = (
            partial(memory_of, process) if process else lambda: self._process.memory_info().rss
        )

    def __enter__(self):
        self.before = self.peak = self._now()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def _watch(self):
        while not self._done.wait(self._every):
            self.peak = max(self.peak, self._now())

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self.added = self.peak - self.before
