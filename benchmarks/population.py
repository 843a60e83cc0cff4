"""The three population models of the linear track, as the rat runs, with nothing tuned by hand."""

import argparse
import sys
import time

from measuring import Targets

import explorer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="where the recording is. By default it is downloaded.")
    run = explorer.load_data(
        "linear-track", folder=parser.parse_args().folder, start=4423, stop=5382
    )
    print(
        "| Seed | Independent | Pairwise | RBM | RBM − pairwise | CPU seconds |\n"
        + "|---" * 6
        + "|"
    )
    shares, seconds = [], []
    for seed in range(3):
        start = time.process_time()
        fit = explorer.fit_population(run, seed)
        seconds.append(time.process_time() - start)
        independent, pairwise, rbm = fit.log_likelihood.values()
        shares.append((rbm - independent) / (pairwise - independent))
        lead = f"{rbm - pairwise:+.3f} ± {fit.standard_error['pairwise']:.3f}"
        scores = f"{independent:.3f} | {pairwise:.3f} | {rbm:.3f}"
        print(f"| {seed} | {scores} | {lead} | {seconds[-1]:.0f} |", flush=True)
    targets = Targets()
    targets.at_least("Least share of the pairwise model's gain", min(shares), 0.9)
    targets.at_most("Slowest fit, CPU seconds", max(seconds), 120)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
