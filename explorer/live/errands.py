"""Slow work, such as reading an upload or drawing a figure, in processes that can be ended.

A worker goes on training meanwhile, and asks now and then whether an errand is done.
"""

import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Generic, Protocol, TypeVar

import psutil
from threadpoolctl import threadpool_limits

from explorer.errors import UserError
from explorer.live.processes import start_child

T = TypeVar("T")
POLL_SECONDS = 0.04
AT_ONCE = 3  # for one worker; the rest wait their turn
WARM_SECONDS = 30  # a process that has loaded Matplotlib is kept this long for the next errand


@dataclass(eq=False)
class Errand(Generic[T]):
    what: str  # for messages, as in "Reading digits.csv"
    work: Callable[[], T]
    seconds: float = 300
    memory: float = float("inf")
    wanted_until: float = float("inf")  # after this it is cancelled, unless someone renews it
    is_done: bool = field(default=False, init=False)
    _outcome: T | Exception = field(init=False)

    def finish(self, outcome: T | Exception) -> None:
        self._outcome, self.is_done = outcome, True

    def cancel(self) -> None:
        if not self.is_done:
            self.finish(UserError(f"{self.what} was cancelled."))

    def result(self) -> T:
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


class Errands(Protocol):
    def start(self, errand: Errand[T]) -> Errand[T]: ...

    def poll(self) -> float | None:
        """Move the errands on, and say in how many seconds to do so again."""


class InlineErrands:
    """Does each at once. For a notebook, where nobody else waits."""

    def start(self, errand: Errand[T]) -> Errand[T]:
        try:
            errand.finish(errand.work())
        except Exception as error:
            errand.finish(error)
        return errand

    def poll(self) -> None:
        return None


class _Helper:
    def __init__(self) -> None:
        self._process, self._pipe = start_child(_run_errands)
        self.errand: Errand | None = None
        self.since = time.perf_counter()
        self.is_alive = True

    def begin(self, errand: Errand) -> None:
        self.errand, self.since = errand, time.perf_counter()
        with suppress(OSError):  # it has died, as the next check finds
            self._pipe.send(errand.work)

    def check(self) -> None:
        errand, age = self.errand, time.perf_counter() - self.since
        if errand is None:
            if age > WARM_SECONDS:
                self.end()
        elif errand.is_done:  # cancelled
            self.end()
        elif problem := self._collect(errand, age):
            advice = "Use a part of the data, or run rbm-explorer from Python on your own machine."
            errand.finish(UserError(f"{errand.what} {problem}, so it was stopped. {advice}"))
            self.end()

    def _collect(self, errand: Errand, age: float) -> str:
        try:
            if self._pipe.poll():
                errand.finish(self._pipe.recv())
                self.errand, self.since = None, time.perf_counter()
            elif age > errand.seconds:
                return f"took more than {errand.seconds:g} seconds"
            elif psutil.Process(self._process.pid).memory_info().rss > errand.memory:
                return f"needed more than {errand.memory / 1e6:,.0f} MB of memory"
        except (EOFError, OSError, psutil.Error):
            return "lost its process"
        return ""

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()
        self.errand, self.is_alive = None, False


class ProcessErrands:
    def __init__(self) -> None:
        self._waiting: list[Errand] = []
        self._helpers: list[_Helper] = []
        self._due_at = 0.0

    def start(self, errand: Errand[T]) -> Errand[T]:
        self._waiting.append(errand)
        return errand

    def poll(self) -> float | None:
        if (now := time.perf_counter()) >= self._due_at:
            self._due_at = now + POLL_SECONDS / 2
            self._move_on()
        if self._waiting or any(helper.errand for helper in self._helpers):
            return POLL_SECONDS
        return WARM_SECONDS / 10 if self._helpers else None

    def _move_on(self) -> None:
        for errand in *self._waiting, *(helper.errand for helper in self._helpers):
            if errand and errand.wanted_until < time.perf_counter():
                errand.cancel()
        for helper in self._helpers:
            helper.check()
        self._helpers = [helper for helper in self._helpers if helper.is_alive]
        self._waiting = [errand for errand in self._waiting if not errand.is_done]
        while self._waiting:
            free = next((helper for helper in self._helpers if not helper.errand), None)
            if free is None and len(self._helpers) >= AT_ONCE:
                return
            if free is None:
                self._helpers.append(free := _Helper())
            free.begin(self._waiting.pop(0))


def in_another_process(work: Callable[[], T]) -> T:
    """Waits for `work`. What it imports takes none of this process's memory."""
    helper, errand = _Helper(), Errand("Starting", work)
    helper.begin(errand)
    while not errand.is_done:
        time.sleep(POLL_SECONDS)
        helper.check()
    helper.end()
    return errand.result()


def _run_errands(pipe: Connection) -> None:
    while True:
        work = pipe.recv()
        try:
            with threadpool_limits(1):
                outcome = work()
        except UserError as error:
            outcome = UserError(str(error))
        except Exception:
            outcome = RuntimeError(f"An errand failed.\n{traceback.format_exc()}")
        pipe.send(outcome)
        del work, outcome
