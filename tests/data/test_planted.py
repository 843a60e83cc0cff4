import itertools

import numpy as np
import pytest

from explorer import load_data
from explorer.data.builtin.planted import assemblies
from explorer.data.truth import match_truth


def test_bars_are_unions_of_their_truth():
    bars = load_data("bars")
    assert bars.examples.shape == (4000, 64) and bars.image_shape == (8, 8)
    images = bars.examples.reshape(-1, 8, 8) == 1
    rows, columns = images.all(axis=2), images.all(axis=1)
    assert np.array_equal(images, rows[:, :, None] | columns[:, None, :])
    assert np.array_equal(bars.examples @ bars.truth.T == 8, np.hstack([rows, columns]))
    assert rows.mean() == pytest.approx(1 / 8, abs=0.01)
    assert not np.array_equal(bars.examples, load_data("bars", split="test").examples)
    assert load_data(np.eye(3)).truth is None


def test_only_members_of_one_assembly_covary():
    data = load_data("assemblies")
    assert data.examples.shape == (20_000, 80) and (data.bin_width, data.start_time) == (0.025, 0)
    assert data.truth.sum(axis=1).tolist() == [12] * 8
    pairs = np.triu_indices(80, 1)
    shared, covariance = (data.truth.T @ data.truth)[pairs], np.cov(data.examples.T)[pairs]
    assert covariance[shared == 1].mean() == pytest.approx(0.02 * 0.98 * 0.6**2, rel=0.1)
    assert abs(covariance[shared == 0].mean()) < 1e-4
    assert assemblies(1, "hard", 10).truth.sum(axis=1).tolist() == list(range(6, 21, 2))


def test_the_match_is_the_best_of_all_pairings():
    random = np.random.default_rng(0)
    truth, filters = random.normal(size=(4, 9)), random.normal(size=(6, 9))
    r = np.abs(np.corrcoef(truth, filters)[:4, 4:])
    best = max(itertools.permutations(range(6), 4), key=lambda units: r[range(4), units].sum())
    match = match_truth(truth, filters)
    assert tuple(match.units) == best
    np.testing.assert_allclose(match.correlations, r[range(4), best])


def test_dead_diverged_and_missing_units_recover_nothing():
    truth = np.eye(5)[:4]
    match = match_truth(truth, np.array([np.zeros(5), np.full(5, np.inf), -3 * truth[2]]))
    assert (match.recovered, match.units[2], match.matched.sum()) == (1, 2, 3)
    assert match_truth(truth, np.empty((0, 5))).recovered == 0
