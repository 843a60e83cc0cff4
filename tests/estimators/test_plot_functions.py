"""`plot_filters`, `plot_raster` and `plot_ratios`, read by the colours that they paint."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError

import explorer
from explorer.pictures.colours import LIFETIME, POPULATION
from tests.drawn import colours_at, is_painted


@pytest.fixture
def ax():
    return Figure(figsize=(6, 6), layout="constrained").subplots()


def test_a_tile_is_a_filter_in_the_shape_of_the_data_even_after_saving(ax, tmp_path):
    images = explorer.load_data(np.random.default_rng(0).random((40, 3, 5)))
    explorer.save(explorer.SparseRBM(4, n_iter=0).fit(images), tmp_path / "model.rbm")
    model = explorer.load(tmp_path / "model.rbm")
    assert explorer.plot_filters(model, ax) is ax
    greys = np.asarray(ax.images[0].get_array())[:, :, 0]
    tiles = (
        greys.reshape(-1, 4, greys.shape[1] // 6, 6).swapaxes(1, 2).reshape(-1, 4, 6)[:4, :3, :5]
    )
    scaled = model.components_ / abs(model.components_).max(axis=1, keepdims=True)
    np.testing.assert_allclose(tiles.reshape(4, 15) / 127.5 - 1, scaled, atol=0.02)


def test_named_columns_give_named_bars_for_any_librarys_model(ax):
    table = pd.DataFrame(np.random.default_rng(0).random((30, 16))).add_prefix("$gene ")
    explorer.plot_filters(PCA(3).fit(table), ax)
    assert not ax.images and set(table.columns) <= {text.get_text() for text in ax.texts}


def test_a_raster_groups_its_columns_by_label_and_is_black_at_the_largest_count(ax):
    counts = scipy.sparse.csr_array([[8, 0], [0, 4], [2, 0], [0, 0]])
    explorer.plot_raster(counts, labels=pd.Series(["b", "a", "b", "a"]), ax=ax)
    across, down = np.meshgrid([12.5, 37.5, 62.5, 87.5], [-25, -75])
    darkness = 1 - colours_at(ax, across.ravel(), down.ravel())[:, 0].reshape(2, 4)
    np.testing.assert_allclose(darkness, [[0, 0, 1, 0.25], [0.5, 0, 0, 0]], atol=0.02)


def test_ratios_stand_where_the_formula_puts_them(ax):
    code = np.zeros((100, 10))
    code[:22, :7] = 3  # each of 7 units answers 22% of the examples, which use 70% of the units
    explorer.plot_ratios(code, ax)
    assert is_painted(ax, [0.22, 0.22, 0.3], [0.68, 0.72, 0.1], LIFETIME).tolist() == [1, 0, 0]
    assert is_painted(ax, [0.71], [0.22], POPULATION).all()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "Lifetime, of units: mean 0.22, 3 silent",
        "Population, of examples: mean 0.7, 78 silent",
    ]


@pytest.mark.parametrize(
    ("draw", "error", "words"),
    [
        (lambda ax: explorer.plot_filters(explorer.SparseRBM(), ax), NotFittedError, "fitted"),
        (lambda ax: explorer.plot_filters(np.eye(6), ax, image_shape=(2, 2)), ValueError, "6 f"),
        (lambda ax: explorer.plot_ratios([[1, -2]], ax), ValueError, "down to -2"),
        (lambda ax: explorer.plot_ratios([[1, np.nan]], ax), ValueError, "NaN"),
        (lambda ax: explorer.plot_raster(np.eye(3), "ab", ax), ValueError, "each of the 3"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_its_cause(draw, error, words, ax):
    with pytest.raises(error, match=words):
        draw(ax)
