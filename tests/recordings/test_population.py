import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from explorer import SparseRBM, cli, fit_population, load, plot_population
from explorer.errors import UserError
from explorer.recordings.population import pairwise, rbm
from explorer.recordings.population.enumeration import log_sum
from tests.drawn import colours_at
from tests.recordings.haste import hasten

UNITS = 8
STATES = np.array(list(itertools.product([0.0, 1.0], repeat=UNITS)))


def spikes(n_bins, n_units=UNITS, seed=0):
    """Rare bursts in which every unit is busy, which pairs alone describe badly."""
    random = np.random.default_rng(seed)
    return random.poisson(np.where(random.random((n_bins, 1)) < 0.1, 0.9, 0.08), (n_bins, n_units))


@pytest.fixture(scope="module")
def counts():
    return pd.DataFrame(spikes(2000), columns=[f"cell {unit}" for unit in range(UNITS)])


@pytest.fixture(scope="module")
def fit(counts):
    with pytest.MonkeyPatch.context() as patch:
        hasten(patch)
        return fit_population(counts)


def joint_log_weights(model, states):
    """By summing the energy over every hidden state, with no free energy."""
    hidden = np.array(list(itertools.product([0.0, 1.0], repeat=model.n_components)))
    joint = states @ model.components_.T @ hidden.T + hidden @ model.intercept_hidden_
    return logsumexp(joint, axis=1) + states @ model.intercept_visible_


def test_the_scores_are_held_out_log_likelihoods(fit, counts):
    on = (counts.to_numpy() > 0).astype(float)
    held, shares = on[fit.held_out], on[~fit.held_out].mean(axis=0)
    assert fit.held_out.mean() == 0.2 and np.count_nonzero(np.diff(fit.held_out)) <= 20
    alone = np.log(np.where(held, shares, 1 - shares)).sum(axis=1).mean()
    assert fit.log_likelihood["independent"] == pytest.approx(alone, abs=1e-3)
    exact = -fit.model.free_energy(held).mean() - logsumexp(-fit.model.free_energy(STATES))
    assert fit.log_likelihood["rbm"] == pytest.approx(exact, abs=1e-4)
    assert "beats independent units" in fit.verdict
    assert exact - alone > 0.9 * (fit.log_likelihood["pairwise"] - alone)


def test_the_statistics_are_the_held_out_bins_and_the_models(fit, counts):
    held = counts[fit.held_out] > 0
    assert fit.rates.data.to_dict() == pytest.approx(held.mean().to_dict())
    assert fit.correlations.data["cell 1", "cell 4"] == pytest.approx(held.corr().iloc[1, 4], 1e-4)
    assert fit.active_units.data[0] == pytest.approx((~held.any(axis=1)).mean())
    exact = np.bincount(STATES.sum(axis=1).astype(int), softmax(-fit.model.free_energy(STATES)))
    assert fit.active_units.rbm.tolist() == pytest.approx(exact, abs=0.01)
    assert fit.correlations.independent.abs().max() < 0.03
    assert fit.correlations.pairwise.mean() == pytest.approx(fit.correlations.data.mean(), abs=0.06)


def test_a_loss_is_said_in_the_result_and_the_figure(fit):
    lost = replace(fit, log_likelihood={"independent": -4.0, "pairwise": -3.0, "rbm": -3.5})
    assert "loses to the pairwise model (-0.500" in repr(lost) and "50%" in lost.verdict
    assert "loses to" in plot_population(lost).get_suptitle()
    tied = replace(fit, log_likelihood={"independent": -3.0, "pairwise": -3.0, "rbm": -3.0})
    assert tied.verdict.count("cannot be told") == 2 and "%" not in tied.verdict


def test_the_figure_has_the_data_across_and_the_model_up(fit):
    rates = fit.rates.assign(data=0.1, independent=0.5, pairwise=0.6, rbm=0.3)
    rates.iloc[0] = 0.7
    axes = plot_population(replace(fit, rates=rates)).axes[1]
    assert "held out" in axes.get_xlabel().lower()
    dot, mirrored = colours_at(axes, [0.1, 0.45], [0.3, 0.3])
    assert dot[1] > dot[0] + 0.3 and (mirrored == 1).all()  # the RBM's green, and the white page
    assert axes.get_xlim()[0] < 0.1 and axes.get_ylim()[1] > 0.6


