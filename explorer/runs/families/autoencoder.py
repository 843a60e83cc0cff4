"""The sparse autoencoder, as a family."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from explorer.engine import Array
from explorer.engine.autoencoder.masks import BIASES, BY_THRESHOLD, active_units
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule
from explorer.engine.autoencoder.training import Trainer
from explorer.engine.backend import Backend
from explorer.engine.rbm.regularisers import TargetFunction
from explorer.engine.settings import Slider, setting
from explorer.runs.families.family import Family, Prompt, Shape
from explorer.runs.recipe import BaseRecipe, overridden

MU_TOLERANCE = 1.5  # top-k's one unit may be this many times μ without a word


@dataclass(frozen=True, kw_only=True)
class AutoencoderRecipe(BaseRecipe):
    """The settings of a sparse autoencoder's run."""

    family: ClassVar[str] = "autoencoder"

    # fmt: off
    mu: float = setting(
        0.05, "μ", "The share of the units that are active.",
        bounds=(1e-6, 1 - 1e-6), page_bounds=(0.001, 0.5),
        slider=Slider("target activity", "log", "<i>h</i> = <i>z</i> for the top μ of scores",
                      "The share of the units that are active."))
    phi: float = setting(
        0.2, "φ", "At 0 the units compete freely, and at 1 they are pushed towards equal shares.",
        bounds=(0, 1),
        slider=Slider("bias strength", "linear", "score = <i>z</i> (μ / share)<sup>φ</sup>",
                      "How much a rarely used unit is helped."))
    lam: float = setting(
        0.0, "λ", "The weight of the code's L1 norm.", bounds=(0, 1000), page_bounds=(0, 2),
        slider=Slider("L1 cost", "square", "<i>L</i> = ½‖<i>x̂</i> − <i>x</i>‖² + λ‖<i>h</i>‖₁",
                      "With no bias, λ alone makes it sparse."))
    bias: str = setting(
        "both", "Bias domain",
        "Keep the batch's top scores (both), each unit's top examples (selectivity), each "
        "example's top units (sparsity, which is top-k), or everything.",
        choices=BIASES, menu_names={"sparsity": "top-k"})
    weight_decay: float = setting(
        0.05, "Weight decay", "An update shrinks the encoder by this × ε × √features.",
        bounds=(0, 1))
    learning_rate: float = overridden("learning_rate", 0.002, help="Adam's step size.")
    # fmt: on


