"""Examples made ready for training."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.preprocessing import DataFacts, Preprocessing, SparseExamples, fit_preprocessing
from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.runs.fingerprint import Origin
from explorer.runs.recipe import BaseRecipe
from explorer.runs.unit_range import check_range, check_suits, clipped

MEASURED_EXAMPLES = 500  # held-out examples behind a snapshot's ratios
MEASURED_SPARSE_VALUES = 1 << 23  # and the most of a sparse matrix that is made dense for them


def holdout_split(count: int, share: float) -> tuple[np.ndarray | None, np.ndarray]:
    """Return the numbers of the rows to train on, and of the held-out rows to measure on.

    If fewer than two would be held out, all are trained on (None), and a sample is measured.
    The split ignores the seed, so that runs are compared on the same examples.
    """
    order, held = np.random.default_rng(0).permutation(count), int(count * share)
    return (np.sort(order[held:]), order[:held]) if held >= 2 else (None, order[:MEASURED_EXAMPLES])


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Examples split and scaled. Runs only read it, so they can share one."""

    backend: Backend
    preprocessing: Preprocessing
    train: Array  # on the device if it fits there, or SparseExamples
    held: Array  # the first of `held_rows`
    train_rows: np.ndarray | None  # None if nothing is held out
    held_rows: np.ndarray
    origin: Callable[[], Origin]  # it waits for the digest, which is made while training starts

    @classmethod
    def of(
        cls,
        data: Any,
        recipe: BaseRecipe,
        backend: Backend,
        preprocessing: Preprocessing | None = None,
        facts: DataFacts | None = None,
    ) -> Self:
        """Split and scale a `Dataset`, or a bare array or sparse matrix, which counts as a table.

        `preprocessing` is that of a model which is carried on. Values that the recipe's visible
        units cannot take are refused. `facts` spare a pass over the data, if they are known.
        """
        examples: Any = data.examples if isinstance(data, Dataset) else data
        if is_sparse := hasattr(examples, "toarray"):
            examples = data = examples.tocsr()
        train_rows, held_rows = holdout_split(examples.shape[0], recipe.holdout)
        if preprocessing is None:
            facts = facts or DataFacts.of(data)
            check_suits(recipe, facts)
            categories = data.categories.values() if isinstance(data, Dataset) else ()
            preprocessing = fit_preprocessing(
                recipe.scaling, examples, train_rows, recipe.whitening, facts.are_images, categories
            )
            examples = clipped(examples, recipe, preprocessing) if facts.overshoot else examples
        else:
            check_range(examples, recipe, preprocessing, getattr(data, "feature_names", None))
            examples = clipped(examples, recipe, preprocessing)
        measured = MEASURED_EXAMPLES
        if is_sparse:
            rows = examples if train_rows is None else examples[train_rows]
            train = SparseExamples(rows, preprocessing)
            measured = min(measured, max(2, MEASURED_SPARSE_VALUES // examples.shape[1]))
        else:
            train = backend.stored(preprocessing.apply(examples, train_rows))
        held = backend.to_device(preprocessing.apply(examples, held_rows[:measured]))
        # SciPy tidies a matrix in place as it is read, so only one thread may read it.
        origin = (backend.formulas if is_sparse else backend.kernels).meanwhile(
            partial(Origin.of, data)
        )
        return cls(backend, preprocessing, train, held, train_rows, held_rows, origin)

    @property
    def is_held_out(self) -> bool:
        """Whether the measured examples are kept out of training."""
        return self.train_rows is not None

    @cached_property
    def mean(self) -> np.ndarray:
        """Each feature's mean over the scaled training examples, as a host array."""
        if isinstance(self.train, SparseExamples):
            return self.train.mean()
        # Sums of a few rows are exact enough in float32, and three times as fast.
        sums = (piece.sum(axis=0) for piece in self.backend.in_pieces(self.train, 500))
        return self.backend.to_host(sum(each.astype(np.float64) for each in sums) / len(self.train))

    def given_rows(self, rows: np.ndarray) -> np.ndarray:
        """Convert row numbers in the training set to row numbers in the data before its split."""
        return rows if self.train_rows is None else self.train_rows[rows]
