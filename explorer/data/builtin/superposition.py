"""More features than dimensions, a few at a time, after Elhage et al. (2022)."""

import numpy as np

from explorer.data.dataset import Dataset

FEATURES, DIMENSIONS, CHANCE, NOISE = 96, 32, 0.03, 0.02


def superposition(seed: int = 0, n_examples: int = 20_000) -> Dataset:
    """Sums of 96 unit vectors in 32 dimensions, each present with probability 0.03.

    An amplitude runs from 0.5 to 1.5. `truth` is the vectors, which are the same for every seed.
    """
    truth = np.random.default_rng(0).standard_normal((FEATURES, DIMENSIONS))
    truth /= np.linalg.norm(truth, axis=1, keepdims=True)
    random, shape = np.random.default_rng([1, seed]), (n_examples, FEATURES)
    amounts = (random.random(shape) < CHANCE) * random.uniform(0.5, 1.5, shape)
    examples = amounts @ truth + random.normal(0, NOISE, (n_examples, DIMENSIONS))
    return Dataset("superposition", examples.astype(np.float32), truth=truth.astype(np.float32))
