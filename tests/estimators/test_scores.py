"""Reconstruction errors and scores, against scikit-learn's own measures and plain outliers."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import MinMaxScaler, StandardScaler, minmax_scale

from explorer import SparseAutoencoder, SparseDBN, SparseRBM

WINE = load_wine().data
ESTIMATORS = [SparseRBM(8), SparseDBN((8, 4)), SparseAutoencoder(8, mu=0.3, bias="sparsity")]

pytestmark = pytest.mark.filterwarnings("ignore::explorer.runs.diagnosis.PoorModelWarning")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=type)
@pytest.mark.parametrize(
    ("scaling", "scaler"), [("standardise", StandardScaler()), ("range", MinMaxScaler())]
)
def test_errors_and_scores_are_those_of_the_scaled_round_trip(
    estimator, scaling, scaler, monkeypatch
):
    monkeypatch.setattr("explorer.estimators.recorded._CHUNK_ROWS", 25)
    train, held = WINE[::2], 1.2 * WINE[1::2]  # some of which lies outside the fitted range
    model = clone(estimator).set_params(scaling=scaling, n_iter=50, random_state=0).fit(train)
    scaled = scaler.fit(train).transform(held)
    rebuilt = scaler.transform(model.inverse_transform(model.transform(held)))
    errors = np.square(scaled - rebuilt).mean(axis=1)
    np.testing.assert_allclose(model.reconstruction_error(held), errors, rtol=1e-3)
    np.testing.assert_allclose(model.reconstruction_error(held[3:4]), errors[3:4], rtol=1e-3)
    explained = r2_score(scaled, rebuilt, multioutput="variance_weighted")
    assert model.score(held) == pytest.approx(explained, abs=1e-4)
    with pytest.raises(ValueError, match="reconstruction_error"):
        model.score(held[:1])


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=type)
def test_a_grid_search_needs_no_labels_and_prefers_a_model_that_has_learnt(estimator):
    folds = KFold(2, shuffle=True, random_state=0)
    seeded = clone(estimator).set_params(random_state=0)
    search = GridSearchCV(seeded, {"n_iter": [0, 500, 1]}, cv=folds, error_score="raise")
    assert search.fit(WINE).best_params_ == {"n_iter": 500}


@pytest.mark.parametrize("table", [WINE, minmax_scale(WINE)], ids=["gaussian", "bernoulli"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"phi": 0}, {"phi": 0, "lam": 0.3}, {"phi": 0, "penalty": "nair-hinton"}],
    ids=str,
)
def test_rows_far_from_the_mean_score_below_the_data(table, settings):
    model = SparseRBM(64, random_state=0, **settings).fit(table)
    both = np.concatenate([table, 3 * table - 2 * table.mean(axis=0)])
    is_data = np.arange(len(both)) < len(table)
    assert roc_auc_score(is_data, model.score_samples(both)) > 0.97
    assert roc_auc_score(~is_data, model.reconstruction_error(both)) > 0.97


def test_a_row_beyond_the_fitted_range_scores_below_one_at_its_edge(bars):
    model = SparseRBM(4, n_iter=5).fit(bars)
    lit = bars[bars.any(axis=1)]
    assert (model.score_samples(3 * lit) < model.score_samples(lit)).all()


def test_gaussian_units_give_minus_the_free_energy_unless_they_were_ever_biased():
    model = SparseRBM(4, phi=0, n_iter=5).fit(WINE)
    np.testing.assert_array_equal(model.score_samples(WINE), -model.free_energy(WINE))
    model.set_params(phi=0.5).advance(WINE, 5).set_params(phi=0).advance(WINE, 1)
    np.testing.assert_allclose(model.score_samples(WINE), -6.5 * model.reconstruction_error(WINE))
