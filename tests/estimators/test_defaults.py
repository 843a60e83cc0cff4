"""With default settings the estimators are right on ordinary data, or refuse it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from explorer import SparseDBN, SparseRBM, rank_targets
from explorer.data.dataset import Dataset

WINE = load_wine().data
COUNTS = np.random.default_rng(0).poisson(0.3, (300, 16))

pytestmark = pytest.mark.filterwarnings("ignore::explorer.runs.diagnosis.PoorModelWarning")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("estimator", [SparseRBM, SparseDBN])
def test_a_default_code_of_an_unscaled_table_is_as_good_as_its_features(estimator):
    """benchmarks/tables.py does this for more tables."""

    def accuracy(step):
        pipeline = make_pipeline(step, LogisticRegression(max_iter=1000))
        return cross_val_score(pipeline, *load_wine(return_X_y=True), error_score="raise").mean()

    assert accuracy(estimator(random_state=0)) > accuracy(StandardScaler()) - 0.05


@pytest.mark.parametrize(
    ("data", "given", "chosen"),
    [
        (WINE, {}, ("gaussian", "standardise", 0.01)),
        (np.nextafter(COUNTS > 0, 2, dtype=float), {}, ("bernoulli", "none", 0.1)),
        (COUNTS, {}, ("gaussian", "standardise", 0.01)),
        (sparse.csr_array(COUNTS), {}, ("bernoulli", "log", 0.1)),
        (sparse.csr_array(-COUNTS), {}, ("gaussian", "standardise", 0.01)),
        (Dataset("", COUNTS, image_shape=(4, 4)), {}, ("bernoulli", "range", 0.1)),
        (Dataset("", COUNTS > 0, are_patches=True), {}, ("gaussian", "whiten", 0.01)),
        (WINE, {"visible": "bernoulli"}, ("bernoulli", "range", 0.1)),
        (COUNTS > 0, {"visible": "gaussian"}, ("gaussian", "standardise", 0.01)),
        (COUNTS, {"scaling": "binary"}, ("bernoulli", "binary", 0.1)),
        (COUNTS, {"scaling": "none"}, ("gaussian", "none", 0.01)),
        (COUNTS > 0, {"scaling": "whiten"}, ("gaussian", "whiten", 0.01)),
        (WINE, {"learning_rate": 0.1}, ("gaussian", "standardise", 0.1)),
    ],
)
def test_a_fitted_model_says_what_was_chosen(data, given, chosen):
    model = SparseRBM(2, n_iter=0, **given).fit(data)
    assert (model.visible_, model.scaling_, model.learning_rate_) == chosen
    deep = SparseDBN((2, 2), n_iter=0, **given).fit(data)
    assert (deep.visible_, deep.scaling_, deep.layers_[1].scaling_) == (*chosen[:2], "none")


def test_a_run_keeps_its_first_choice_and_a_new_fit_chooses_again():
    model = SparseRBM(2, n_iter=1).partial_fit(COUNTS)
    assert model.partial_fit(COUNTS > 0).visible_ == "gaussian"
    assert model.fit(COUNTS > 0).visible_ == "bernoulli"


@pytest.mark.parametrize(
    ("rows", "n_iter", "steps"), [(50, None, 2000), (201, None, 2010), (9, 3, 27)]
)
def test_the_default_length_is_ten_epochs_or_2000_updates(rows, n_iter, steps):
    model = SparseRBM(2, batch_size=1, n_iter=n_iter).fit(COUNTS[:rows] > 0)
    assert model.n_steps_ == steps


@pytest.mark.parametrize("mu", [0.05, 0.005, 0.001, 0.0001])
def test_the_default_batch_lets_the_targets_reach_mu(mu):
    size = SparseRBM(2, mu=mu, n_iter=0).fit(COUNTS).batch_size_
    assert rank_targets(np.arange(size)[:, None], mu).mean() < 1.3 * mu
    assert SparseRBM(2, mu=mu, phi=0, n_iter=0).fit(COUNTS).batch_size_ == 100


def test_range_is_for_each_column_of_a_table_and_for_all_of_an_image():
    def scaled(data):
        model = SparseRBM(2, scaling="range", n_iter=0).fit(data)
        return model._record.preprocessing.apply(WINE[:, :12])

    table = WINE[:, :12]
    np.testing.assert_allclose(scaled(table), MinMaxScaler().fit_transform(table), atol=1e-6)
    pixels = (table - table.min()) / np.ptp(table)
    np.testing.assert_allclose(scaled(Dataset("", table, image_shape=(3, 4))), pixels, atol=1e-6)


@pytest.mark.parametrize("scaling", ["none", "standardise", "whiten"])
def test_bernoulli_units_refuse_to_learn_other_values(scaling):
    with pytest.raises(ValueError, match=r"need values from 0 to 1.*scaling='range'"):
        SparseRBM(2, visible="bernoulli", scaling=scaling).fit(COUNTS)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("fitted_on", "scaling", "wrong"),
    [
        (COUNTS > 0, "none", 255 * (COUNTS[:1] > 0)),
        (COUNTS > 0, "none", np.where(np.eye(300, 16, 15), -999, COUNTS > 0)),
        (COUNTS, "range", 100 * COUNTS),
        (COUNTS, "log", 1e30 * COUNTS),
        (WINE, "range", WINE * np.where(np.arange(13) == 7, 100, 1)),
    ],
    ids=["bytes", "one sentinel", "other units", "beyond a logarithm", "one column"],
)
def test_no_method_takes_values_far_outside_the_fitted_range(fitted_on, scaling, wrong, kind):
    model = SparseRBM(2, scaling=scaling, n_iter=1).fit(kind(fitted_on))
    deep = SparseDBN((2, 2), scaling=scaling, n_iter=1).fit(kind(fitted_on))
    scores = model.free_energy, model.score_samples, model.log_likelihood, model.score, deep.score
    for method in model.transform, model.gibbs, model.partial_fit, deep.transform, *scores:
        with pytest.raises(ValueError, match="far outside"):
            method(kind(wrong))
    assert model.n_steps_ == -(-len(fitted_on) // 100)


@pytest.mark.parametrize("estimator", [SparseRBM(4, n_iter=2), SparseDBN((4, 2), n_iter=2)])
@pytest.mark.parametrize("scaling", ["none", "range"])
@pytest.mark.parametrize("rows", [1, 2, 50])
def test_a_row_is_clipped_or_refused_whatever_its_neighbours(estimator, scaling, rows):
    table = load_wine(as_frame=True).data
    table = (table - table.min()) / (table.max() - table.min()) if scaling == "none" else table
    model, low, high = estimator.set_params(scaling=scaling).fit(table), *table.hue.quantile([0, 1])

    def last_code(hue):
        X = table[50 - rows : 50].copy()
        X.loc[49, "hue"] = hue
        return model.transform(X)[-1]

    for edge, outwards in (high, high - low), (low, low - high):
        for widths in 1.1, 19.9:
            np.testing.assert_allclose(last_code(edge + widths * outwards), last_code(edge), 1e-4)
        with pytest.raises(ValueError, match=f"Row {rows - 1} has .* in column 'hue'"):
            last_code(edge + 20.1 * outwards)


def test_a_default_code_of_sparse_word_counts_tells_topics_apart_as_an_svd_does():
    random, words = np.random.default_rng(1), 600
    common = 1 / np.arange(1, words + 1)
    chances = 0.7 * common / common.sum() + 0.3 * random.dirichlet(np.full(words, 0.05), 6)
    topics, lengths = random.integers(6, size=1200), 3 + random.lognormal(4, 1.4, 1200)
    counts = sparse.csr_array(random.multinomial(lengths.astype(int), chances[topics]))

    def accuracy(step):
        pipeline = make_pipeline(step, LogisticRegression(max_iter=2000))
        return pipeline.fit(counts[:800], topics[:800]).score(counts[800:], topics[800:])

    assert (
        accuracy(SparseRBM(64, random_state=0)) > accuracy(TruncatedSVD(32, random_state=0)) - 0.05
    )


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_the_log_scaling_is_the_range_of_the_logarithms(kind):
    settings = {"n_components": 4, "n_iter": 3, "random_state": 0}
    logs = np.log1p(COUNTS) / np.log1p(COUNTS).max(axis=0)
    model, twin = SparseRBM(scaling="log", **settings).fit(kind(COUNTS)), SparseRBM(**settings)
    code = twin.fit_transform(logs)
    np.testing.assert_allclose(model.transform(kind(COUNTS)), code, atol=1e-5)
    rebuilt = np.expm1(twin.inverse_transform(code) * np.log1p(COUNTS).max(axis=0))
    np.testing.assert_allclose(model.inverse_transform(code), rebuilt, atol=1e-4)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer, load_digits])
def test_held_out_values_past_the_fitted_range_are_clipped(load):
    train, held = train_test_split(load().data, test_size=0.5, random_state=0)
    scaler, settings = MinMaxScaler().fit(train), {"n_iter": 2, "random_state": 0}
    assert scaler.transform(held).max() > 1.05
    model = SparseRBM(4, **settings).fit(scaler.transform(train))
    expected = model.transform(scaler.transform(held).clip(0, 1))
    np.testing.assert_array_equal(model.transform(scaler.transform(held)), expected)
    own = SparseRBM(4, scaling="range", **settings).fit(train)
    np.testing.assert_allclose(own.transform(held), expected, atol=1e-3)


def test_log_likelihood_takes_its_arguments_in_the_manuals_order(bars):
    model = SparseRBM(2, n_iter=1).fit(bars)
    values, error = model.log_likelihood(bars, True, temperatures=5)
    assert values.shape == (200,)
    assert 0 < error < 1
    for arguments, named in ((100, 5000), {}), ((), {"chains": True}):
        with pytest.raises(ValueError, match="chains"):
            model.log_likelihood(bars, *arguments, **named)


@pytest.mark.parametrize(
    ("settings", "chunk", "message"),
    [({"schedule": "linear"}, WINE, "needs schedule_steps"), ({}, WINE[:1], "larger chunk")],
)
def test_partial_fit_refuses_what_one_chunk_cannot_tell(settings, chunk, message):
    model = SparseRBM(2, **settings)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(chunk)
    assert vars(model) == vars(SparseRBM(2, **settings))


@pytest.mark.parametrize("estimator", [SparseRBM(2, n_iter=0), SparseDBN((2, 2), n_iter=0)])
@pytest.mark.parametrize("names", [list("abc"), [7, 8, 9]])
def test_columns_in_another_order_are_refused_however_they_came(estimator, names):
    frame = pd.DataFrame(WINE[:, :3], columns=names)
    model = estimator.fit(Dataset("", WINE[:, :3], feature_names=tuple(map(str, names))))
    np.testing.assert_array_equal(model.transform(frame), model.transform(WINE[:, :3]))
    turned = frame.iloc[:, ::-1]
    for X in turned, Dataset("", turned.to_numpy(), feature_names=tuple(map(str, turned))):
        with pytest.raises(ValueError, match="order"):
            model.transform(X)
    with pytest.raises(ValueError, match="features"):
        model.transform(WINE)


NEW_REGULARISER = """
from dataclasses import make_dataclass
from explorer.engine.rbm import regularisers
from explorer.engine.settings import setting

kappa = ("kappa", float, setting(0.0, "κ", "A cost.", bounds=(0, 100)))
regularisers.REGULARISERS += (make_dataclass("New", [kappa], frozen=True),)
from explorer import SparseRBM
SparseRBM()
"""


def test_a_new_regulariser_is_told_which_argument_to_add():
    ran = subprocess.run([sys.executable, "-c", NEW_REGULARISER], capture_output=True, text=True)
    assert "Add `kappa=DEFAULT.kappa` to the __init__ of each" in ran.stderr
