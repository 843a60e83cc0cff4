"""The autoencoder's masks, gradient and optimiser, against plain float64 versions."""

import numpy as np
import pytest
from scipy.stats import rankdata

from explorer.engine.autoencoder.masks import BIASES, top_examples
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.autoencoder.rule import Rule
from explorer.engine.autoencoder.training import Trainer
from explorer.engine.backend import FORMULAS
from explorer.engine.batches import Batches
from explorer.engine.devices import select_backend
from explorer.engine.kernels.cpu import SAMPLE_EVERY
from explorer.studies.autoencoders.rivals import BatchTopKTrainer, TopKTrainer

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
    start, random = model.parameters.astype(float), np.random.default_rng(2)
    for part in range(3):
        direction = np.zeros_like(start)
        view = model.split(direction)[part]
        view[...] = random.normal(size=view.shape)
        slope = (loss(start + 1e-7 * direction) - loss(start - 1e-7 * direction)) / 2e-7
        assert gradient @ direction[: len(gradient)] == pytest.approx(slope, rel=1e-3)


def after_one_batch(trainer, batch):
    """The batch's inputs and mask, with the gradient left in the trainer."""
    x, z = batch - trainer.model.centre, trainer.model.inputs(batch)
    trainer.write_gradient(x, z, h := trainer.code(z))
    return z, h > 0


@BOTH_PATHS
@pytest.mark.parametrize("bias", BIASES)
def test_the_rule_is_the_gradient_of_its_loss(backend, bias):
    model, batch = model_and_batch(backend, bias)
    trainer = Trainer(model, Rule(0.0, None, 0.05, 0.5, bias, lam=0.3, weight_decay=0.0), 0)
    _, mask = after_one_batch(trainer, batch)

    def loss(parameters):
        x, h, reconstruction = forward(model, parameters, batch, mask)
        return (0.5 * ((reconstruction - x) ** 2).sum() + 0.3 * h.sum()) / len(x)

    assert_is_the_gradient(model, trainer.gradient, loss)


@pytest.mark.parametrize("kind", [TopKTrainer, BatchTopKTrainer])
def test_a_rivals_auxiliary_loss_takes_the_residual_as_a_constant(kind):
    model, batch = model_and_batch(CPU, "sparsity")
    model.hidden_bias[:30] -= 1.5
    model.decoder /= np.linalg.norm(model.decoder, axis=1, keepdims=True)
    trainer = kind(model, Rule(0.0, None, 4 / 90, 0.0, "sparsity", 0.0, 0.0), 0, alpha=0.7, k_aux=2)
    trainer.steps = 100
    z, _ = after_one_batch(trainer, batch)
    kept = rankdata(-z, axis=None if kind is BatchTopKTrainer else 1).reshape(z.shape)
    kept = kept <= (4 * 40 if kind is BatchTopKTrainer else 4)
    is_dead = ~kept.any(axis=0)
    assert is_dead.sum() > 10
    revived = rankdata(np.where(is_dead, -z, np.inf), axis=1) <= 2
    x, _, reconstruction = forward(model, model.parameters.astype(float), batch, kept)
    residual = x - reconstruction
    weight = 0.7 * (x.var(0).sum() / residual.var(0).sum() if kind is TopKTrainer else 1)

    def loss(parameters):
        decoder = model.split(parameters)[1]
        decoder /= np.linalg.norm(decoder, axis=1, keepdims=True)
        main, extra = (forward(model, parameters, batch, mask)[2] for mask in (kept, revived))
        return (((main - x) ** 2).sum() + weight * ((extra - residual) ** 2).sum()) / 80

    assert_is_the_gradient(model, trainer.gradient, loss)


@BOTH_PATHS
@pytest.mark.parametrize("ties", ["none", "rows", "columns", "everywhere"])
@pytest.mark.parametrize("axis", [0, 1])
def test_winners_are_the_best_placed_and_equals_share_a_place(backend, axis, ties):
    random = np.random.default_rng(0)
    z = random.normal(size=(67, 45)).astype(np.float32)
    if ties == "rows":
        z[::2], z[5] = z[0], 0
    elif ties == "columns":
        z[:, ::3] = z[:, :1]
    elif ties == "everywhere":
        z = z.round(1) + 0
    counts = 4 if axis else random.integers(0, 9, 45)
    places = rankdata(-z, axis=axis) - 1
    np.testing.assert_array_equal(backend.kernels.winners(z, counts, axis), places < counts - 0.25)


