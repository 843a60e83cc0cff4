"""The CPU's fast paths against the plain formulas, and the quality of the noise."""

import os
import threading

import numpy as np
import pytest
from scipy import special, stats
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from explorer.engine import threads
from explorer.engine.kernels import cpu
from explorer.engine.kernels.compiled.vectors import TILE
from explorer.engine.kernels.cpu import CpuKernels
from explorer.engine.kernels.generic import Kernels
from explorer.engine.noise import Noise

FAST, PLAIN = CpuKernels(), Kernels(np)
random = np.random.default_rng(0)


@pytest.mark.parametrize(
    "shape", [(1, 1, TILE), (100, 784, 144), (37, 107, TILE + 1), (5, 1000, 161), (300, 17, 1000)]
)
@pytest.mark.parametrize("density", [0, 0.15, 1])
@pytest.mark.parametrize("order", "CF")
def test_the_sparse_product_is_the_dense_one(shape, density, order, monkeypatch):
    monkeypatch.setattr(cpu, "SMALL", 0)
    monkeypatch.setattr(cpu, "SPARSE", 1)
    rows, inner, columns = shape
    left = (random.normal(size=(rows, inner)) * (random.random((rows, inner)) < density)).astype(
        np.float32, order
    )
    right = random.normal(size=(inner, columns)).astype(np.float32)
    for laid_out in right, np.asfortranarray(right):
        result = FAST.product(left, laid_out, np.full((rows, columns), np.nan, np.float32))
        np.testing.assert_allclose(result, left.astype(float) @ right, atol=3e-4)


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (100, 100, 784), (13, 50, 131), (8, 3, 17), (210, 105, 19)]
)
@pytest.mark.parametrize("density", [0, 0.15, 0.4, 1])
def test_the_fast_gradient_is_the_formula_for_phases_of_any_size(shape, density, monkeypatch):
    monkeypatch.setattr(cpu, "SMALL", 0)
    *counts, width = shape
    v_pos, v_neg = (
        np.float32(random.normal(size=(n, width)) * (random.random((n, width)) < density))
        for n in counts
    )
    s, h_neg = (random.random((n, 91), np.float32) for n in counts)
    products, means = np.full((width, 91), np.nan, np.float32), np.empty(width, np.float32)
    FAST.contrast_products(v_pos, s, v_neg, h_neg, 0.3, products)
    FAST.contrast_means(v_pos, v_neg, 0.3, means)
    expected = v_pos.T @ s / len(s) - v_neg.T @ h_neg / len(h_neg)
    np.testing.assert_allclose(products, 0.3 * expected, atol=1e-6)
    np.testing.assert_allclose(means, 0.3 * (v_pos.mean(axis=0) - v_neg.mean(axis=0)), atol=1e-6)


@pytest.mark.parametrize("density", [0.05, 0.3, 1])
def test_an_autoencoders_products_are_the_formulas(density):
    code = np.float32(random.random((109, 250)) * (random.random((109, 250)) < density))
    residuals, decoder = (random.normal(size=(n, 75)).astype(np.float32) for n in code.shape)
    FAST.transposed_product(code, residuals, out := np.full_like(decoder, np.nan))
    np.testing.assert_allclose(out, code.T @ residuals, atol=1e-4)
    wanted = FAST.product_where(code, residuals, decoder)
    np.testing.assert_allclose(wanted, residuals @ decoder.T * (code > 0), atol=1e-4)


def test_work_on_the_side_takes_a_thread_only_if_one_is_allowed():
    for count in 1, 2:
        with threadpool_limits(count):
            assert (FAST.meanwhile(threading.get_ident)() == threading.get_ident()) == (count == 1)


def test_the_number_of_threads_changes_no_bit():
    left = (random.random((200, 784)) < 0.2).astype(np.float32)
    right = random.normal(size=(784, 1001)).astype(np.float32)
    results = []
    for count in 1, 2, 3:
        with threadpool_limits(count):
            inputs = FAST.product(left, right)
            targets, change = FAST.rank_targets(inputs, 0.05, (1, 0)), np.empty_like(right)
            FAST.contrast_products(left, targets, left[::-1].copy(), inputs, 0.1, change)
            weights, velocity = right.copy(), -right
            FAST.ascend(weights.ravel(), velocity.ravel(), change.ravel(), 0.9, 0.1, 783 * 1001)
            results.append(np.concatenate([inputs, targets, change, weights, velocity]))
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_array_equal(results[0], results[2])


