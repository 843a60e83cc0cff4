import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from explorer.data.truth import best_pairs


@pytest.mark.parametrize("seed", range(40))
def test_the_pairing_is_as_good_as_scipys(seed):
    random = np.random.default_rng(seed)
    gains = random.random(random.integers(1, 30, 2)).round(seed % 3)  # rounding makes ties
    rows, columns = best_pairs(gains)
    assert len(set(rows)) == len(set(columns)) == min(gains.shape)
    best = gains[linear_sum_assignment(gains, maximize=True)].sum()
    assert gains[rows, columns].sum() == pytest.approx(best)
