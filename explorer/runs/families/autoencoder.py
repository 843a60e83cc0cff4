"""The sparse autoencoder, as a family."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from explorer.data.preprocessing import AUTO, DataFacts, propose
from explorer.engine import Array
from explorer.engine.autoencoder.masks import BIASES, BY_THRESHOLD, active_units
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule
from explorer.engine.autoencoder.training import Trainer
from explorer.engine.backend import Backend
from explorer.engine.rbm.regularisers import TargetFunction
from explorer.engine.rbm.visible import Gaussian
from explorer.engine.settings import Slider
from explorer.runs.families.family import Family, Shape
from explorer.runs.recipe import BaseRecipe, borrowed

MU_TOLERANCE = 1.5  # top-k's one unit may be this many times μ without a word


@dataclass(frozen=True)
class AutoencoderRecipe(BaseRecipe):
    family: ClassVar[str] = "autoencoder"
    visible: ClassVar[str] = Gaussian.name  # a squared error takes any real values

    # fmt: off
    mu: float = borrowed(
        "mu", help="The share of the units that are active.",
        slider=Slider("target activity", "log", "<i>h</i> = relu(<i>z</i>) if rank > 1 − μ",
                      "The share of the units that are active."))
    lam: float = borrowed(
        "lam", help="The weight of the code's L1 norm.",
        slider=Slider("L1 cost", "square", "<i>L</i> = ½‖<i>x̂</i> − <i>x</i>‖² + λ‖<i>h</i>‖₁",
                      "With no bias, λ alone makes it sparse."))
    bias: str = borrowed(
        "bias", choices=BIASES,
        help="Keep each unit's top examples (selectivity), top-k (sparsity), both, or everything.")
    n_components: int = borrowed("n_components")
    learning_rate: float = borrowed("learning_rate", 0.002, help="Adam's step size.")
    schedule: str = borrowed("schedule")
    schedule_steps: int = borrowed("schedule_steps")
    weight_decay: float = borrowed(
        "weight_decay", 0.05, help="An update shrinks the encoder by this × ε × √features.")
    batch_size: int = borrowed("batch_size", help="Examples in one update.")
    scaling: str = borrowed("scaling")
    whitening: float = borrowed("whitening")
    holdout: float = borrowed("holdout")
    seed: int = borrowed("seed")
    # fmt: on


class AutoencoderFamily(Family):
    recipe, title, estimator = AutoencoderRecipe, "autoencoder", "SparseAutoencoder"
    regularisers = "mu", "lam", "bias"
    plain: ClassVar = {"bias": "none", "lam": 0.0}
    map_axes: ClassVar = {
        "mu": (0.01, 0.02, 0.05, 0.125, 0.3),
        "lam": (0.0, 0.03, 0.1, 0.3, 1.0),
        "learning_rate": (0.0003, 0.001, 0.003, 0.01, 0.03),
    }
    code_views, silent = ("Values", "On or off"), "dead"

    def recipe_for(self, facts: DataFacts, given: dict[str, Any]) -> AutoencoderRecipe:
        """Scaled as for the RBM, so that the two can be compared."""
        scaling = propose(facts, AUTO, given.get("scaling", AUTO))["scaling"]
        return AutoencoderRecipe().but(**given | {"scaling": scaling})

    def ranks_examples(self, recipe: AutoencoderRecipe) -> bool:
        return recipe.bias in BY_THRESHOLD

    def untrained(
        self, recipe: AutoencoderRecipe, backend: Backend, data_mean: np.ndarray
    ) -> Autoencoder:
        return Autoencoder.untrained(
            backend, data_mean, recipe.n_components, recipe.seed, recipe.mu, recipe.bias
        )

    def model(
        self, recipe: AutoencoderRecipe, backend: Backend, parameters: Array, data_mean: np.ndarray
    ) -> Autoencoder:
        shape = len(data_mean), recipe.n_components
        return Autoencoder(backend, shape, parameters, data_mean, recipe.mu, recipe.bias)

    def rule(
        self, recipe: AutoencoderRecipe, targets: TargetFunction | None, schedule_start: int
    ) -> Rule:
        falling = recipe.falls_over(schedule_start)
        return Rule(
            recipe.learning_rate, falling, recipe.mu, recipe.bias, recipe.lam, recipe.weight_decay
        )

    def trainer(self, model: Autoencoder, rule: Rule, seed: int) -> Trainer:
        return Trainer(model, rule, seed)

    def sizes(self, shape: Shape) -> tuple[int, int]:
        learnt = Autoencoder.learnt_size(shape)
        return learnt + shape[1], 2 * learnt

    def passes(self, recipe: AutoencoderRecipe) -> int:
        return 2

    def method(self, recipe: AutoencoderRecipe) -> tuple[str, list[str]]:
        on = {} if recipe.bias == "none" else {recipe.bias.replace("sparsity", "top-k"): "mu"}
        on |= {"L1": "lam"} if recipe.lam else {}
        return f"Autoencoder: {' + '.join(on) or 'plain'}", [*on.values()]

    def attainable(self, recipe: AutoencoderRecipe, batch: int) -> float | None:
        if recipe.bias == "sparsity":
            return active_units(recipe.mu, recipe.n_components) / recipe.n_components
        return None if recipe.bias == "none" else recipe.mu

    def why_mu_is_idle(self, recipe: AutoencoderRecipe) -> str | None:
        return "the bias is none" if recipe.bias == "none" else None

    def unattainable_mu(self, recipe: AutoencoderRecipe, batch: int, rows: int) -> str | None:
        needed = f"{math.ceil(1 / recipe.mu):,}"
        if recipe.bias == "sparsity" and MU_TOLERANCE * recipe.mu * recipe.n_components < 1:
            return (
                f"Top-k keeps at least one of the {recipe.n_components:,} units, which is more "
                f"than mu={recipe.mu:g}. Raise mu, or n_components to {needed}."
            )
        if self.ranks_examples(recipe) and rows * recipe.mu < 1:
            return (
                f"A share mu={recipe.mu:g} of {rows:,} examples is less than one for each unit. "
                f"Raise mu, or the data to {needed} rows."
            )
        return None

    def remedy_for_stuck(self, recipe: AutoencoderRecipe, are_any_on: bool) -> str:
        if recipe.lam:
            return f"Lower lam (now {recipe.lam:g})"
        if recipe.bias == "sparsity":
            return "Set bias='both', which gives every unit a turn"
        if recipe.bias == "none" and are_any_on:
            return "Raise lam or set bias='both'"
        return f"Raise mu (now {recipe.mu:g}) or lower learning_rate (now {recipe.learning_rate:g})"

    def remedy_for_one_code(self, recipe: AutoencoderRecipe) -> str:
        return f"{self.remedy_for_stuck(recipe, True)}."

    def cause_of_silence(self, recipe: AutoencoderRecipe) -> str:
        if recipe.lam:
            return "λ is too large. Lower it, then press Restart."
        if recipe.bias == "sparsity":
            return "Top-k gives them no turn. Set the bias domain to both, and most return."
        return "Raise μ or lower the learning rate, then press Restart."
