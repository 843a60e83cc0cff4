"""`rbm-explorer train` loses no work, however it ends."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import explorer
from explorer.cli import main
from explorer.engine.trainer import DivergenceError
from explorer.outputs import reserved
from explorer.runs import model_file
from explorer.runs.run import Run

FIXTURES = Path(__file__).parents[1] / "fixtures"
NEW = ["--n-components=8", "--persistent"]
ENDLESS = "--steps=100000000"


@pytest.fixture(autouse=True)
def data(tmp_path, bars, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", 3 * bars)


def train(*arguments, out="m.rbm"):
    return main(["train", "x.npy", f"--out={out}", *arguments])


def files():
    """Less the tables of units, which come with each finished model."""
    return sorted(path.name for path in Path().iterdir() if not path.match("*-units.csv"))


def steps_in(path):
    return explorer.load(path).n_steps_


def after_step(monkeypatch, step, action):
    """Do `action` once, when a run has passed `step`."""
    real = Run.step

    def stepping(run, *arguments):
        real(run, *arguments)
        if run.steps >= step:
            monkeypatch.setattr(Run, "step", real)
            action()

    monkeypatch.setattr(Run, "step", stepping)


@pytest.fixture
def signals():
    """Tests that a shell runs in the background inherit a deaf ear for some signals."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGHUP") if hasattr(signal, name)]
    before = [signal.signal(number, signal.SIG_DFL) for number in numbers]
    yield
    for number, handler in zip(numbers, before, strict=True):
        signal.signal(number, handler)


def assert_resumes_exactly(reached):
    goal = f"--steps={reached + 70}"
    assert train("--resume", goal) == train(*NEW, goal, out="whole.rbm") == 0
    resumed, whole = explorer.load("m.rbm"), explorer.load("whole.rbm")
    np.testing.assert_array_equal(resumed.components_, whole.components_)
    np.testing.assert_equal(resumed.history_, whole.history_)
    assert files() == ["m.rbm", "whole.rbm", "x.npy"]


@pytest.mark.parametrize("name", [n for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)])
def test_a_signal_leaves_a_model_that_resumes_exactly(name, monkeypatch, signals):
    number = getattr(signal, name)
    after_step(monkeypatch, 60, lambda: signal.raise_signal(number))
    assert train(*NEW, ENDLESS) == 128 + number
    assert signal.getsignal(number) == signal.SIG_DFL
    assert steps_in("m.rbm") >= 60
    assert_resumes_exactly(steps_in("m.rbm"))


def test_a_killed_run_leaves_a_checkpoint_that_resumes_exactly():
    command = ["train", "x.npy", "--out=m.rbm", *NEW, ENDLESS, "--checkpoint-every=0"]
    with subprocess.Popen([sys.executable, "-m", "explorer", *command]) as process:
        while process.poll() is None and not Path("m.rbm").exists():
            time.sleep(0.02)
        process.kill()
    Path(".m.rbm.0123abcd.part").touch()  # as a kill during a save leaves
    assert steps_in("m.rbm") > 0
    assert_resumes_exactly(steps_in("m.rbm"))


def test_ctrl_c_during_the_last_save_drops_nothing(monkeypatch, signals):
    real = model_file.to_bytes
    monkeypatch.setattr(
        model_file, "to_bytes", lambda m: signal.raise_signal(signal.SIGINT) or real(m)
    )
    assert train("--steps=77") == 0
    assert steps_in("m.rbm") == 77


def test_an_unfinished_overwrite_leaves_the_model_and_resumes(monkeypatch, signals, capsys):
    train("--steps=5")
    after_step(monkeypatch, 60, lambda: signal.raise_signal(signal.SIGINT))
    assert train("--overwrite", *NEW, ENDLESS, "--checkpoint-every=0") == 130
    assert "m.rbm is as it was" in capsys.readouterr().out
    assert steps_in("m.rbm") == 5
    assert_resumes_exactly(steps_in("m.rbm.checkpoint"))


@pytest.mark.parametrize("flag", ["--overwrite", "--resume"])
def test_a_late_divergence_leaves_the_model_and_keeps_the_good_steps(flag, monkeypatch):
    def diverge():
        raise DivergenceError

    train("--steps=5")
    after_step(monkeypatch, 60, diverge)
    assert train(flag, ENDLESS, "--checkpoint-every=0") == 1
    assert steps_in("m.rbm") == 5
    assert steps_in("m.rbm.checkpoint") >= 60


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "exists. Add --resume"),
        (["--resume", "--transpose"], "other data"),
        (["--resume", "--n-components=3"], "n_components cannot change"),
        (["--resume", "--out=n.rbm"], "no n.rbm to resume"),
        (["--out=nowhere/m.rbm"], "folder that exists"),
        ([f"--out={'n' * 245}.rbm"], "cannot be written"),
        (["--out=n.rbm", "--learning-rate=90"], "Lower the learning rate"),
        (["--overwrite", "--learning-rate=90"], "Lower the learning rate"),
        (["--resume", "--steps=99", "--learning-rate=1e5"], "Lower the learning rate"),
    ],
)
def test_a_refusal_is_explained_and_loses_nothing(capsys, arguments, message):
    train("--steps=5")
    before = Path("m.rbm").read_bytes()
    assert train(*arguments) == 1
    assert message in capsys.readouterr().err
    assert Path("m.rbm").read_bytes() == before
    assert files() == ["m.rbm", "x.npy"]


