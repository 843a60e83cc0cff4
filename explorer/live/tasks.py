"""Slow work, such as reading an upload or drawing a figure. The host says where it is done.

Its workspace asks now and then whether a task has ended.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from explorer.errors import UserError

if TYPE_CHECKING:
    from explorer.live.host import Host

T = TypeVar("T")
POLL_SECONDS = 0.04


@dataclass(eq=False)
class Task(Generic[T]):
    what: str  # for messages, as in "Reading digits.csv"
    work: Callable[["Host"], T]  # it is given the host of the process that it runs in
    owner: str  # the workspace that asked
    is_long: bool = False  # it must leave room for those that people are waiting on
    seconds: float = 300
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
