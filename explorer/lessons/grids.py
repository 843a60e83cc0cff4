"""The toy activation grids of Goh, Thome and Cord's Figure 2, as examples × units."""

import numpy as np

SIDE = 10
GRID_NAMES = {
    "b": "(b) Selective and sparse",
    "c": "(c) Selective, not sparse",
    "d": "(d) Sparse, not selective",
    "random": "Random",
    "empty": "Empty",
}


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
