"""A live task: the worker owns its arrays, takes commands between steps, and publishes frames."""

import logging
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from explorer.engine.training import DivergenceError
from explorer.live.scheduler import SCHEDULER
from explorer.live.snapshot import Frame, Snapshot

T = TypeVar("T")
URGENT_FRAME = 0.04  # the least time between frames, even while a slider is dragged
CHEAP_STEP = 0.006  # CPU seconds. A frame that is due need not wait its turn for such a step.


class Viewer(Protocol):
    @property
    def is_watching(self) -> bool:
        """False for a tab that is hidden, stalled or gone."""

    @property
    def wants_frame(self) -> bool: ...

    @property
    def is_undrawn(self) -> bool: ...

    def frame_ready(self) -> None:
        """Called on the worker's thread."""


class LiveTask(ABC):
    top_speed = float("inf")  # steps a second

    def __init__(self, budget: int, needs_viewer: bool) -> None:
        """It rests after `budget` steps. With `needs_viewer`, it trains only while watched."""
        self.budget = budget
        self.frame: Frame | None = None  # the one latest-frame slot
        self.viewers: list[Viewer] = []
        self.touched_at = 0.0
        self.is_closed = False
        self._needs_viewer = needs_viewer
        self._commands: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._steps_left, self._is_paused, self._problem = 0, False, ""
        self._is_stale = self._is_urgent = False
        self._published_at = self._train_again_at = 0.0
        self._step_seconds, self._step_cpu = 1.0, 0.0
        self._progress: deque[tuple[float, int]] = deque(maxlen=12)
        self._steps_made = 0
        SCHEDULER.add(self)

    @abstractmethod
    def _advance(self, steps: int) -> None: ...

    @abstractmethod
    def _snapshots(self) -> tuple[Snapshot, ...]: ...

    def _extra(self) -> Any:
        return None

    # For any thread.

    def submit(self, command: Callable[[], T]) -> Future[T]:
        """Have the worker call `command` between steps."""
        future: Future[T] = Future()
        self._commands.append((command, future))
        self.touched_at = time.monotonic()
        if self.is_closed:
            self.obey()
        SCHEDULER.wake()
        return future

    def play(self) -> None:
        self.submit(lambda: self._set_paused(False))

    def pause(self) -> None:
        self.submit(lambda: self._set_paused(True))

    def step(self, count: int = 1) -> Future[None]:
        """Pause, and make exactly `count` updates."""

        def command() -> None:
            self._set_paused(True)
            self._advance(count)

        return self.submit(command)

    def close(self) -> None:
        """Stop for good. Later commands run on the caller's thread."""

        def command() -> None:
            self._is_paused = True
            self.publish()
            SCHEDULER.remove(self)
            self.viewers, self.is_closed = [], True

        self.submit(command)

    # For the worker.

    @property
    def _status(self) -> str:
        if self._problem:
            return "stopped"
        return "paused" if self._is_paused else "training" if self._steps_left > 0 else "resting"

    def _set_paused(self, paused: bool) -> None:
        self._is_paused = paused
        self._rouse()

    def _rouse(self) -> None:
        self._steps_left, self._problem = self.budget, ""

    def _is_watched(self) -> bool:
        return not self._needs_viewer or any(viewer.is_watching for viewer in self.viewers)

    def wants_to_train(self) -> bool:
        return time.monotonic() >= self._train_again_at and self.is_active()

    def train(self, seconds: float) -> None:
        start, cpu = time.monotonic(), time.thread_time()
        steps = max(1, min(self._steps_left, int(seconds / self._step_seconds)))
        try:
            self._steps_left -= steps
            self._advance(steps)
        except Exception as error:  # one visitor's run must never stop the worker
            self._stop(error)
        self._steps_made += steps
        self._step_seconds = max((time.monotonic() - start) / steps, 1e-5)
        self._step_cpu = (time.thread_time() - cpu) / steps
        self._train_again_at = start + steps / self.top_speed
        self._is_stale = True

    def is_active(self) -> bool:
        return self._status == "training" and self._is_watched()

    @property
    def is_undrawn(self) -> bool:
        return any(viewer.is_undrawn for viewer in self.viewers)

    def overdue(self, frame_interval: float) -> float | None:
        has_news = self._is_stale or (self._step_cpu < CHEAP_STEP and self.wants_to_train())
        if not (has_news and any(viewer.wants_frame for viewer in self.viewers)):
            return None
        age = time.monotonic() - self._published_at
        if self._is_urgent:
            return age - URGENT_FRAME if age < URGENT_FRAME else float("inf")
        return age - frame_interval

    def publish_news(self) -> None:
        if not self._is_stale:
            self.train(0)
        self.publish()

    def obey(self) -> None:
        while self._commands:
            command, future = self._commands.popleft()
            try:
                future.set_result(command())
            except Exception as error:
                self._stop(error)
                future.set_exception(error)
            # While training, the next frame waits for a step, so that it shows the change's effect.
            self._is_urgent = True
            self._is_stale = self._status != "training"

    def _stop(self, error: Exception) -> None:
        if not isinstance(error, DivergenceError | ValueError):
            logging.getLogger(__name__).error("A live run failed.", exc_info=error)
        self._problem = str(error) or type(error).__name__

    def publish(self) -> None:
        self._published_at = now = time.monotonic()
        self._is_stale = self._is_urgent = False
        if self._progress and now - self._progress[-1][0] > 2:
            self._progress.clear()
        self._progress.append((now, self._steps_made))
        since, steps_then = self._progress[0]
        speed = (self._steps_made - steps_then) / max(now - since, 1e-3)
        try:
            if not (snapshots := self._snapshots()):
                return
            self.frame = Frame(snapshots, self._status, self._problem, speed, self._extra())
            for viewer in self.viewers:
                viewer.frame_ready()
        except Exception as error:
            self._stop(error)
