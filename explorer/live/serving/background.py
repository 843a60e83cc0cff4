"""Does a worker's tasks in processes that can be ended, and shares those among its visitors."""

import pickle
import shutil
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, TypeVar

import psutil

from explorer.errors import UserError
from explorer.live.host import POLL_SECONDS, Host, InlineTasks, Lane, Task
from explorer.live.serving.config import ServerConfig
from explorer.live.serving.processes import start_child

T = TypeVar("T")
# The tasks that one worker runs at once. A visitor has at most one place in each lane.
PLACES = {Lane.READING: 2, Lane.DRAWING: 1, Lane.REPLAYING: 1, Lane.ANALYSING: 2}
QUEUED_AFTER = 1.0  # seconds. A shorter wait for a place is not worth a word on the page.
WARM_SECONDS = 30  # a process that has loaded Matplotlib is kept this long for the next task


class _Helper:
    """A child process that runs one task at a time, and is killed if a task passes a limit."""

    def __init__(self, config: ServerConfig) -> None:
        self._process, self._pipe = start_child(_run_tasks, config)
        self._config, self._since = config, time.perf_counter()
        self.task: Task[Any] | None = None
        self.is_alive = True

    def begin(self, task: Task[Any], work: bytes) -> None:
        """Send a task's pickled work to the process, without waiting, and start timing it."""

        def send() -> None:
            with suppress(OSError):  # it has died, as the next check finds
                self._pipe.send_bytes(work)

        self.task, self._since, task.is_queued = task, time.perf_counter(), False
        threading.Thread(target=send, daemon=True).start()  # a new process reads only when loaded

    def check(self) -> None:
        """Collect the task's outcome if it is ready, and kill the process if it should end.

        The process ends when its task is cancelled or passes a limit, or when it has long been
        idle.
        """
        task, age = self.task, time.perf_counter() - self._since
        if task is None:
            if age > WARM_SECONDS:
                self._end()
        elif task.is_done:  # cancelled
            self._end()
        elif problem := self._collect(task, age):
            advice = "Use a part of the data, or run rbm-explorer from Python on your own machine."
            task.finish(UserError(f"{task.what} {problem}, so it was stopped. {advice}"))
            self._end()

    def _collect(self, task: Task[Any], age: float) -> str:
        """Finish the task if its outcome has come, and return why it must be stopped, or ""."""
        memory = self._config.limits.read_bytes
        try:
            if self._pipe.poll():
                task.finish(self._pipe.recv())
                self.task, self._since = None, time.perf_counter()
            elif age > task.seconds:
                return f"took more than {task.seconds:g} seconds"
            elif psutil.Process(self._process.pid).memory_info().rss > memory:
                return f"needed more than {memory / 1e6:,.0f} MB of memory"
        except (EOFError, OSError, psutil.Error):
            return "lost its process"
        return ""

    def _end(self) -> None:
        """Kill the process, and remove its temporary folder."""
        self._process.kill()
        self._process.join()
        shutil.rmtree(self._config.root / f"task-{self._process.pid}", ignore_errors=True)
        self.task, self.is_alive = None, False


class _Waiting(NamedTuple):
    pickled_work: bytes
    since: float


class BackgroundTasks:
    """A task runner that queues a worker's tasks, and runs them in helper processes."""

    def __init__(self, config: ServerConfig) -> None:
        self._config = config
        self._waiting: dict[Task[Any], _Waiting] = {}
        self._helpers: list[_Helper] = []
        self._due_at = 0.0

    def start(self, task: Task[T], host: Host) -> None:
        """Queue a task, which a later `poll` will give to a helper."""
        self._waiting[task] = _Waiting(pickle.dumps(task.work), time.perf_counter())

    def poll(self) -> float | None:
        """Move the tasks on, and return the seconds until the next poll, or None for no need."""
        if (now := time.perf_counter()) >= self._due_at:
            self._due_at = now + POLL_SECONDS / 2
            self._move_on(now)
        if self._waiting or self._running:
            return POLL_SECONDS
        return WARM_SECONDS / 10 if self._helpers else None

    @property
    def _running(self) -> list[Task[Any]]:
        """The tasks that helpers are working on."""
        return [helper.task for helper in self._helpers if helper.task]

    def _move_on(self, now: float) -> None:
        """Cancel unwanted tasks, collect finished ones, and begin any that have a place."""
        for task in *self._waiting, *self._running:
            if not task.is_wanted(now):
                task.cancel()
        for helper in self._helpers:
            helper.check()
        self._helpers = [helper for helper in self._helpers if helper.is_alive]
        self._waiting = {task: each for task, each in self._waiting.items() if not task.is_done}
        while chosen := next_to_run(list(self._waiting), self._running):
            if all(helper.task for helper in self._helpers):
                self._helpers.append(_Helper(self._config))
            idle = next(helper for helper in self._helpers if not helper.task)
            idle.begin(chosen, self._waiting.pop(chosen).pickled_work)
        for task, waiting in self._waiting.items():
            task.is_queued = now - waiting.since > QUEUED_AFTER


def next_to_run(waiting: list[Task[Any]], running: list[Task[Any]]) -> Task[Any] | None:
    """Return the oldest waiting task whose lane has a place, and none of its owner's in it."""
    for task in waiting:
        owners = [each.owner for each in running if each.lane is task.lane]
        if len(owners) < PLACES[task.lane] and task.owner not in owners:
            return task
    return None


def _run_tasks(pipe: Connection, config: ServerConfig) -> None:
    """Run a helper process: do each piece of work from the pipe, and send back its outcome."""
    host = config.host(InlineTasks(), "cpu")
    while True:
        work: Callable[[Host], object] = pickle.loads(pipe.recv_bytes())
        with suppress(OSError):  # some readers copy a file, which must go if this process is ended
            tempfile.tempdir = str(config.scratch().folder(f"task-{psutil.Process().pid}"))
        try:
            outcome = work(host)
        except UserError as error:
            outcome = error
        except Exception:
            outcome = RuntimeError(f"A task failed.\n{traceback.format_exc()}")
        pipe.send(outcome)
        del work, outcome