@pytest.mark.parametrize("flag", ["--overwrite", "--resume"])
def test_a_run_whose_units_died_fails_and_replaces_no_model(flag, capsys):
    assert train("--steps=300", "--n-components=8") == 0
    assert "Warning" not in capsys.readouterr().err
    before = Path("m.rbm").read_bytes()
    assert train(flag, "--steps=900", "--n-components=8", "--phi=0", "--lam=50") == 1
    assert "of 8 units are silent. Lower lam" in capsys.readouterr().err
    assert Path("m.rbm").read_bytes() == before
    assert steps_in("m.rbm.checkpoint") == 900


def test_a_first_run_whose_units_died_fails_too():
    assert train("--steps=300", "--n-components=8", "--phi=0", "--lam=50") == 1
    assert steps_in("m.rbm") == 300


def test_train_and_the_estimator_choose_alike(bars):
    assert train("--mu=0.01", "--n-components=4", "--visible=auto", "--holdout=0") == 0
    twin = explorer.SparseRBM(4, mu=0.01, random_state=0).fit(explorer.load_data("x.npy"))
    assert (twin.n_steps_, twin.batch_size_) == (2000, 200)
    np.testing.assert_array_equal(explorer.load("m.rbm").components_, twin.components_)


@pytest.mark.filterwarnings("error")
def test_a_trained_model_knows_its_columns(bars):
    frame = pd.DataFrame(bars).add_prefix("pixel")
    frame.to_csv("x.csv", index=False)
    assert main(["train", "x.csv", "--out=m.rbm", "--steps=300", "--n-components=4"]) == 0
    model = explorer.load("m.rbm")
    np.testing.assert_array_equal(model.transform(frame), model.transform(bars))
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame.iloc[:, ::-1])


@pytest.mark.parametrize("saver", ["array", "sparse matrix", "format 2"])
def test_a_model_from_python_resumes_only_on_its_own_data(saver, bars, capsys):
    if saver == "format 2":
        shutil.copy(FIXTURES / "version-2-rbm.rbm", "m.rbm")
    else:
        X = bars if saver == "array" else sparse.csr_array(bars)
        explorer.save(explorer.SparseRBM(4).advance(X, 60), "m.rbm")
    before = Path("m.rbm").read_bytes()
    np.save("x.npy", 1 - bars)
    assert train("--resume", "--steps=70") == 1
    assert "other data" in capsys.readouterr().err
    assert Path("m.rbm").read_bytes() == before
    np.save("x.npy", bars)
    assert train("--resume", "--steps=70") == 0


def test_a_model_that_cannot_tell_its_data_is_copied_before_it_goes_on(bars):
    shutil.copy(FIXTURES / "version-1-persistent.rbm", "m.rbm")
    before, steps = Path("m.rbm").read_bytes(), steps_in("m.rbm")
    np.save("x.npy", 1 - bars)
    assert train("--resume", f"--steps={steps + 5}") == 0
    assert Path(f"m-step-{steps}.rbm").read_bytes() == before


@pytest.mark.parametrize(
    ("first", "then", "steps", "fall"),
    [
        (["--schedule=linear", "--steps=60"], [], 60, 60),
        (["--schedule=linear", "--schedule-steps=70"], [], 70, 70),
        (["--schedule=linear", "--schedule-steps=500", "--steps=60"], [], 60, 500),
        (["--schedule=linear", "--steps=60"], ["--steps=90"], 90, 90),
        (["--steps=60"], ["--schedule=linear", "--steps=90"], 90, 30),
    ],
)
def test_a_falling_rate_ends_with_the_run(first, then, steps, fall):
    assert train(*NEW, *first) == train("--resume", *then) == 0
    model = explorer.load("m.rbm")
    assert (model.n_steps_, model.schedule_steps) == (steps, fall)


def test_a_falling_rate_from_python_is_stretched_to_the_default_length(capsys):
    model = explorer.SparseRBM(4, schedule="linear", n_iter=99, random_state=0)
    explorer.save(model.fit(np.load("x.npy")), "m.rbm")
    assert train("--resume") == 0
    assert "taught nothing" not in capsys.readouterr().err
    assert explorer.load("m.rbm")._record.recipe.schedule_steps == steps_in("m.rbm") == 2000


def test_two_runs_cannot_share_a_file(capsys):
    with reserved(Path("m.rbm")):
        assert train("--steps=5") == 1
    assert "Another run is writing m.rbm" in capsys.readouterr().err


def test_a_first_releases_checkpoint_resumes_and_then_one_changed_value_is_noticed(capsys):
    shutil.copy(FIXTURES / "version-1-train.rbm", "m.rbm")
    examples = np.arange(18000).reshape(3000, 6) * 7 % 11 < 4
    np.save("x.npy", ~examples)
    assert train("--resume", "--steps=80") == 1
    np.save("x.npy", examples)
    assert train("--resume", "--steps=80") == 0
    train("--n-components=3", "--persistent", "--steps=80", out="whole.rbm")
    resumed, whole = explorer.load("m.rbm"), explorer.load("whole.rbm")
    np.testing.assert_allclose(resumed.components_, whole.components_, atol=1e-3)

    examples[1501, 2] ^= True
    np.save("x.npy", examples)
    assert train("--resume", "--steps=90") == 1
    assert "other data" in capsys.readouterr().err


def test_planted_features_are_counted_and_shown(capsys):
    assert main(["train", "bars", "--n-components=24", "--mu=0.02", "--epochs=12", "--out=b"]) == 0
    assert "Recovered 16 of 16" in capsys.readouterr().out
    units = pd.read_csv("b-recovered.csv").unit
    filters, truth = explorer.load("b").components_, explorer.load_data("bars").truth
    assert np.abs(np.corrcoef(truth, filters[units]).diagonal(16)).min() >= 0.9
    assert Path("b-recovered.png").read_bytes().startswith(b"\x89PNG")
