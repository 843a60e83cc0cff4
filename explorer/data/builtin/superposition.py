"""More features than dimensions, a few at a time, after Elhage et al. (2022)."""

import numpy as np

from explorer.data.dataset import Dataset

FEATURES, DIMENSIONS, CHANCE, NOISE = 96, 32, 0.03, 0.02


def superposition(seed: int = 0, n_examples: int = 20_000) -> Dataset:
    """Sums of 96 unit vectors in 32 dimensions, each present with probability 0.03.

    An amplitude runs from 0.5 to 1.5. `truth` is the vectors, which are the same for every seed.
    """
    return _sums("superposition", np.full(FEATURES, CHANCE), DIMENSIONS, seed, n_examples)


def uneven_features(seed: int = 0, n_examples: int = 20_000) -> Dataset:
    """Sums of about four of 128 unit vectors in 48 dimensions. The j-th has a chance ∝ 1/j."""
    frequencies = 1 / np.arange(1, 129)
    return _sums("uneven features", 4 * frequencies / frequencies.sum(), 48, seed, n_examples)


def _sums(name: str, chances: np.ndarray, dimensions: int, seed: int, n_examples: int) -> Dataset:
    truth = np.random.default_rng(0).standard_normal((len(chances), dimensions))
    truth /= np.linalg.norm(truth, axis=1, keepdims=True)
    random, shape = np.random.default_rng([1, seed]), (n_examples, len(chances))
    amounts = (random.random(shape) < chances) * random.uniform(0.5, 1.5, shape)
    examples = amounts @ truth + random.normal(0, NOISE, (n_examples, dimensions))
    return Dataset(name, examples.astype(np.float32), truth=truth.astype(np.float32))
