"""`Explorer`, as a notebook's cells use it."""

import gc
import tempfile
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_wine

import explorer
from explorer.ui.hosts import cells


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def view(bars):
    view = explorer.Explorer(bars, n_components=8, budget=120)
    yield view
    view.close()


def replayed(script, tmp_path, monkeypatch, **names):
    monkeypatch.chdir(tmp_path)
    exec(script, names)
    return explorer.load("replayed.rbm")


def test_it_rests_after_its_budget_and_a_slider_wakes_it(view):
    view.play()
    until(lambda: view.steps == 120)
    time.sleep(0.05)
    assert view.steps == 120
    view.mu = 0.2
    until(lambda: view.steps == 240)
    assert view.model.mu == 0.2
    assert view.activations.shape == (20, 8)


def test_unseen_it_makes_only_the_steps_that_it_is_asked_for():
    view = explorer.Explorer("bars")
    view.mu = 0.1
    view.step(300)
    assert view.steps == 300
    trainers = [each for each in threading.enumerate() if each.name == "rbm-trainer"]
    view.play()
    del view
    gc.collect()
    until(lambda: not any(each.is_alive() for each in trainers))


def test_it_keeps_no_folder_which_windows_could_not_remove_while_mapped(
    bars, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    view = explorer.Explorer(bars, n_components=8)
    view.step(60)
    assert list(tmp_path.iterdir()) == []
    view.close()


@pytest.mark.parametrize("metadata", [{"cellId": "a"}, {"colab": {"cell_id": "a"}}])
def test_running_its_cell_again_closes_it_in_jupyterlab_and_on_colab(monkeypatch, metadata):
    hooks, closed = [], []
    events = SimpleNamespace(register=lambda name, hook: hooks.append(hook))
    shell = SimpleNamespace(parent_header={"metadata": metadata}, events=events)
    monkeypatch.setattr(cells, "get_ipython", lambda: shell)
    type(cells.CELLS)().on_rerun(lambda: closed.append(True))
    hooks[0](SimpleNamespace(cell_id=metadata.get("cellId")))
    assert closed == [True]


@pytest.mark.parametrize("name", ["muu", "data", "budget", "steps"])
def test_what_is_no_setting_cannot_be_set(view, name):
    with pytest.raises(AttributeError, match=f"no setting '{name}'"):
        setattr(view, name, 1)


def test_it_chooses_its_units_and_scaling_from_the_data():
    view = explorer.Explorer(load_wine().data, visible="auto", n_components=8)
    assert (view.visible, view.scaling, view.learning_rate) == ("gaussian", "standardise", 0.01)
    view.visible = "bernoulli"
    assert (view.model.visible, view.scaling) == ("bernoulli", "range")
    view.close()


def test_a_slider_does_not_undo_a_pause(view):
    view.step(3)
    before = view.steps
    view.phi = 0.1
    time.sleep(0.05)
    assert view.steps == before


def test_the_script_replays_a_run_steered_at_arbitrary_moments(view, bars, tmp_path, monkeypatch):
    view.play()
    for name, value in [
        ("mu", 0.2),
        ("lam", 0.1),
        ("batch_size", 30),
        ("persistent", True),
        ("mu", 0.05),
    ]:
        before = view.steps
        setattr(view, name, value)
        until(lambda before=before: view.steps > before)
    view.step(7)
    model = replayed(view.script(), tmp_path, monkeypatch, examples=bars)
    assert "set_params(lam=0.1" in view.script()
    np.testing.assert_array_equal(model.components_, view.model.components_)


def test_names_stay_text_in_a_script(tmp_path, monkeypatch):
    name = "x'); raise SystemExit #\nμ"
    path = tmp_path / 'it\'s "a" file.csv'
    path.write_text(f'a,b,"{name}"\n0,1,5\n1,0,6\n1,1,5\n', encoding="utf-8")
    view = explorer.Explorer(explorer.load_data(path, label=name), budget=5)
    view.step(2)
    np.testing.assert_array_equal(
        replayed(view.script(), tmp_path, monkeypatch).components_, view.model.components_
    )
    view.close()


def test_a_bad_value_is_refused_and_changes_nothing(view):
    with pytest.raises(ValueError, match=r"mu must be a number from 0\.001 to 0\.5"):
        view.mu = 3
    assert view.mu == view.model.mu == 0.05


def test_a_setting_that_rebuilds_the_model_restarts_it(view):
    view.step(10)
    view.visible = "gaussian"
    assert (view.steps, view.learning_rate) == (0, 0.01)


def test_closing_ends_the_worker_and_keeps_the_model(view):
    view.step(5)
    view.close()
    until(lambda: not any(thread.name == "rbm-trainer" for thread in threading.enumerate()))
    assert view.model.n_steps_ >= 5


def test_seek_gives_that_steps_model_script_and_settings(view, bars, tmp_path, monkeypatch):
    view.step(120)
    model, code = view.model, view.activations
    view.lam = 0.1
    view.step(40)
    view.seek(np.int64(120))
    np.testing.assert_array_equal(view.model.components_, model.components_)
    np.testing.assert_array_equal(view.activations, code)
    view.seek(33)
    assert (view.steps, view.lam, view.model.n_steps_) == (33, 0, 33)
    replay = replayed(view.script(), tmp_path, monkeypatch, examples=bars)
    np.testing.assert_array_equal(replay.components_, view.model.components_)
    with pytest.raises(ValueError, match="not 9999"):
        view.seek(9999)


def test_export_writes_by_the_suffix_and_leaves_the_run_where_it_is(view, tmp_path):
    view.step(60)
    view.seek(50)
    view.export(tmp_path / "run.GIF")
    assert Image.open(tmp_path / "run.GIF").n_frames > 10 and view.steps == 50
    with pytest.raises(ValueError, match=r"\.html, \.gif, not '\.mp4'"):
        view.export(tmp_path / "run.mp4")


def test_a_step_that_diverges_raises(bars):
    view = explorer.Explorer(bars, visible="gaussian", learning_rate=10, budget=0)
    with pytest.raises(explorer.DivergenceError):
        view.step(100)
    view.close()