def test_small_steps_hold_the_blas_to_one_thread_until_the_last_of_them_ends():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        with FAST.threads_for(100 * 784 * 1000):
            assert blas_threads() == {2}
        first, second = (FAST.threads_for(100 * 784 * 144) for _ in range(2))
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert min(blas_threads()) == 1
        assert blas_threads() == {2}


@pytest.mark.parametrize(("limit", "parts"), [("", 4), ("2", 2), ("1", 1), ("many", 4)])
def test_a_blas_that_cannot_be_seen_leaves_every_core_in_use(monkeypatch, limit, parts):
    monkeypatch.setattr(threads, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    ranges = []
    with threads.ONE_BLAS_THREAD:
        threads.in_parts(lambda *bounds: ranges.append(range(*bounds)), 100, 8)
    assert len(ranges) == parts
    assert sorted(item for each in ranges for item in each) == list(range(100))


def test_the_fused_sigmoid_is_as_exact_as_float32():
    inputs = np.linspace(-29, 29, 101 * 999, dtype=np.float32).reshape(101, 999)
    bias = random.uniform(-1, 1, 999).astype(np.float32)
    summed = inputs + bias
    result = FAST.activate(inputs, bias)
    np.testing.assert_array_equal(inputs, summed)
    np.testing.assert_allclose(result, special.expit(summed.astype(float)), rtol=5e-7)


def test_the_fused_sigmoid_takes_extremes_as_the_formula_does():
    inputs = np.tile(np.float32([-np.inf, -1e30, -1000, 0, 1000, 1e30, np.inf, np.nan]), (999, 1))
    fast, plain = (each.activate(inputs.copy(), np.zeros(8, np.float32)) for each in (FAST, PLAIN))
    np.testing.assert_allclose(fast, plain, rtol=5e-7)


@pytest.mark.parametrize("order", "CF")
def test_fused_sampling_draws_the_formulas_states(order):
    probabilities = random.random((101, 99)).round(1).astype(np.float32, order)
    np.testing.assert_array_equal(
        FAST.bernoulli(probabilities, 7), PLAIN.bernoulli(probabilities, 7)
    )


def test_a_product_narrower_than_a_tile_is_right():
    left, right = np.eye(100, dtype=np.float32), random.random((100, 71), np.float32)
    np.testing.assert_array_equal(FAST.product(left, right), right)


def test_the_fused_update_decays_only_the_weights():
    values, velocity, change = random.normal(size=(3, 5001)).astype(np.float32)
    expected = 0.9 * velocity + change - 0.1 * values * (np.arange(5001) < 4000)
    before = values.copy()
    FAST.ascend(values, velocity, change, 0.9, 0.1, 4000)
    np.testing.assert_allclose(velocity, expected, atol=1e-6)
    np.testing.assert_allclose(values, before + expected, atol=1e-6)


@pytest.mark.parametrize("count", [3, 5000])
def test_random_words_are_splitmix64s_published_sequence(count):
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert FAST.random_words(count, 1234567)[:3].tolist() == published
    np.testing.assert_array_equal(
        FAST.random_words(count, 2**64 - 1), PLAIN.random_words(count, 2**64 - 1)
    )


def test_draws_are_uniform_normal_and_independent():
    assert stats.kstest(FAST.uniform((100_001,), 5), "uniform").pvalue > 0.001
    noise = Noise(FAST, 0, 0)
    draws = [
        each.normal((50_000,)) for each in (noise, noise, Noise(FAST, 0, 1), Noise(FAST, 1, 0))
    ]
    assert draws[0].dtype == np.float32
    assert stats.kstest(draws[0], "norm").pvalue > 0.001
    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 0.02
