"""The one training loop. It advances by `step(n)` and owns no thread."""

from dataclasses import dataclass

import numpy as np

from explorer.engine import Array
from explorer.engine.batches import Batches
from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.rule import Phases, Rule, run_phases, write_change
from explorer.engine.rbm.samplers import Memory

CHECK_EVERY = 50  # steps between checkpoints; checking is the only time a GPU is waited for
WARM_UP_STEPS, WARM_UP_MOMENTUM = 50, 0.5
WEIGHT_LIMIT = 1e3  # far beyond any weight that scaled data needs


class DivergenceError(ArithmeticError):
    """Training blew up. The model has gone back to its last good weights."""


@dataclass(frozen=True)
class State:
    """All that changes as a model learns. Randomness follows from the seed and the step."""

    steps: int
    parameters: Array
    velocity: Array
    memory: Memory


class Trainer:
    def __init__(self, rbm: RBM, rule: Rule, seed: int) -> None:
        self.rbm = rbm
        self.rule = rule
        self.seed = seed
        self.steps = 0
        self.velocity = rbm.backend.xp.zeros_like(rbm.parameters)
        self.memory: Memory = {}
        self._change = rbm.backend.xp.empty_like(rbm.parameters)
        self._last_good = self.state()

    def state(self) -> State:
        return State(self.steps, self.rbm.parameters.copy(), self.velocity.copy(), self.memory)

    def restore(self, state: State) -> None:
        self.steps, self.memory = state.steps, state.memory
        self.rbm.parameters[...] = state.parameters
        self.velocity[...] = state.velocity
        self._last_good = state

    def next_update(self, batches: Batches) -> tuple[Phases, Array]:
        """The next step's phases and its change before momentum and decay. Nothing is learnt."""
        noise = Noise(self.rbm.backend.kernels, self.seed, self.steps)
        phases = run_phases(self.rbm, self.rule, *batches.at(self.steps), self.memory, noise)
        write_change(self.rbm, phases, self.rule.rate_at(self.steps), self._change)
        return phases, self._change

    def step(self, batches: Batches, count: int = 1) -> None:
        with (
            self.rbm.backend.kernels.threads_for(batches.size * self.rbm.weights.size),
            np.errstate(over="ignore", invalid="ignore"),  # reported as divergence instead
        ):
            for remaining in reversed(range(count)):
                try:
                    self._update(batches)
                except KeyboardInterrupt:  # it may have struck half-way through an update
                    self.restore(self._last_good)
                    raise
                if self.steps % CHECK_EVERY == 0:
                    self._stop_if_diverged()
                    self._checkpoint()
                elif not remaining:
                    self._stop_if_diverged()

    def _update(self, batches: Batches) -> None:
        rbm, rule = self.rbm, self.rule
        phases, change = self.next_update(batches)
        momentum = min(rule.momentum, WARM_UP_MOMENTUM if self.steps < WARM_UP_STEPS else 1)
        decay = rule.rate_at(self.steps) * rule.weight_decay
        rbm.backend.kernels.ascend(
            rbm.parameters, self.velocity, change, momentum, decay, rbm.weights.size
        )
        self.memory = phases.memory
        self.steps += 1

    def _checkpoint(self) -> None:
        # A velocity that only fades would end as subnormal numbers, which are slow.
        self.velocity *= abs(self.velocity) > 1e-30
        self._last_good = self.state()

    def _stop_if_diverged(self) -> None:
        rbm = self.rbm
        largest = abs(rbm.weights).max() + 0 * rbm.parameters[rbm.weights.size :].sum()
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
