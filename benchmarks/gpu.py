"""The GPU tests, then our training beside the same algorithm in eager PyTorch on the same card.

Needs NumPy, SciPy, scikit-learn, Numba, CuPy, PyTorch and pytest. No Panel, no installation.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from contenders import OURS, WORKLOADS, mnist_without_readers
from measuring import Targets

from explorer.engine.devices import select_backend
from explorer.runs.families.rbm import Recipe
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData


class EagerTorch:
    """CD-1 with momentum, decay, the L1 cost and the two ranking passes. Ties are not shared."""

    def __init__(self, examples, recipe, device):
        self.examples, self.recipe = torch.as_tensor(examples, device=device), recipe
        mean = self.examples.mean(0).clamp(1e-3, 1 - 1e-3)
        weights = 0.01 * torch.randn(len(mean), recipe.n_components, device=device)
        self.parameters = [weights, torch.zeros_like(weights[0]), torch.logit(mean)]
        self.velocities = [torch.zeros_like(each) for each in self.parameters]
        self.positions = torch.arange(recipe.n_components, device=device).expand(
            recipe.batch_size, -1
        )
        self.table = torch.linspace(0, 1, recipe.batch_size, device=device)[:, None] ** (
            1 / recipe.mu - 1
        )

    def targets(self, inputs):
        ranks = torch.empty_like(inputs, dtype=torch.long).scatter_(
            1, inputs.argsort(1), self.positions
        )
        order = (ranks + 0.5 * inputs.sigmoid()).argsort(0)
        return torch.empty_like(inputs).scatter_(0, order, self.table.expand_as(inputs))

    def step(self, count):
        recipe, (w, b, c) = self.recipe, self.parameters
        order = torch.randperm(len(self.examples), device=w.device).split(recipe.batch_size)
        for rows in order[:count]:
            v = self.examples[rows]
            inputs = torch.addmm(b, v, w)
            s = h = inputs.sigmoid()
            if recipe.phi:
                s = torch.lerp(h, self.targets(inputs), recipe.phi)
            if recipe.lam:
                s = s - recipe.lam * h * (1 - h)
            v_neg = torch.addmm(c, h.bernoulli(), w.T).sigmoid().bernoulli()
            h_neg = torch.addmm(b, v_neg, w).sigmoid()
            delta_w = (
                torch.addmm(v.T @ s, v_neg.T, h_neg, alpha=-1)
                .div_(len(v))
                .sub_(w, alpha=recipe.weight_decay)
            )
            changes = delta_w, (s - h_neg).mean(0), (v - v_neg).mean(0)
            for value, velocity, change in zip(
                self.parameters, self.velocities, changes, strict=True
            ):
                value += velocity.mul_(recipe.momentum).add_(change, alpha=recipe.learning_rate)
        float(w.sum())  # waits for the card, as our divergence check does


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", required=True, help="holds train-images-idx3-ubyte.gz")
    parser.add_argument(
        "--dry-run", action="store_true", help="a few steps on the CPU, to check this script"
    )
    options, targets = parser.parse_args(), Targets()
    backend = select_backend("cpu" if options.dry_run else "gpu")
    print(
        f"{backend.name}: {backend.reason}; {type(backend.kernels).__name__}; "
        f"PyTorch {torch.__version__}"
    )
    tests = [sys.executable, "-m", "pytest", "-q", "tests/gpu"]
    status = 0 if options.dry_run else subprocess.call(tests, cwd=Path(__file__).parents[1])

    examples = mnist_without_readers(options.folder)
    data = TrainingData.of(examples, Recipe(holdout=0), backend)
    for work in (each for each in WORKLOADS if each.data == "mnist"):
        steps = 1 if options.dry_run else len(examples) // work.batch
        for kind, settings in OURS.items():
            size = {
                "n_components": work.units,
                "batch_size": work.batch,
                "learning_rate": work.learning_rate,
            }
            recipe = Recipe(holdout=0, **size, **settings)
            trainers = (
                Run(recipe, data),
                EagerTorch(examples, recipe, "cpu" if options.dry_run else "cuda"),
            )
            seconds = np.empty((2 if options.dry_run else 6, 2))
            for repeat, place in np.ndindex(seconds.shape):
                start = time.perf_counter()
                trainers[place].step(steps)
                seconds[repeat, place] = time.perf_counter() - start
            ours, theirs = np.median(seconds[1:], axis=0)  # the first epoch warms up
            name = f"{work.name}, {kind}"
            if (work.units, kind) == (1000, "biased"):
                targets.at_most(f"{name}: seconds an epoch", ours, 0.15)
            else:
                targets.note(f"{name}: seconds an epoch", ours)
            targets.at_least(f"{name}: × PyTorch", theirs / ours, 2)
    if options.dry_run:
        print("The script works. Nothing was measured.")
        return 0
    return targets.report() or status


if __name__ == "__main__":
    sys.exit(main())
