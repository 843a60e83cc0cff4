"""Planted assemblies, of which half come back while all the units share a changed rate."""

import argparse
import sys

import numpy as np
from joblib import Parallel, delayed
from measuring import Targets

import explorer
from explorer.data.builtin import session as simulated
from explorer.data.truth import match_truth
from explorer.recordings.periods import period


def calls(seed, method):
    """For each planted assembly: whether it is called, and whether it beats each null by itself."""
    session = simulated.session(seed)
    found = explorer.find_assemblies(period(session, *simulated.RUN), method)
    table = found.reactivation(period(session, *simulated.REST))
    match = match_truth(session.truth, found.patterns)
    columns = np.column_stack([table.reactivated, table.p_shift < 0.05, table.p_identity < 0.05])
    return columns[match.units] & match.matched[:, None]


def calls_in_a_rhythm(seed, method):
    """Four groups lock to one 8 Hz rhythm in all three periods, each at its own phase.

    Return each assembly's call without the earlier rest, and with it.
    """
    random = np.random.default_rng(seed)
    rates, phases = random.lognormal(np.log(0.2), 0.4, 48), np.arange(48) // 8 * np.pi / 2
    depths = np.where(np.arange(48) < 32, 3, 0)

    def counts():
        turned = np.cumsum(random.normal(8, 0.5, 4000)) * simulated.BIN_WIDTH * 2 * np.pi
        gains = np.exp(depths * np.cos(turned[:, None] - phases))
        return random.poisson(rates * gains / gains.mean(axis=0))

    before, task, after = counts(), counts(), counts()
    found = explorer.find_assemblies(task, method)
    tables = found.reactivation(after), found.reactivation(after, before=before)
    return np.column_stack([table.reactivated for table in tables])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=20)
    options, targets = parser.parse_args(), Targets()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for method in "rbm", "ica":
        results = np.array(Parallel(-1)(delayed(calls)(seed, method) for seed in seeds))
        back, gone = (
            each.mean(axis=(0, 1)) for each in np.split(results, [simulated.RETURNING], 1)
        )
        targets.at_least(f"{method}: returning ones called", back[0], 1)
        targets.at_most(f"{method}: others called", gone[0], 0.05)
        targets.note(f"{method}: others with p_shift below 0.05", gone[1])
        targets.note(f"{method}: others with p_identity below 0.05", gone[2])
        rhythm = np.vstack(Parallel(-1)(delayed(calls_in_a_rhythm)(s, method) for s in seeds))
        targets.note(f"{method}: of {len(rhythm)} in a rhythm, present", rhythm[:, 0].mean())
        targets.at_most(f"{method}: in a rhythm, stronger than before", rhythm[:, 1].mean(), 0.05)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
