import inspect
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from explorer import (
    DivergenceError,
    SparseAutoencoder,
    SparseDBN,
    SparseRBM,
    activity_ratio,
    load_data,
    rank_targets,
)
from explorer.runs.families import ANY_SETTINGS

# Tiny models are often useless. test_diagnosis.py checks when that is said.
pytestmark = pytest.mark.filterwarnings("ignore::explorer.runs.diagnosis.PoorModelWarning")


@parametrize_with_checks(
    [SparseRBM(n_iter=10), SparseDBN((6, 3), n_iter=10), SparseAutoencoder(20, mu=0.2, n_iter=10)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_has_all_of_bernoulli_rbms_surface(bars):
    theirs = BernoulliRBM(8, n_iter=1)
    theirs.partial_fit(bars)
    ours = SparseRBM(**theirs.get_params()).partial_fit(bars)
    assert [name for name in dir(theirs) if name[0] != "_" and not hasattr(ours, name)] == []
    theirs.components_, theirs.intercept_hidden_ = ours.components_, ours.intercept_hidden_
    theirs.intercept_visible_ = ours.intercept_visible_
    np.testing.assert_allclose(ours.transform(bars), theirs.transform(bars), atol=1e-6)
    np.testing.assert_allclose(ours.free_energy(bars), theirs._free_energy(bars), atol=1e-4)
    assert ours.gibbs(bars).dtype == theirs.gibbs(bars).dtype
    assert ours.h_samples_.shape == theirs.h_samples_.shape


@pytest.mark.parametrize("estimator", [SparseRBM, SparseDBN])
def test_every_setting_is_an_argument_with_the_tables_default(estimator):
    arguments = inspect.signature(estimator).parameters
    own_default = {"seed", "n_components", "learning_rate", "schedule_steps", "holdout"}
    own_default |= {"visible", "scaling", "batch_size"}
    assert all(
        arguments[n].default == s.default for n, s in ANY_SETTINGS.items() if n not in own_default
    )


def test_in_a_pipeline_its_code_beats_pixels(digits):
    x, y = digits.examples, digits.labels

    def accuracy(*steps):
        return (
            make_pipeline(*steps, LogisticRegression(max_iter=300))
            .fit(x[:4000], y[:4000])
            .score(x[4000:], y[4000:])
        )

    assert accuracy(SparseRBM(n_iter=10, random_state=0)) > accuracy() + 0.02


def test_lower_mu_and_higher_lambda_give_sparser_codes(digits):
    def ratio(**settings):
        model = SparseRBM(100, n_iter=6, random_state=0, **settings).fit(digits)
        return activity_ratio(model.transform(digits), 1).mean()

    assert ratio(mu=0.02) < ratio(mu=0.1) < ratio(phi=0) > ratio(phi=0, lam=0.3)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("scaling", ["none", "range", "binary"])
def test_a_sparse_matrix_learns_what_its_dense_twin_does(bars, kind, scaling):
    dense, packed = (
        SparseRBM(8, scaling=scaling, holdout=0.1, n_iter=10, random_state=0).fit(x)
        for x in (bars, kind(bars))
    )
    np.testing.assert_allclose(packed.transform(kind(bars)), dense.transform(bars), atol=1e-5)


@pytest.mark.parametrize("persistent", [False, True])
def test_partial_fit_learns_from_chunks_of_any_size(bars, persistent):
    model = SparseRBM(
        8, mu=0.3, batch_size=10, learning_rate=0.02, persistent=persistent, random_state=0
    )
    before = model.partial_fit(bars[:13]).score_samples(bars).mean()
    for _ in range(15):
        for chunk in np.split(bars, [1, 12, 25]):
            model.partial_fit(chunk)
    assert model.score_samples(bars).mean() > before / 2


@pytest.mark.parametrize(
    "settings", [{}, {"scaling": "range"}, {"scaling": "standardise"}], ids=str
)
def test_no_method_makes_a_sparse_matrix_dense(settings, monkeypatch):
    monkeypatch.setattr("explorer.estimators.recorded._CHUNK_VALUES", 1 << 16)
    monkeypatch.setattr("explorer.data.preprocessing._CHUNK_VALUES", 1 << 16)
    monkeypatch.setattr("explorer.runs.training_data.MEASURED_SPARSE_VALUES", 1 << 16)
    X = sparse.random_array((1500, 2000), density=0.002, format="csr", random_state=0)

    def use(X):
        model = SparseRBM(2, n_iter=1, batch_size=30, learning_rate=1e-4, **settings).fit(X)
        for method in model.partial_fit, model.transform, model.free_energy, model.score_samples:
            method(X)
        model.log_likelihood(X, chains=2, temperatures=2, reverse=True)
        SparseDBN((2, 2), n_iter=0, **settings).fit(X).codes(X)
        activity_ratio(X, 0)

    use(X[:200])  # so that compiling is not counted
    tracemalloc.start()
    try:
        use(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.5 * 1500 * 2000 * 4


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_matrix_has_its_dense_twins_activity_ratio(kind, axis):
    dense = np.array([[0, 0, 0, 0], [1e-200, 0, 3e-200, 0], [2, 0, 0, 5]])
    np.testing.assert_allclose(activity_ratio(kind(dense), axis), activity_ratio(dense, axis))


def test_partial_fit_sees_every_row_whatever_came_before():
    seen = []

    def noting(h, rows):
        seen.extend(rows)
        return h

    model, X = SparseRBM(2, targets=noting), np.random.default_rng(0).random((1000, 3))
    for count in 500, 1000, 130, 777:
        seen.clear()
        model.partial_fit(X[:count])
        assert set(seen) == set(range(count))


def test_partial_fit_keeps_the_mean_of_all_its_chunks(bars):
    model = SparseRBM(2, batch_size=1)
    for chunk in np.split(bars[:40], [1, 11]):
        model.partial_fit(chunk)
    np.testing.assert_allclose(model._record.data_mean, bars[:40].mean(axis=0), atol=1e-6)


def test_a_linear_schedule_lasts_n_iter_epochs_however_they_are_made(bars):
    def model(**settings):
        return SparseRBM(4, schedule="linear", batch_size=30, n_iter=3, random_state=0, **settings)

    pieces = model().partial_fit(bars).partial_fit(bars).partial_fit(bars)
    for twin in pieces, model(schedule_steps=21).advance(bars, 21):
        np.testing.assert_array_equal(twin.components_, model().fit(bars).components_)
    with pytest.raises(ValueError, match=r"falls to 0 at step 21.*schedule_steps"):
        pieces.partial_fit(bars)
    with pytest.warns(UserWarning, match="fell to 0 at step 21.*schedule_steps"):
        pieces.set_params(schedule_steps=21).partial_fit(bars)


@pytest.mark.parametrize(
    "estimator", [SparseRBM(4, n_iter=2), SparseDBN((4, 3), n_iter=2)], ids=["rbm", "dbn"]
)
@pytest.mark.parametrize(
    ("settings", "value", "error"),
    [
        ({}, np.nan, ValueError),
        ({"mu": 7}, 0.1, ValueError),
        ({"scaling": "whiten"}, 0.1, ValueError),
        ({"targets": lambda h, _: h + 1}, 0.1, ValueError),
        ({"visible": "gaussian", "learning_rate": 1e6, "n_iter": 9}, 0.1, DivergenceError),
    ],
)
def test_a_refused_refit_leaves_the_fitted_model(bars, estimator, settings, value, error):
    frame = pd.DataFrame(bars).add_prefix("pixel")
    model = clone(estimator).fit(frame)
    code = model.transform(frame)
    with pytest.raises(error):
        model.set_params(**settings).fit(pd.DataFrame(np.full((20, 5), value)).add_prefix("x"))
    np.testing.assert_array_equal(model.transform(frame), code)


def test_a_refused_upper_layer_leaves_the_whole_fitted_network(bars):
    model = SparseDBN((4, 3), n_iter=2).fit(bars)
    code = model.transform(bars)
    with pytest.raises(ValueError, match="mu"):
        model.set_params(mu=[0.1, 7]).fit(bars)
    np.testing.assert_array_equal(model.transform(bars), code)


def test_masked_values_are_refused_and_an_empty_mask_is_not(bars):
    model = SparseRBM(16, n_iter=1).fit(np.ma.masked_array(bars, False))
    methods = model.fit, model.partial_fit, model.transform, model.inverse_transform, model.gibbs
    for method in *methods, SparseDBN().fit, activity_ratio, lambda x: rank_targets(x, 0.1):
        with pytest.raises(ValueError, match="16 of the values are masked"):
            method(np.ma.masked_array(bars, np.eye(*bars.shape)))


@pytest.mark.parametrize("kind", [np.array, list, pd.Series])
def test_gibbs_takes_one_example(bars, kind):
    one, many = (SparseRBM(4, n_iter=1, random_state=0).fit(bars) for _ in range(2))
    np.testing.assert_array_equal(one.gibbs(kind(bars[3])), many.gibbs(bars[3:4])[0], strict=True)


def test_assigned_weights_are_used(bars):
    model = SparseRBM(4, n_iter=1).fit(bars)
    model.components_, model.intercept_hidden_[:] = np.zeros((4, 16)), 0
    np.testing.assert_allclose(model.transform(bars), 0.5)


def test_own_targets_teach_units_the_labels(digits):
    def one_unit_a_class(h, rows):
        return np.eye(10)[digits.labels[rows]]

    model = SparseRBM(10, phi=1, targets=one_unit_a_class, holdout=0.2, n_iter=3, random_state=0)
    assert (model.fit_transform(digits).argmax(axis=1) == digits.labels).mean() > 0.7


@pytest.mark.parametrize(
    ("targets", "message"),
    [(lambda h, _: h.T, "examples × units"), (lambda h, _: h + 1, "from 0 to 1")],
)
def test_bad_targets_are_explained(bars, targets, message):
    with pytest.raises(ValueError, match=message):
        SparseRBM(4, targets=targets).fit(bars)


def test_a_diverged_model_keeps_usable_weights(bars):
    model = SparseRBM(visible="gaussian", learning_rate=5)
    with pytest.raises(DivergenceError, match="learning_rate"):
        model.fit(bars)
    assert np.isfinite(model.transform(bars)).all()


def test_unscaled_data_and_huge_models_are_called_out(bars):
    with pytest.raises(ValueError, match="scaling='range'"):
        SparseRBM(4, visible="bernoulli", scaling="none", n_iter=0).fit(255 * bars)
    with pytest.raises(ValueError, match="limit of 200,000,000"):
        SparseRBM(10**6).fit(np.zeros((2, 784)))


def test_reconstructions_come_back_in_the_datas_units(bars):
    counts = 50 + 20 * bars
    model = SparseRBM(
        16, phi=0, visible="gaussian", scaling="standardise", n_iter=200, random_state=0
    ).fit(counts)
    assert np.abs(model.inverse_transform(model.transform(counts)) - counts).mean() < 2


def test_a_dbn_is_rbms_trained_on_each_others_codes(bars):
    deep = SparseDBN(
        (12, 8, 4), phi=0, lam=[0.1, 0, 0.2], scaling="range", n_iter=9, random_state=5
    ).fit(9 * bars)
    code = 9 * bars
    for depth, (size, lam) in enumerate([(12, 0.1), (8, 0), (4, 0.2)]):
        scaling = "none" if depth else "range"
        code = SparseRBM(
            size, phi=0, lam=lam, scaling=scaling, n_iter=9, random_state=5 + depth
        ).fit_transform(code)
    np.testing.assert_array_equal(deep.transform(9 * bars), code)
    assert [each.shape[1] for each in deep.codes(bars)] == [12, 8, 4]
    assert deep.features().shape == (4, 16)
    np.testing.assert_array_equal(deep.features(0), deep.layers_[0].components_)
    with pytest.raises(ValueError, match="2 values for 3 layers"):
        deep.set_params(lam=[0, 0]).fit(bars)


def test_a_dbn_reconstructs_and_samples_the_datas_structure(bars):
    deep = SparseDBN((16, 12), phi=0, batch_size=20, n_iter=100, random_state=0).fit(
        pd.DataFrame(bars)
    )
    assert np.abs(deep.inverse_transform(deep.transform(bars)) - bars).mean() < 0.05
    rows = deep.sample(200).reshape(200, 4, 4)
    assert rows.std(axis=2).mean() < 0.05 < rows.mean() < 0.7


def test_the_learning_curve_ends_at_the_models_own_error():
    X = load_data("digits").examples[:100]
    model = SparseRBM(100, n_iter=50, random_state=0).fit(X)
    code = model.transform(X)
    error = np.mean((X - model.inverse_transform(code)) ** 2)
    np.testing.assert_allclose(model.history_["error"], [error], rtol=1e-4)
    np.testing.assert_allclose(model.history_["mean_activity"], [code.mean()], rtol=1e-4)
