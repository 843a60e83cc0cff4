import numpy as np
import pytest

from explorer import activity_ratio, rank_targets
from explorer.engine.kernels.cpu import CpuKernels, sorting_network
from explorer.engine.metrics import Activity, class_entropy, code_entropy
from explorer.engine.ranking import DOMAINS, attainable_mean, ranked_axes
from tests.engine import oracles

every_domain = pytest.mark.parametrize("bias", DOMAINS)


def values(shape, decimals=9):
    return np.random.default_rng(0).normal(size=shape).round(decimals).astype(np.float32)


@every_domain
@pytest.mark.parametrize("decimals", [9, 1, 0])
@pytest.mark.parametrize("shape", [(2, 2), (7, 13), (67, 71)])
def test_both_paths_match_counting(shape, decimals, bias):
    x = values(shape, decimals)  # rounding makes ties, and −0
    expected = oracles.targets(x, 0.1, bias)
    np.testing.assert_allclose(rank_targets(x, 0.1, bias), expected, atol=1e-7)
    np.testing.assert_allclose(
        CpuKernels().rank_targets(x, 0.1, DOMAINS[bias]), expected, atol=1e-7
    )


@pytest.mark.parametrize("count", range(1, 14))
def test_the_network_sorts_every_row_of_bits_and_so_sorts_anything(count):
    bits = np.arange(2**count) >> np.arange(count)[:, None] & 1
    expected = np.sort(bits, axis=0)
    for low, high in sorting_network(count):
        bits[low], bits[high] = bits[low] & bits[high], bits[low] | bits[high]
    np.testing.assert_array_equal(bits, expected)


AWKWARD = {
    "all equal": lambda x: 0 * x,
    "probabilities": lambda x: np.exp(-abs(20 * x)),
    "an outlier": lambda x: np.where(x == x.max(), 1e30, x),
    "infinities": lambda x: np.where(abs(x) > 2, x * np.inf, x),
    "huge": lambda x: x / abs(x).max() * 3e38,
    "tiny": lambda x: x * 1e-42,
}


@every_domain
@pytest.mark.parametrize("kind", AWKWARD)
def test_values_that_share_a_coarse_key_are_still_ranked_exactly(kind, bias):
    x = AWKWARD[kind](values((43, 150)))
    fast = CpuKernels().rank_targets(x, 0.3, DOMAINS[bias])
    np.testing.assert_allclose(fast, rank_targets(x, 0.3, bias), atol=1e-7)


@every_domain
@pytest.mark.parametrize("shape", [(2, 1 << 15), (1 << 15, 2), (1, 5000), (9, 1025)])
def test_the_longest_rows_fit_their_keys(shape, bias):
    x = values(shape, 3)
    fast = CpuKernels().rank_targets(x, 0.3, ranked_axes(shape, bias))
    np.testing.assert_allclose(fast, rank_targets(x, 0.3, bias), atol=1e-7)


@every_domain
@pytest.mark.parametrize("decimals", [9, 0])
def test_shuffling_only_shuffles_the_targets(bias, decimals):
    x, random = values((100, 144), decimals), np.random.default_rng(1)
    x[50:55] = x[0]
    shuffle = np.ix_(random.permutation(100), random.permutation(144))
    np.testing.assert_array_equal(
        rank_targets(x[shuffle], 0.001, bias), rank_targets(x, 0.001, bias)[shuffle]
    )


@pytest.mark.parametrize(
    ("count", "mu", "mean"),
    [
        (100, 0.001, 0.010),
        (100, 0.01, 0.016),
        (100, 0.05, 0.055),
        (1000, 0.001, 0.0016),
        (1000, 0.05, 0.0505),
    ],
)
def test_the_attainable_mean_is_above_mu(count, mu, mean):
    assert rank_targets(values((count, 20)), mu).mean() == pytest.approx(mean, rel=0.03)
    assert attainable_mean((count, 20), mu, "both") == pytest.approx(mean, rel=0.03)
    assert attainable_mean((20, count), mu, "sparsity") == pytest.approx(mean, rel=0.03)


def test_a_small_mu_still_picks_each_units_best_example_and_makes_no_subnormals():
    targets = rank_targets(values((100, 144)), 0.001)
    assert ((targets == 1).sum(axis=0) == 1).all()
    assert targets[targets > 0].min() > np.finfo(np.float32).tiny


def test_a_lone_example_has_no_lifetime_rank():
    np.testing.assert_allclose(rank_targets([[3, 1, 2]], 0.5), [[1, 0, 0.5]])
    np.testing.assert_allclose(rank_targets([[3, 1, 2]], 0.25, "selectivity"), [[0.25] * 3])


@pytest.mark.parametrize(
    "arguments",
    [([1, 2], 0.1), ([[np.nan, 1]], 0.1), ([[1, 2]], 0), ([[1, 2]], 1), ([[1, 2]], 0.1, "rows")],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match=r"activations|mu|bias"):
        rank_targets(*arguments)


def test_the_activity_ratio_is_equation_12():
    x = np.array([[1, 1, 0], [0, 1, 0], [0, 1, 0], [0, 1, 0]])
    np.testing.assert_allclose(activity_ratio(x, 0), [0.25, 1, np.nan])
    np.testing.assert_allclose(activity_ratio(x, 1), [2 / 3, 1 / 3, 1 / 3, 1 / 3])
    np.testing.assert_allclose(activity_ratio(x * 1e-200, 0), [0.25, 1, np.nan])
    assert activity_ratio(np.array([200, 100], np.uint8)) == pytest.approx(0.9)


def test_silent_and_always_on_units_are_counted_apart():
    code = np.array([[1, 1e-6, 0.99], [1e-9, 1e-6, 0.99], [1e-9, 1e-6, 0.99], [1e-9, 1e-6, 0.99]])
    summary = Activity(code).summary()
    assert (summary["silent"], summary["always_on"]) == (1, 1)
    assert summary["lifetime"] == pytest.approx(0.25)


def test_an_example_is_unanswered_only_if_no_unit_answers_it():
    code = np.zeros((3, 40))
    code[0, 0], code[1, :4], code[2] = 0.06, 0.5, 0.04
    activity = Activity(code)
    np.testing.assert_allclose(activity.population, [1 / 40, 4 / 40, np.nan])
    summary = activity.summary()
    assert (summary["population"], summary["population_sd"]) == pytest.approx((2.5 / 40, 1.5 / 40))


def test_entropies_are_in_bits():
    code = np.array([[1, 0.5], [0, 0.5], [0, 0.5], [0, 0.5]])
    assert class_entropy(code, np.arange(4)) == pytest.approx((0 + 2) / 2)
    assert code_entropy(code) == pytest.approx(0.8113 + 1, abs=1e-4)
