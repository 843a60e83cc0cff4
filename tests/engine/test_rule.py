"""The update against exact enumeration and finite differences."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from explorer.engine.batches import Batches
from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.rule import run_phases, write_change
from explorer.engine.rbm.training import Trainer
from explorer.runs.families.rbm import Recipe
from tests.engine import oracles

DATA = np.array([[1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 1], [0, 0, 0, 1]], np.float32)


def update(rbm, rule, v, memory=None):
    noise = Noise(rbm.backend.kernels, 0, 0)
    phases = run_phases(rbm, rule, v, np.arange(len(v)), memory or {}, noise)
    change = np.empty_like(rbm.parameters)
    write_change(rbm, phases, 1.0, change)
    return phases, change


@pytest.mark.parametrize("visible", ["bernoulli", "gaussian"])
def test_a_long_chain_gives_the_exact_likelihood_gradient(visible):
    data = DATA if visible == "bernoulli" else DATA[:, :2] - 0.5
    rbm = oracles.random_rbm(data.shape[1], 3, visible)
    exact = oracles.gradient(lambda p: oracles.log_likelihood(rbm, data, p), rbm.parameters)
    _, change = update(rbm, Recipe(phi=0, gibbs_steps=40).rule(), np.tile(data, (12_000, 1)))
    assert np.abs(exact).max() > 0.2
    np.testing.assert_allclose(change, exact, atol=0.02)


@pytest.mark.parametrize("visible", ["bernoulli", "gaussian"])
@pytest.mark.parametrize("settings", [{"persistent": True}, {"temperatures": 3}], ids=str)
def test_lasting_chains_give_the_exact_gradient_with_their_own_count(settings, visible):
    data = DATA if visible == "bernoulli" else DATA[:, :2] - 0.5
    rbm, rule = oracles.random_rbm(data.shape[1], 3, visible), Recipe(phi=0, **settings).rule()
    exact = oracles.gradient(lambda p: oracles.log_likelihood(rbm, data, p), rbm.parameters)
    memory = {"chain": np.zeros((40_000, 3), np.float32)}
    for step in range(8):
        memory = run_phases(
            rbm, rule, data, None, memory, Noise(rbm.backend.kernels, 1, step)
        ).memory
    phases, change = update(rbm, rule, data, memory)
    np.testing.assert_allclose(change, exact, atol=0.02)
    np.testing.assert_allclose(phases.h_neg, oracles.hidden(rbm, phases.v_neg), atol=1e-6)
    assert (set(np.unique(phases.v_neg)) == {0, 1}) == (visible == "bernoulli")


def test_tempering_weighs_two_modes_that_one_chain_cannot_cross():
    rbm = oracles.random_rbm(10, 4)
    rbm.weights[:], rbm.hidden_bias[:], rbm.visible_bias[:] = 3, -15, -5.9  # all off, or all on
    rbm = RBM(rbm.backend, rbm.visible, rbm.shape, rbm.parameters, np.full(10, 0.5))
    states = oracles.states(10)
    chances = np.exp(logsumexp(oracles.negative_energies(rbm, states), axis=1) - oracles.log_z(rbm))
    exact = chances[states.mean(axis=1) > 0.5].sum()
    assert 0.65 < exact < 0.8

    def share_on(**settings):
        sampler, off = Recipe(gibbs_steps=150, **settings).sampler(), np.zeros((1000, 4), "f4")
        v, _ = sampler.draw(rbm, off, {}, Noise(rbm.backend.kernels, 0, 0))
        return (v.mean(axis=1) > 0.5).mean()

    assert share_on(persistent=True) < 0.01
    assert share_on(temperatures=6) == pytest.approx(exact, abs=0.045)


@pytest.mark.parametrize("phi", [0, 0.4])
def test_the_centred_update_is_a_gradient_step_in_centred_coordinates(phi):
    rbm, data = oracles.random_rbm(4, 3), np.tile(DATA, (12_000, 1))
    recipe = Recipe(mu=0.2, phi=phi, bias="sparsity", gibbs_steps=20, centred=True)
    phases, change = update(
        rbm, recipe.rule(), data, {"hidden_centre": np.float32([0.1, 0.5, 0.8])}
    )
    m = rbm.data_mean
    q = 0.99 * np.array([0.1, 0.5, 0.8]) + 0.01 * oracles.hidden(rbm, DATA).mean(axis=0)
    np.testing.assert_allclose(phases.memory["hidden_centre"], q, atol=1e-5)

    def ordinary(centred):  # for E = −(v − m)W(h − q) − (h − q)b − (v − m)c
        w, b, c = rbm.split(centred)
        return np.concatenate([w.ravel(), b - m @ w, c - w @ q])

    w, b, _ = oracles.unpack(rbm)
    p = oracles.targets(DATA @ w + b, 0.2, "sparsity")

    def objective(move):
        moved = rbm.parameters + ordinary(move)
        penalty = cross_entropy(p, oracles.hidden(rbm, DATA, moved)).sum(axis=1).mean()
        return oracles.log_likelihood(rbm, DATA, moved) - phi * penalty

    exact = ordinary(oracles.gradient(objective, 0 * rbm.parameters))
    np.testing.assert_allclose(change, exact, atol=0.015)
    assert np.abs(update(rbm, recipe.replace(centred=False).rule(), data)[1] - exact).max() > 0.1


@pytest.mark.parametrize("schedule", ["constant", "linear"])
@pytest.mark.parametrize("reconstruction", ["sample", "mean"])
def test_without_phi_and_lambda_training_is_plain_cd(reconstruction, schedule):
    rbm, backend = oracles.random_rbm(4, 3), oracles.random_rbm(1, 1).backend
    w, b, c = (part.copy() for part in oracles.unpack(rbm))
    recipe = Recipe(phi=0, lam=0, weight_decay=0.01, reconstruction=reconstruction)
    recipe = recipe.replace(schedule=schedule, schedule_steps=55)
    batches = Batches(backend, DATA, 5, 0)
    Trainer(rbm, recipe.rule(), 0).step(batches, 60)

    dw = db = dc = 0
    for step in range(60):
        noise, momentum = Noise(backend.kernels, 0, step), 0.5 if step < 50 else 0.9
        rate = 0.1 * max(1 - step / 55, 0) if schedule == "linear" else 0.1
        v = batches.at(step)[0]
        h = expit(v @ w + b)
        v_neg = expit(noise.bernoulli(h) @ w.T + c)
        v_neg = noise.bernoulli(v_neg) if reconstruction == "sample" else v_neg
        h_neg = expit(v_neg @ w + b)
        dw = momentum * dw + rate * ((v.T @ h - v_neg.T @ h_neg) / 5 - 0.01 * w)
        db = momentum * db + rate * (h - h_neg).mean(axis=0)
        dc = momentum * dc + rate * (v - v_neg).mean(axis=0)
        w, b, c = w + dw, b + db, c + dc
    np.testing.assert_allclose(rbm.parameters, np.concatenate([w.ravel(), b, c]), atol=1e-4)


def test_a_chain_that_ends_on_means_samples_in_its_earlier_sweeps():
    rbm = oracles.random_rbm(4, 3)
    (w, b, c), noise = oracles.unpack(rbm), Noise(rbm.backend.kernels, 0, 0)
    v = noise.bernoulli(expit(noise.bernoulli(oracles.hidden(rbm, DATA)) @ w.T + c))
    means = expit(noise.bernoulli(expit(v @ w + b)) @ w.T + c)
    phases, _ = update(rbm, Recipe(phi=0, gibbs_steps=2, reconstruction="mean").rule(), DATA)
    np.testing.assert_allclose(phases.v_neg, means, atol=1e-6)


def cross_entropy(p, h):
    return -(p * np.log(h) + (1 - p) * np.log(1 - h))


PENALTIES = {
    "bias": ({"phi": 0.4}, lambda h, p: 0.4 * cross_entropy(p, h).sum(axis=1).mean()),
    "l1": ({"lam": 0.7}, lambda h, p: 0.7 * h.sum(axis=1).mean()),
    "lee": ({"penalty": "lee", "eta": 3}, lambda h, p: 1.5 * ((0.2 - h.mean(axis=0)) ** 2).sum()),
    # Their rule is the cross-entropy's gradient with the target in place of every example's own.
    "nair-hinton": ({"penalty": "nair-hinton", "eta": 2}, None),
    "together": (
        {"phi": 0.4, "lam": 0.7},
        lambda h, p: (0.4 * cross_entropy(p, h) + 0.7 * h).sum(axis=1).mean(),
    ),
}


@pytest.mark.parametrize("bias", ["both", "selectivity", "sparsity"])
@pytest.mark.parametrize("name", PENALTIES)
def test_each_regulariser_descends_its_penalty(name, bias):
    settings, penalty = PENALTIES[name]
    rbm, plain = oracles.random_rbm(4, 3), Recipe(mu=0.2, phi=0, bias=bias)
    data = DATA
    if penalty is None:  # the rule is exact where all of a batch's examples agree
        data, penalty = DATA[[0, 0, 0]], lambda h, p: 2 * cross_entropy(0.2, h.mean(axis=0)).sum()
    w, b, _ = oracles.unpack(rbm)
    p = oracles.targets(data @ w + b, 0.2, bias)
    expected = -oracles.gradient(lambda x: penalty(oracles.hidden(rbm, data, x), p), rbm.parameters)
    with_it, without = (update(rbm, r.rule(), data)[1] for r in (plain.replace(**settings), plain))
    assert np.abs(expected).max() > 0.03
    np.testing.assert_allclose(with_it - without, expected, atol=1e-5)


def test_nair_and_hinton_move_all_of_a_units_examples_alike():
    rbm = oracles.random_rbm(4, 3)
    phases, _ = update(rbm, Recipe(mu=0.2, phi=0, penalty="nair-hinton", eta=2).rule(), DATA)
    h = oracles.hidden(rbm, DATA)
    np.testing.assert_allclose(phases.s, h + 2 * (0.2 - h.mean(axis=0)), atol=1e-6)


def test_the_chain_starts_from_h_and_never_from_s():
    rbm, data = oracles.random_rbm(4, 3), np.tile(DATA, (20, 1))
    plain, biased = (update(rbm, Recipe(phi=phi, lam=phi).rule(), data)[0] for phi in (0, 1))
    assert not np.allclose(plain.s, biased.s)
    np.testing.assert_array_equal(plain.v_neg, biased.v_neg)


def test_a_saturated_unit_is_still_ranked():
    rbm = oracles.random_rbm(4, 3)
    rbm.hidden_bias[:] = 60
    phases, _ = update(rbm, Recipe(phi=1, mu=0.5, bias="selectivity").rule(), DATA)
    assert (phases.response.h == 1).all()
    np.testing.assert_allclose(np.sort(phases.s[:, 0]), [0, 0.25, 0.5, 0.75, 1], atol=1e-6)


@pytest.mark.parametrize("visible", ["bernoulli", "gaussian"])
@pytest.mark.parametrize("scale", [0.7, 1000])
def test_free_energy_sums_over_the_hidden_states(visible, scale):
    rbm = oracles.random_rbm(4, 3, visible, scale)
    exact = -logsumexp(oracles.negative_energies(rbm, DATA), axis=1)
    np.testing.assert_allclose(rbm.free_energy(DATA), exact, rtol=1e-5, atol=1e-5)


def test_gibbs_sampling_settles_on_the_models_distribution():
    rbm, v = oracles.random_rbm(4, 3), np.zeros((40_000, 4), np.float32)
    noise = Noise(rbm.backend.kernels, 0, "test")
    for _ in range(30):
        v, _ = rbm.gibbs(v, noise)
    exact = np.exp(
        logsumexp(oracles.negative_energies(rbm, oracles.states(4)), axis=1) - oracles.log_z(rbm)
    )
    seen = np.bincount((v @ [8, 4, 2, 1]).astype(int), minlength=16) / len(v)
    np.testing.assert_allclose(seen, exact, atol=0.008)
