"""Notebook 3 trains with the student's own functions, so every right form must work there."""

from pathlib import Path
from unittest.mock import Mock

import nbformat
import numpy as np
import pytest
from scipy.special import expit
from skimage.util import montage

import explorer

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "3-contrastive-divergence.ipynb"

HIDDEN = [
    lambda v, W, b: 1 / (1 + np.exp(-v @ W - b)),
    lambda v, W, b: 1 / (1 + np.exp(v @ -W - b)),
    lambda v, W, b: expit(np.dot(v, W) + b),
    lambda v, W, b: (1 + np.tanh((W.T @ v.T).T / 2 + b / 2)) / 2,
    lambda v, W, b: np.array([1 / (1 + np.e ** (-b - row @ W)) for row in v]),
]
CONTRAST = [
    lambda v, h, v2, h2: (-v2.T @ h2 + v.T @ h) / v.shape[0],
    lambda v, h, v2, h2: (np.einsum("ni,nj", v, h) - np.einsum("ni,nj", v2, h2)) / len(h),
]


def trained_weights(digits, hidden, contrast):
    [cell] = (each.source for each in nbformat.read(NOTEBOOK, 4).cells if "W += " in each.source)
    names = {"np": np, "explorer": explorer, "montage": montage, "plt": Mock()}
    names |= {"digits": digits.examples, "hidden": hidden, "contrast": contrast}
    exec(cell, names := {**names, "range": lambda _: range(3)})
    return names["W"]


@pytest.mark.parametrize("contrast", CONTRAST)
@pytest.mark.parametrize("hidden", HIDDEN)
def test_every_right_form_trains_the_same_weights(digits, hidden, contrast):
    expected = trained_weights(
        digits,
        lambda v, W, b: 1 / (1 + np.exp(-(v @ W + b))),
        lambda v, h, v2, h2: (v.T @ h - v2.T @ h2) / len(v),
    )
    np.testing.assert_allclose(trained_weights(digits, hidden, contrast), expected, atol=1e-6)
