"""Samples of a stack of fitted layers, and whether they are anything like the data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from explorer.engine.metrics import Activity
from explorer.engine.rbm import stack
from explorer.engine.rbm.model import RBM
from explorer.errors import UserError
from explorer.estimators.base import check_count
from explorer.runs.diagnosis import stuck_units
from explorer.runs.families.rbm import Recipe

if TYPE_CHECKING:
    from explorer.estimators.fitted import FittedRBM

DEFAULT_SWEEPS = 500
_LEAST_JUDGED, _MOST_JUDGED = 64, 500  # chains, to tell whether a model's samples are good
_JUDGED_WEIGHTS = 4_000_000  # chains × weights that take no time to speak of
# The least variance of varied samples: as a share of their squared distance from the data's mean,
# and of the visible units' own noise.
_LEAST_VARIETY, _LEAST_SIGNAL = 0.4, 0.01
_DIGITS_VARIANCE = 64  # over all pixels. Half of the usual rate suits the digits.
_MOST_DRIFT = 1.5  # the factor by which samples may be denser, sparser or wider than the data


def sample_from(
    layers: Sequence["FittedRBM"], count: int, sweeps: int | None
) -> tuple[np.ndarray, str | None]:
    """The samples, and what is wrong with them. Unless `sweeps` is given, that is an error."""
    count = check_count("n_samples", count)
    length = DEFAULT_SWEEPS if sweeps is None else check_count("sweeps", sweeps)
    rbms, top = [layer._rbm() for layer in layers], layers[-1]
    recipes = [cast(Recipe, layer._record.recipe) for layer in layers]
    backend, recipe = rbms[0].backend, recipes[-1]
    chains = top.h_samples_ if len(top.h_samples_) else np.zeros((1, rbms[-1].shape[1]))
    # Small models can afford more, which rare events such as a burst of spikes need to be seen.
    affordable = _JUDGED_WEIGHTS // max(rbm.weights.size for rbm in rbms)
    judged = min(max(affordable, _LEAST_JUDGED), _MOST_JUDGED)
    order = np.resize(top.random_state_.permutation(len(chains)), max(count, judged))
    start = backend.to_device(chains[order])
    means = backend.to_host(stack.sample(rbms, start, length, top._noise(rbms[-1])))

    fault = _collapse(means, rbms[0]) or _drift(
        means, backend.to_host(stack.decode(rbms, start)), rbms[0]
    )
    problem = None
    if fault:
        # Silent units explain a fault. Alone they are none: a batch of chains is too few to tell.
        is_dead = recipe.lam and len(chains) >= _LEAST_JUDGED
        problem = stuck_units(Activity(chains), recipe) if is_dead else None
        problem = problem or f"{fault}. {_remedy(recipes, rbms)}"
    if problem and sweeps is None:
        raise UserError(f"{problem} To see the chains as they are, give sweeps.")
    return layers[0]._record.preprocessing.invert(means[:count]), problem


def _collapse(samples: np.ndarray, rbm: RBM) -> str | None:
    spread = samples.var(axis=0).sum()
    distance = np.square(samples - rbm.data_mean).mean(axis=0).sum()
    noise = rbm.visible.variance(samples).mean(axis=0).sum()
    is_varied = spread >= max(_LEAST_VARIETY * distance, _LEAST_SIGNAL * noise)
    return None if is_varied else "The samples are all much alike"


def _drift(samples: np.ndarray, starts: np.ndarray, rbm: RBM) -> str | None:
    """How the chains have left the data, if they have. `starts` are their first visible means."""
    if not rbm.visible.is_binary:
        now, then = (np.square(each - rbm.data_mean).mean() + 1 for each in (samples, starts))
        if (width := np.sqrt(now / then)) > _MOST_DRIFT:
            return f"The samples lie {width:.2g} times as far from the mean as the data does"
        return None
    levels, usual = samples.mean(axis=1), max(float(rbm.data_mean.mean()), 1e-3)
    level, doubt = levels.mean(), 2 * levels.std() / np.sqrt(len(levels))
    is_dense = max(level - doubt, level / _MOST_DRIFT) > _MOST_DRIFT * usual
    if is_dense or level + doubt < usual / _MOST_DRIFT:
        return f"The samples have {level / usual:.2g} times the data's mean activity"
    return None


def _generator_rate(rbm: RBM) -> float:
    """A rate for persistent chains. Data with little variance, such as spikes, needs more."""
    gentle = rbm.visible.learning_rate / 2
    if not rbm.visible.is_binary:
        return gentle
    variance = max(float(rbm.visible.variance(rbm.data_mean).sum()), 1)
    return max(gentle, float(f"{gentle * np.sqrt(_DIGITS_VARIANCE / variance):.1g}"))


def _remedy(recipes: list[Recipe], rbms: list[RBM]) -> str:
    """The settings of a good generator, where any layer's differ from them."""
    changes: dict[str, object] = {}
    rate = min(map(_generator_rate, rbms))
    for recipe in recipes:
        wanted = {"phi": 0, "lam": 0, "penalty": "none", "schedule": "linear", "centred": True}
        wanted |= {} if recipe.temperatures > 1 else {"persistent": True}
        changes |= {name: value for name, value in wanted.items() if getattr(recipe, name) != value}
        if not rate / 2 < recipe.learning_rate <= rate:
            changes["learning_rate"] = rate
        if recipe.momentum > 0.5:
            changes["momentum"] = 0.5
    if not changes:
        return (
            "Train this model for longer (n_iter) or with more temperatures, and check that the "
            "features are related."
        )
    listed = ", ".join(f"{name}={value!r}" for name, value in changes.items())
    return f"To make a generator, fit this model again with {listed}."
