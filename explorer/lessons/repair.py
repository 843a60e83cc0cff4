"""Drawing on a digit, and what a trained RBM makes of the result."""

from itertools import pairwise

import numpy as np

from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM

REPAIR_PASSES = 20


def brush(shape: tuple[int, int], path: list[tuple[float, float]], radius: float) -> np.ndarray:
    """Ink from 0 to 1 along a path of (x, y) points, in pixels from the top left."""
    points = np.concatenate([np.linspace(a, b, 12) for a, b in pairwise([path[0], *path])])
    ys, xs = np.indices(shape) + 0.5
    distance = np.hypot(xs[..., None] - points[:, 0], ys[..., None] - points[:, 1]).min(axis=-1)
    return np.clip(radius + 0.5 - distance, 0, 1).ravel().astype(np.float32)


def repair(rbm: RBM, image: np.ndarray, is_erased: np.ndarray) -> np.ndarray:
    """Reconstruct `image`, feeding each guess at its erased pixels back in."""
    v = image[None].astype(np.float32)
    for _ in range(REPAIR_PASSES if is_erased.any() else 0):
        v = np.where(is_erased, rbm.reconstruct(v), v)
    return rbm.reconstruct(v)[0]


def dream(rbm: RBM, image: np.ndarray, sweeps: list[int], seed: int) -> np.ndarray:
    """The visible means of a Gibbs chain from `image`, after each number of `sweeps`."""
    noise = Noise(rbm.backend.kernels, seed, "dream")
    v, means = image[None].astype(np.float32), []
    for sweep in range(1, max(sweeps) + 1):
        v, mean = rbm.gibbs(v, noise)
        if sweep in sweeps:
            means.append(mean[0])
    return np.array(means)
