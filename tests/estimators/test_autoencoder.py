import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer import SparseAutoencoder
from explorer.cli import main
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


def test_format_version_3_opens_whole(raw):
    model = explorer.load(FIXTURES / "version-3-autoencoder.rbm")
    assert (model.bias, model.lam, model.scaling_, model.n_steps_) == (
        "both",
        0.1,
        "standardise",
        60,
    )
    expected = json.loads((FIXTURES / "version-3.json").read_text())["autoencoder, 5 steps on"]
    np.testing.assert_allclose(model.advance(raw, 5).transform(raw[:3]), expected, atol=1e-4)


def test_dead_units_are_named_with_their_remedy(digits):
    with pytest.warns(PoorModelWarning, match="bias='both'"):
        SparseAutoencoder(200, mu=0.005, bias="sparsity", n_iter=4, random_state=0).fit(digits)


def test_train_resumes_and_sweep_varies_an_autoencoder(sums, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", sums[:500])
    train = ["train", "x.npy", "--family=autoencoder", "--n-components=20", "--mu=0.1"]
    for out, steps, *more in ("a.rbm", 30), ("a.rbm", 60, "--resume"), ("b.rbm", 60):
        assert main([*train, f"--out={out}", f"--steps={steps}", *more]) == 0
    resumed, whole = explorer.load("a.rbm"), explorer.load("b.rbm")
    np.testing.assert_array_equal(resumed.encoder_, whole.encoder_)
    assert main([*train, "--out=c.rbm", "--phi=0.5"]) != 0
    assert "no setting 'phi' for the autoencoder" in capsys.readouterr().err

    same = {"family": "autoencoder", "n_components": 20, "n_iter": 60, "progress": False}
    runs = explorer.sweep(sums[:500], {"mu": [0.1, 0.3]}, seeds=1, workers=1, **same)
    np.testing.assert_allclose(runs[runs.model == "swept"].mean_activity, [0.1, 0.3], rtol=0.25)


@pytest.mark.parametrize(
    ("bias", "scaling"), [("both", "whiten"), ("sparsity", "standardise"), ("none", "range")]
)
def test_saelens_files_give_the_same_code_for_raw_inputs(raw, bias, scaling, tmp_path):
    """By SAELens's formulas. benchmarks/saelens.py checks with the library itself."""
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
