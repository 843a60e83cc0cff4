"""The one training loop, for every family. It advances by `step(n)` and owns no thread."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from explorer.engine import Array
from explorer.engine.batches import Batches
from explorer.engine.model import Model

CHECK_EVERY = 50  # steps between checkpoints; checking is the only time a GPU is waited for
WEIGHT_LIMIT = 1e3  # far beyond any weight that scaled data needs


class DivergenceError(ArithmeticError):
    """Training blew up. The model has gone back to its last good weights."""


@dataclass(frozen=True)
class State:
    """All that changes as a model learns. Randomness follows from the seed and the step."""

    steps: int
    parameters: Array
    velocity: Array  # what the optimiser keeps of past updates
    memory: Mapping[str, Array]

    @property
    def nbytes(self) -> int:
        return int(self.parameters.nbytes + self.velocity.nbytes)


@dataclass(frozen=True)
class Schedule:
    """What every family's rule says of its learning rate."""

    learning_rate: float
    falls_over: range | None  # the steps over which the rate falls to 0, if it does

    def rate_at(self, step: int) -> float:
        if self.falls_over is None:
            return self.learning_rate
        return self.learning_rate * max(self.falls_over.stop - step, 0) / len(self.falls_over)


M = TypeVar("M", bound=Model)
R = TypeVar("R", bound=Schedule)


class BaseTrainer(ABC, Generic[M, R]):
    def __init__(self, model: M, rule: R, seed: int, velocity_size: int) -> None:
        self.model = model
        self.rule = rule
        self.seed = seed
        self.steps = 0
        self.velocity = model.backend.xp.zeros(velocity_size, dtype=np.float32)
        self.memory: Mapping[str, Array] = {}
        self._last_good = self.state()

    @abstractmethod
    def _update(self, batches: Batches) -> None:
        """Learn from the batch of this step."""

    def rows_to_keep_back(self, rows: int) -> int:
        """Return how many of the training examples must be in no batch."""
        return 0

    def use(self, rule: R) -> None:
        self.rule = rule

    def state(self) -> State:
        return State(self.steps, self.model.parameters.copy(), self.velocity.copy(), self.memory)

    def restore(self, state: State) -> None:
        self.steps, self.memory = state.steps, state.memory
        self.model.parameters[...] = state.parameters
        self.velocity[...] = state.velocity
        self._last_good = state

    def step(self, batches: Batches, count: int = 1) -> None:
        with (
            self.model.backend.kernels.threads_for(batches.size * self.model.weights.size),
            np.errstate(over="ignore", invalid="ignore"),  # reported as divergence instead
        ):
            for remaining in reversed(range(count)):
                try:
                    self._update(batches)
                    self.steps += 1
                except KeyboardInterrupt:  # it may have struck half-way through an update
                    self.restore(self._last_good)
                    raise
                if self.steps % CHECK_EVERY == 0:
                    self._stop_if_diverged()
                    self._checkpoint()
                elif not remaining:
                    self._stop_if_diverged()

    def _checkpoint(self) -> None:
        # A velocity that only fades would end as subnormal numbers, which are slow.
        self.velocity *= abs(self.velocity) > 1e-30
        self._last_good = self.state()

    def _stop_if_diverged(self) -> None:
        model = self.model
        largest = abs(model.weights).max() + 0 * model.parameters[model.weights.size :].sum()
        if float(largest) < WEIGHT_LIMIT:  # false for NaN, in the weights or the biases
            return
        failed_at = self.steps
        self.restore(self._last_good)
        raise DivergenceError(
            f"Training diverged by step {failed_at}, "
            f"so the weights of step {self.steps} were kept. "
            f"Lower the learning rate (learning_rate is {self.rule.learning_rate:g}), "
            "and check that the data is scaled."
        )
