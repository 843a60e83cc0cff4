"""What Concepts and Algorithm show: the paper's toy grids, an update's stages, and a repair."""

from itertools import pairwise

import numpy as np

from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM

SIDE = 10
GRID_NAMES = {
    "b": "(b) Selective and sparse",
    "c": "(c) Selective, not sparse",
    "d": "(d) Sparse, not selective",
    "random": "Random",
    "empty": "Empty",
}
STAGES = {  # each array's symbol, its equation, and what happens
    "v_pos": (
        "V⁺",
        "a batch of data",
        "Take a batch of digits. These are the first 12 of its 100.",
    ),
    "h_pos": (
        "H⁺",
        "= sigm(b + V⁺W)",
        "Each unit (a row) answers each digit (a column). Dark is active.",
    ),
    "targets": (
        "P",
        "= rank(H⁺)<sup>1/μ − 1</sup>",
        "Rank the answers. Only the strongest get a target near 1.",
    ),
    "s": ("S", "= φP + (1−φ)H⁺ − λH⁺(1−H⁺)", "Blend in the targets, and take off the L1 cost."),
    "v_neg": (
        "V⁻",
        "∼ sigm(c + <i>h</i>Wᵀ), <i>h</i> ∼ H⁺",
        "Sample the units from H⁺, never from S, and reconstruct.",
    ),
    "h_neg": ("H⁻", "= sigm(b + V⁻W)", "The units answer the reconstructions."),
    "delta_w": (
        "ΔW",
        "= ε(⟨V⁺S⟩ − ⟨V⁻H⁻⟩)",
        "Move each filter towards the data that S credits it with, "
        "and away from the reconstructions.",
    ),
}
REPAIR_PASSES = 20


def toy_grid(name: str) -> np.ndarray:
    grid = np.zeros((SIDE, SIDE))
    examples = np.arange(SIDE)
    if name == "b":
        grid[examples, 3 * examples % SIDE] = grid[examples, (3 * examples + 5) % SIDE] = 1
    elif name == "c":
        grid[[2, 6], :] = 1
    elif name == "d":
        grid[:, [2, 6]] = 1
    elif name == "random":
        grid = np.random.default_rng(0).permutation(SIDE * SIDE).reshape(grid.shape) / 100
    return grid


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
