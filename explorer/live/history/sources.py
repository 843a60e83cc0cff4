"""Data for live runs: named by plain values, and scaled once for all who train on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.preprocessing import Preprocessing
from explorer.engine.backend import Backend
from explorer.live.host import Host, Lane
from explorer.live.references import (
    DatasetRef,
    OpenedModel,
    short_hash,
)
from explorer.runs.fingerprint import Origin
from explorer.runs.recipe import BaseRecipe
from explorer.runs.training_data import TrainingData

RASTER_EXAMPLES = 80


def outline(dataset: Dataset, examples: np.ndarray) -> Dataset:
    """Return a copy of `dataset` with only `examples`, and no other values for each example.

    Nothing else in the copy grows with the data's length.
    """
    return replace(
        dataset,
        examples=examples,
        labels=None,
        example_names=None,
        bin_starts=None,
        position=None,
        gaps=None,
    )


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
        """Return the scaled arrays for the store, with the held-out rows' labels and names.

        The data set itself is kept only as an outline, with no examples.
        """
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
        """A function that multiplies the held-out examples by a matrix of weights."""
        return self.cpu.kernels.multiplier(self.examples)

    @cached_property
    def raster_order(self) -> np.ndarray:
        """The indices of the held-out examples that a raster shows, grouped by class."""
        order = np.arange(min(RASTER_EXAMPLES, len(self.examples)))
        return order if self.labels is None else np.argsort(self.labels[order], kind="stable")

    @cached_property
    def raster_examples(self) -> np.ndarray:
        """The held-out examples that a raster shows, in its order."""
        return self.examples[self.raster_order]

    @cached_property
    def are_brightnesses(self) -> bool:
        """Whether all the scaled held-out values lie from 0 to 1."""
        return bool(self.examples.min() >= 0 and self.examples.max() <= 1)

    @cached_property
    def variance(self) -> float:
        """The held-out examples' variance, averaged over the features, or 1 if that is 0."""
        return float(self.examples.var(axis=0).mean()) or 1.0


@dataclass(frozen=True)
class SourceRequest:
    """A request to the `DataCache` for a data set, split and scaled as a recipe says."""

    data: DatasetRef
    recipe: BaseRecipe
    opened: OpenedModel | None = None  # whose own scaling applies
    lane: ClassVar[Lane] = Lane.READING

    @cached_property
    def detail(self) -> str:
        """The part of the store's key that tells this split and scaling from any other."""
        settings = self.recipe.scaling, self.recipe.whitening, self.recipe.holdout
        return f"scaled{short_hash(*settings, self.opened and self.opened.id)}"

    @property
    def what(self) -> str:
        """The task's name in messages, as in "Scaling digits"."""
        return f"Scaling {self.data.name}"

    def make(self, owner: str, host: Host) -> tuple[Scaled, int]:
        """Split and scale the data, and return the result with roughly its size in bytes.

        Any other scaling of the same upload is removed from the store.
        """
        dataset = self.data.load(host, owner)
        host.store.remove(owner, self.data.id, "scaled")  # an upload is kept in one scaling
        given = self.opened.load(host, owner).preprocessing if self.opened else None
        data = TrainingData.of(dataset, self.recipe, host.cpu, given)
        return Scaled.of(dataset, data), data.train.nbytes

    def opened_on(self, made: Scaled, host: Host) -> Source:
        """Return stored scaled data as a `Source` on the host's backends."""
        return Source(made, host.backend, host.cpu)
