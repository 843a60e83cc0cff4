"""Recordings with the nuisances of real ones, for the benchmark of assemblies."""

import numpy as np
from scipy.signal import lfilter

from explorer.data.builtin import planted


def with_planted(seed, is_planted):
    """Return the easy set's mean background rates, its assemblies' spikes and their members."""
    random, (bins, units) = np.random.default_rng([seed, 1]), (20_000, planted.NEURONS)
    rates = random.lognormal(np.log(2), 0.6, units) * planted.BIN_WIDTH
    truth, spikes = np.zeros((8 * is_planted, units)), np.zeros((bins, units))
    for pattern in truth:
        members, events = (
            random.choice(units, 12, False),
            np.flatnonzero(random.random(bins) < 0.02),
        )
        pattern[members] = 1
        spikes[np.ix_(events, members)] += random.random((len(events), 12)) < 0.6
    return random, np.tile(rates, (bins, 1)), spikes, truth


def drifting(seed, is_planted):
    """Half the units follow a ramp, a slow wave or a random walk, by up to a factor of about 3."""
    random, rates, spikes, truth = with_planted(seed, is_planted)
    time = np.linspace(-1, 1, len(rates))
    walk = lfilter([1], [1, -0.9995], random.normal(size=len(rates)))
    courses = np.array([time, np.sin(random.uniform(5, 15) * time), walk / walk.std() / 2])
    for unit in random.choice(rates.shape[1], rates.shape[1] // 2, replace=False):
        rates[:, unit] *= np.exp(random.choice([-1, 1]) * courses[random.integers(3)])
    return random.poisson(rates) + spikes, truth


def losing_units(seed, is_planted):
    """Eight units that are in no assembly fall silent together, near the middle."""
    random, rates, spikes, truth = with_planted(seed, is_planted)
    lost = random.choice(np.flatnonzero(~truth.any(axis=0)), 8, replace=False)
    rates[:, lost] *= 3
    rates[random.integers(8000, 12_000) :, lost] = 0
    return random.poisson(rates) + spikes, truth


def with_artefacts(seed, is_planted):
    """Noise hits every unit in 5 to 20 bins, and a quarter of the units in 5 more."""
    random, rates, spikes, truth = with_planted(seed, is_planted)
    counts = random.poisson(rates) + spikes
    for bins, units in (random.integers(5, 21), counts.shape[1]), (5, counts.shape[1] // 4):
        counts[random.choice(len(counts), bins), :units] += random.poisson(8, (bins, units))
    return counts, truth


NUISANCES = {"Drift": drifting, "Lost units": losing_units, "Artefacts": with_artefacts}
