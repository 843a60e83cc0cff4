"""How often flat units are called sparse, how often tuned ones are, and whether intervals hold.

It also checks Skaggs's measures against pynapple, which the extra `bench` installs.
"""

import argparse
import sys

import numpy as np
from measuring import Targets
from scipy.signal import lfilter

import explorer

UNITS = 50  # flat ones, and as many tuned ones, in each recording


def wandering(random, n_bins=6000):
    """Laps of a track with 20 places, at a speed that varies, with pauses."""
    speeds = np.repeat(random.gamma(1, 0.15, n_bins // 30), 30)
    return np.abs(np.cumsum(speeds) % 40 - 20).astype(int).clip(0, 19)


def slow_gains(random, n_bins, memory):
    """Each unit's own rate drifts over about `memory` rows, with a mean of 1."""
    keep = 1 - 1 / memory
    noise = random.normal(0, np.sqrt(1 - keep**2), (n_bins + 4 * memory, 2 * UNITS))
    return np.exp(lfilter([1], [1, -keep], noise, axis=0)[-n_bins:] - 0.5)


def trials(random):
    return random.permutation(np.repeat(np.arange(12), 10))


# The labels, the spikes that a unit fires in all, and the rows over which its rate drifts.
CASES = {
    "12 stimuli × 10 trials, 10 spikes": (trials, 10, 0),
    "12 stimuli × 10 trials, 300 spikes": (trials, 300, 0),
    "The same, sorted by stimulus": (lambda random: np.sort(trials(random)), 300, 0),
    "20 places, 20 spikes": (wandering, 20, 0),
    "20 places, 100 spikes in bursts": (wandering, 100, 10),
    "20 places, 300 spikes at a drifting rate": (wandering, 300, 500),
    "Perfectly regular laps, 100 spikes in bursts": (lambda _: np.arange(6000) // 5 % 20, 100, 10),
}


def measure(make_labels, spikes, memory, seed):
    random = np.random.default_rng(seed)
    labels = make_labels(random)
    n_labels = labels.max() + 1
    fields = np.arange(n_labels)[:, None] - random.uniform(0, n_labels - 1, UNITS)
    curves = np.hstack([np.ones((n_labels, UNITS)), 0.05 + np.exp(-(fields**2) / 4)])
    rates = curves[labels] * spikes / curves[labels].sum(axis=0)
    counts = random.poisson(rates * (slow_gains(random, len(labels), memory) if memory else 1))
    table = explorer.sparseness(counts, by=labels, random_state=seed)
    truth = (1 - explorer.activity_ratio(curves, axis=0)) / (1 - 1 / n_labels)
    is_called, is_covered = table.p < 0.05, (table.low <= truth + 1e-9) & (truth <= table.high)
    flat, tuned = slice(UNITS), slice(UNITS, None)
    parts = table.sparseness[flat], is_called[flat], is_covered[flat], is_called[tuned]
    return [each.mean() for each in (*parts, is_covered[tuned])]


def beside_pynapple(targets):
    """Skaggs's information and sparsity, from pynapple's own tuning curves and occupancy."""
    import pynapple as nap

    run = explorer.load_data("session", stop=300)
    middles, along = run.bin_starts + run.bin_width / 2, run.position[:, 0]
    spikes = {
        n: nap.Ts(np.repeat(middles, unit.astype(int))) for n, unit in enumerate(run.examples.T)
    }
    position = nap.Tsd(middles, along)
    curves = nap.compute_tuning_curves(nap.TsGroup(spikes), position, bins=20)
    shares = curves.attrs["occupancy"] / curves.attrs["occupancy"].sum()
    information = nap.compute_mutual_information(curves, curves.values @ shares)["bits/spike"]
    sparsity = (curves.values @ shares) ** 2 / (curves.values**2 @ shares)
    ours = explorer.sparseness(run)
    for name, theirs in ("information", information.to_numpy()), ("skaggs_sparsity", sparsity):
        worst = abs(ours[name].to_numpy() - theirs).max()
        targets.at_most(f"{name}: largest difference from pynapple {nap.__version__}", worst, 0.001)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1)
    first = parser.parse_args().first_seed
    seeds, targets = range(first, first + 10), Targets()
    print("| Data | Flat: sparseness | called | covered | Tuned: called | covered |")
    print("|---" * 6 + "|")
    most = 0.05 + 2 * np.sqrt(0.05 * 0.95 / (UNITS * len(seeds)))  # within sampling error
    called = {}
    for name, case in CASES.items():
        mean, *shares = np.mean([measure(*case, seed) for seed in seeds], axis=0)
        print(f"| {name} | {mean:.2f} |", *(f"{each:.1%} |" for each in shares), flush=True)
        called[name] = shares[0]
    for name, share in called.items():
        targets.at_most(f"{name}: flat units called", share, round(most, 3))
    beside_pynapple(targets)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
