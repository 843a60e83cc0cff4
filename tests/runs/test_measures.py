import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

from explorer.engine.devices import select_backend
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.visible import VISIBLE_UNITS
from explorer.runs.measures import measure_model


def test_the_measures_of_a_model_built_by_hand(bars):
    truth = np.repeat(np.eye(4), 4, axis=1)
    rbm = RBM.untrained(select_backend("cpu"), VISIBLE_UNITS["bernoulli"], bars.mean(0), 4, 0)
    rbm.weights[...] = 10 * truth.T
    rbm.weights[:, 3] = 0  # so the last bar has no unit, and the last unit is silent
    rbm.hidden_bias[...] = -20
    found = measure_model(rbm, bars, truth)

    lit = bars[:, :12:4]
    back = expit(10 * lit @ truth[:3] + rbm.visible_bias)
    assert (found["recovered"], found["silent"], found["always_on"]) == (3, 1, 0)
    assert found["lifetime"] == pytest.approx(lit.mean(), abs=1e-5)
    assert found["population"] == pytest.approx(lit[lit.any(1)].sum(1).mean() / 4, abs=1e-5)
    assert found["reconstruction_error"] == pytest.approx(np.mean((back - bars) ** 2), abs=1e-5)
    assert "recovered" not in measure_model(rbm, bars)


def test_measuring_loads_no_heavy_library():
    code = "import sys, explorer.runs.measures; print({'sklearn', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
