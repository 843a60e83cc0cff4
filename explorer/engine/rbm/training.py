"""An RBM's update: its rule's change, with momentum and weight decay."""

from explorer.engine import Array
from explorer.engine.batches import Batches
from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.rule import Phases, Rule, run_phases, write_change
from explorer.engine.trainer import BaseTrainer

WARM_UP_STEPS, WARM_UP_MOMENTUM = 50, 0.5


class Trainer(BaseTrainer[RBM, Rule]):
    def __init__(self, rbm: RBM, rule: Rule, seed: int) -> None:
        super().__init__(rbm, rule, seed, rbm.parameters.size)
        self._change = rbm.backend.xp.empty_like(rbm.parameters)

    def next_update(self, batches: Batches) -> tuple[Phases, Array]:
        """The next step's phases and its change before momentum and decay. Nothing is learnt."""
        noise = Noise(self.model.backend.kernels, self.seed, self.steps)
        phases = run_phases(self.model, self.rule, *batches.at(self.steps), self.memory, noise)
        write_change(self.model, phases, self.rule.rate_at(self.steps), self._change)
        return phases, self._change

    def _update(self, batches: Batches) -> None:
        rbm, rule = self.model, self.rule
        phases, change = self.next_update(batches)
        momentum = min(rule.momentum, WARM_UP_MOMENTUM if self.steps < WARM_UP_STEPS else 1)
        decay = rule.rate_at(self.steps) * rule.weight_decay
        rbm.backend.kernels.ascend(
            rbm.parameters, self.velocity, change, momentum, decay, rbm.weights.size
        )
        self.memory = phases.memory
