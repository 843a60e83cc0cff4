"""Which examples each step sees."""

from typing import Any

import numpy as np

from explorer.engine import Array
from explorer.engine.backend import Backend


class Batches:
    """Shuffled batches, as a function of the seed and the step.

    An epoch's last batch is filled up from its first, because a short batch has larger targets:
    their mean is at least 1/N.
    """

    def __init__(self, backend: Backend, examples: Array, size: int, seed: int) -> None:
        """`examples` is an array on the device or the host, or has `dense(rows)`."""
        self._backend = backend
        self._examples = examples
        self._is_sparse = hasattr(examples, "dense")
        self._is_on_host = self._is_sparse or isinstance(examples, np.ndarray)
        self._seed = seed
        self._skipped = 0
        self._epoch = -1
        self._order: Any = None
        self.size = min(size, examples.shape[0])
        self.per_epoch = -(-examples.shape[0] // self.size)

    def begin_epoch(self, step: int) -> None:
        """Skip ahead, so that the `per_epoch` batches from `step` on hold every example."""
        self._skipped = -step % self.per_epoch

    def at(self, step: int) -> tuple[Array, Array]:
        """The batch for `step`, and its examples' row numbers."""
        epoch, position = divmod(step + self._skipped, self.per_epoch)
        if epoch != self._epoch:
            self._shuffle(epoch)
        examples, rows = self._examples, self._order[position]
        batch = examples.dense(rows) if self._is_sparse else examples.take(rows, axis=0)
        if self._is_on_host:
            return self._backend.to_device(batch), self._backend.to_device(rows, np.int64)
        return batch, rows

    def _shuffle(self, epoch: int) -> None:
        order = np.random.default_rng([self._seed, 1, epoch]).permutation(self._examples.shape[0])
        order = np.resize(order, (self.per_epoch, self.size))
        self._order = order if self._is_on_host else self._backend.to_device(order, np.int64)
        self._epoch = epoch