@BOTH_PATHS
@pytest.mark.parametrize("k", [1, 300, 9000, 12_200])
@pytest.mark.parametrize("sampled_column", [0, 9], ids=["typical", "largest"])
def test_the_kth_largest_is_that_of_a_full_sort(backend, k, sampled_column):
    z = np.random.default_rng(0).normal(size=(200, SAMPLE_EVERY)).astype(np.float32)
    z[:, 0] += sampled_column
    assert backend.kernels.kth_largest(z, k) == np.sort(z, axis=None)[-k]


@pytest.mark.parametrize("rows", [1, 7, 100])
def test_each_unit_gets_its_share_even_of_a_batch_too_small_for_it(rows):
    z = np.random.default_rng(0).normal(size=(rows, 12)).astype(np.float32)
    masks = [top_examples(CPU.kernels, z, 0.035, step) for step in range(300)]
    np.testing.assert_allclose(np.mean(masks, axis=(0, 1)), 0.035, rtol=0.2)


@pytest.mark.parametrize("phi", [0, 0.3, 1])
def test_both_keeps_the_batchs_best_responses_weighted_by_how_rare_their_units_are(phi):
    model, batch = model_and_batch(CPU, "both")
    trainer = Trainer(model, Rule(0.0, None, 0.05, phi, "both", 0.0, 0.0), 0)
    shares = np.linspace(0, 0.1, 90, dtype=np.float32)
    trainer.memory = {"shares": shares}
    z, mask = after_one_batch(trainer, batch)
    scores = z * (0.05 / np.maximum(shares, 0.0005)) ** phi
    np.testing.assert_array_equal(mask, rankdata(-scores).reshape(z.shape) <= 0.05 * 40 * 90)
    np.testing.assert_allclose(trainer.shares, 0.95 * shares + 0.05 * mask.mean(axis=0), atol=1e-7)


def test_kept_back_rows_are_in_no_batch_and_are_as_long_as_the_rest():
    examples = np.geomspace(1, 1000, 200, dtype=np.float32)[:, None]
    batches = Batches(CPU, examples, 30, seed=4, kept_back=20)
    np.testing.assert_array_equal(batches.probe, examples[5::10])
    for epoch in range(2):
        seen = {row for step in range(6) for row in batches.at(6 * epoch + step)[1]}
        assert seen == set(range(200)) - set(range(5, 200, 10))


@BOTH_PATHS
def test_adam_keeps_its_moments_and_steps_by_their_ratio(backend):
    values, mean, square, gradient = np.random.default_rng(0).random((4, 3000), np.float32)
    first, second = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
    expected = values - 0.02 * first / (np.sqrt(second) + 0.1)
    backend.kernels.adam(values, mean, square, gradient, 0.02, 0.1)
    np.testing.assert_allclose([values, mean, square], [expected, first, second], atol=1e-6)


def test_examples_may_be_read_only_as_a_workers_shared_data_is():
    model, batch = model_and_batch(CPU, "both")
    expected = model.encode(batch)
    batch.flags.writeable = False
    np.testing.assert_array_equal(model.encode(batch), expected)


def test_blends_add_and_subtract_the_row_before_by_turns_and_only_where_rows_are_few():
    model, _ = model_and_batch(FORMULAS, "both")
    features, units = model.shape
    trainer = Trainer(model, Rule(0.0, None, features / units, 0.5, "both", 0.0, 0.0), 0)
    x = np.random.default_rng(0).normal(size=(4, features))
    expected = [x[0] - x[3] / 2, x[1] + x[0] / 2, x[2] - x[1] / 2, x[3] + x[2] / 2]
    np.testing.assert_allclose(trainer._blended(x, rows=2 * units), expected)
    assert trainer._blended(x, rows=1000 * units) is x
