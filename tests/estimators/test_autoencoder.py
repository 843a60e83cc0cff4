import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine

import explorer
from explorer import SparseAutoencoder
from explorer.cli import main
from explorer.data.builtin.planted import uneven_features
from explorer.engine.autoencoder.masks import BIASES
from explorer.runs.diagnosis import PoorModelWarning

FIXTURES = Path(__file__).parents[1] / "fixtures"

pytestmark = pytest.mark.filterwarnings("ignore::explorer.runs.diagnosis.PoorModelWarning")


@pytest.fixture(scope="module")
def sums():
    return explorer.load_data("superposition").examples[:3000]


@pytest.fixture(scope="module")
def raw(sums):
    """In units of their own, far from 0."""
    return sums[:600].astype(float) * np.geomspace(0.1, 300, 32) + np.arange(32)


def small(**settings):
    return SparseAutoencoder(40, **{"mu": 0.1, "random_state": 0, **settings})


@pytest.mark.parametrize("bias", BIASES)
def test_a_rows_code_does_not_depend_on_its_batch(raw, bias):
    model = small(bias=bias).advance(raw, 40)
    code = model.transform(raw)
    assert code[:20].any(axis=1).mean() > 0.7
    alone = np.vstack([model.transform(row[None]) for row in raw[:20]])
    np.testing.assert_allclose(alone, code[:20], atol=1e-4)


@pytest.mark.parametrize("bias", ["sparsity", "selectivity", "both"])
def test_new_examples_get_the_activity_that_was_asked_for(sums, bias):
    model = small(bias=bias).advance(sums[:2000], 200)
    assert (model.transform(sums[2000:]) > 0).mean() == pytest.approx(0.1, rel=0.1)
    np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("scale", [2.0**-10, 2.0**10])
def test_the_datas_scale_does_not_change_what_is_learnt(sums, scale):
    usual, scaled = (small(scaling="none").advance(sums * by, 60) for by in (1, scale))
    assert np.median((usual.components_ * scaled.components_).sum(axis=1)) > 0.99
    ratio = scaled.intercept_hidden_.mean() / usual.intercept_hidden_.mean()
    assert ratio == pytest.approx(scale, rel=0.2)


@pytest.mark.parametrize("scaling", ["auto", "whiten"])
def test_a_saved_model_takes_raw_inputs_and_goes_on_exactly(raw, scaling, tmp_path):
    def started():
        model = small(scaling=scaling, schedule="linear", schedule_steps=150, bias="sparsity")
        return model.advance(raw, 20).set_params(bias="both", lam=0.01)

    whole, part = started().advance(raw, 70), started().advance(raw, 33)
    explorer.save(part, tmp_path / "model.rbm")
    for loaded in explorer.load(tmp_path / "model.rbm"), pickle.loads(pickle.dumps(part)):
        assert type(loaded) is SparseAutoencoder
        np.testing.assert_array_equal(code := loaded.transform(raw), part.transform(raw))
        errors = (loaded.inverse_transform(code) - raw).var(axis=0) / raw.var(axis=0)
        assert errors[-8:].mean() < 0.8
        np.testing.assert_array_equal(loaded.advance(raw, 37).transform(raw), whole.transform(raw))
        np.testing.assert_equal(loaded.history_, whole.history_)


@pytest.mark.parametrize(("version", "phi"), [(3, 1.0), (4, 0.3)])
def test_a_released_file_opens_whole_with_the_same_codes(raw, version, phi):
    model = explorer.load(FIXTURES / f"version-{version}-autoencoder.rbm")
    assert (model.bias, model.phi, model.lam, model.n_steps_) == ("both", phi, 0.1, 60)
    codes = json.loads((FIXTURES / f"version-{version}.json").read_text())
    np.testing.assert_allclose(model.transform(raw[:3]), codes["autoencoder"], atol=1e-4)
    went_on = model.advance(raw, 10).transform(raw[:3])
    if version == 4:  # "both" had another rule before
        np.testing.assert_allclose(went_on, codes["autoencoder, 10 steps on"], atol=1e-4)
    assert (model.transform(raw) > 0).mean() == pytest.approx(model.mu, rel=0.1)


def test_the_default_reconstructs_a_small_table_as_well_as_top_k_does():
    iris = load_iris().data
    with warnings.catch_warnings(action="error"):  # top-k's many dead units cost nothing here
        default, top_k = (
            SparseAutoencoder(random_state=0, **settings).fit(iris).score(iris)
            for settings in ({}, {"bias": "sparsity"})
        )
    assert default > top_k - 0.03 > 0.9


