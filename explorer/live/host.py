"""All that the core asks of the place where it runs, and the slow tasks that it hands over.

That place is a server's worker, a notebook or a browser. A workspace asks now and then whether its
tasks have ended.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from explorer.data.dataset import Dataset
from explorer.engine.backend import Backend
from explorer.errors import UserError
from explorer.live.frames.answer import Answer
from explorer.live.limits import VisitorLimits
from explorer.live.references import (
    NAMED_SETS,
    DataAtHand,
    DatasetRef,
    DroppedModel,
    Preview,
    Upload,
)
from explorer.live.store import Store
from explorer.pictures.picture import Picture
from explorer.recordings.periods import Period

T = TypeVar("T")
POLL_SECONDS = 0.04
RETURN_SECONDS = 10  # a task outlives its page by this long, in case the page is only reloading
STEP_BUDGET = 20_000  # before a run rests


class Lane(Enum):
    """A kind of task. Each kind has its own queue, so a short task never waits for a long one."""

    READING = auto()  # or scaling some data
    DRAWING = auto()  # a figure, a table or a model file
    REPLAYING = auto()  # a run's whole past, to take home
    ANALYSING = auto()  # a recording


@dataclass(eq=False)
class Task(Generic[T]):
    """A piece of slow work that a workspace has handed to its host, and later its outcome."""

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
        """Return whether any workspace still wants the task at the time `now`."""
        return now < max(self.wanted_until.values())

    def give_up(self, workspace: str, now: float) -> None:
        """Let a workspace's wish for the task lapse soon, unless the workspace renews it."""
        if workspace in self.wanted_until:
            self.wanted_until[workspace] = min(self.wanted_until[workspace], now + RETURN_SECONDS)

    def finish(self, outcome: T | Exception) -> None:
        """Mark the task as done, with its result or the error that ended it."""
        self._outcome, self.is_done, self.is_queued = outcome, True, False

    def cancel(self) -> None:
        """Finish the task with a UserError that says it was cancelled, unless it is done."""
        if not self.is_done:
            self.finish(UserError(f"{self.what} was cancelled."))

    def result(self) -> T:
        """Return the finished task's result, or raise the error that ended the task."""
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


class Tasks(Protocol):
    """A host's way of running slow tasks."""

    def start(self, task: Task[T], host: "Host") -> None:
        """Run or queue a task, whose `is_done` says when it has ended."""

    def poll(self) -> float | None:
        """Move the tasks on, and return the seconds until the next poll, or None for no need."""


class InlineTasks:
    """A task runner that does each task at once, for a host where nobody else waits."""

    def start(self, task: Task[T], host: "Host") -> None:
        """Do the task's work now, and finish the task with its result or its error."""
        try:
            task.finish(task.work(host))
        except Exception as error:
            task.finish(error)

    def poll(self) -> float | None:
        """Return None, since no task is ever left waiting."""
        return None


class Files(Protocol):
    """The work that needs more than NumPy, or a disk, and that a host lends to the core.

    The methods whose last argument is `host` are run as tasks.
    """

    def named_set(self, name: str, options: Mapping[str, Any]) -> Dataset:
        """Return the built-in data set of this name, loaded with these options."""

    def scorecard(self, paper: str) -> dict[str, Any]:
        """Return the shipped scorecard of the experiments that reproduce a paper."""

    def gabor(self, image: np.ndarray) -> tuple[str, np.ndarray] | None:
        """Return a caption and an image of the Gabor function that best fits `image`.

        Returns None on a host that cannot fit one.
        """

    def analyse(
        self,
        dataset: Dataset,
        question: str,
        periods: tuple[Period, ...],
        progress: Callable[[float], object],
    ) -> Answer:
        """Return the answer to the named question about a spike recording."""

    def read_data(
        self,
        upload: Upload,
        texts: Mapping[str, str],
        recording: DatasetRef | None,
        host: "Host",
    ) -> Preview:
        """Read and store uploaded data with the options typed in `texts`, and return a preview."""

    def read_model(self, upload: Upload, at_hand: DataAtHand, host: "Host") -> DroppedModel:
        """Read and store an uploaded model file, and return it with the data that it will use."""

    def draw(self, picture: Picture, file_format: str, host: "Host") -> bytes:
        """Return a picture as the bytes of a file in the given format."""

    def take_home(self, owner: str, state: str, suffix: str, host: "Host") -> bytes:
        """Return the run on that state's Explore page, as the kind of file that `suffix` names."""


@dataclass(frozen=True)
class Host:
    """All that the core borrows from the server's worker, notebook or browser that it runs in."""

    store: Store
    tasks: Tasks
    clock: Callable[[], float]  # in seconds
    backend: Backend  # for training
    cpu: Backend  # for drawing
    files: Files
    limits: VisitorLimits
    budget: int = STEP_BUDGET
    is_on_one_thread: bool = True
    survives_reload: bool = True  # if not, a reloaded page has only the state that its tab kept
    is_fatal: Callable[[Exception], bool] = lambda error: False  # to the whole process

    def start(self, task: Task[T]) -> Task[T]:
        """Hand a task to the host's task runner, and return the same task."""
        self.tasks.start(task, self)
        return task

    def named_set(self, id: str) -> Dataset:
        """Return the built-in data set that has this id."""
        return self.files.named_set(*NAMED_SETS[id])