class AutoencoderFamily(Family[AutoencoderRecipe]):
    """The sparse autoencoder's training, defaults and advice."""

    recipe, title, estimator = AutoencoderRecipe, "autoencoder", "SparseAutoencoder"
    regularisers, menus = ("mu", "phi", "lam", "bias"), ("bias",)
    plain: ClassVar = {"bias": "none", "lam": 0.0}
    map_axes: ClassVar = {
        "mu": (0.01, 0.02, 0.05, 0.125, 0.3),
        "lam": (0.0, 0.03, 0.1, 0.3, 1.0),
        "phi": (0.0, 0.1, 0.25, 0.5, 1.0),
        "learning_rate": (0.0003, 0.001, 0.003, 0.01, 0.03),
    }
    memory_axes: ClassVar = {"shares": 1}
    prompts = (
        Prompt(
            "free-contest",
            "Let 256 units compete freely (φ = 0) for about 4 places a digit. Will all be used?",
            "No. More than half die and are crossed out. Drag φ to 0.5, and nearly all return.",
            {"n_components": 256, "mu": 0.016, "phi": 0.0},
        ),
        Prompt(
            "equal-shares",
            "Push the units towards equal shares (φ = 1). What happens to the lifetime histogram?",
            "It is narrower than its outline, from φ = 0.2, because the units answer more equally.",
            {"n_components": 256, "mu": 0.016, "phi": 1.0},
            compared_with={"n_components": 256, "mu": 0.016},
        ),
        Prompt(
            "superposition",
            "These data mix 96 features in only 32 dimensions. How many can an autoencoder find?",
            "Nearly all 96, within 2,000 steps, because only about three are present at a time.",
            {"data": "superposition", "mu": 0.025, "phi": 0.5},
        ),
    )

    @property
    def full_name(self) -> str:
        return 'A <a href="#term-autoencoder">sparse autoencoder</a>'

    def target_activity(self, recipe: AutoencoderRecipe) -> float:
        return recipe.mu

    def ranks_examples(self, recipe: AutoencoderRecipe) -> bool:
        """Return whether each unit keeps its top examples of a batch, as in "selectivity"."""
        return recipe.bias == "selectivity"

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
        """Return the autoencoder's learning rule for the recipe. `targets` is ignored."""
        falling = recipe.falls_over(schedule_start)
        return Rule(
            recipe.learning_rate,
            falling,
            recipe.mu,
            recipe.phi,
            recipe.bias,
            recipe.lam,
            recipe.weight_decay,
        )

    def trainer(self, model: Autoencoder, rule: Rule, seed: int) -> Trainer:
        return Trainer(model, rule, seed)

    def sizes(self, shape: Shape) -> tuple[int, int]:
        """Return the lengths of the flat parameter and velocity arrays for a model's shape.

        The parameters include a threshold for each unit. The velocity holds Adam's two moments.
        """
        learnt = Autoencoder.learnt_size(shape)
        return learnt + shape[1], 2 * learnt

    def method(self, recipe: AutoencoderRecipe) -> tuple[str, list[str]]:
        names, settings = [], []
        if recipe.bias != "none":
            names.append(self.settings["bias"].shown(recipe.bias))
            settings += ["mu", "phi"] if recipe.bias == "both" else ["mu"]
        if recipe.lam:
            names.append("L1")
            settings.append("lam")
        return f"Autoencoder: {' + '.join(names) or 'plain'}", settings

    def attainable(self, recipe: AutoencoderRecipe, batch: int) -> float | None:
        """Return the share of the units that are kept active, or None if there is no bias.

        The share is μ, except that top-k keeps a whole number of units.
        """
        if recipe.bias == "sparsity":
            return active_units(recipe.mu, recipe.n_components) / recipe.n_components
        return None if recipe.bias == "none" else recipe.mu

    def idle_slider(self, recipe: AutoencoderRecipe) -> str | None:
        """Return a remark if the bias domain leaves μ or φ without effect, or else None."""
        if recipe.bias == "none":
            return "μ and φ have no effect while the bias domain is none"
        return None if recipe.bias == "both" else "φ needs the bias domain both"

    def unattainable_mu(self, recipe: AutoencoderRecipe, batch: int, rows: int) -> str | None:
        """Return advice if there are too few units or examples for a share μ, or else None."""
        needed = f"{math.ceil(1 / recipe.mu):,}"
        if recipe.bias == "sparsity" and MU_TOLERANCE * recipe.mu * recipe.n_components < 1:
            return (
                f"Top-k keeps at least one of the {recipe.n_components:,} units, which is more "
                f"than mu={recipe.mu:g}. Raise mu, or n_components to {needed}."
            )
        if recipe.bias in BY_THRESHOLD and rows * recipe.mu < 1:
            return (
                f"A share mu={recipe.mu:g} of {rows:,} examples is less than one for each unit. "
                f"Raise mu, or the data to {needed} rows."
            )
        return None

    def remedy_for_stuck(self, recipe: AutoencoderRecipe, are_any_on: bool) -> str:
        if recipe.lam:
            return f"Lower lam (now {recipe.lam:g})"
        if recipe.bias == "sparsity":
            return "Set bias='both', which helps the units that are seldom used"
        if recipe.bias == "none" and are_any_on:
            return "Raise lam or set bias='both'"
        if recipe.bias == "both" and recipe.phi < 0.5:
            return f"Raise phi (now {recipe.phi:g})"
        return f"Raise mu (now {recipe.mu:g}) or lower learning_rate (now {recipe.learning_rate:g})"

    def remedy_for_not_learning(self, recipe: AutoencoderRecipe) -> str:
        if recipe.lam:
            return f"Lower lam (now {recipe.lam:g})."
        if recipe.bias == "selectivity":
            return "Selectivity makes every unit answer equally often. Set bias='both'."
        if not recipe.learning_rate:
            return "Raise learning_rate (now 0)."
        return (
            f"Lower learning_rate (now {recipe.learning_rate:g}) or raise mu (now {recipe.mu:g}), "
            "and check that the features are related."
        )

    def cause_of_silence(self, recipe: AutoencoderRecipe) -> str:
        if recipe.lam:
            return "λ is too large. Lower it, then press Restart."
        if recipe.bias == "sparsity":
            return "Top-k gives them no turn. Set the bias domain to both, then press Restart."
        if recipe.bias == "both":
            if recipe.phi < 0.5:
                return "They lose every contest. Raise φ, and most return."
            return "They return as training goes on. If not, lower the learning rate."
        return "Raise μ or lower the learning rate, then press Restart."


FAMILY = AutoencoderFamily()
