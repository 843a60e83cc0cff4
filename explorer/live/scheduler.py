"""One worker thread for the whole process. Free-running threads would starve the pages."""

import threading
import time
from typing import Protocol

FRAMES_A_SECOND = 125  # for all visitors together
FASTEST_FRAME, SLOWEST_FRAME = 0.085, 0.25
ROUND_SECONDS = 0.06  # every run trains once in about this long
LONGEST_SLICE = 0.012
FAVOUR_SECONDS, FAVOUR = 2.0, 6.0  # whoever just moved a slider gets this many shares


class Scheduled(Protocol):
    touched_at: float

    def serve(self, frame_interval: float) -> bool:
        """Apply commands, and publish a snapshot if one is due. True if there is more to do."""

    def wants_to_train(self) -> bool: ...

    def train(self, seconds: float) -> None: ...


class Scheduler:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._awake = threading.Event()
        self._used: dict[Scheduled, float] = {}  # each task's weighted CPU seconds
        self._thread: threading.Thread | None = None
        self._floor = 0.0
        self.busy = 0  # how many tasks are training

    def add(self, task: Scheduled) -> None:
        with self._lock:
            self._used[task] = 0.0
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="rbm-trainer", daemon=True)
                self._thread.start()
        self.wake()

    def remove(self, task: Scheduled) -> None:
        with self._lock:
            self._used.pop(task, None)
        self.wake()

    def wake(self) -> None:
        self._awake.set()

    def __len__(self) -> int:
        return len(self._used)

    @property
    def frame_interval(self) -> float:
        return min(max(self.busy / FRAMES_A_SECOND, FASTEST_FRAME), SLOWEST_FRAME)

    def _work(self) -> None:
        while (pause := self._turn()) != -1:
            if pause != 0:
                self._awake.wait(pause)

    def _turn(self) -> float | None:
        """Serve every task, train one, and say how long to sleep: None until woken, −1 for good."""
        self._awake.clear()
        with self._lock:
            used = dict(self._used)
            if not used:
                self._thread, self.busy = None, 0
                return -1
        unfinished = [task.serve(self.frame_interval) for task in used]
        ready = [task for task in used if task.wants_to_train()]
        self.busy = len(ready)
        if not ready:
            return 0.01 if any(unfinished) else None

        start = time.monotonic()
        favoured = {task for task in ready if start - task.touched_at < FAVOUR_SECONDS}
        # Time spent idle earns no credit.
        task = min(
            ready, key=lambda task: (max(used[task], self._floor), task not in favoured, used[task])
        )
        self._floor = max(used[task], self._floor)
        task.train(min(LONGEST_SLICE, ROUND_SECONDS / len(ready)))
        cost = (time.monotonic() - start) / (FAVOUR if task in favoured else 1)
        with self._lock:
            if task in self._used:
                self._used[task] = self._floor + cost
        return 0


SCHEDULER = Scheduler()
