"""Built-in data as the site's builder writes it and a browser reads it, with every bit kept."""

import lzma
import pickle
from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset

# Patches overlap, so a long memory finds most of their rows again. A shallow search is enough.
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 1 << 24, "depth": 4}]


def packed(dataset: Dataset) -> bytes:
    """Pixels have few values, so each is written as its place in a list of them."""
    values, places = np.unique(dataset.examples, return_inverse=True)
    places = places.astype(np.min_scalar_type(len(values) - 1))
    return lzma.compress(
        pickle.dumps((replace(dataset, examples=places), values)), filters=_FILTERS
    )


def unpacked(content: bytes) -> Dataset:
    """It comes from where the code itself came from, so a pickle adds no risk."""
    dataset, values = pickle.loads(lzma.decompress(content))
    return replace(dataset, examples=values[dataset.examples])