def test_the_pairwise_fit_reaches_the_exact_maximum_likelihood():
    on = (spikes(6000) > 0).astype(np.float32)
    first, second = np.triu_indices(UNITS)
    features, wanted = STATES[:, first] * STATES[:, second], (on[:, first] * on[:, second]).mean(0)
    best = minimize(lambda x: logsumexp(features @ x) - wanted @ x, np.zeros(len(first)))
    model = pairwise.fit_pairwise(on[:4500], on[4500:], seed=0)
    chances = np.exp(model.log_likelihood(STATES))
    assert chances.sum() == pytest.approx(1)
    assert chances @ features == pytest.approx(wanted, abs=0.003)
    assert model.log_likelihood(on).mean() == pytest.approx(-best.fun, abs=0.003)


def test_annealing_agrees_with_enumerating_twenty_units():
    model = pairwise._first_guess((spikes(2000, 20) > 0).astype(np.float32), prior=0.4)
    exact = log_sum(20, model.log_weights)
    assert model.annealed_log_partition() == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(("n_hidden", "enumerated"), [(3, 20), (10, 20), (10, 0)])
def test_an_rbms_likelihood_agrees_with_its_joint_sum(n_hidden, enumerated, monkeypatch):
    monkeypatch.setattr(rbm, "MOST_ENUMERATED", enumerated)
    on = (spikes(1000) > 0).astype(np.float32)
    model = SparseRBM(n_hidden, **rbm.FIXED, learning_rate=1, n_iter=30, random_state=0).fit(on)
    exact = joint_log_weights(model, on) - logsumexp(joint_log_weights(model, STATES))
    assert rbm.log_likelihood(model, on) == pytest.approx(exact, abs=1e-4 if enumerated else 0.02)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (spikes(100), "at least 500 bins"),
        (spikes(600) + 1, "sometimes silent"),
        (spikes(600) - 0.5, "negative values"),
        (np.eye(600, 301), "limit of 300"),
    ],
)
def test_what_cannot_be_modelled_is_refused_with_the_reason(given, message):
    with pytest.raises(UserError, match=message):
        fit_population(given)


def test_the_command_writes_the_model_and_numbers_with_the_units_names(
    counts, fit, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("explorer.recordings.population.fitting.compare_models", lambda *_: fit)
    counts.to_csv(tmp_path / "counts.csv", index=False)
    command = ["population", str(tmp_path / "counts.csv"), f"--out={tmp_path}"]
    assert cli.main(command) == 0
    assert fit.verdict in capsys.readouterr().out
    assert np.array_equal(load(tmp_path / "population.rbm").components_, fit.model.components_)
    written = pd.read_csv(tmp_path / "population.csv")
    assert written.query("measure == 'rate'").unit.tolist() == counts.columns.tolist()
    assert written.rbm[0] == pytest.approx(fit.log_likelihood["rbm"], abs=1e-4)
    assert cli.main(command) == 1


def test_the_first_guess_maximises_the_pseudo_likelihood_under_its_prior():
    on, prior = 1.0 * (spikes(600, 4) > 0), 0.3
    upper = np.triu_indices(4, 1)

    def cost(flat):
        couplings = np.zeros((4, 4))
        couplings[upper] = flat[4:]
        inputs = on @ (couplings + couplings.T) + flat[:4]
        # Each coupling is in two units' predictions, so its prior counts twice.
        return (np.logaddexp(0, inputs) - on * inputs).sum() + np.square(flat[4:] / prior).sum()

    best = minimize(cost, np.zeros(10)).x
    guess = pairwise._first_guess(on, prior)
    np.testing.assert_allclose([*guess.fields, *guess.couplings[upper]], best, atol=0.02)
