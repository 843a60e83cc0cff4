"""Examples made ready for training."""

from functools import cached_property
from typing import Any

import numpy as np

from explorer.data.preprocessing import Preprocessing, SparseExamples, fit_preprocessing
from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.recipe import Recipe

MEASURED_EXAMPLES = 500  # held-out examples behind a snapshot's ratios
MEASURED_SPARSE_VALUES = 1 << 23  # and the most of a sparse matrix that is made dense for them


class Feed:
    """Examples split, scaled and on the device. Runs only read it, so they can share one."""

    def __init__(
        self,
        examples: Any,
        recipe: Recipe,
        backend: Backend,
        preprocessing: Preprocessing | None = None,
    ) -> None:
        if hasattr(examples, "toarray"):
            examples = examples.tocsr()
        count = examples.shape[0]
        held = int(count * recipe.holdout)
        self.is_held_out = held >= 2
        # The split ignores the seed, so that runs are compared on the same examples.
        order = np.random.default_rng(0).permutation(count)
        self.held_rows = order[:held] if self.is_held_out else order[:MEASURED_EXAMPLES]
        self.train_rows = np.sort(order[held:]) if self.is_held_out else None
        self.preprocessing = preprocessing or fit_preprocessing(
            recipe.scaling, examples, self.train_rows, recipe.whitening
        )
        self.backend = backend
        measured = MEASURED_EXAMPLES
        self.train: Array  # or SparseExamples
        if hasattr(examples, "toarray"):
            train = examples if self.train_rows is None else examples[self.train_rows]
            self.train = SparseExamples(train, self.preprocessing)
            measured = min(measured, max(2, MEASURED_SPARSE_VALUES // examples.shape[1]))
        else:
            self.train = backend.to_device(self.preprocessing.apply(examples, self.train_rows))
        self.held = backend.to_device(self.preprocessing.apply(examples, self.held_rows[:measured]))

    @cached_property
    def mean(self) -> np.ndarray:
        if isinstance(self.train, SparseExamples):
            return self.train.mean()
        # Sums of a few rows are exact enough in float32, and three times as fast.
        sums = (self.train[at : at + 500].sum(axis=0) for at in range(0, len(self.train), 500))
        return self.backend.to_host(sum(each.astype(np.float64) for each in sums) / len(self.train))

    def given_rows(self, rows: np.ndarray) -> np.ndarray:
        """Training rows, as row numbers of the examples that were given."""
        return rows if self.train_rows is None else self.train_rows[rows]
