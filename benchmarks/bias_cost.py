"""What the bias adds to a step, in CPU time on one thread. Exits non-zero on a miss.

Unlike `training.py` it needs no idle machine and no download, and takes about a minute.
"""

import sys
import time
import warnings
from dataclasses import replace

import numpy as np
from contenders import CONTENDERS, WORKLOADS
from measuring import Targets
from threadpoolctl import threadpool_limits

import explorer
from explorer.studies.provenance import describe_machine

TIMED = ("plain", "biased", "scikit-learn", "dense products")
STEPS, ROUNDS = {144: 300, 1000: 60, 4000: 6}, 3


def milliseconds(name, workload, examples):
    start = time.process_time()
    CONTENDERS[name](workload).fit(examples)
    return 1e3 * (time.process_time() - start) / workload.steps


def main():
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    digits, targets = explorer.load_data("digits").examples, Targets()
    print(describe_machine("cpu"))
    print(f"\n| ms a step | {' | '.join(TIMED)} |\n|{'---|' * (len(TIMED) + 1)}")
    for full in (each for each in WORKLOADS if each.data == "mnist"):
        workload = replace(full, steps=STEPS[full.units])
        examples = np.resize(digits, (workload.steps * workload.batch, digits.shape[1]))
        for name in TIMED:
            CONTENDERS[name](WORKLOADS[0]).fit(examples[:200])
        rounds = np.array(
            [[milliseconds(name, workload, examples) for name in TIMED] for _ in range(ROUNDS)]
        )
        print(f"| {full.name} | {' | '.join(f'{ms:.3g}' for ms in np.median(rounds, axis=0))} |")
        plain, _, theirs, dense = np.median(rounds / rounds[:, 1:2], axis=0)
        targets.note(f"{full.name}: biased, × scikit-learn's speed", theirs)
        targets.note(f"{full.name}: biased ÷ dense products", 1 / dense)
        if full.units == 4000:
            targets.at_most(f"{full.name}: biased ÷ plain", 1 / plain, 1.2)
        else:
            targets.note(f"{full.name}: biased ÷ plain", 1 / plain)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
