"""The autoencoder's masks, gradient and optimiser, against plain float64 versions."""

import numpy as np
import pytest
from scipy.stats import rankdata

from explorer.engine.autoencoder.masks import BIASES, batch_mask
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule
from explorer.engine.backend import FORMULAS
from explorer.engine.devices import select_backend
from explorer.engine.ranking import DOMAINS
from explorer.studies.autoencoders.rivals import AuxiliaryTopK, BatchTopK

CPU = select_backend("cpu")
BOTH_PATHS = pytest.mark.parametrize("backend", [FORMULAS, CPU], ids=["formulas", "fast"])


def model_and_batch(backend, bias):
    """Large enough for every fast path."""
    random = np.random.default_rng(0)
    batch = random.normal(1, 1, (40, 70)).astype(np.float32)
    model = Autoencoder.untrained(backend, batch.mean(axis=0), 90, 0, 0.05, bias)
    model.parameters += random.normal(0, 0.05, model.parameters.shape).astype(np.float32)
    return model, batch


def forward(model, parameters, batch, mask):
    w, d, b = model.split(parameters)
    x = batch.astype(float) - model.data_mean
    h = np.maximum(x @ w.T + b, 0) * mask
    return x, h, h @ d


def assert_is_the_gradient(model, gradient, loss):
    """Along a random direction in each of W, D and b."""
    start, random = model.parameters.astype(float), np.random.default_rng(1)
    for part in range(3):
        direction = np.zeros_like(start)
        view = model.split(direction)[part]
        view[...] = random.normal(size=view.shape)
        slope = (loss(start + 1e-7 * direction) - loss(start - 1e-7 * direction)) / 2e-7
        assert gradient @ direction[: len(gradient)] == pytest.approx(slope, rel=1e-3)


def gradient_of(rule, model, batch, step=3):
    out = np.empty(model.learnt_size(model.shape), np.float32)
    return out, rule.write_gradient(model, batch, step, out)


@BOTH_PATHS
@pytest.mark.parametrize("bias", BIASES)
def test_the_rule_is_the_gradient_of_its_loss(backend, bias):
    model, batch = model_and_batch(backend, bias)
    rule = Rule(0.0, None, 0.05, bias, lam=0.3, weight_decay=0.0)
    gradient, z = gradient_of(rule, model, batch)
    mask = rule.mask(model, z, 3)

    def loss(parameters):
        x, h, reconstruction = forward(model, parameters, batch, mask)
        return (0.5 * ((reconstruction - x) ** 2).sum() + 0.3 * h.sum()) / len(x)

    assert_is_the_gradient(model, gradient, loss)


@pytest.mark.parametrize("kind", [AuxiliaryTopK, BatchTopK])
def test_a_rivals_auxiliary_loss_takes_the_residual_as_a_constant(kind):
    model, batch = model_and_batch(CPU, "sparsity")
    model.hidden_bias[:30] -= 1.5
    rule = kind(0.0, None, 0.05, "sparsity", 0.0, 0.0, alpha=0.7, k_aux=2)
    gradient, z = gradient_of(rule, model, batch, step=100)
    kept = rankdata(-z, axis=None if kind is BatchTopK else 1).reshape(z.shape)
    kept = kept <= (4 * 40 if kind is BatchTopK else 4)
    is_dead = ~kept.any(axis=0)
    assert is_dead.sum() > 10
    revived = rankdata(np.where(is_dead, -z, np.inf), axis=1) <= 2
    x, _, reconstruction = forward(model, model.parameters.astype(float), batch, kept)

    def loss(parameters):
        main, extra = (forward(model, parameters, batch, mask)[2] for mask in (kept, revived))
        return (((main - x) ** 2).sum() + 0.7 * ((extra - x + reconstruction) ** 2).sum()) / 80

    assert_is_the_gradient(model, gradient, loss)


@BOTH_PATHS
@pytest.mark.parametrize("ties", ["none", "rows", "columns", "everywhere"])
@pytest.mark.parametrize("bias", DOMAINS)
def test_winners_are_the_best_placed_and_equals_share_a_place(backend, bias, ties):
    random = np.random.default_rng(0)
    z = random.normal(size=(67, 45)).astype(np.float32)
    if ties == "rows":
        z[::2], z[5] = z[0], 0
    elif ties == "columns":
        z[:, ::3] = z[:, :1]
    elif ties == "everywhere":
        z = z.round(1) + 0
    counts = 4 if bias == "sparsity" else random.integers(0, 9, 45)
    keys = 100 * rankdata(z, "min", axis=1) + z if bias == "both" else z
    places = rankdata(-keys, axis=DOMAINS[bias][-1]) - 1
    np.testing.assert_array_equal(
        backend.kernels.winners(z, counts, DOMAINS[bias]), places < counts - 0.25
    )


@pytest.mark.parametrize("rows", [1, 7, 100])
def test_each_unit_gets_its_share_even_of_a_batch_too_small_for_it(rows):
    z = np.random.default_rng(0).normal(size=(rows, 12)).astype(np.float32)
    masks = [batch_mask(CPU.kernels, z, 0.035, "both", step) for step in range(300)]
    np.testing.assert_allclose(np.mean(masks, axis=(0, 1)), 0.035, rtol=0.2)


@BOTH_PATHS
def test_adam_keeps_its_moments_and_steps_by_their_ratio(backend):
    values, mean, square, gradient = np.random.default_rng(0).random((4, 3000), np.float32)
    first, second = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
    expected = values - 0.02 * first / (np.sqrt(second) + 0.1)
    backend.kernels.adam(values, mean, square, gradient, 0.02, 0.1)
    np.testing.assert_allclose([values, mean, square], [expected, first, second], atol=1e-6)
