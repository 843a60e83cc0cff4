"""Data made ready for live runs: scaled once, then shared by all workers as a memory map."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import joblib
import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.preprocessing import Preprocessing, propose
from explorer.engine.devices import select_backend
from explorer.live.store import Store
from explorer.runs.fingerprint import Origin, fingerprint
from explorer.runs.recipe import Recipe
from explorer.runs.training_data import TrainingData

RASTER_EXAMPLES = 80
OWN_DATA = "your data"


def short_hash(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=10).hexdigest()


def outline(dataset: Dataset, examples: np.ndarray) -> Dataset:
    """`dataset` with only `examples`, and nothing else that grows with its length."""
    return replace(
        dataset, examples=examples, labels=None, example_names=None, bin_starts=None, position=None
    )


@dataclass(frozen=True)
class Data:
    """Names some data, with what a page must know before the data is loaded."""

    id: str
    name: str
    n_features: int
    settings: Mapping[str, Any]  # those that suit it
    named_set: tuple[str, Mapping[str, Any]] | None = None  # `load_data`'s arguments
    has_truth: bool = False
    are_patches: bool = False
    in_memory: Dataset | None = None  # a notebook's. With neither, it is an upload.

    @classmethod
    def of(cls, dataset: Dataset, id: str) -> Self:
        data = cls(id, dataset.name, dataset.examples.shape[1], propose(dataset))
        return replace(data, has_truth=dataset.truth is not None, are_patches=dataset.are_patches)

    @classmethod
    def held(cls, dataset: Dataset) -> Self:
        return replace(cls.of(dataset, "held"), in_memory=dataset)

    @property
    def is_built_in(self) -> bool:
        return self.named_set is not None

    @property
    def choice(self) -> str:
        """Its entry in a page's list of data."""
        return self.id if self.is_built_in else OWN_DATA

    @property
    def link_values(self) -> dict[str, str]:
        return {"data": self.id} if self.is_built_in else {"own": self.name}

    def file(self, folder: Path) -> Path:
        return folder / f"{self.id}.dataset"

    def load(self, folder: Path) -> Dataset:
        if self.named_set:
            from explorer.data.loading import load_data  # only errands need the readers

            return load_data(self.named_set[0], **self.named_set[1])
        return self.in_memory or joblib.load(self.file(folder), mmap_mode="c")


@dataclass(frozen=True, eq=False)
class Source:
    """One split and scaling of some data."""

    dataset: Dataset  # with no examples left in it
    fingerprint: str
    preprocessing: Preprocessing
    train: np.ndarray
    examples: np.ndarray  # held out and scaled
    labels: np.ndarray | None
    is_held_out: bool
    device: str = "cpu"

    @classmethod
    def of(cls, dataset: Dataset, recipe: Recipe, preprocessing: Preprocessing | None) -> Self:
        data = TrainingData.of(dataset, recipe, select_backend("cpu"), preprocessing)
        rows = data.held_rows[: len(data.held)]
        return cls(
            outline(dataset, dataset.examples[:0]),
            fingerprint(dataset.examples),
            data.preprocessing,
            data.train,
            data.held,
            None if dataset.labels is None else dataset.labels[rows],
            data.is_held_out,
        )

    @cached_property
    def data(self) -> TrainingData:
        data = scaled_feed(np.asarray(self.train), np.asarray(self.examples), self.device)
        origin = Origin(self.fingerprint, self.dataset.feature_names)
        return replace(data, preprocessing=self.preprocessing, origin=origin)

    @cached_property
    def examples_times(self) -> Callable[[np.ndarray], np.ndarray]:
        return select_backend("cpu").kernels.multiplier(np.asarray(self.examples))

    @cached_property
    def raster_order(self) -> np.ndarray:
        """Which examples a raster shows, grouped by class."""
        order = np.arange(min(RASTER_EXAMPLES, len(self.examples)))
        return order if self.labels is None else np.argsort(self.labels[order], kind="stable")

    @cached_property
    def raster_examples(self) -> np.ndarray:
        return np.asarray(self.examples)[self.raster_order]

    @cached_property
    def variance(self) -> float:
        return float(self.examples.var(axis=0).mean()) or 1.0


def scaled_feed(train: np.ndarray, held: np.ndarray, device: str) -> TrainingData:
    """A data of examples that are split and scaled already."""
    data = TrainingData.of(train, Recipe(holdout=0.0, visible="gaussian"), select_backend(device))
    return replace(data, held=data.backend.to_device(held))


@dataclass(frozen=True)
class SourceRequest:
    data: Data
    recipe: Recipe
    model_file: str | None = None  # an opened model, whose own scaling applies
    patience: ClassVar[float] = 5

    @cached_property
    def name(self) -> str:
        settings = self.recipe.scaling, self.recipe.whitening, self.recipe.holdout
        return f"{self.data.id}-{short_hash(*settings, self.model_file)}"

    @property
    def what(self) -> str:
        return f"Scaling {self.data.name}"

    def make(self, folder: Path, store: Store, device: str) -> Source:
        opened = store.read(folder / self.model_file) if self.model_file else None
        source = Source.of(self.data.load(folder), self.recipe, opened and opened.preprocessing)
        return replace(source, device=device)
