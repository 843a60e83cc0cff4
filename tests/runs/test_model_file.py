import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer import SparseDBN, SparseRBM
from explorer.runs.fingerprint import is_fingerprint_of
from explorer.runs.model_file import VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"
GENERATIVE = {"schedule": "linear", "centred": True, "temperatures": 3, "topography": 0.8}

pytestmark = pytest.mark.filterwarnings("ignore::explorer.runs.diagnosis.PoorModelWarning")


@pytest.fixture
def path(tmp_path, bars):
    explorer.save(SparseRBM(4, n_iter=1).fit(bars), tmp_path / "model.rbm")
    return tmp_path / "model.rbm"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"persistent": True},
        {"visible": "gaussian", "scaling": "whiten", "holdout": 0.2},
        {**GENERATIVE, "n_iter": 30},
    ],
)
def test_a_resumed_run_equals_an_uninterrupted_one(bars, path, settings):
    def started():
        return (
            SparseRBM(8, batch_size=30, random_state=3, **settings)
            .advance(bars, 40)
            .set_params(mu=0.2)
        )

    whole = started().advance(bars, 120)
    explorer.save(started().advance(bars, 33), path)
    resumed = explorer.load(path).advance(bars, 87)
    np.testing.assert_array_equal(resumed.components_, whole.components_)
    np.testing.assert_equal(resumed.history_, whole.history_)
    assert resumed._record.steering.changes == ((40, {"mu": 0.2}),)


def test_a_dbn_comes_back_with_its_settings_and_column_names(bars, path):
    frame = pd.DataFrame(bars).add_prefix("μ")
    model = SparseDBN((6, 3), lam=(0.1, 0.2), n_iter=(1, 2), learning_rate=0.1, random_state=1).fit(
        frame
    )
    explorer.save(model, path)
    loaded = explorer.load(path)
    assert loaded.get_params() == model.get_params()
    assert list(loaded.feature_names_in_) == list(frame.columns)
    np.testing.assert_array_equal(loaded.transform(frame), model.transform(frame))


@pytest.mark.parametrize("kind", ["rbm", "dbn"])
def test_format_version_1_opens_whole(bars, kind):
    model = explorer.load(FIXTURES / f"version-1-{kind}.rbm")
    expected = json.loads((FIXTURES / "version-1.json").read_text())[kind]
    np.testing.assert_allclose(model.transform(bars[:3]), expected, atol=1e-5)
    first = model.layers_[0] if kind == "dbn" else model
    assert (first.scaling, first.lam, first.n_steps_, len(first.history_["step"])) == (
        "whiten",
        0.1,
        60,
        1,
    )
    assert first.advance(bars, 1).n_steps_ == 61


def test_a_version_1_model_goes_on_as_its_own_release_did_and_gets_a_data_mean(bars, path):
    model = explorer.load(FIXTURES / "version-1-persistent.rbm")
    np.testing.assert_allclose(model._record.data_mean, bars.mean(axis=0), atol=0.15)
    explorer.save(model, path)
    expected = json.loads((FIXTURES / "version-1.json").read_text())["persistent, 5 steps on"]
    went_on = explorer.load(path).advance(bars, 5)
    np.testing.assert_allclose(went_on.transform(bars[:3]), expected, atol=1e-5)


def test_format_version_2_opens_whole(bars):
    model = explorer.load(FIXTURES / "version-2-rbm.rbm")
    assert model.get_params().items() >= GENERATIVE.items()
    assert (model.n_steps_, model._record.recipe.schedule_steps) == (60, 100)
    np.testing.assert_allclose(model._record.data_mean, bars.mean(axis=0), atol=1e-6)
    expected = json.loads((FIXTURES / "version-2.json").read_text())["5 steps on"]
    np.testing.assert_allclose(model.advance(bars, 5).transform(bars[:3]), expected, atol=1e-5)


def test_format_version_3_opens_whole(bars):
    model = explorer.load(FIXTURES / "version-3-rbm.rbm")
    assert (model.scaling, model.scaling_, model.batch_size_, model.n_iter) == (
        "range",
        "range",
        200,
        None,
    )
    frame = pd.DataFrame(bars * np.arange(1, 17)).add_prefix("pixel")
    assert list(model.feature_names_in_) == list(frame.columns)
    assert is_fingerprint_of(model._record.origin.digest, frame.to_numpy())
    expected = json.loads((FIXTURES / "version-3.json").read_text())["5 steps on"]
    np.testing.assert_allclose(model.advance(frame, 5).transform(frame[:3]), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["1-persistent", "1-train", "2-rbm"])
