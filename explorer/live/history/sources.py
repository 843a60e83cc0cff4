"""Data for live runs: named by plain values, and scaled once for all who train on it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.preprocessing import DataFacts, Preprocessing
from explorer.engine.backend import Backend
from explorer.errors import UserError
from explorer.live.host import Host
from explorer.live.store import Key
from explorer.live.tasks import Lane
from explorer.runs.defaults import recipe_for
from explorer.runs.families import DEFAULT_FAMILY, family_named
from explorer.runs.fingerprint import Origin, fingerprint
from explorer.runs.recipe import BaseRecipe
from explorer.runs.record import Record
from explorer.runs.training_data import TrainingData

RASTER_EXAMPLES = 80
SCALED_WORTH = 9
NAMED_SETS: dict[str, tuple[str, Mapping[str, Any]]] = {  # each id's arguments for `load_data`
    **{
        name: (name, {})
        for name in ("digits", "photos", "bars", "superposition", "assemblies", "session")
    },
    "colour": ("photos", {"colour": True, "patch_size": 8}),
}


def short_hash(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=10).hexdigest()


def outline(dataset: Dataset, examples: np.ndarray) -> Dataset:
    """`dataset` with only `examples`, and nothing else that grows with its length."""
    return replace(
        dataset,
        examples=examples,
        labels=None,
        example_names=None,
        bin_starts=None,
        position=None,
        gaps=None,
    )


class _Ids:
    """They become parts of files' names."""

    def __contains__(self, id: str) -> bool:
        return id.isascii() and id.isalnum() and len(id) <= 40


Id = Annotated[str, _Ids()]


class MissingUpload(UserError):
    """Its argument is the file's name."""

    def __str__(self) -> str:
        return (
            f"This needs {self.args[0]}, which is no longer here. Drop it again under Your data, "
            "and it will go on from where it was."
        )


@dataclass(frozen=True)
class DatasetRef:
    """Names some data, with what a page must know before the data is loaded."""

    id: Id  # an upload's is a digest, so the same file read in the same way has the same one
    name: str
    n_features: Annotated[int, range(1, 10**9)]
    facts: DataFacts
    settings: dict[str, Any] = field(default_factory=dict)  # those that it is usually run with
    has_truth: bool = False

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        labels = None if dataset.labels is None else dataset.labels.tolist()
        read_as = dataset.name, dataset.feature_names, dataset.options.chosen(), labels
        arrays = (each for each in (dataset.examples, dataset.position) if each is not None)
        id = short_hash(*map(fingerprint, arrays), *read_as)
        width, has_truth = dataset.examples.shape[1], dataset.truth is not None
        return cls(id, dataset.name, width, DataFacts.of(dataset), {}, has_truth)

    def recipe(self, family: str = DEFAULT_FAMILY, **settings: Any) -> Any:
        return recipe_for(
            self.facts, family, **family_named(family).known(self.settings) | settings
        )

    @property
    def is_built_in(self) -> bool:
        return self.id in NAMED_SETS

    @property
    def link_values(self) -> dict[str, str]:
        return {"data": self.id} if self.is_built_in else {"own": self.name}

    def key(self, owner: str, detail: str = "dataset") -> Key:
        """What is made from an upload belongs to its owner, and counts against their share."""
        return Key(self.id, detail, SCALED_WORTH, "" if self.is_built_in else owner)

    def require(self, host: Host, owner: str) -> None:
        if not (self.is_built_in or host.store.has(self.key(owner))):
            raise MissingUpload(self.name)

    def load(self, host: Host, owner: str) -> Dataset:
        self.require(host, owner)
        if self.is_built_in:
            return host.files.named_set(*NAMED_SETS[self.id])
        return host.store.read(self.key(owner))


class OpenedModel(NamedTuple):
    """Names a model file that was dropped on a page."""

    id: Id  # a digest of the file
    name: str
    step: Annotated[int, range(10**12)]

    def key(self, owner: str) -> Key:
        return Key(self.id, "record", owner=owner)

    def load(self, host: Host, owner: str) -> Record:
        record: Record | None = host.store.read(self.key(owner))
        if record is None or record.state.steps != self.step:
            raise MissingUpload(self.name)
        return record


class Scaled(NamedTuple):
    """One split and scaling of some data, as it is stored. It names no device."""

    dataset: Dataset  # with no examples left in it
    labels: np.ndarray | None  # of the held-out examples
    names: tuple[str, ...] | None  # likewise
    preprocessing: Preprocessing
    train: np.ndarray
    held: np.ndarray
    train_rows: np.ndarray | None
    held_rows: np.ndarray
    origin: Origin

    @classmethod
    def of(cls, dataset: Dataset, data: TrainingData) -> Self:
        rows = data.held_rows[: len(data.held)]
        labels = None if dataset.labels is None else dataset.labels[rows]
        names = dataset.example_names and tuple(dataset.example_names[row] for row in rows)
        arrays = data.train, data.held, data.train_rows, rows
        bare = outline(dataset, dataset.examples[:0].copy())
        return cls(bare, labels, names, data.preprocessing, *arrays, data.origin())


class Source:
    """Scaled data in use: on the device for training, and on the CPU for drawing."""

    def __init__(self, scaled: Scaled, backend: Backend, cpu: Backend) -> None:
        self.dataset, self.labels = scaled.dataset, scaled.labels
        self.examples = np.asarray(scaled.held)  # held out and scaled
        self.names = scaled.names or [f"[{row}]" for row in scaled.held_rows]  # in the whole data
        self.cpu = cpu
        train, held = backend.stored(scaled.train), backend.to_device(scaled.held)
        rows = scaled.train_rows, scaled.held_rows
        self.data = TrainingData(
            backend, scaled.preprocessing, train, held, *rows, lambda: scaled.origin
        )

    @cached_property
    def examples_times(self) -> Callable[[np.ndarray], np.ndarray]:
        return self.cpu.kernels.multiplier(self.examples)

    @cached_property
    def raster_order(self) -> np.ndarray:
        """Which examples a raster shows, grouped by class."""
        order = np.arange(min(RASTER_EXAMPLES, len(self.examples)))
        return order if self.labels is None else np.argsort(self.labels[order], kind="stable")

    @cached_property
    def raster_examples(self) -> np.ndarray:
        return self.examples[self.raster_order]

    @cached_property
    def are_brightnesses(self) -> bool:
        return bool(self.examples.min() >= 0 and self.examples.max() <= 1)

    @cached_property
    def variance(self) -> float:
        return float(self.examples.var(axis=0).mean()) or 1.0


@dataclass(frozen=True)
class SourceRequest:
    data: DatasetRef
    recipe: BaseRecipe
    opened: OpenedModel | None = None  # whose own scaling applies
    lane: ClassVar[Lane] = Lane.READING

    @cached_property
    def detail(self) -> str:
        settings = self.recipe.scaling, self.recipe.whitening, self.recipe.holdout
        return f"scaled{short_hash(*settings, self.opened and self.opened.id)}"

    @property
    def what(self) -> str:
        return f"Scaling {self.data.name}"

    def make(self, owner: str, host: Host) -> tuple[Scaled, int]:
        dataset = self.data.load(host, owner)
        host.store.remove(owner, self.data.id, "scaled")  # an upload is kept in one scaling
        given = self.opened.load(host, owner).preprocessing if self.opened else None
        data = TrainingData.of(dataset, self.recipe, host.cpu, given)
        return Scaled.of(dataset, data), data.train.nbytes

    def opened_on(self, made: Scaled, host: Host) -> Source:
        return Source(made, host.backend, host.cpu)
