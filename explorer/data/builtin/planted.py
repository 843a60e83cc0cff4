"""Made-up data whose features are known, so that what a model learns can be scored."""

import numpy as np

from explorer.data.dataset import Dataset
from explorer.errors import UserError

BARS_SIDE, BAR_CHANCE = 8, 1 / 8
NEURONS, ASSEMBLIES, BIN_WIDTH = 80, 8, 0.025
FEATURES, DIMENSIONS, CHANCE, NOISE = 96, 32, 0.03, 0.02


def bars(seed: int = 0, n_examples: int = 4000) -> Dataset:
    """Return Földiák's (1990) bars: 8×8 images with each of 16 bars on with probability 1/8.

    `truth` is the rows, and then the columns.
    """
    lines = np.eye(BARS_SIDE, dtype=np.float32)
    truth = np.vstack([np.repeat(lines, BARS_SIDE, axis=1), np.tile(lines, BARS_SIDE)])
    shown = np.random.default_rng(seed).random((n_examples, len(truth))) < BAR_CHANCE
    examples = (shown @ truth > 0).astype(np.float32)
    return Dataset("bars", examples, image_shape=(BARS_SIDE, BARS_SIDE), truth=truth)


def assemblies(seed: int = 0, difficulty: str = "easy", n_bins: int = 20_000) -> Dataset:
    """Simulate 80 Poisson neurons' counts in 25 ms bins, with 8 assemblies that may overlap.

    Easy assemblies have 12 members and fire in 2% of bins, when each member adds a spike with
    probability 0.6, over a median background of 2 Hz. Hard ones run from 6 members in 4% of bins
    to 20 in 0.5%, with probability 0.4, over 4 Hz. `truth` is 1 for a member, and 0 otherwise.
    """
    if difficulty == "easy":
        sizes, firing = np.full(ASSEMBLIES, 12), np.full(ASSEMBLIES, 0.02)
        joining, median_rate = 0.6, 2.0
    elif difficulty == "hard":
        sizes = np.linspace(6, 20, ASSEMBLIES).round().astype(int)
        firing = np.geomspace(0.04, 0.005, ASSEMBLIES)
        joining, median_rate = 0.4, 4.0
    else:
        raise UserError(f"difficulty must be 'easy' or 'hard', not {difficulty!r}.")

    random = np.random.default_rng(seed)
    rates = random.lognormal(np.log(median_rate), 0.6, NEURONS)
    counts = random.poisson(rates * BIN_WIDTH, (n_bins, NEURONS)).astype(np.float32)
    truth = np.zeros((ASSEMBLIES, NEURONS), np.float32)
    for pattern, size, chance in zip(truth, sizes, firing, strict=True):
        members = random.choice(NEURONS, size, replace=False)
        events = np.flatnonzero(random.random(n_bins) < chance)
        pattern[members] = 1
        counts[np.ix_(events, members)] += random.random((len(events), size)) < joining
    return Dataset(
        "assemblies",
        counts,
        feature_names=tuple(map(str, range(NEURONS))),
        truth=truth,
        bin_width=BIN_WIDTH,
        bin_starts=np.arange(n_bins) * BIN_WIDTH,
    )


def superposition(seed: int = 0, n_examples: int = 20_000) -> Dataset:
    """Return sums of 96 unit vectors in 32 dimensions, each present with probability 0.03.

    An amplitude runs from 0.5 to 1.5. `truth` is the vectors, which are the same for every seed.
    """
    return _sums("superposition", np.full(FEATURES, CHANCE), DIMENSIONS, seed, n_examples)


def uneven_features(seed: int = 0, n_examples: int = 20_000) -> Dataset:
    """Return sums of about four of 128 unit vectors in 48 dimensions.

    The j-th vector has a chance ∝ 1/j.
    """
    frequencies = 1 / np.arange(1, 129)
    return _sums("uneven features", 4 * frequencies / frequencies.sum(), 48, seed, n_examples)


def _sums(name: str, chances: np.ndarray, dimensions: int, seed: int, n_examples: int) -> Dataset:
    """Return noisy sums of fixed random unit vectors, each present with its own chance."""
    truth = np.random.default_rng(0).standard_normal((len(chances), dimensions))
    truth /= np.linalg.norm(truth, axis=1, keepdims=True)
    random, shape = np.random.default_rng([1, seed]), (n_examples, len(chances))
    amounts = (random.random(shape) < chances) * random.uniform(0.5, 1.5, shape)
    examples = amounts @ truth + random.normal(0, NOISE, (n_examples, dimensions))
    return Dataset(name, examples.astype(np.float32), truth=truth.astype(np.float32))
