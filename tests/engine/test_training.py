import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

from explorer import DivergenceError
from explorer.engine import devices as backends
from explorer.engine.batches import Batches
from explorer.engine.metrics import Activity
from explorer.runs.families.rbm import Recipe
from explorer.runs.recipe import SettingError
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData

CPU = backends.select_backend("cpu")


def run_on(examples, **settings):
    recipe = Recipe().replace(**settings)
    return Run(recipe, TrainingData.of(examples, recipe, CPU))


def test_a_seed_fixes_the_run_however_it_is_cut_up(digits):
    whole, pieces, other = (run_on(digits.examples, seed=seed) for seed in (1, 1, 2))
    whole.step(120)
    other.step(120)
    for count in 1, 48, 1, 33, 37:
        pieces.step(count)
        pieces.measure()
    np.testing.assert_array_equal(whole.rbm.parameters, pieces.rbm.parameters)
    assert whole.history == pieces.history
    assert not np.array_equal(whole.rbm.parameters, other.rbm.parameters)


@pytest.mark.parametrize("count", [1, 9, 11, 13, 20])
def test_every_example_is_seen_and_no_batch_is_short(count):
    batches = Batches(CPU, np.arange(count, dtype=np.float32)[:, None], 10, 0)
    epoch = [batches.at(step)[1] for step in range(batches.per_epoch)]
    assert {len(set(rows)) for rows in epoch} == {min(count, 10)}
    assert set(np.concatenate(epoch)) == set(range(count))


def rate(run):
    return run.trainer.rule.rate_at(run.steps)


def test_a_falling_rate_counts_from_when_it_was_chosen_and_says_when_it_is_spent(bars):
    run = run_on(bars, n_components=16, schedule_steps=40)
    run.step(200)
    run.steer(run.recipe.replace(schedule="linear"))
    assert rate(run) == 0.1
    run.step(30)
    assert rate(run) == pytest.approx(0.025)
    run.step(10)
    assert (rate(run), run.diagnosis()) == (0, None)
    run.step(10)
    assert "fell to 0 at step 240" in run.diagnosis()
    run.steer(run.recipe.replace(schedule_steps=100))
    assert rate(run) == pytest.approx(0.05)


def test_a_steered_run_goes_on_bit_for_bit_from_any_step(bars):
    changes = {
        3: {"persistent": True, "centred": True},
        7: {"temperatures": 3, "topography": 1.0},
        11: {"schedule": "linear", "schedule_steps": 20, "batch_size": 30},
        14: {"temperatures": 4, "centred": False},
        17: {"temperatures": 1, "centred": True, "schedule_steps": 30},
    }

    def finished(run, records):
        while run.steps < 22:
            run.steer(run.recipe.replace(**changes.get(run.steps, {})))
            records.append(run.record())
            run.trainer.next_update(run.batches)  # looking ahead changes nothing
            run.step()
        return run

    whole = finished(run_on(bars, n_components=7), records := [])
    for record in records[::2]:
        resumed = finished(Run.resumed(record, whole.data), [])
        np.testing.assert_array_equal(resumed.rbm.parameters, whole.rbm.parameters)
        assert resumed.steering.changes == tuple(changes.items())


def test_a_recipe_says_how_many_sweeps_a_step_costs():
    assert [Recipe(gibbs_steps=3, temperatures=count).sweeps for count in (1, 5)] == [3, 15]


def test_visible_biases_start_at_the_datas_log_odds(bars):
    run = run_on(bars, holdout=0)
    np.testing.assert_allclose(expit(run.rbm.visible_bias), bars.mean(axis=0), atol=1e-6)


def test_held_out_examples_are_neither_trained_on_nor_used_for_scaling():
    examples = np.arange(100.0)[:, None] * [1, 1]
    data = run_on(examples, visible="gaussian", scaling="standardise", holdout=0.3).data
    assert sorted([*data.train_rows, *data.held_rows]) == list(range(100))
    assert data.preprocessing.offset[0] == pytest.approx(data.train_rows.mean())


def test_gaussian_units_get_a_lower_learning_rate():
    assert Recipe().replace(visible="gaussian").learning_rate == 0.01
    assert Recipe().replace(visible="gaussian", learning_rate=0.3).learning_rate == 0.3


def test_divergence_keeps_the_last_good_weights_and_the_run_can_go_on(bars):
    run = run_on(bars, visible="gaussian", n_components=16)
    run.step(100)
    good = run.rbm.parameters.copy()
    run.step(7)
    run.steer(run.recipe.replace(learning_rate=10))
    with pytest.raises(DivergenceError, match="Lower the learning rate"):
        run.step(100)
    np.testing.assert_array_equal(run.rbm.parameters, good)

    run.steer(run.recipe.replace(learning_rate=0.01))
    run.step(20)
    unbroken = run_on(bars, visible="gaussian", n_components=16)
    unbroken.step(120)
    np.testing.assert_array_equal(run.rbm.parameters, unbroken.rbm.parameters)
    assert run.steering.changes == ()


def test_a_large_lambda_silences_units(digits):
    run = run_on(digits.examples, phi=0, lam=5)
    run.step(300)
    assert Activity(run.rbm.hidden_mean(run.data.held)).silent.mean() > 0.9


def test_a_running_model_refuses_a_setting_that_needs_a_new_one(bars):
    run = run_on(bars)
    with pytest.raises(SettingError, match="n_components"):
        run.steer(run.recipe.replace(n_components=3))


@pytest.mark.parametrize(
    "settings",
    [
        {"mu": 0},
        {"mu": np.nan},
        {"phi": 2},
        {"lam": "a"},
        {"batch_size": 1.5},
        {"bias": 1},
        {"phi": True},
        {"colour": 1},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        Recipe().replace(**settings)


def test_without_a_gpu_auto_says_why_and_gpu_is_an_error(monkeypatch):
    def no_driver():
        raise RuntimeError("cudaErrorInsufficientDriver")

    monkeypatch.setattr(backends, "_working_cupy", no_driver)
    monkeypatch.setattr(backends, "_best_backend", backends._best_backend.__wrapped__)
    assert backends.select_backend("auto").name == "NumPy"
    assert "cudaErrorInsufficientDriver" in backends.select_backend("auto").reason
    with pytest.raises(backends.DeviceError, match=r"cudaErrorInsufficientDriver.*cupy-cuda12x"):
        backends.select_backend("gpu")


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, explorer; explorer.rank_targets; print({'panel', 'cupy', 'sklearn', "
        "'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
