"""Slow work, such as reading an upload or drawing a figure. The host says where it is done.

Its workspace asks now and then whether a task has ended.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from explorer.errors import UserError

if TYPE_CHECKING:
    from explorer.live.host import Host

T = TypeVar("T")
POLL_SECONDS = 0.04
RETURN_SECONDS = 10  # a task outlives its page by this long, in case the page is only reloading


class Lane(Enum):
    """A kind of task. Each kind has its own queue, so a short task never waits for a long one."""

    READING = auto()  # or scaling some data
    DRAWING = auto()  # a figure, a table or a model file
    REPLAYING = auto()  # a run's whole past, to take home
    ANALYSING = auto()  # a recording


@dataclass(eq=False)
class Task(Generic[T]):
    what: str  # for messages, as in "Reading digits.csv"
    work: Callable[["Host"], T]  # it is given the host of the process that it runs in
    owner: str  # the workspace that asked
    lane: Lane = Lane.READING
    seconds: float = 300
    # The time up to which each workspace wants it. It is cancelled when all of them have passed.
    wanted_until: dict[str, float] = field(init=False)
    is_queued: bool = field(default=False, init=False)  # it has long been waiting for a place
    is_done: bool = field(default=False, init=False)
    _outcome: T | Exception = field(init=False)

    def __post_init__(self) -> None:
        self.wanted_until = {self.owner: math.inf}

    def is_wanted(self, now: float) -> bool:
        return now < max(self.wanted_until.values())

    def give_up(self, workspace: str, now: float) -> None:
        """Let a workspace's wish for the task lapse soon, unless the workspace renews it."""
        if workspace in self.wanted_until:
            self.wanted_until[workspace] = min(self.wanted_until[workspace], now + RETURN_SECONDS)

    def finish(self, outcome: T | Exception) -> None:
        self._outcome, self.is_done, self.is_queued = outcome, True, False

    def cancel(self) -> None:
        if not self.is_done:
            self.finish(UserError(f"{self.what} was cancelled."))

    def result(self) -> T:
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


class Tasks(Protocol):
    def start(self, task: Task[T], host: "Host") -> None: ...

    def poll(self) -> float | None:
        """Move the tasks on, and say in how many seconds to do so again."""


class InlineTasks:
    """Does each at once. For a host where nobody else waits."""

    def start(self, task: Task[T], host: "Host") -> None:
        try:
            task.finish(task.work(host))
        except Exception as error:
            task.finish(error)

    def poll(self) -> float | None:
        return None
