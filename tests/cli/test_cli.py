import socket
import subprocess
import sys

import pandas as pd
import pytest

from explorer.cli import main
from explorer.cli.web import copy_notebooks
from explorer.ui.hosts.access import own_names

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
            "'Class' (label)",
        )
    )


def test_sweep_writes_a_table_with_errors_for_labelled_data(table):
    assert (
        main(["sweep", table, "--grid=bias=both,sparsity", "--seeds=2", "--workers=1", "--out=s"])
        == 0
    )
    rows = pd.read_csv("s/sweep.csv")
    assert rows.model.tolist() == ["swept"] * 4 + ["plain"] * 2
    assert (rows.error_percent[:4] < 5).all()  # the label is one of the features


def test_sweep_says_how_many_planted_features_each_run_recovered(tmp_path, capsys):
    sweep = ["sweep", "bars", "--grid=mu=0.02", "--n-components=24", "--epochs=15", "--seeds=1"]
    assert main([*sweep, "--workers=1", f"--out={tmp_path}"]) == 0
    assert "of 16, by each seed:\n  plain: 0\n  mu=0.02: 16\n" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "sweep.csv").recovered.tolist() == [16, 0]
    matched = pd.read_csv(tmp_path / "recovered.csv").groupby("model")
    assert matched.recovered.sum().to_dict() == {"plain RBM": 0, "μ 0.02": 16}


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
    assert len(list(tmp_path.glob("*.ipynb"))) == 10


@pytest.mark.slow
def test_doctor_passes_here_and_fails_without_its_device(capsys, monkeypatch):
    assert main(["doctor"]) == 0
    assert "steps/s" in capsys.readouterr().out
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = subprocess.run([*COMMAND, "doctor", "--device=gpu"], capture_output=True, text=True)
    assert (result.returncode, "FAILED Device" in result.stdout) == (1, True)


def test_a_model_that_does_not_fit_in_memory_is_explained(tmp_path, capsys, monkeypatch):
    def step(*_):
        raise MemoryError("Out of memory allocating 512 bytes.")  # as CuPy's subclass says

    monkeypatch.setattr("explorer.runs.run.Run.step", step)
    monkeypatch.chdir(tmp_path)
    assert main(["train", "bars", "--out=bars.rbm"]) == 1
    assert "Memory ran out. Try fewer units" in capsys.readouterr().err
