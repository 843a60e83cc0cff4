"""Things that take seconds to make from data. A task makes each once, and stores it."""

from functools import partial
from typing import Any, ClassVar, Protocol, TypeVar
from weakref import WeakValueDictionary

from explorer.live.host import Host, Lane, Task
from explorer.live.references import DatasetRef
from explorer.live.store import Key

T_co = TypeVar("T_co", covariant=True)
# The seconds for which a thing is still made after it was last asked for, as in a hidden tab.
PATIENCE = {Lane.READING: 5, Lane.ANALYSING: 90}


class Request(Protocol[T_co]):
    """A description of something slow to make from a data set, with the way to make it."""

    lane: ClassVar[Lane]

    @property
    def data(self) -> DatasetRef:
        """The data set that the result is made from."""

    @property
    def detail(self) -> str:
        """The part of the store's key that tells this result from others of the same data."""

    @property
    def what(self) -> str:
        """The task's name in messages, as in "Scaling digits"."""

    def make(self, owner: str, host: Host) -> tuple[Any, int]:
        """Compute the value to store, and return it with roughly its size in bytes."""

    def opened_on(self, made: Any, host: Host) -> T_co:
        """Return the stored value `made` in the form in which it is used on this host."""


def _make(request: Request[object], owner: str, host: Host) -> object:
    """Make and store a request's value, and return the value only if the store did not keep it.

    Returning it then lets built-in data work on a full disk.
    """
    made, size = request.make(owner, host)
    host.store.write(key := request.data.key(owner, request.detail), made, size)
    return None if host.store.has(key) else made


class DataCache:
    """A worker's cache of requests' results, which starts a task for any that is missing."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._in_use: WeakValueDictionary[Key, Any] = WeakValueDictionary()
        self._making: dict[Key, Task[object]] = {}

    def get(self, request: Request[T_co], owner: str) -> T_co | None:
        """Return a request's result, or None while a task makes it for the workspace `owner`.

        The task is started if need be. Raises the task's error if it failed, or MissingUpload if
        the data is gone.
        """
        host, key = self._host, request.data.key(owner, request.detail)
        if (found := self._in_use.get(key)) is not None:
            return found
        request.data.require(host, owner)
        now = host.clock()
        self._making = {k: task for k, task in self._making.items() if task.is_wanted(now)}
        if (made := host.store.read(key)) is None:
            work = partial(_make, request, owner)
            task = self._making.get(key) or host.start(
                Task(request.what, work, owner, request.lane)
            )
            if not task.is_done:
                task.wanted_until[owner] = now + PATIENCE[request.lane]
                self._making[key] = task
                return None
            self._making.pop(key, None)
            made = task.result() or host.store.read(key)
        self._making.pop(key, None)
        return made and self._in_use.setdefault(key, request.opened_on(made, host))

    def is_queueing(self, owner: str) -> bool:
        """Return whether a thing that the workspace wants is waiting for its turn to be made."""
        now = self._host.clock()
        queued = (task for task in self._making.values() if task.is_queued)
        return any(task.wanted_until.get(owner, now) > now for task in queued)

    def give_up(self, owner: str) -> None:
        """Soon stop making what only this workspace wants, unless it asks again."""
        for task in self._making.values():
            task.give_up(owner, self._host.clock())
