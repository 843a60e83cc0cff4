"""The recording commands write their results whole or not at all, and touch nothing else."""

import itertools
import os
import shutil

import numpy as np
import pandas as pd
import pytest

from explorer import cli
from explorer.figures.drawing import Plate
from explorer.recordings import sparseness

pytestmark = pytest.mark.usefixtures("haste")
RESULTS = {"summary.txt", "tuning.csv", "tuning.pdf", "tuning.png"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs `sparseness` on a recording. Each file of its results holds the recording's name."""
    monkeypatch.setattr(Plate, "to_bytes", lambda plate, *_: plate.table.to_csv().encode())
    shown = np.tile(list("abc"), 12)
    for name in "earlier", "later":
        table = pd.DataFrame({name: 3 * (shown == "a"), "flat": 2, "shown": shown})
        table.to_csv(tmp_path / f"{name}.csv", index=False)

    def run(name, *flags, command="sparseness", out=tmp_path / "out"):
        data = str(tmp_path / f"{name}.csv")
        return cli.main([command, data, "--label=shown", f"--out={out}", *flags])

    return run


def recordings_in(folder):
    """Which recording each of the results that are there came from."""
    files = (each for each in folder.iterdir() if each.name in RESULTS)
    return {each.name: "later" if "later" in each.read_text() else "earlier" for each in files}


@pytest.mark.parametrize("command", ["sparseness", "assemblies", "population"])
def test_a_second_command_is_refused_while_the_first_works(run, command, monkeypatch, capsys):
    measure, statuses = sparseness.sparseness, []

    def meanwhile(*arguments, **options):
        monkeypatch.setattr(sparseness, "sparseness", measure)
        statuses.append(run("later", "--overwrite", command=command))
        return measure(*arguments, **options)

    monkeypatch.setattr(sparseness, "sparseness", meanwhile)
    assert (run("earlier"), statuses) == (0, [1])
    assert "Another run is writing" in capsys.readouterr().err


def test_a_kill_at_any_moment_leaves_no_mixture_and_loses_nothing(run, tmp_path, monkeypatch):
    run("earlier")
    (tmp_path / "out/notes.txt").write_text("mine")
    killed_at = (tmp_path / f"killed-{number}" for number in itertools.count())
    remains = []

    def copying_first(change):
        def changed(*arguments, **options):
            remains.append(shutil.copytree(tmp_path / "out", next(killed_at)))
            return change(*arguments, **options)

        return changed

    with monkeypatch.context() as patch:
        for name in "replace", "unlink":
            patch.setattr(os, name, copying_first(getattr(os, name)))
        assert run("later", "--overwrite") == 0

    outcomes = set()
    for folder in remains:
        found = recordings_in(folder)
        assert len(set(found.values())) <= 1
        assert "summary.txt" not in found or set(found) == RESULTS
        assert run("earlier", out=folder) == 1  # it settles the folder, and finds whole results
        assert {each.name for each in folder.iterdir()} == {*RESULTS, "notes.txt"}
        [outcome] = set(recordings_in(folder).values())
        outcomes.add(outcome)
    assert outcomes == {"earlier", "later"}


def test_a_figure_that_fails_leaves_the_earlier_results(run, tmp_path, monkeypatch):
    run("earlier")
    monkeypatch.setattr(Plate, "to_bytes", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run("later", "--overwrite")
    assert recordings_in(tmp_path / "out") == dict.fromkeys(RESULTS, "earlier")


def test_the_folder_is_checked_before_the_work(run, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sparseness, "sparseness", lambda *_, **__: pytest.fail("it worked first"))
    (tmp_path / "out/tuning.png").mkdir(parents=True)
    content = shutil.copy(tmp_path / "later.csv", tmp_path / "tuning.csv").read_bytes()
    for name, out, why in [
        ("later", tmp_path / "out", "a folder"),
        ("later", tmp_path / "later.csv/inner", "cannot be written"),
        ("tuning", tmp_path, "this command's input"),
    ]:
        assert run(name, "--overwrite", out=out) == 1
        assert why in capsys.readouterr().err
    assert (tmp_path / "tuning.csv").read_bytes() == content


def test_a_refused_command_leaves_no_folder(run, tmp_path):
    assert run("missing", out=tmp_path / "new/inner") == 1
    assert not (tmp_path / "new").exists()
