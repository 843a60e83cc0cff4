"""Pickled estimators open in every later release. tests/fixtures/make_pickles.py made the files."""

import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from explorer import SparseDBN, SparseRBM

FIXTURES = Path(__file__).parents[1] / "fixtures"

pytestmark = [
    pytest.mark.filterwarnings("ignore::explorer.runs.diagnosis.PoorModelWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


def names_in(content):
    """The classes and functions that unpickling `content` looks up."""
    names = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Noting(io.BytesIO(content)).load()
    return names


@pytest.mark.parametrize("again", [False, True], ids=["as it is", "pickled again"])
@pytest.mark.parametrize("kind", ["pickle", "joblib"])
@pytest.mark.parametrize("release", [1, 2])
def test_a_released_pickle_gives_the_same_codes_and_goes_on(release, kind, again, bars):
    file = FIXTURES / f"release-{release}.{kind}"
    models = joblib.load(file) if kind == "joblib" else pickle.loads(file.read_bytes())
    models = pickle.loads(pickle.dumps(models)) if again else models
    codes = json.loads(file.with_suffix(".json").read_text())
    frame = pd.DataFrame(bars).add_prefix("pixel")
    inputs = {"rbm": bars, "assigned": bars, "counts": 3 * bars, "dbn": frame, "pipeline": bars}
    for name, X in inputs.items():
        np.testing.assert_allclose(models[name].transform(X[:3]), codes[name], atol=1e-5)
    went_on = models["rbm"].advance(bars, 5).transform(bars[:3])
    np.testing.assert_allclose(went_on, codes["rbm, 5 steps on"], atol=1e-5)
    assert models["counts"].advance(3 * bars, 1).n_steps_ == 61

    old = {"visible": "bernoulli", "scaling": "none", "n_iter": 10, "batch_size": 100}
    for name in "unfitted rbm", "unfitted dbn":
        assert clone(models[name]).get_params().items() >= old.items()
    assert models["unfitted rbm"].fit(bars).n_steps_ == 20
    assert models["unfitted dbn"].fit(bars).layers_[1].n_steps_ == 20
    with pytest.raises(ValueError, match="from 0 to 1"):
        models["rbm"].transform(255 * bars)
    with pytest.raises(ValueError, match="from 0 to 1"):
        models["counts"].score_samples(3 * bars)


def released(kind):
    file = FIXTURES / f"release-3.{kind}"
    models = joblib.load(file) if kind == "joblib" else pickle.loads(file.read_bytes())
    return models, json.loads(file.with_suffix(".json").read_text())


@pytest.mark.parametrize("kind", ["pickle", "joblib"])
def test_the_pickles_of_release_3_give_the_same_codes_and_go_on(kind, bars):
    models, codes = released(kind)
    inputs = {"counts": 3 * bars, "dbn": pd.DataFrame(bars).add_prefix("pixel")}
    for name in models.keys() & codes.keys():
        X = inputs.get(name, bars)
        np.testing.assert_allclose(models[name].transform(X[:3]), codes[name], atol=1e-5)
    assert models["both"].phi == clone(models["unfitted autoencoder"]).phi == 1
    assert models["both"].advance(bars, 5)._record.steering.changes == ()
    for name in "rbm", "selectivity", "sparsity", "none":
        went_on = models[name].advance(bars, 5).transform(bars[:3])
        np.testing.assert_allclose(went_on, codes[f"{name}, 5 steps on"], atol=1e-5)


def test_a_fresh_process_needs_no_import_first():
    script = (
        "import pickle, sys\nfor name in sys.argv[1:]: print(len(pickle.load(open(name, 'rb'))))"
    )
    files = [str(FIXTURES / f"release-{release}.pickle") for release in (1, 2, 3)]
    printed = subprocess.check_output([sys.executable, "-c", script, *files], text=True)
    assert printed.split() == ["7", "7", "12"]


def test_a_pickle_names_only_public_classes(bars):
    models = [SparseRBM(2), SparseDBN((3, 2), n_iter=1).fit(bars)]
    assert names_in(pickle.dumps(models)) == {"explorer.SparseRBM", "explorer.SparseDBN"}


def test_a_pickle_keeps_arguments_assigned_weights_and_the_stream_of_samples(bars):
    model = SparseRBM(4, n_iter=3, centred=True).fit(bars).set_params(mu=0.3)
    model.components_ = 2 * model.components_
    model.gibbs(bars)
    twin = pickle.loads(pickle.dumps(model))
    assert twin.get_params() == model.get_params()
    np.testing.assert_array_equal(twin.gibbs(bars), model.gibbs(bars))
    np.testing.assert_array_equal(*(each.advance(bars, 9).components_ for each in (twin, model)))


def test_a_pickle_from_a_gpu_opens_without_one(bars):
    model = SparseRBM(4, n_iter=1).fit(bars)
    code = model.transform(bars)
    twin = pickle.loads(pickle.dumps(model.set_params(device="gpu")))
    np.testing.assert_allclose(twin.set_params(device="cpu").transform(bars), code, atol=1e-5)
