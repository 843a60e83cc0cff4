"""How alike neighbouring filters are, on the Kyoto patches. Exits non-zero on a miss."""

import argparse
import sys

import numpy as np
from measuring import Targets

import explorer
from explorer.engine.rbm.regularisers import torus_shape

SETTINGS = {
    "mu": 0.05,
    "phi": 1,
    "visible": "gaussian",
    "scaling": "whiten",
    "whitening": 3,
    "batch_size": 200,
    "n_iter": 20,
}
FAR = 4  # units on the torus


def near_and_far(filters):
    """The mean correlation of squared weights, for adjacent units and for far ones."""
    sides = np.array(torus_shape(len(filters)))
    places = np.stack(np.divmod(np.arange(len(filters)), sides[1]), axis=1)
    apart = abs(places[:, None] - places)
    distance = np.linalg.norm(np.minimum(apart, sides - apart), axis=2)
    alike = np.corrcoef(filters**2)
    return alike[distance == 1].mean(), alike[distance >= FAR].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="holds the Kyoto images; by default they are downloaded")
    patches = explorer.load_data("kyoto", n_patches=30_000, folder=parser.parse_args().folder)
    targets = Targets()
    print("| Units | σ | μ | Seeds | Neighbours | Far units |\n|---|---|---|---|---|---|")
    cases = (100, 1, 0.05, 3), (100, 0, 0.05, 1), (100, 1, 0.01, 1), (95, 1, 0.05, 1)
    for units, width, mu, seeds in cases:
        model = explorer.SparseRBM(units, **{**SETTINGS, "mu": mu}, topography=width)
        fits = (model.set_params(random_state=seed).fit(patches) for seed in range(seeds))
        near, far = np.transpose([near_and_far(each.components_) for each in fits])
        listed = (", ".join(f"{value:.2f}" for value in values) for values in (near, far))
        print(f"| {units} | {width} | {mu} | {seeds} | {' | '.join(listed)} |", flush=True)
        if seeds > 1:
            targets.at_least("Neighbours' correlation, worst seed", near.min(), 0.3)
            targets.at_most("Size of far units' correlation, worst seed", abs(far).max(), 0.1)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
