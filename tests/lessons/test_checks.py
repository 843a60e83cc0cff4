"""Answers as students write them."""

import re

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import rankdata

from explorer import check_answer
from explorer.lessons.checks import EXERCISES

pytestmark = pytest.mark.filterwarnings("error")

DENSE_ROWS = np.repeat([1.0, 0], [3, 7])[:, None] * np.ones(10)
TWO_SPARSE_ROWS = np.vstack([np.repeat(np.eye(2), 5, axis=1), np.zeros((8, 10))])


def places(h):
    return h.argsort().argsort()


RIGHT = [
    ("ratio", lambda x: sum(x) ** 2 / (len(x) * (x @ x))),
    ("selective_not_sparse", DENSE_ROWS.astype(bool).tolist()),
    ("selective_not_sparse", DENSE_ROWS[::-1] * np.linspace(0.7, 1, 10)),
    ("hidden", lambda v, w, b: 1 / (1 + np.exp(-v @ w - b))),
    ("hidden", lambda v, w, b: expit(np.dot(v, w) + b)),
    ("hidden", lambda v, w, b: (1 + np.tanh((v @ w + b) / 2)) / 2),
    ("contrast", lambda v, h, v2, h2: np.dot(v.T / len(v), h) - np.dot(v2.T / len(h), h2)),
    ("targets", lambda h, mu: ((rankdata(h) - 1) / (h.size - 1)) ** ((1 - mu) / mu)),
    ("targets", lambda h, mu: [(sum(h < x) / (len(h) - 1)) ** (1 / mu - 1) for x in h]),
    ("top_k", lambda z, k: rankdata(-z, axis=1) <= k),
    ("unexplained", lambda x, y: np.mean((x - y) ** 2) / np.var(x, axis=0).mean()),
    ("batch_size", 571),
    ("batch_size", np.float64(571)),
]  # fmt: skip

WRONG = [
    ("ratio", lambda x: x.sum() ** 2 / (x * x).sum(), "means, not sums"),
    ("ratio", lambda x: np.mean(x) ** 2 / np.mean(x) ** 2, "brackets"),
    ("ratio", lambda x: (x.sum() / 5) ** 2 / (x * x).mean(), "some inputs only"),
    ("ratio", lambda x: [x, 1], "one array of numbers"),
    ("selective_not_sparse", np.eye(10), "sparse too"),
    ("selective_not_sparse", TWO_SPARSE_ROWS + 1e-6, "sparse too"),
    ("selective_not_sparse", TWO_SPARSE_ROWS + 0.05, "sparse too"),
    ("selective_not_sparse", 1e-6 * DENSE_ROWS, "Silent is not selective"),
    ("selective_not_sparse", DENSE_ROWS.T, "transposed"),
    ("selective_not_sparse", np.ones((10, 10)), "too many examples"),
    ("selective_not_sparse", [[1] * 10, [0] * 9], "10 × 10"),
    ("selective_not_sparse", np.where(DENSE_ROWS, np.inf, 0), "10 × 10"),
    ("hidden", lambda v, w, b: 1 / (1 + np.exp(v @ w + b)), "sign"),
    ("hidden", lambda v, w, b: 1 / (1 + np.exp(-v @ w + b)), "brackets"),
    ("hidden", lambda v, w, b: 1 / 1 + np.exp(-(v @ w + b)), "brackets"),
    ("contrast", lambda v, h, v2, h2: v.T @ h - v2.T @ h2, "divide"),
    ("contrast", lambda v, h, v2, h2: v.T @ h - v2.T @ h2 / len(v), "brackets"),
    ("contrast", lambda v, h, v2, h2: (v.T @ h - v2.T @ h2) / v.shape[1], "1.4 times.*divide by"),
    ("contrast", lambda v, h, v2, h2: (v.T @ h - v2.T @ h2) / 100, "divide by"),
    ("contrast", lambda v, h, v2, h2: (h.T @ v - h2.T @ v2) / len(v), "transposed"),
    ("targets", lambda h, mu: (np.argsort(h) / (len(h) - 1)) ** (1 / mu - 1), "twice"),
    ("targets", lambda h, mu: (np.argsort(h) / len(h)) ** (1 / mu - 1), "twice"),
    ("targets", lambda h, mu: (places(h) / len(h)) ** (1 / mu - 1), "N − 1, so that the top"),
    ("targets", lambda h, mu: (rankdata(h) / len(h)) ** (1 / mu - 1), "from 0"),
    ("targets", lambda h, mu: (places(h) / (len(h) - 1)) ** 1 / mu - 1, "brackets"),
    ("targets", lambda h, mu: (places(h) / (len(h) - 1)) ** (1 / (mu - 1)), "brackets"),
    ("targets", lambda h, mu: (places(h) / len(h) - 1) ** (1 / mu - 1), "brackets"),
    ("targets", lambda h, mu: (places(h) / 5) ** (1 / mu - 1), "some inputs only"),
    ("targets", lambda h, mu: (places(h) / (len(h) - 1)) ** 4, "some inputs only"),
    ("batch_size", 570, r"average 0\.00300\d*[1-9]\d*, which is over"),
    ("batch_size", 572, "smaller batch"),
    ("batch_size", 1500, "smaller batch"),
    ("batch_size", "571", "whole number"),
    ("batch_size", 571.5, "whole number"),
    ("remove_means", lambda x: x - x.mean(axis=1), "raised ValueError.*keepdims"),
    ("remove_means", lambda x: x.T - x.mean(axis=1), "transposed"),
    ("top_k", lambda z, k: rankdata(-z, axis=0) <= k, "axis 1"),
    ("top_k", lambda z, k: np.argsort(-z) < k, "twice"),
    ("unexplained", lambda x, y: np.mean((x - y) ** 2) / np.var(x), "axis 0"),
    ("l1_rate", np.mean, "mean activity"),
    ("sparse_response", lambda h, lam: h - lam, "chain rule"),
    ("sparse_response", lambda h, lam: h - lam * h * 1 - h, "brackets"),
    ("label_targets", lambda labels, _, n: np.eye(n)[labels], r"shape is \(4, 3\), not \(4, 6\)"),
]  # fmt: skip


@pytest.mark.parametrize(("exercise", "answer"), RIGHT)
def test_a_right_answer_passes_in_any_form(exercise, answer):
    assert check_answer(exercise, answer)


@pytest.mark.parametrize(("exercise", "answer", "hint"), WRONG)
def test_a_plausible_wrong_answer_gets_a_useful_hint(exercise, answer, hint):
    feedback = check_answer(exercise, answer)
    assert not feedback
    assert re.search(hint, feedback.message)


@pytest.mark.parametrize("exercise", EXERCISES)
def test_no_answer_gives_a_traceback(exercise):
    for answer in None, "text", {}, [[1], [1, 2]], np.nan, 10**30, 1j, print, lambda *_: "text":
        assert not check_answer(exercise, answer)