def test_new_examples_get_that_activity_after_a_few_hundred_rows_too(digits):
    examples = getattr(digits, "examples", digits)
    model = SparseAutoencoder(64, mu=0.1, random_state=0).advance(examples[:500], 600)
    assert (model.transform(examples[500:]) > 0).mean() == pytest.approx(0.1, rel=0.15)


def test_phi_trades_dead_units_for_equal_shares():
    examples = uneven_features(n_examples=3000).examples
    free, equal = (
        (
            SparseAutoencoder(200, mu=0.01, phi=phi, learning_rate=0.01, random_state=0)
            .advance(examples, 500)
            .transform(examples)
            > 0
        ).mean(axis=0)
        for phi in (0, 1)
    )
    assert (free == 0).sum() > 20 and (equal == 0).sum() < 3
    assert free.max() > 0.1 and equal.max() < 0.03


def test_a_model_that_is_no_better_than_the_mean_is_not_passed_in_silence():
    with pytest.warns(PoorModelWarning, match="no better than the mean.*Raise learning_rate"):
        SparseAutoencoder(learning_rate=0, n_iter=5, random_state=0).fit(load_iris().data)


@pytest.mark.parametrize(
    ("settings", "remedy"), [({"bias": "sparsity"}, "bias='both'"), ({"phi": 0}, "Raise phi")]
)
def test_dead_units_that_are_missed_are_named_with_their_remedy(digits, settings, remedy):
    with pytest.warns(PoorModelWarning, match=f"are dead.*{remedy}"):
        SparseAutoencoder(200, mu=0.005, n_iter=4, random_state=0, **settings).fit(digits)


def test_train_resumes_and_sweep_varies_an_autoencoder(sums, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", sums[:500])
    train = ["train", "x.npy", "--family=autoencoder", "--n-components=20", "--mu=0.1"]
    for out, steps, *more in ("a.rbm", 30), ("a.rbm", 60, "--resume"), ("b.rbm", 60):
        assert main([*train, f"--out={out}", f"--steps={steps}", *more]) == 0
    resumed, whole = explorer.load("a.rbm"), explorer.load("b.rbm")
    np.testing.assert_array_equal(resumed.encoder_, whole.encoder_)
    assert main([*train, "--out=c.rbm", "--momentum=0.5"]) != 0
    assert "no setting 'momentum' for the family 'autoencoder'" in capsys.readouterr().err

    same = {"family": "autoencoder", "n_components": 20, "n_iter": 60, "progress": False}
    runs = explorer.sweep(sums[:500], {"mu": [0.1, 0.3]}, seeds=1, workers=1, **same)
    np.testing.assert_allclose(runs[runs.model == "swept"].mean_activity, [0.1, 0.3], rtol=0.25)


@pytest.mark.parametrize(
    ("bias", "scaling"), [("both", "whiten"), ("sparsity", "standardise"), ("none", "range")]
)
def test_saelens_files_give_the_same_code_for_raw_inputs(raw, bias, scaling, tmp_path):
    """By SAELens's formulas. benchmarks/autoencoder.py checks with the library itself."""
    from safetensors.numpy import load_file

    model = small(bias=bias, scaling=scaling).advance(raw, 30)
    model.to_saelens(tmp_path)
    config = json.loads((tmp_path / "cfg.json").read_text())
    tensors = load_file(tmp_path / "sae_weights.safetensors")
    z = (raw[:50] - tensors["b_dec"]) @ tensors["W_enc"] + tensors["b_enc"]
    if config["architecture"] == "topk":
        z *= z >= np.sort(z)[:, [-config["k"]]]
    code = np.maximum(z, 0) * (z > tensors.get("threshold", 0))
    np.testing.assert_allclose(code, model.transform(raw[:50]), atol=1e-3)
    drawn = code @ tensors["W_dec"] + tensors["b_dec"]
    np.testing.assert_allclose(drawn, model.inverse_transform(code), rtol=1e-4, atol=1e-3)


def test_the_default_reconstructs_new_rows_of_a_small_narrow_table():
    wine = np.random.default_rng(0).permutation(load_wine().data)
    assert SparseAutoencoder(random_state=0).fit(wine[:142]).score(wine[142:]) > 0.7
