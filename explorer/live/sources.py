"""Data made ready for live runs, once for the whole process."""

import threading
from dataclasses import dataclass
from functools import cache
from weakref import WeakValueDictionary

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.loading import load_data
from explorer.data.preprocessing import Preprocessing
from explorer.engine.backend import select_backend
from explorer.feed import Feed
from explorer.recipe import Recipe, recipe_for

RASTER_EXAMPLES = 80


@dataclass(frozen=True, eq=False)
class Source:
    dataset: Dataset
    feed: Feed
    examples: np.ndarray  # held out and scaled
    labels: np.ndarray | None
    raster_order: np.ndarray  # which of them a raster shows, grouped by class
    variance: float


_sources: WeakValueDictionary[tuple[object, ...], Source] = WeakValueDictionary()
_lock = threading.Lock()


def source_for(
    dataset: Dataset, recipe: Recipe, device: str, preprocessing: Preprocessing | None = None
) -> Source:
    """Shared by all the runs that scale and split `dataset` alike, and freed after the last."""
    key = id(dataset), id(preprocessing), recipe.scaling, recipe.whitening, recipe.holdout, device
    with _lock:
        if source := _sources.get(key):
            return source
    feed = Feed(dataset.examples, recipe, select_backend(device), preprocessing)
    examples = feed.backend.to_host(feed.held)
    labels = None if dataset.labels is None else dataset.labels[feed.held_rows[: len(examples)]]
    order = np.arange(min(RASTER_EXAMPLES, len(examples)))
    order = order if labels is None else np.argsort(labels[order], kind="stable")
    source = Source(
        dataset, feed, examples, labels, order, float(examples.var(axis=0).mean()) or 1.0
    )
    with _lock:
        return _sources.setdefault(key, source)


@cache
def built_in(name: str) -> Dataset:
    return load_data(name)


@cache
def keep_ready(name: str, device: str) -> Source:
    """Hold a built-in set's usual source for good, so that no visitor waits for it."""
    return source_for(built_in(name), recipe_for(built_in(name)), device)
