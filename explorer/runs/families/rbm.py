"""The restricted Boltzmann machine, as a family."""

import math
from dataclasses import dataclass, field, fields, make_dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from explorer.data.preprocessing import AUTO, DataFacts, propose
from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.engine.ranking import attainable_mean
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.regularisers import (
    REGULARISERS,
    ActivationBias,
    OwnTargets,
    Regulariser,
    TargetFunction,
)
from explorer.engine.rbm.rule import MEMORY_AXES, Rule
from explorer.engine.rbm.samplers import Contrastive, Persistent, Sampler, Tempering
from explorer.engine.rbm.training import Trainer
from explorer.engine.rbm.visible import VISIBLE_UNITS, Bernoulli
from explorer.engine.settings import setting
from explorer.runs.families.family import Family, Prompt, Shape
from explorer.runs.recipe import BaseRecipe, overridden
from explorer.runs.unit_range import check_suits

MU_TOLERANCE = 3  # the targets may average this many times μ without a word

_Kind = TypeVar("_Kind", bound=Regulariser)

# The settings that the regularisers declare. They are a recipe's first fields.
_RegulariserSettings: Any = make_dataclass(
    "_RegulariserSettings",
    [
        (each.name, each.type, field(default=each.default, metadata=each.metadata))
        for kind in REGULARISERS
        for each in fields(kind)
        if each.metadata
    ],
    bases=(BaseRecipe,),
    frozen=True,
    kw_only=True,
)


@dataclass(frozen=True, kw_only=True)
class Recipe(_RegulariserSettings):
    """The settings of an RBM's run, including the settings that its regularisers declare."""

    family: ClassVar[str] = "rbm"

    # fmt: off
    visible: str = setting(
        Bernoulli.name, "Visible units",
        "Bernoulli for values from 0 to 1, Gaussian for real values.",
        live=False, choices=tuple(VISIBLE_UNITS))
    centred: bool = setting(
        False, "Centred gradient", "Measure each unit from its mean, which steadies learning.")
    momentum: float = setting(
        0.9, "Momentum", "The share of the last update that is repeated.", bounds=(0, 0.999))
    weight_decay: float = setting(
        2e-4, "Weight decay", "The L2 cost of the weights.", bounds=(0, 1))
    gibbs_steps: int = setting(
        1, "Gibbs steps k", "Sweeps in the negative phase: the k of CD-k.",
        bounds=(1, 10**4), page_bounds=(1, 25))
    persistent: bool = setting(
        False, "Persistent chains", "Carry the negative phase's chains on between updates.")
    temperatures: int = setting(
        1, "Temperatures", "Above 1, persistent chains swap with hotter ones: parallel tempering.",
        bounds=(1, 1000), page_bounds=(1, 20))
    reconstruction: str = setting(
        "auto", "Reconstruction V⁻",
        "End CD on a sample or on the mean. Auto samples Bernoulli units.",
        choices=("auto", "sample", "mean"))
    learning_rate: float = overridden(
        "learning_rate", Bernoulli.learning_rate,
        help="The size of an update. Gaussian units need about a tenth.")
    batch_size: int = overridden(
        "batch_size", help="Examples in one update. Targets cannot average below 1 / this.")
    # fmt: on

    @property
    def needs_unit_range(self) -> bool:
        return VISIBLE_UNITS[self.visible].is_binary

    def replace(self, **changes: Any) -> Self:
        """Return a copy with the given settings changed, or raise a SettingError for a bad one.

        New visible units bring their default learning rate, unless a rate is given too.
        """
        if changes.get("visible", self.visible) != self.visible:
            units = VISIBLE_UNITS[self.settings()["visible"].checked(changes["visible"])]
            changes.setdefault("learning_rate", units.learning_rate)
        return super().replace(**changes)

    @property
    def sweeps(self) -> int:
        """The cost of one update, in Gibbs sweeps of a batch."""
        return self.sampler().sweeps

    def sampler(self) -> Sampler:
        """Return the negative phase's sampler: parallel tempering, persistent chains or CD-k."""
        if self.temperatures > 1:
            return Tempering(self.gibbs_steps, self.temperatures)
        if self.persistent:
            return Persistent(self.gibbs_steps)
        if self.reconstruction == "auto":
            return Contrastive(self.gibbs_steps, VISIBLE_UNITS[self.visible].mean_field)
        return Contrastive(self.gibbs_steps, self.reconstruction == "mean")

    def regulariser(self, kind: type[_Kind]) -> _Kind:
        """Return a regulariser of the class `kind`, with this recipe's values for its fields.

        `kind` is one of REGULARISERS.
        """
        declared: Any = kind
        return kind(**{each.name: getattr(self, each.name) for each in fields(declared)})

    def rule(self, targets: TargetFunction | None = None, schedule_start: int = 0) -> Rule:
        """Return the RBM's learning rule, with its sampler and the regularisers that are on.

        A `targets` function replaces the activation bias's ranked targets. `schedule_start` is the
        step at which a falling rate began to fall.
        """
        regularisers = (
            OwnTargets(targets, self.phi)
            if targets and kind is ActivationBias
            else self.regulariser(kind)
            for kind in REGULARISERS
        )
        return Rule(
            learning_rate=self.learning_rate,
            falls_over=self.falls_over(schedule_start),
            momentum=self.momentum,
            weight_decay=self.weight_decay,
            centred=self.centred,
            sampler=self.sampler(),
            regularisers=tuple(each for each in regularisers if each.is_on),
        )


