"""Which examples each step sees."""

from functools import cached_property
from typing import Any

import numpy as np

from explorer.engine import Array
from explorer.engine.backend import Backend

KEPT_BACK_ONE_IN, MOST_KEPT_BACK = 10, 300  # the usual share of the rows, and the most


class Batches:
    """Shuffled batches, as a function of the seed and the step.

    An epoch's last batch is filled up from its first, because a short batch has larger targets:
    their mean is at least 1/N.
    """

    def __init__(
        self, backend: Backend, examples: Array, size: int, seed: int, kept_back: int = 0
    ) -> None:
        """`examples` is an array on the device or the host, or has `dense(rows)`.

        A number `kept_back` of the examples are in no batch, so that they stay new to the model.
        """
        self._backend = backend
        self._examples = examples
        self._is_sparse = hasattr(examples, "dense")
        self._is_on_host = self._is_sparse or isinstance(examples, np.ndarray)
        self._seed = seed
        self._skipped = 0
        self._epoch = -1
        self._order: Any = None
        self._kept_back = kept_back
        self.count: int = examples.shape[0]
        self.size = min(size, examples.shape[0] - kept_back)
        self.per_epoch = -(-(examples.shape[0] - kept_back) // self.size)

    def begin_epoch(self, step: int) -> None:
        """Skip ahead, so that the `per_epoch` batches from `step` on hold every example."""
        self._skipped = -step % self.per_epoch

    def at(self, step: int) -> tuple[Array, Array]:
        """The batch for `step`, and its examples' row numbers."""
        epoch, position = divmod(step + self._skipped, self.per_epoch)
        if epoch != self._epoch:
            self._shuffle(epoch)
        rows = self._order[position]
        batch = self._take(rows)
        return batch, self._backend.to_device(rows, np.int64) if self._is_on_host else rows

    @cached_property
    def probe(self) -> Array:
        """The examples that are kept back or, if none are, the first few hundred."""
        first = np.arange(min(self._examples.shape[0], MOST_KEPT_BACK))
        return self._take(self._placed(self._kept_back_rows if self._kept_back else first))

    @cached_property
    def _kept_back_rows(self) -> np.ndarray:
        """Rows whose lengths are typical of the data, as a few random rows' often are not."""
        random, to_host = np.random.default_rng([self._seed, 2]), self._backend.to_host
        one_in = min(KEPT_BACK_ONE_IN, self.count // self._kept_back)
        drawn = random.choice(self.count, (one_in, self._kept_back), replace=False)
        lengths = [to_host((self._take(self._placed(rows)) ** 2).sum(axis=1)) for rows in drawn]
        by_length = drawn.ravel()[np.argsort(np.concatenate(lengths), kind="stable")]
        return by_length[one_in // 2 :: one_in]

    def _placed(self, rows: np.ndarray) -> Array:
        """Return row numbers on the side where the examples are."""
        return rows if self._is_on_host else self._backend.to_device(rows, np.int64)

    def _take(self, rows: Array) -> Array:
        examples = self._examples
        taken = examples.dense(rows) if self._is_sparse else examples.take(rows, axis=0)
        return self._backend.to_device(taken) if self._is_on_host else taken

    def _shuffle(self, epoch: int) -> None:
        order = np.random.default_rng([self._seed, 1, epoch]).permutation(self._examples.shape[0])
        if self._kept_back:
            order = order[~np.isin(order, self._kept_back_rows)]
        self._order = self._placed(np.resize(order, (self.per_epoch, self.size)))
        self._epoch = epoch
