import numpy as np
import pytest

from explorer import SparseRBM, load_data
from explorer.engine.rbm.regularisers import smoothed, torus_shape
from explorer.pictures.tiles import grid_columns


def distances(units):
    """Between every two tiles of a mosaic whose opposite edges are joined."""
    columns = grid_columns(units)
    sides = np.array([-(-units // columns), columns])
    places = np.array([divmod(unit, columns) for unit in range(units)])
    apart = abs(places[:, None] - places)
    return np.hypot(*np.minimum(apart, sides - apart).T)


@pytest.mark.parametrize("width", [1e-300, 0.6, 2.5])
@pytest.mark.parametrize("units", [1, 2, 16, 23, 50])
def test_the_blur_is_a_gaussian_on_the_mosaics_torus(units, width):
    h = np.random.default_rng(0).random((3, units), np.float32)
    weights = np.exp(-0.5 * np.minimum(distances(units) / width, 100) ** 2)
    np.testing.assert_allclose(smoothed(np, h, width), h @ weights / weights.sum(0), atol=1e-5)
    assert torus_shape(units)[1] == grid_columns(units)


def test_neighbours_come_to_cover_the_same_pixels_and_only_with_topography():
    patches, apart = load_data("photos", patch_size=10, n_patches=5000), distances(60)

    def near_and_far(topography):
        settings = {"visible": "gaussian", "scaling": "whiten", "whitening": 3, "random_state": 0}
        model = SparseRBM(60, mu=0.08, phi=1, topography=topography, n_iter=8, **settings)
        alike = np.corrcoef(model.fit(patches).components_ ** 2)
        return alike[apart == 1].mean(), alike[apart >= 4].mean()

    (near, far), (plain_near, plain_far) = near_and_far(1), near_and_far(0)
    assert near > 0.25
    assert abs(far) < 0.1
    assert abs(plain_near - plain_far) < 0.06
