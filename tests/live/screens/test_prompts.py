"""Each "predict, then try" prompt does what it promises, on three seeds."""

from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from explorer import activity_ratio
from explorer.data.truth import match_truth
from explorer.engine.metrics import squared_error
from explorer.engine.ranking import attainable_mean, rank_targets
from explorer.engine.rbm import stack
from explorer.lessons.demonstrations import brush, dream, repair, toy_grid
from explorer.lessons.prompts import PROMPTS
from explorer.live.frames.update import stage_pictures
from explorer.live.history.checkpoints import Checkpoint
from explorer.live.history.learners import STEPS_A_LAYER, learner_for
from explorer.live.history.plan import Plan
from explorer.live.history.sources import SourceRequest
from explorer.live.presets import BUILT_IN, COMPARISONS, GENTLE, live_recipe
from explorer.live.screens.deep import UPPER_SIZES, stack_recipe
from explorer.runs.families import FAMILIES
from explorer.studies.gabor import fit_gabor
from tests.live.conftest import Room

ON_EXPLORE = {
    "explore": [
        prompt._replace(controls={"family": name} | prompt.controls)
        for name, family in FAMILIES.items()
        for prompt in family.prompts
    ]
}


@cache
def source_of(data, recipe):
    services = Room().scheduler.services
    return services.cache.get(SourceRequest(BUILT_IN[data], recipe), "")


@cache
def snapshots(data, recipe, steps, upper_sizes=()):
    plan = Plan.of(BUILT_IN[data], [recipe], upper_sizes=upper_sizes)
    source = source_of(data, live_recipe(BUILT_IN[data], whitening=recipe.whitening))
    (learner := learner_for(plan, source, ())).advance([recipe], steps)
    return Checkpoint(plan, source, steps, learner.records()).snapshots


def trained(steps=500, data="digits", **settings):
    return snapshots(data, live_recipe(BUILT_IN[data], **settings), steps)[0]


def summary(**settings):
    return trained(**settings).activity.summary()


def error(*layers):
    return squared_error(
        layers[0].source.examples, stack.decode([each.rbm for each in layers], layers[-1].code)
    )


def deep(data="digits", seed=0, **settings):
    """The page's own seed trains for as long as on the page, and the others for a fifth of that."""
    steps = STEPS_A_LAYER // 5 if seed else STEPS_A_LAYER
    recipe = stack_recipe(BUILT_IN[data], seed=seed, **settings)
    with patch("explorer.live.history.learners.STEPS_A_LAYER", steps):
        return snapshots(data, recipe, 3 * steps, UPPER_SIZES)


def trace_of(snapshot, recipe):
    """The arrays that the stages of an update show."""
    pictures = stage_pictures(snapshot, recipe)
    codes = {name: pictures[name].code for name in ("h_pos", "targets", "s")}
    return SimpleNamespace(v_neg=pictures["v_neg"].vectors, **codes)


def trace(seed, **controls):
    snapshot = trained(300, seed=seed, **GENTLE)
    recipe = snapshot.record.recipe
    return trace_of(snapshot, recipe), trace_of(snapshot, recipe.replace(**controls))


def columns(seed, preset):
    return [trained(seed=seed, **settings) for settings in COMPARISONS[preset][1]]


def explore_bias_off(seed, **controls):
    for kind in "lifetime", "population":
        assert summary(seed=seed)[kind] == pytest.approx(0.1, abs=0.02)
        assert summary(seed=seed, **controls)[kind] > 0.2


def explore_tiny_mu(seed, **controls):
    assert attainable_mean((100, 144), controls["mu"], "both") == pytest.approx(0.01, abs=1e-4)
    usual = summary(seed=seed)["mean_activity"]
    assert 0.01 < summary(seed=seed, **controls)["mean_activity"] < 0.8 * usual


def explore_large_lambda(seed, **controls):
    assert summary(seed=seed, **controls)["silent"] > 72
    assert summary(seed=seed, **controls | {"lam": 0.3})["silent"] < 10  # for the lesson's search


def explore_photographs(seed, **controls):
    fits = [
        fit_gabor(each.reshape(14, 14))
        for each in trained(5000, seed=seed, **controls).filters[:40]
    ]
    assert np.mean([fit.r_squared >= 0.7 and fit.orientedness >= 0.4 for fit in fits]) > 0.5


def explore_bars(seed, **controls):
    biased, plain = (trained(1000, seed=seed, **controls | phi) for phi in ({}, {"phi": 0.0}))
    truth = biased.source.dataset.truth
    assert [match_truth(truth, each.filters).recovered for each in (biased, plain)] == [16, 0]
    assert error(biased) < 1.1 * error(plain)


def explore_free_contest(seed, **controls):
    snapshot = trained(200, seed=seed, **controls)
    assert 3.5 < (snapshot.code > 0).sum(axis=1).mean() < 4.7
    assert 0.5 < snapshot.activity.silent.mean() < 0.75
    (run := snapshot.run(snapshot.record.recipe.replace(phi=0.5))).step(500)
    assert run.model.encode(run.data.held).any(axis=0).mean() > 0.93


