"""The restricted Boltzmann machine, as a family."""

import math
from typing import Any, ClassVar

import numpy as np

from explorer.data.preprocessing import AUTO, DataFacts, propose
from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.engine.ranking import attainable_mean
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.regularisers import TargetFunction
from explorer.engine.rbm.rule import MEMORY_AXES, Rule
from explorer.engine.rbm.training import Trainer
from explorer.engine.rbm.visible import VISIBLE_UNITS
from explorer.runs.families.family import Family, Shape
from explorer.runs.recipe import REGULARISER_SETTINGS, Recipe
from explorer.runs.unit_range import check_suits

MU_TOLERANCE = 3  # the targets may average this many times μ without a word


class RBMFamily(Family):
    recipe, title, estimator = Recipe, "RBM", "SparseRBM"
    regularisers, memory_axes = REGULARISER_SETTINGS, MEMORY_AXES
    plain: ClassVar = {"phi": 0.0, "lam": 0.0, "penalty": "none"}
    # With more decay than usual, a run soon forgets a slider's last position.
    on_pages: ClassVar = {"weight_decay": 1e-3}
    map_axes: ClassVar = {
        "mu": (0.01, 0.02, 0.05, 0.125, 0.3),
        "phi": (0.0, 0.1, 0.25, 0.5, 1.0),
        "lam": (0.0, 0.03, 0.1, 0.3, 1.0),
    }
    code_views, silent = ("Probabilities", "Sampled"), "silent"

    def recipe_for(self, facts: DataFacts, given: dict[str, Any]) -> Recipe:
        """The learning rate follows the units. Units that cannot take the data are refused."""
        chosen = propose(facts, given.get("visible", AUTO), given.get("scaling", AUTO))
        recipe = Recipe().but(**given | chosen)
        check_suits(recipe, facts)
        return recipe

    def usual_rate(self, recipe: Recipe) -> float:
        return VISIBLE_UNITS[recipe.visible].learning_rate

    def ranks_examples(self, recipe: Recipe) -> bool:
        return bool(recipe.phi) and recipe.bias != "sparsity"

    def untrained(self, recipe: Recipe, backend: Backend, data_mean: np.ndarray) -> RBM:
        visible = VISIBLE_UNITS[recipe.visible]
        return RBM.untrained(backend, visible, data_mean, recipe.n_components, recipe.seed)

    def model(
        self, recipe: Recipe, backend: Backend, parameters: Array, data_mean: np.ndarray
    ) -> RBM:
        shape = len(data_mean), recipe.n_components
        return RBM(backend, VISIBLE_UNITS[recipe.visible], shape, parameters, data_mean)

    def rule(self, recipe: Recipe, targets: TargetFunction | None, schedule_start: int) -> Rule:
        return recipe.rule(targets, schedule_start)

    def trainer(self, model: RBM, rule: Rule, seed: int) -> Trainer:
        return Trainer(model, rule, seed)

    def sizes(self, shape: Shape) -> tuple[int, int]:
        size = (shape[0] + 1) * (shape[1] + 1) - 1
        return size, size

    def passes(self, recipe: Recipe) -> int:
        return 1 + recipe.sweeps

    def method(self, recipe: Recipe) -> tuple[str, list[str]]:
        methods = {}
        if recipe.phi:
            domain = "Both" if recipe.bias == "both" else f"{recipe.bias.capitalize()} only"
            methods[domain] = ["mu", "phi", *["topography"] * bool(recipe.topography)]
        if recipe.lam:
            methods["L1"] = ["lam"]
        if recipe.penalty != "none":
            methods[recipe.penalty.title()] = ["mu", "eta"]
        return " + ".join(methods) or "Plain RBM", [
            name for each in methods.values() for name in each
        ]

    def attainable(self, recipe: Recipe, batch: int) -> float | None:
        shape = batch, recipe.n_components
        return attainable_mean(shape, recipe.mu, recipe.bias) if recipe.phi else None

    def why_mu_is_idle(self, recipe: Recipe) -> str | None:
        return "φ = 0" if not recipe.phi and recipe.penalty == "none" else None

    def unattainable_mu(self, recipe: Recipe, batch: int, rows: int) -> str | None:
        least = self.attainable(recipe, batch)
        if least is None or least <= MU_TOLERANCE * recipe.mu:
            return None
        needed = f"{math.ceil(1 / recipe.mu):,}"
        if recipe.bias == "sparsity":
            cause, remedy = f"{recipe.n_components:,} units", f"n_components to {needed}"
        elif rows * recipe.mu >= 1:
            cause, remedy = f"batches of {batch:,}", f"batch_size to {needed}"
        else:
            cause, remedy = (
                f"batches of {batch:,}",
                f"both the data and batch_size to {needed} rows",
            )
        return (
            f"With {cause} the targets average {least:.2g}, and cannot reach mu={recipe.mu:g}. "
            f"Raise mu, or {remedy}."
        )

    def misfit(self, recipe: Recipe, examples: np.ndarray) -> str | None:
        return VISIBLE_UNITS[recipe.visible].misfit(examples)

    def remedy_for_stuck(self, recipe: Recipe, are_any_on: bool) -> str:
        rate = f"learning_rate (now {recipe.learning_rate:g})"
        if recipe.lam:
            remedy = f"Lower lam (now {recipe.lam:g})"
        elif recipe.persistent or recipe.temperatures > 1:
            remedy = f"Persistent chains need gentler updates: lower {rate} and momentum"
            remedy += "" if recipe.centred else ", or set centred=True"
        elif recipe.penalty != "none":
            remedy = f"Lower eta (now {recipe.eta:g}) or raise mu (now {recipe.mu:g})"
        elif recipe.phi and not are_any_on:
            remedy = f"Raise mu (now {recipe.mu:g}) or lower {rate}"
        else:
            remedy = f"Lower {rate}"
        return remedy

    def remedy_for_one_code(self, recipe: Recipe) -> str:
        if recipe.lam:
            return f"Lower lam (now {recipe.lam:g})."
        return (
            f"Raise learning_rate (now {recipe.learning_rate:g}), lower weight_decay (now "
            f"{recipe.weight_decay:g}) or train for longer, and check that the features are "
            "related."
        )

    def cause_of_silence(self, recipe: Recipe) -> str:
        cause = "λ is too large" if recipe.lam else "The pull towards silence is too strong"
        return f"{cause}. Lower it, then press Restart: silent units rarely recover."
