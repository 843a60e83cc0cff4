"""Both methods against planted assemblies, and against data that has none.

Name some of the parts (clean, nuisances, limits, track) to run only those. The last needs the
recording linear-track, which is downloaded unless --folder holds it.
"""

import argparse
import itertools
import sys
import time
from collections import Counter
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from measuring import Targets
from nuisances import NUISANCES
from scipy.signal import lfilter

import explorer
from explorer.data.builtin import planted
from explorer.data.truth import match_truth
from explorer.recordings.counts import shifted

SEEDS, TRACK_SEEDS = range(1, 21), range(10)  # the methods were developed on seeds from 100 up
METHODS = "rbm", "ica"


def made(difficulty):
    def make(seed):
        data = planted.assemblies(seed, difficulty)
        return data.examples, data.truth

    return make


def from_easy(change, has_assemblies=True):
    def make(seed):
        counts, truth = made("easy")(seed)
        return change(counts, np.random.default_rng(seed)), truth[: None if has_assemblies else 0]

    return make


def slow_gain(random, shape, columns):
    """Rates that change each second, with a mean of 1."""
    return np.repeat(random.gamma(shape, 1 / shape, (500, columns)), 40, axis=0)


def bursts(counts, random):
    return random.poisson(counts.mean(axis=0) * slow_gain(random, 0.1, 80))


def overlapping(seed):
    """Units are pooled in threes, as in a poorly sorted recording."""
    counts, truth = made("easy")(seed)
    return tuple(each[:, :78].reshape(len(each), 26, 3).sum(axis=2) for each in (counts, truth))


def small(seed):
    random, truth = np.random.default_rng(seed), np.zeros((2, 20))
    truth[0, :5] = truth[1, 10:15] = 1
    members = (random.random((4000, 2)) < 0.04) @ truth
    return random.poisson(0.075, members.shape) + (
        random.random(members.shape) < 0.66 * members
    ), truth


CASES = {
    "Easy": made("easy"),
    "Hard": made("hard"),
    "Independent bursts": from_easy(
        lambda counts, random: shifted(bursts(counts, random), random), has_assemblies=False
    ),
    "Bins four times too wide": from_easy(lambda counts, _: counts.reshape(-1, 4, 80).sum(axis=1)),
    "Calcium-like traces": from_easy(
        lambda counts, random: (
            lfilter([1], [1, -0.9], counts, axis=0) + random.normal(0, 0.3, counts.shape)
        )
    ),
}
LIMITS = {
    "Easy, shifted": from_easy(shifted, has_assemblies=False),
    "Hard, shifted": lambda seed: (shifted(made("hard")(seed)[0], seed), np.zeros((0, 80))),
    "Independent bursts that start on one clock": from_easy(bursts, has_assemblies=False),
    "Groups of five in 20 units and 4,000 bins": small,
    "2,000 bins": from_easy(lambda counts, _: counts[:2000]),
    "Events in 0.1% of bins": from_easy(
        lambda counts, random: np.vstack([counts[:1000], shifted(counts[1000:], random)])
    ),
    "A slow rate shared by all": from_easy(
        lambda counts, random: counts + random.poisson(0.05 * slow_gain(random, 4, 1), counts.shape)
    ),
    "A shared rate, and no assembly": from_easy(
        lambda counts, random: random.poisson(counts.mean(axis=0) * slow_gain(random, 2, 1)),
        has_assemblies=False,
    ),
    "Units pooled in threes": overlapping,
}


def searched(make, seed, method):
    """Return the numbers planted and found, the mean |r| and the processor's seconds."""
    counts, truth = make(seed)
    start = time.process_time()
    found = explorer.find_assemblies(counts, method)
    seconds, readings = time.process_time() - start, [found.patterns]
    if method == "ica":  # its weights are on z-scores, so it may be read in spikes too
        readings.append(found.patterns * counts.std(axis=0))
    scores = [match_truth(truth, each).correlations.mean() for each in readings if len(truth)]
    return len(truth), len(found), max(scores, default=np.nan), seconds


def measure(name, make, seeds):
    """Print a row of the table. Return each method's count of right seeds, and its mean |r|."""
    results, cells = {}, []
    for method in METHODS:
        runs = Parallel(-1)(delayed(searched)(make, seed, method) for seed in seeds)
        planted, found, scores, seconds = np.array(runs).T
        results[method] = int((found == planted).sum()), scores.mean()
        cells += [results[method][0], f"{scores.mean():.3f}".replace("nan", "")]
        cells.append(f"{seconds.mean():.1f}, at most {seconds.max():.1f}")
    print(f"| {name} | {planted[0]:.0f} | {' | '.join(map(str, cells))} |", flush=True)
    return results


def clean(targets, options):
    results = {name: measure(name, make, options.seeds) for name, make in CASES.items()}
    targets.at_least("Easy: mean r", results["Easy"]["rbm"][1], 0.99)
    targets.at_least("Hard: mean r", results["Hard"]["rbm"][1], round(results["Hard"]["ica"][1], 3))


def nuisances(targets, options):
    for name, make in NUISANCES.items():
        for is_planted in False, True:
            results = measure(name, partial(make, is_planted=is_planted), options.seeds)
            for method, (right, _) in results.items():
                what = f"{name}, {8 * is_planted} planted, {method}: share with that number found"
                targets.at_least(what, right / len(options.seeds), 0.95)


def limits(targets, options):
    for name, make in LIMITS.items():
        measure(name, make, options.seeds[:5])


def on_the_track(method, seed, folder):
    run, rest = (
        explorer.load_data("linear-track", folder=folder, start=start, stop=stop)
        for start, stop in ((4423, 5382), (5400, 6365))
    )
    start = time.process_time()
    found = explorer.find_assemblies(run, method, seed)
    seconds = time.process_time() - start
    return found.weights, found.reactivation(rest, seed).reactivated.to_numpy(), seconds


def track(targets, options):
    """Two seeds agree if their patterns pair up with |r| of 0.9, and have the same verdicts."""
    for method in METHODS:
        runs = Parallel(-1)(delayed(on_the_track)(method, s, options.folder) for s in TRACK_SEEDS)
        alike = Counter()
        for (number, one), other in itertools.product(enumerate(runs), runs):
            match = match_truth(one[0], other[0])
            is_same = len(one[0]) == len(other[0]) and match.correlations.min() >= 0.9
            alike[number] += is_same and (one[1] == other[1][match.units]).all()
        print(method, "calls", *(f"{called.sum()} of {len(called)}," for _, called, _ in runs))
        targets.at_least(f"The track, {method}: seeds of ten that agree", max(alike.values()), 9)
        targets.note(f"The track, {method}: most CPU seconds", max(each[2] for each in runs))


def main():
    parts = {part.__name__: part for part in (clean, nuisances, limits, track)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=lambda count: SEEDS[: int(count)], default=SEEDS)
    parser.add_argument("--folder")
    options, targets = parser.parse_args(), Targets()
    columns = [f"{m}: {what}" for m in METHODS for what in ("right", "r", "CPU seconds")]
    print(f"| Data | Planted | {' | '.join(columns)} |\n{'|---' * 8}|")
    for name in options.parts:
        parts[name](targets, options)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
