"""One worker thread for the whole process. Free-running threads would starve the pages."""

import threading
import time
from typing import Protocol

FRAMES_A_SECOND = 112  # for all visitors together
FASTEST_FRAME, SLOWEST_FRAME = 0.085, 0.27
ROUND_SECONDS = 0.06  # every run trains once in about this long
YIELD_SECONDS = 0.004
LONGEST_SLICE = 0.012
FAVOUR_SECONDS, FAVOUR = 2.0, 6.0  # whoever just moved a slider gets this many shares
MOST_UNDRAWN = 2  # frames that wait for the event loop; more would delay every slider behind them


class Scheduled(Protocol):
    touched_at: float

    @property
    def is_undrawn(self) -> bool:
        """Whether a published frame still waits to be drawn."""

    def obey(self) -> None:
        """Apply the commands that have arrived."""

    def overdue(self, frame_interval: float) -> float | None:
        """For how many seconds a frame has been due, or None if none is wanted."""

    def publish_news(self) -> None: ...

    def is_active(self) -> bool: ...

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
        for task in used:
            task.obey()
        is_waiting = self._publish_due(list(used))
        ready = [task for task in used if task.wants_to_train()]
        self.busy = len(ready)
        if not ready:
            return 0.01 if is_waiting or any(task.is_active() for task in used) else None

        now = time.monotonic()
        favoured = {task for task in ready if now - task.touched_at < FAVOUR_SECONDS}
        # Time spent idle earns no credit.
        task = min(
            ready, key=lambda task: (max(used[task], self._floor), task not in favoured, used[task])
        )
        self._floor = max(used[task], self._floor)
        cpu = time.thread_time()  # not the clock: waiting for the GIL is nobody's fault
        task.train(min(LONGEST_SLICE, ROUND_SECONDS / len(ready)))
        cost = (time.thread_time() - cpu) / (FAVOUR if task in favoured else 1)
        with self._lock:
            if task in self._used:
                self._used[task] = self._floor + cost
        return 0

    def _publish_due(self, tasks: list[Scheduled]) -> bool:
        """Publish the most overdue frames that there is room for. True if any was wanted."""
        interval = self.frame_interval
        wanted = {task: late for task in tasks if (late := task.overdue(interval)) is not None}
        due = sorted((task for task in wanted if wanted[task] >= 0), key=lambda t: -wanted[t])
        room = max(MOST_UNDRAWN - sum(task.is_undrawn for task in tasks), 0)
        for task in due[:room]:
            task.publish_news()
        if due[room:]:
            time.sleep(YIELD_SECONDS)  # drawing is behind, and is quicker with the GIL to itself
        return bool(wanted)


SCHEDULER = Scheduler()
