"""The workloads of the training benchmarks, and the trainers that are timed on them."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np

OURS = {"plain": {"phi": 0}, "L1": {"phi": 0, "lam": 0.1}, "biased": {"mu": 0.05, "phi": 0.5}}


@dataclass(frozen=True)
class Workload:
    data: str
    units: int
    batch: int
    steps: int
    learning_rate: float

    @property
    def name(self):
        return f"{784 if self.data == 'mnist' else 196}×{self.units}, batch {self.batch}"


WORKLOADS = [
    Workload("mnist", 144, 100, 600, 0.1),
    Workload("mnist", 1000, 100, 600, 0.05),
    Workload("patches", 144, 100, 600, 0.01),
    Workload("mnist", 4000, 1000, 15, 0.05),
]


def examples_for(workload, folder):
    import explorer
    from explorer.data.preprocessing import fit_preprocessing

    count = workload.steps * workload.batch
    if workload.data == "mnist":
        return explorer.load_data("mnist", folder=folder).examples[:count].copy()
    patches = explorer.load_data("photos", n_patches=count).examples
    return fit_preprocessing("whiten", patches, None, 0.3).apply(patches)


def mnist_without_readers(folder):
    """For a machine that has only the engine's libraries."""
    [path] = Path(folder).glob("**/train-images-idx3-ubyte.gz")
    pixels = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784) / np.float32(255)


def ours(workload, kind, device="cpu"):
    from explorer import SparseRBM

    return SparseRBM(
        workload.units,
        visible="bernoulli" if workload.data == "mnist" else "gaussian",
        scaling="none",
        learning_rate=workload.learning_rate,
        batch_size=workload.batch,
        n_iter=1,
        random_state=0,
        device=device,
        **OURS[kind],
    )


def scikit_learn(workload):
    from sklearn.neural_network import BernoulliRBM

    size = {"batch_size": workload.batch, "learning_rate": workload.learning_rate}
    return BernoulliRBM(workload.units, n_iter=1, random_state=0, **size)


class Learnergy:
    def __init__(self, workload):
        self.workload, self.model = workload, None

    def fit(self, examples):
        self.model = None
        return self.partial_fit(examples)

    def partial_fit(self, examples):
        import logging
        import os

        os.environ["TQDM_DISABLE"] = "1"
        import torch
        from learnergy.models.bernoulli import RBM
        from learnergy.models.gaussian import GaussianRBM

        logging.disable(logging.INFO)
        work = self.workload
        if self.model is None:
            torch.manual_seed(0)
            kind = RBM if work.data == "mnist" else GaussianRBM
            rule = {"learning_rate": work.learning_rate, "momentum": 0.9, "decay": 2e-4}
            self.model = kind(examples.shape[1], work.units, **rule)
        pairs = torch.utils.data.TensorDataset(
            torch.from_numpy(examples), torch.zeros(len(examples))
        )
        self.model.fit(pairs, batch_size=work.batch, epochs=1)
        return self

    def transform(self, examples):
        import torch

        return self.model(torch.from_numpy(examples)).detach().numpy()


class DenseProducts:
    """A CD-1 step's matrix products and nothing else: the floor for a dense trainer."""

    def __init__(self, workload):
        self.workload = workload

    def fit(self, examples):
        size = self.workload.batch
        weights = np.full((examples.shape[1], self.workload.units), 0.01, np.float32)
        change, both_v = np.empty_like(weights), examples[: 2 * size]
        both_h = both_v @ weights
        for start in range(0, len(examples), size):
            _ = examples[start : start + size] @ weights @ weights.T @ weights
            np.matmul(both_v.T, both_h, out=change)


CONTENDERS = {
    **{kind: lambda workload, kind=kind: ours(workload, kind) for kind in OURS},
    "scikit-learn": scikit_learn,
    "learnergy": Learnergy,
    "dense products": DenseProducts,
}
