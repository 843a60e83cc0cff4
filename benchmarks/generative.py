"""Test log-likelihood on MNIST, by AIS and reverse AIS. Exits non-zero on a miss.

`small` trains 100 units on 10,000 thresholded digits. `tune` scores settings for 500 units on a
validation split, and `large` trains the chosen ones on all 60,000 stochastically binarised digits.
"""

import argparse
import sys
import time

import numpy as np
from measuring import Targets

import explorer
from explorer.studies.provenance import describe_machine

GENERATIVE = {
    "phi": 0,
    "persistent": True,
    "schedule": "linear",
    "centred": True,
    "learning_rate": 0.05,
    "momentum": 0.5,
}
SMALL = {**GENERATIVE, "n_components": 100, "n_iter": 60}
ABLATIONS = [{"centred": False}, {"schedule": "constant"}]

TUNED = {**GENERATIVE, "n_components": 500, "n_iter": 20}
CANDIDATES = [
    {},
    {"weight_decay": 2e-5},
    {"weight_decay": 2e-5, "learning_rate": 0.02},
    {"weight_decay": 2e-5, "learning_rate": 0.1},
    {"weight_decay": 2e-5, "learning_rate": 0.1, "gibbs_steps": 5},
]
LARGE = {**TUNED, **CANDIDATES[-1], "n_iter": 110}  # the best on validation, for longer


def mnist(folder):
    return [explorer.load_data("mnist", split=s, folder=folder).examples for s in ("train", "test")]


def binarised(folder):
    """Each pixel is drawn once, and on with the probability of its brightness."""
    random = np.random.default_rng(0)
    return [random.random(each.shape, np.float32) < each for each in mnist(folder)]


def scored(name, settings, train, test, seed=0, temperatures=5000, out=None):
    """Train and print a row. Gives the AIS figure and the CPU seconds of training."""
    start = time.process_time()
    model = explorer.SparseRBM(**settings, random_state=seed, device="cpu").fit(train)
    seconds = time.process_time() - start
    if out:
        explorer.save(model, out)
    both = [
        model.log_likelihood(test, temperatures=temperatures, return_std=True, reverse=reverse)
        for reverse in (False, True)
    ]
    figures = " | ".join(f"{values.mean():.1f} ± {error:.1f}" for values, error in both)
    print(f"| {name} | {seed} | {figures} | {seconds:.0f} |", flush=True)
    return both[0][0].mean(), seconds


def small(options, targets):
    train, test = (each > 0.5 for each in mnist(options.folder))
    worst = min(scored("100 units", SMALL, train[:10_000], test, seed)[0] for seed in range(3))
    targets.at_least("100 units: the worst of three seeds, in nats", worst, -102)
    for change in ABLATIONS:
        scored(change, {**SMALL, **change}, train[:10_000], test)


def tune(options, targets):
    train, _ = binarised(options.folder)
    for change in CANDIDATES:
        scored(change, {**TUNED, **change}, train[:50_000], train[50_000:])


def large(options, targets):
    train, test = binarised(options.folder)
    nats, seconds = scored("500 units", LARGE, train, test, temperatures=20_000, out=options.out)
    targets.at_least("500 units: nats", nats, -86)
    targets.at_most("500 units: CPU minutes of training", seconds / 60, 30)


def main():
    parts = {part.__name__: part for part in (small, tune, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--folder", help="holds MNIST; by default it is downloaded")
    parser.add_argument("--out", help="where `large` saves its model")
    options, targets = parser.parse_args(), Targets()
    print(describe_machine("cpu"))
    print("\n| Model | Seed | AIS | Reverse AIS | CPU seconds |\n|---|---|---|---|---|")
    parts[options.part](options, targets)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
