import signal
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.cli import main
from explorer.cli.web import copy_notebooks
from explorer.ui.server import own_names

COMMAND = [sys.executable, "-m", "explorer"]


@pytest.fixture
def table(tmp_path, bars, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(3 * bars).add_prefix("n").assign(Class=bars[:, 0]).to_csv(
        "spikes.csv", sep=";", decimal=","
    )
    return "spikes.csv"


def test_inspect_says_what_was_understood(table, capsys):
    assert main(["inspect", table]) == 0
    said = capsys.readouterr().out
    assert all(
        fact in said
        for fact in (
            "200 examples of 16 features, 2 classes",
            "0 to 3",
            "standardise",
            "'Class' is the label",
        )
    )


def test_ctrl_c_leaves_a_checkpoint_that_resumes(table):
    train = ["train", table, "--n-components=8", "--persistent"]
    with subprocess.Popen(
        [*COMMAND, *train, "--out=cut.rbm", "--steps=500000"],
        stderr=subprocess.PIPE,
        # Tests that a shell runs in the background inherit a deaf ear for Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        bars_drawn = 0
        while bars_drawn < 3:
            bars_drawn += process.stderr.read(1) == b"\r"
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    steps = f"--steps={explorer.load('cut.rbm').n_steps_ + 70}"
    assert (
        main(["train", table, "--out=cut.rbm", "--resume", steps])
        == main([*train, "--out=whole.rbm", steps])
        == 0
    )
    resumed, whole = explorer.load("cut.rbm"), explorer.load("whole.rbm")
    np.testing.assert_array_equal(resumed.components_, whole.components_)
    np.testing.assert_equal(resumed.history_, whole.history_)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out=m.rbm"], "exists. Add --resume"),
        (["--out=m.rbm", "--resume", "--ignore=n3"], "other data"),
        (["--out=m.rbm", "--resume", "--n-components=3"], "n_components cannot change"),
        (["--out=nowhere/m.rbm"], "folder that exists"),
        (["--out=n.rbm", "--label=colour"], "no column 'colour'"),
        (["--out=n.rbm", "--learning-rate=90"], "Lower the learning rate"),
    ],
)
def test_train_explains_a_refusal_and_loses_nothing(table, capsys, arguments, message):
    main(["train", table, "--out=m.rbm", "--steps=5"])
    assert main(["train", table, *arguments]) == 1
    assert message in capsys.readouterr().err
    assert explorer.load("m.rbm").n_steps_ == 5


def test_sweep_writes_a_table_with_errors_for_labelled_data(table):
    assert (
        main(["sweep", table, "--grid=bias=both,sparsity", "--seeds=2", "--workers=1", "--out=s"])
        == 0
    )
    rows = pd.read_csv("s/sweep.csv")
    assert rows.model.tolist() == ["swept"] * 4 + ["plain"] * 2
    assert (rows.error_percent[:4] < 5).all()  # the label is one of the features


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = [
            "serve",
            "--no-browser",
            "--host=127.0.0.1",
            f"--port={taken.getsockname()[1]}",
        ]
        result = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=100)
    assert (result.returncode, "is in use" in result.stderr) == (1, True)


def test_the_address_for_the_board_is_on_the_network(monkeypatch):
    from types import SimpleNamespace

    addresses = {
        name: [SimpleNamespace(family=socket.AF_INET, address=name)]
        for name in ("127.0.0.1", "172.17.0.1", "192.0.2.7")
    }
    monkeypatch.setattr("psutil.net_if_addrs", lambda: addresses)
    assert own_names("0.0.0.0")[:3] == ["192.0.2.7", "172.17.0.1", "127.0.0.1"]
    assert own_names("localhost") == ["localhost", "127.0.0.1"]


def test_lab_never_overwrites_a_students_notebook(tmp_path):
    (tmp_path / "1-tour.ipynb").write_text("mine")
    copy_notebooks(tmp_path)
    assert (tmp_path / "1-tour.ipynb").read_text() == "mine"
    assert len(list(tmp_path.glob("*.ipynb"))) == 7


def test_doctor_passes_here_and_fails_without_its_device(capsys, monkeypatch):
    assert main(["doctor"]) == 0
    assert "steps/s" in capsys.readouterr().out
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = subprocess.run([*COMMAND, "doctor", "--device=gpu"], capture_output=True, text=True)
    assert (result.returncode, "FAILED Device" in result.stdout) == (1, True)
