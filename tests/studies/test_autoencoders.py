import json
from dataclasses import replace

import numpy as np
import pytest

from explorer.cli import main
from explorer.engine.metrics import unexplained_variance as unexplained
from explorer.figures.drawing import Plate
from explorer.shipped import shipped
from explorer.studies.papers import autoencoders as contest


def test_predicting_the_mean_leaves_all_the_variance_unexplained():
    x = np.random.default_rng(0).normal([0, 50, 9], [1, 2, 30], (40, 3))
    assert unexplained(x, x.mean(axis=0)) == pytest.approx(1)
    assert unexplained(x, (x + x.mean(axis=0)) / 2) == pytest.approx(0.25)


def test_a_short_contest_holds_every_method_to_the_same_activity_and_tries(tmp_path, monkeypatch):
    tasks, tables = contest._tasks, []
    monkeypatch.setattr(
        contest, "_tasks", lambda study: [replace(next(tasks(study)), units=64, steps=100)]
    )
    monkeypatch.setattr(Plate, "save", lambda plate, *_, dpi: tables.append(plate.table))
    assert main(["reproduce", "autoencoders", "--quick", "--workers=1", f"--out={tmp_path}"]) == 0
    quick, full = (
        json.loads((folder / "scorecard.json").read_bytes())
        for folder in (tmp_path, shipped("docs/results") / "autoencoders")
    )
    assert "QUICK" not in full["data"] and len(full["claims"]) == 4
    assert [c["claim"] for c in quick["claims"]] == [c["claim"] for c in full["claims"][:1]]
    for claim in quick["claims"][0], *full["claims"]:
        assert all(claim["holds"]) or claim["cause"]
    runs = tables[0]
    np.testing.assert_allclose(runs.active_units, 3, rtol=0.25)
    np.testing.assert_allclose(runs[runs.method != "L1"].active_units, 3, rtol=0.01)
    assert set(runs[runs.variant == "as published"].weight_decay) == {0}
    tries = (tmp_path / "tuning-superposition.csv").read_text().splitlines()[1:]
    assert set(np.unique([row.split(",")[0] for row in tries], return_counts=True)[1]) == {1}
