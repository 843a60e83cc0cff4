"""Likelihoods against enumeration."""

import numpy as np
import pytest
from scipy.special import expit, log_expit, logsumexp, rel_entr

from explorer import SparseRBM
from explorer.engine.kernels.cpu import CpuKernels
from explorer.engine.kernels.generic import Kernels
from explorer.engine.noise import Noise
from explorer.engine.rbm.likelihood import log_partition, reverse_log_partition
from tests.engine import oracles

SMALL_MODELS = pytest.mark.parametrize(("visible", "width"), [("bernoulli", 10), ("gaussian", 2)])


@SMALL_MODELS
def test_annealed_importance_sampling_matches_enumeration(visible, width):
    rbm = oracles.random_rbm(width, 6, visible, scale=1.0)
    estimate, error = log_partition(rbm, chains=200, temperatures=1000, seed=0)
    assert estimate == pytest.approx(oracles.log_z(rbm), abs=0.05)
    assert 0 < error < 0.05


@SMALL_MODELS
def test_reverse_annealing_closes_in_from_above(visible, width):
    rbm = oracles.random_rbm(width, 6, visible, scale=1.0)
    v, noise = np.zeros((400, width), np.float32), Noise(rbm.backend.kernels, 0, 0)
    for _ in range(100):
        v, _ = rbm.gibbs(v, noise)
    (rough, error), (fine, _) = (reverse_log_partition(rbm, v, count, 0) for count in (2, 500))
    assert rough - 3 * error > oracles.log_z(rbm)
    assert fine == pytest.approx(oracles.log_z(rbm), abs=0.05)


def test_the_standard_error_is_the_spread_over_seeds():
    rbm = oracles.random_rbm(10, 6, scale=1.0)
    estimates, errors = np.transpose([log_partition(rbm, 100, 20, seed) for seed in range(40)])
    assert errors.mean() == pytest.approx(estimates.std(), rel=0.3)


@pytest.fixture(scope="module")
def raster():
    """30 units that seldom fire, so that most rows are the same few."""
    random = np.random.default_rng(0)
    together = np.repeat(random.random((2000, 3)) < 0.03, 10, axis=1)
    spikes = (random.random((2000, 30)) < 0.01 + 0.5 * together).astype(np.float32)
    return SparseRBM(8, phi=0, n_iter=20, random_state=0).fit(spikes), spikes


def test_score_samples_is_the_exact_pseudo_likelihood_in_any_company(raster):
    model, spikes = raster

    def minus_free_energy(v):
        return logsumexp(oracles.negative_energies(model._rbm(), v), axis=1)

    rows = spikes[:100]
    exact = sum(
        log_expit(minus_free_energy(rows) - minus_free_energy(abs(rows - unit)))
        for unit in np.eye(30)
    )
    np.testing.assert_allclose(model.score_samples(spikes)[:100], exact, atol=1e-4)
    np.testing.assert_allclose(model.score_samples(rows[7:8]), exact[7:8], atol=1e-4)


def test_a_grey_value_is_scored_by_its_divergence_from_the_units_own_probability(raster):
    model, rows = raster[0], np.random.default_rng(0).random((5, 30)).round(1)

    def minus_free_energy(unit, value):
        v = np.where(np.arange(30) == unit, value, rows)
        return logsumexp(oracles.negative_energies(model._rbm(), v), axis=1)

    on = expit([minus_free_energy(unit, 1) - minus_free_energy(unit, 0) for unit in range(30)]).T
    exact = -(rel_entr(rows, on) + rel_entr(1 - rows, 1 - on)).sum(axis=1)
    np.testing.assert_allclose(model.score_samples(rows), exact, rtol=1e-4)


def test_log_likelihood_is_exact_in_any_company(raster):
    model, spikes = raster
    w, b, c = oracles.unpack(model._rbm())
    h = oracles.states(8)
    log_z = logsumexp(h @ b + np.logaddexp(0, h @ w.T + c).sum(axis=1))
    exact = logsumexp(oracles.negative_energies(model._rbm(), spikes), axis=1) - log_z
    values, error = model.log_likelihood(spikes, temperatures=500, return_std=True)
    np.testing.assert_allclose(values, exact, atol=0.05)
    assert 0 < error < 0.05
    busiest = spikes.sum(axis=1).argmax()
    alone = model.log_likelihood(spikes[[busiest]], temperatures=500)
    np.testing.assert_allclose(alone, values[busiest], atol=1e-4)
    backwards = model.log_likelihood(spikes, temperatures=500, reverse=True)
    np.testing.assert_allclose(backwards, exact, atol=0.15)


@pytest.mark.parametrize("scale", [0.1, 3, 1000])
def test_compiled_softplus_sums_match_the_formulas(scale):
    random = np.random.default_rng(0)
    inputs, weights = (scale * random.standard_normal((n, 2100), np.float32) for n in (10, 21))
    v = random.random((10, 21), np.float32)
    fast, plain = (
        (each.softplus_sums(inputs, 0.3), each.moved_softplus_sums(inputs, 1 - 2 * v, weights))
        for each in (CpuKernels(), Kernels(np))
    )
    for ours, expected in zip(fast, plain, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-6)
