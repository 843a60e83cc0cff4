"""All that the core asks of the place where it runs: a server's worker, a notebook or a browser."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np

from explorer.data.dataset import Dataset
from explorer.engine.backend import Backend
from explorer.live.limits import VisitorLimits
from explorer.live.store import Store
from explorer.live.tasks import Task, Tasks
from explorer.pictures.picture import Picture
from explorer.recordings.periods import Period

if TYPE_CHECKING:
    from explorer.live.frames.answer import Answer
    from explorer.live.history.sources import DatasetRef
    from explorer.live.screens.components.uploads import DataAtHand, DroppedModel, Preview, Upload

T = TypeVar("T")
STEP_BUDGET = 20_000  # before a run rests


class Files(Protocol):
    """Work that needs more than NumPy, or a disk. Those that end in `host` are tasks' work."""

    def named_set(self, name: str, options: Mapping[str, Any]) -> Dataset: ...

    def scorecard(self, paper: str) -> dict[str, Any]: ...

    def gabor(self, image: np.ndarray) -> tuple[str, np.ndarray] | None:
        """The Gabor function that fits best, under its caption."""

    def analyse(
        self,
        dataset: Dataset,
        question: str,
        periods: tuple[Period, ...],
        progress: Callable[[float], object],
    ) -> "Answer": ...

    def read_data(
        self,
        upload: "Upload",
        texts: Mapping[str, str],
        recording: "DatasetRef | None",
        host: "Host",
    ) -> "Preview": ...

    def read_model(
        self, upload: "Upload", at_hand: "DataAtHand", host: "Host"
    ) -> "DroppedModel": ...

    def draw(self, picture: Picture, file_format: str, host: "Host") -> bytes: ...

    def take_home(self, owner: str, state: str, suffix: str, host: "Host") -> bytes:
        """Return the run on that state's Explore page, as the kind of file that `suffix` names."""


@dataclass(frozen=True)
class Host:
    store: Store
    tasks: Tasks
    clock: Callable[[], float]  # in seconds
    backend: Backend  # for training
    cpu: Backend  # for drawing
    files: Files
    limits: VisitorLimits
    budget: int = STEP_BUDGET
    is_on_one_thread: bool = True
    is_fatal: Callable[[Exception], bool] = lambda error: False  # to the whole process

    def start(self, task: Task[T]) -> Task[T]:
        self.tasks.start(task, self)
        return task
