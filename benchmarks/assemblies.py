"""Both methods against planted assemblies, and against data that has none."""

import argparse
import sys
import time

import numpy as np
from measuring import Targets
from scipy.signal import lfilter

import explorer
from explorer.data.builtin import planted
from explorer.data.truth import match_truth
from explorer.recordings.counts import shifted

SEEDS = range(1, 6)  # the method was tuned on data seeds from 100 up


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
    "Easy, shifted": from_easy(shifted, has_assemblies=False),
    "Hard, shifted": lambda seed: (shifted(made("hard")(seed)[0], seed), np.zeros((0, 80))),
}
LIMITS = {
    "Independent bursts": from_easy(
        lambda counts, random: shifted(bursts(counts, random), random), has_assemblies=False
    ),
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
    "Bins four times too wide": from_easy(lambda counts, _: counts.reshape(-1, 4, 80).sum(axis=1)),
    "Units pooled in threes": overlapping,
    "Calcium-like traces": from_easy(
        lambda counts, random: (
            lfilter([1], [1, -0.9], counts, axis=0) + random.normal(0, 0.3, counts.shape)
        )
    ),
}


def measure(name, make):
    """For each method, the number found and the mean |r|, by seed. Then the slowest analysis."""
    numbers, scores, slowest = {"rbm": [], "ica": []}, {"rbm": [], "ica": []}, 0.0
    for seed in SEEDS:
        counts, truth = make(seed)
        for method in numbers:
            start = time.process_time()
            found = explorer.find_assemblies(counts, method)
            slowest = max(slowest, time.process_time() - start)
            numbers[method].append(len(found))
            readings = [found.patterns]
            if method == "ica":  # its weights are on z-scores, so it may be read in spikes too
                readings.append(found.patterns * counts.std(axis=0))
            if len(truth):
                scores[method].append(
                    max(match_truth(truth, each).correlations.mean() for each in readings)
                )
    cells = [
        f"{', '.join(map(str, numbers[method]))} | "
        + (f"{np.mean(scores[method]):.3f}" if scores[method] else "")
        for method in numbers
    ]
    print(f"| {name} | {len(truth)} | {' | '.join(cells)} |", flush=True)
    return numbers, scores, slowest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limits", action="store_true", help="also try awkward recordings")
    cases = CASES | (LIMITS if parser.parse_args().limits else {})
    print("| Data | Planted | RBM finds | RBM's r | ICA finds | ICA's r |\n" + "|---" * 6 + "|")
    results = {name: measure(name, make) for name, make in cases.items()}

    targets = Targets()
    numbers, scores, _ = results["Easy"]
    targets.at_least("Easy: mean r", np.mean(scores["rbm"]), 0.97)
    targets.at_least("Easy: seeds with the right number", numbers["rbm"].count(8), len(SEEDS))
    _, scores, _ = results["Hard"]
    ica = round(np.mean(scores["ica"]), 3)
    targets.at_least("Hard: mean r", np.mean(scores["rbm"]), max(0.74, ica))
    for name in "Easy, shifted", "Hard, shifted":
        targets.at_least(f"{name}: seeds with none found", results[name][0]["rbm"].count(0), 4)
    for name in {"Bins four times too wide", "Calcium-like traces"} & results.keys():
        near = sum(7 <= number <= 9 for number in results[name][0]["rbm"])
        targets.at_least(f"{name}: seeds with 7 to 9 found", near, 4)
    targets.at_most("Slowest analysis, CPU seconds", max(results[name][2] for name in CASES), 60)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