def explore_equal_shares(seed, **controls):
    equal, usual = (trained(500, seed=seed, **controls | each) for each in ({}, {"phi": 0.2}))
    assert np.nanstd(equal.activity.lifetime) < 0.6 * np.nanstd(usual.activity.lifetime)


def explore_superposition(seed, **controls):
    assert trained(2000, seed=seed, **controls).match.recovered >= 94


def concepts_selective_only(seed, grid):
    np.testing.assert_allclose(activity_ratio(toy_grid(grid), 0), 0.2)
    assert (activity_ratio(toy_grid(grid), 1) == 1).sum() == 2


def concepts_sparse_only(seed, grid):
    np.testing.assert_allclose(activity_ratio(toy_grid(grid), 1), 0.2)
    assert (activity_ratio(toy_grid(grid), 0) == 1).sum() == 2


def concepts_half(seed, grid, mu):
    np.testing.assert_allclose(
        np.sort(rank_targets(toy_grid(grid), mu)[:, seed]), np.linspace(0, 1, 10), atol=1e-6
    )


def algorithm_phi_zero(seed, **controls):
    _, after = trace(seed, **controls)
    np.testing.assert_array_equal(after.s, after.h_pos)


def algorithm_phi_one(seed, **controls):
    before, after = trace(seed, **controls)
    np.testing.assert_allclose(after.s, after.targets, atol=1e-6)
    np.testing.assert_array_equal(after.v_neg, before.v_neg)


def algorithm_l1(seed, **controls):
    _, after = trace(seed, **controls)
    drop, doubt = after.h_pos - after.s, abs(after.h_pos - 0.5)
    assert drop[doubt < 0.1].min() > 0.2 > 0.02 > drop[doubt > 0.48].max()


def compare_domains(seed, preset):
    _, selective, sparse, both = (each.activity.summary() for each in columns(seed, preset))
    assert sparse["lifetime_sd"] > 1.3 * both["lifetime_sd"]
    assert selective["population_sd"] > 1.3 * both["population_sd"]


def compare_penalties(seed, preset):
    _, *penalised, biased = (each.activity.summary() for each in columns(seed, preset))
    for each in penalised:
        assert each["mean_activity"] == pytest.approx(biased["mean_activity"], rel=0.2)
        assert each["population_sd"] > 1.3 * biased["population_sd"]


def compare_cost(seed, preset):
    assert (np.diff([error(each) for each in columns(seed, preset)]) > 0).all()


def deep_no_cost(seed, **controls):
    for free, usual in zip(deep(seed=seed, **controls), deep(seed=seed), strict=True):
        assert free.code.mean() > usual.code.mean()


def deep_high_cost(seed, **controls):
    for costly, usual in zip(deep(seed=seed, **controls), deep(seed=seed), strict=True):
        assert costly.code.mean() < usual.code.mean() and costly.activity.silent.mean() < 0.5
    for depth in 1, 2, 3:
        assert error(*deep(seed=seed, **controls)[:depth]) > error(*deep(seed=seed)[:depth])


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(
    ("page", "prompt"),
    [(page, each) for page, prompts in (PROMPTS | ON_EXPLORE).items() for each in prompts],
    ids=lambda x: getattr(x, "name", x),
)
def test_the_promised_outcome_happens(page, prompt, seed):
    globals()[f"{page}_{prompt.name.replace('-', '_')}"](seed, **prompt.controls)


def test_the_stack_on_photographs_learns_edges_and_stays_alive():
    layers = deep("photos")
    assert all(each.activity.silent.mean() < 0.5 for each in layers)
    assert error(*layers[:2]) < 0.95 * layers[0].source.variance
    plain = deep("photos", lam=0.0)[0]
    fits = [
        np.median([fit_gabor(w.reshape(14, 14)).r_squared for w in each.filters[:20]])
        for each in (layers[0], plain)
    ]
    assert fits[0] > 0.6 and fits[1] < 0.4


def test_a_trained_model_fills_in_an_erased_band():
    snapshot, band = trained(800, seed=0, **GENTLE), brush((28, 28), [(0, 14), (28, 14)], 3) > 0.5
    originals = snapshot.source.examples[:40]
    repaired = np.array([repair(snapshot.rbm, np.where(band, 0, each), band) for each in originals])
    assert squared_error(originals[:, band], repaired[:, band]) < 0.5 * squared_error(
        originals[:, band], 0
    )


def test_a_dream_still_resembles_its_digit_after_six_sweeps():
    snapshot = trained(800, seed=0, **GENTLE)
    digits = snapshot.source.examples[:40]
    dreamt = np.concatenate([dream(snapshot.rbm, each, [6], 0) for each in digits])
    assert squared_error(digits, dreamt) < 0.8 * squared_error(digits, digits.mean(axis=0))
