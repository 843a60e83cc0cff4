"""Loading and training take time in proportion to the data, and little memory beyond it."""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from measuring import PeakMemory, Targets
from scipy import sparse

import explorer
from explorer.cli import main as command


def load_and_train(path):
    start = time.perf_counter()
    with PeakMemory() as memory:
        assert command(["train", str(path), f"--out={path}.rbm", "--epochs=1"]) == 0
    return time.perf_counter() - start, memory.peak


def transform_sparse():
    X = sparse.random_array((20_000, 50_000), density=2e-4, format="csr", random_state=0)
    model = explorer.SparseRBM(n_iter=0).fit(X)
    with PeakMemory() as memory:
        model.transform(X)
    return memory.added


def main():
    digits, results = (255 * explorer.load_data("digits").examples).astype(np.uint8), {}
    with tempfile.TemporaryDirectory() as folder:
        for count in 60_000, 600_000:
            np.save(path := Path(folder, f"{count}.npy"), np.resize(digits, (count, 784)))
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                results[count] = fresh.submit(load_and_train, path).result()
    (small, _), (large, peak) = results.values()
    targets = Targets()
    targets.note("60,000 × 784 bytes: seconds to load and train for an epoch", small)
    targets.note("600,000 × 784 bytes: seconds", large)
    targets.at_most("Ratio of the times", large / small, 11)
    targets.at_most(
        "Whole process's peak memory ÷ the data's float32 size", peak / (600_000 * 784 * 4), 1.5
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        added = fresh.submit(transform_sparse).result()
    targets.at_most("MB that `transform` of a sparse 20,000 × 50,000 adds", added / 1e6, 200)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
