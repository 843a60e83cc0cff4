"""Training speed on the CPU, beside other trainers: `make bench`. Exits non-zero on a miss."""

import argparse
import multiprocessing
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np
from contenders import CONTENDERS, WORKLOADS, examples_for
from measuring import PeakMemory, Targets

import explorer
from explorer.studies.provenance import describe_machine
from explorer.studies.splits import Part
from explorer.studies.trial import error_rates

TARGETS = {
    (144, "plain"): 2.5,
    (1000, "plain"): 2,
    (144, "biased"): 2.7,
    (1000, "biased"): 2.5,
    (4000, "biased"): 2,
}
GOAL_ERROR, MOST_EPOCHS, CHUNKS = 2.5, 3, 3


def seconds(action, *arguments):
    time.sleep(0.2)  # lets the last contender's BLAS threads stop spinning
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def peak_megabytes(name, workload, folder):
    """What one fit adds to a process that has the data and has loaded its libraries."""
    examples = examples_for(workload, folder)
    CONTENDERS[name](WORKLOADS[0 if workload.data == "mnist" else 2]).fit(examples[:200])
    with PeakMemory() as memory:
        CONTENDERS[name](workload).fit(examples[: 10 * workload.batch])
    return memory.added / 1e6


def speed(workload, options, targets):
    examples = examples_for(workload, options.folder)
    for make in CONTENDERS.values():
        make(workload).fit(examples[: 2 * workload.batch])
    rounds = [
        {name: seconds(make(workload).fit, examples) for name, make in CONTENDERS.items()}
        for _ in range(options.rounds)
    ]
    for name in CONTENDERS:
        steps = [1e3 * each[name] / workload.steps for each in rounds]
        ratio = np.median([each["scikit-learn"] / each[name] for each in rounds])
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peak = fresh.submit(peak_megabytes, name, workload, options.folder).result()
        spread = f"{np.median(steps):.2f} ({min(steps):.2f}–{max(steps):.2f})"
        print(f"| {workload.name} | {name} | {spread} | {ratio:.2f}× | {peak:.0f} |", flush=True)
        if workload.data == "mnist" and (goal := TARGETS.get((workload.units, name))):
            targets.at_least(f"{workload.name}, {name}, × scikit-learn", ratio, goal)


def time_to_error(name, train, test):
    """Training seconds until logistic regression on the code reaches GOAL_ERROR."""
    model, spent = CONTENDERS[name](WORKLOADS[1]), 0
    chunks = np.array_split(train.examples, CHUNKS) * MOST_EPOCHS
    for count, chunk in enumerate(chunks, 1):
        if name == "scikit-learn":  # its partial_fit makes one update of all that it is given
            batches = np.array_split(chunk, len(chunk) // WORKLOADS[1].batch)
            spent += seconds(lambda batches=batches: [model.partial_fit(each) for each in batches])
        else:
            spent += seconds(model.partial_fit, chunk)
        if count < CHUNKS or count % CHUNKS == 0:
            codes = (Part(model.transform(part.examples), part.labels) for part in (train, test))
            if (error := next(error_rates(*codes, [1.0], 60))) <= GOAL_ERROR:
                break
    reached = f"{spent:.1f}" if error <= GOAL_ERROR else f"not in {spent:.0f}"
    print(f"| {name} | {reached} | {count / CHUNKS:.2g} | {error:.2f}% |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="holds MNIST; by default it is downloaded")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only-speed", action="store_true", help="skip the time to a test error")
    options, targets = parser.parse_args(), Targets()
    warnings.simplefilter("ignore")
    libraries = ["scikit-learn", "learnergy", "torch"]
    if not find_spec("learnergy"):
        del CONTENDERS["learnergy"], libraries[1:]
    print(describe_machine("cpu"), *(f"{name} {version(name)}" for name in libraries), sep="; ")
    print(
        "\n| Workload | Trainer | ms a step: median (range) | Speed | Peak MB "
        "|\n|---|---|---|---|---|"
    )
    for workload in WORKLOADS:
        speed(workload, options, targets)
    if options.only_speed:
        return targets.report()

    print(f"\n| Trainer | Seconds to {GOAL_ERROR}% | Epochs | Test error |\n|---|---|---|---|")
    splits = (
        explorer.load_data("mnist", split=s, folder=options.folder) for s in ("train", "test")
    )
    train, test = (Part(each.examples, each.labels) for each in splits)
    for name in list(CONTENDERS)[:-1]:
        time_to_error(name, train, test)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
