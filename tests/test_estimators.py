import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from explorer import DivergenceError, SparseDBN, SparseRBM, activity_ratio, load_data
from explorer.recipe import SETTINGS


@pytest.mark.filterwarnings("ignore:Bernoulli visible units")
@parametrize_with_checks([SparseRBM(), SparseDBN((6, 3))])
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
    own_default = {"seed", "n_components", "learning_rate", "holdout"}
    assert all(
        arguments[n].default == s.default for n, s in SETTINGS.items() if n not in own_default
    )


def test_in_a_pipeline_its_code_beats_pixels(digits):
    x, y = digits.examples, digits.labels

    def accuracy(*steps):
        return (
            make_pipeline(*steps, LogisticRegression(max_iter=300))
            .fit(x[:4000], y[:4000])
            .score(x[4000:], y[4000:])
        )

    assert accuracy(SparseRBM(random_state=0)) > accuracy() + 0.02


def test_lower_mu_and_higher_lambda_give_sparser_codes(digits):
    def ratio(**settings):
        model = SparseRBM(100, n_iter=6, random_state=0, **settings).fit(digits)
        return activity_ratio(model.transform(digits), 1).mean()

    assert ratio(mu=0.02) < ratio(mu=0.1) < ratio(phi=0) > ratio(phi=0, lam=0.3)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("scaling", ["none", "range"])
def test_a_sparse_matrix_learns_what_its_dense_twin_does(bars, kind, scaling):
    dense, packed = (
        SparseRBM(8, scaling=scaling, holdout=0.1, random_state=0).fit(x)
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
    with pytest.warns(UserWarning, match="scaling='range'"):
        SparseRBM(4, n_iter=0).fit(255 * bars)
    with pytest.raises(ValueError, match="limit of 200,000,000"):
        SparseRBM(10**6).fit(np.zeros((2, 784)))


def test_reconstructions_come_back_in_the_datas_units(bars):
    counts = 50 + 20 * bars
    model = SparseRBM(
        16, phi=0, visible="gaussian", scaling="standardise", n_iter=200, random_state=0
    ).fit(counts)
    assert np.abs(model.inverse_transform(model.transform(counts)) - counts).mean() < 2


def test_a_dbn_is_rbms_trained_on_each_others_codes(bars):
    deep = SparseDBN((12, 8, 4), phi=0, lam=[0.1, 0, 0.2], scaling="range", random_state=5).fit(
        9 * bars
    )
    code = 9 * bars
    for depth, (size, lam) in enumerate([(12, 0.1), (8, 0), (4, 0.2)]):
        scaling = "none" if depth else "range"
        code = SparseRBM(
            size, phi=0, lam=lam, scaling=scaling, random_state=5 + depth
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