class RBMFamily(Family[Recipe]):
    """The RBM's training, defaults and advice."""

    recipe, title, estimator = Recipe, "RBM", "SparseRBM"
    regularisers = tuple(_RegulariserSettings.__annotations__)
    menus, memory_axes, learns_to_reconstruct = ("bias",), MEMORY_AXES, False
    plain: ClassVar = {"phi": 0.0, "lam": 0.0, "penalty": "none"}
    # With more decay than usual, a run soon forgets a slider's last position.
    on_pages: ClassVar = {"weight_decay": 1e-3}
    map_axes: ClassVar = {
        "mu": (0.01, 0.02, 0.05, 0.125, 0.3),
        "phi": (0.0, 0.1, 0.25, 0.5, 1.0),
        "lam": (0.0, 0.03, 0.1, 0.3, 1.0),
    }
    code_views, silent = ("Probabilities", "Sampled"), "silent"
    prompts = (
        Prompt(
            "bias-off",
            "Turn the bias off (φ = 0). Which way do the two histograms move?",
            "Both move right of their outlines: the mean ratios go from about 0.1 to over 0.2.",
            {"phi": 0.0},
            compared_with={},
        ),
        Prompt(
            "tiny-mu",
            "Ask for μ = 0.001 with batches of 100. Will 0.1% of the units be active?",
            "No. The top example always gets a target of 1, so the mean target is 1%, "
            "and the activity is higher still.",
            {"mu": 0.001},
        ),
        Prompt(
            "large-lambda",
            "Use the L1 cost alone, at λ = 2. Do the units become more and more selective?",
            "No. Most fall silent, and a silent unit gets no gradient to bring it back.",
            {"phi": 0.0, "lam": 2.0},
        ),
        Prompt(
            "photographs",
            "The same rule on patches of photographs. What will the filters look like?",
            "Most become small oriented edges, like the Gabor functions that describe cells in V1.",
            {"data": "photos", "mu": 0.02, "phi": 1.0},
        ),
        Prompt(
            "bars",
            "These pictures are made of 16 bars. A plain RBM finds none. Will a biased one?",
            "It finds all 16 within 1,000 steps, and reconstructs as well. "
            "Choose the preset Plain RBM to compare.",
            {"data": "bars", "mu": 0.02, "phi": 0.1},
        ),
    )

    @property
    def full_name(self) -> str:
        return 'A <a href="#term-rbm">restricted Boltzmann machine</a> (RBM)'

    def recipe_for(self, facts: DataFacts, given: dict[str, Any]) -> Recipe:
        """Return a recipe whose visible units and scaling suit the data, unless they are given.

        The default learning rate follows the visible units. Raise a SettingError if the units
        cannot take the data.
        """
        chosen = propose(facts, given.get("visible", AUTO), given.get("scaling", AUTO))
        recipe = Recipe().replace(**given | chosen)
        check_suits(recipe, facts)
        return recipe

    def usual_rate(self, recipe: Recipe) -> float:
        """Return the default learning rate of the recipe's kind of visible unit."""
        return VISIBLE_UNITS[recipe.visible].learning_rate

    def target_activity(self, recipe: Recipe) -> float:
        return float(recipe.mu)

    def ranks_examples(self, recipe: Recipe) -> bool:
        """Return whether the activation bias is on, and ranks each unit's examples in a batch."""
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
        """Return the number of weights and biases, for both the parameters and the velocity."""
        size = (shape[0] + 1) * (shape[1] + 1) - 1
        return size, size

    def passes(self, recipe: Recipe) -> int:
        """Return the cost of a step, in passes of a batch: one, plus the sampler's Gibbs sweeps."""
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
        """Return the mean of the ranked targets in a batch, or None if the bias is off (φ = 0)."""
        shape = batch, recipe.n_components
        return attainable_mean(shape, recipe.mu, recipe.bias) if recipe.phi else None

    def idle_slider(self, recipe: Recipe) -> str | None:
        """Return a remark if μ has no effect, with φ = 0 and no penalty, or else None."""
        is_idle = not recipe.phi and recipe.penalty == "none"
        return "μ has no effect while φ = 0" if is_idle else None

    def unattainable_mu(self, recipe: Recipe, batch: int, rows: int) -> str | None:
        """Return advice if too few units or examples keep the targets far above μ, or else None."""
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

    def remedy_for_not_learning(self, recipe: Recipe) -> str:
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


FAMILY = RBMFamily()