def test_an_older_file_keeps_the_defaults_of_its_time(name):
    model = explorer.load(FIXTURES / f"version-{name}.rbm")
    assert (model.visible, model.scaling) == ("bernoulli", "none")
    assert None not in (model.n_iter, model.batch_size)


def test_format_version_4_opens_whole(bars):
    model, counts = explorer.load(FIXTURES / "version-4-rbm.rbm"), bars * np.arange(1, 17)
    assert (model.scaling, model.scaling_) == ("auto", "log")
    expected = json.loads((FIXTURES / "version-4.json").read_text())["5 steps on"]
    np.testing.assert_allclose(model.advance(counts, 5).transform(counts[:3]), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["data.csv", "data.npz", "notes.rbm"])
def test_saving_replaces_no_file_but_a_model(bars, tmp_path, name):
    np.savez(archive := io.BytesIO(), header=bars)
    content = archive.getvalue() if name.endswith("npz") else b"a,b\n1,2\n"
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match="not an rbm-explorer model, so it was left"):
        explorer.save(explorer.SparseRBM(2, n_iter=0).fit(bars), tmp_path / name)
    assert (tmp_path / name).read_bytes() == content


@pytest.mark.parametrize("kept_bytes", [None, 600, 0], ids=["whole", "cut short", "empty"])
def test_saving_replaces_a_model_of_any_version(bars, path, kept_bytes):
    for earlier in FIXTURES.glob("version-*.rbm"):
        path.write_bytes(earlier.read_bytes()[:kept_bytes])
        explorer.save(explorer.SparseRBM(7, n_iter=0).fit(bars), path)
        assert explorer.load(path).n_components == 7


def rewritten(path, change):
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    buffer = io.BytesIO()
    np.savez(buffer, **{**arrays, "header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    path.write_bytes(buffer.getvalue())
    return path


def test_a_newer_file_asks_for_an_upgrade(path):
    with pytest.raises(ValueError, match=r"model\.rbm was saved by a newer.*Upgrade"):
        explorer.load(rewritten(path, lambda header, _: header.update(version=VERSION + 1)))


@pytest.mark.parametrize(
    "damage",
    [
        lambda _, arrays: arrays.pop("0.velocity"),
        lambda _, arrays: arrays.update({"0.parameters": arrays["0.parameters"][:-1]}),
        lambda _, arrays: arrays["0.parameters"].fill(np.nan),
        lambda _, arrays: arrays.update({"0.scale": np.array([print], object)}),
        lambda header, _: header["layers"][0]["recipe"].update(mu=7),
        lambda _, arrays: arrays.pop("0.data_mean"),
        lambda _, arrays: arrays.update({"0.chain": np.zeros((0, 4))}),
        lambda _, arrays: arrays.update({"0.hot_chains": np.zeros((100, 4))}),
        lambda _, arrays: arrays.update({"0.hidden_centre": np.zeros(5)}),
        lambda header, _: header.update(layers=[]),
        lambda header, _: header["layers"][0]["origin"].update(columns=["too few"]),
    ],
)
def test_wrong_contents_are_refused(path, damage):
    with pytest.raises(ValueError, match=r"model\.rbm is damaged"):
        explorer.load(rewritten(path, damage))


def test_damaged_bytes_are_refused_or_harmless(path, bars):
    content, random = path.read_bytes(), np.random.default_rng(0)
    code, refused = explorer.load(path).transform(bars), 0
    for place in random.integers(len(content), size=100):
        for damaged in (
            content[:place],
            content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :],
        ):
            path.write_bytes(damaged)
            try:
                np.testing.assert_array_equal(explorer.load(path).transform(bars), code)
            except ValueError as error:
                refused += "model.rbm" in str(error)
    assert refused > 150


def test_a_failed_save_leaves_the_old_file(path, bars, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        explorer.save(SparseRBM(9, n_iter=1).fit(bars), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_own_targets_must_be_given_again(bars, path):
    explorer.save(SparseRBM(4, targets=lambda h, _: h, n_iter=1).fit(bars), path)
    with pytest.raises(ValueError, match="targets"):
        explorer.load(path).partial_fit(bars)
    assert explorer.load(path).set_params(targets=lambda h, _: h).partial_fit(bars).n_steps_ == 4
