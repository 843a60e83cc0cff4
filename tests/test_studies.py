import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.cli import main
from explorer.figures import plates
from explorer.shipped import shipped
from explorer.studies.gabor import fit_gabor
from explorer.studies.papers import goh_images
from explorer.studies.papers.srdbn_trials import distinct_units
from explorer.studies.papers.study import Claim, Study
from explorer.studies.splits import Part, Splits


def test_a_gabor_is_recovered_and_noise_and_dots_are_told_from_it():
    ys, xs = np.indices((14, 14))
    across, along = (xs - 5) * 0.8 + (ys - 8) * 0.6, (ys - 8) * 0.8 - (xs - 5) * 0.6
    fit = fit_gabor(np.exp(-(across**2) / 8 - along**2 / 18) * np.cos(2 * np.pi * 0.2 * across + 1))
    assert fit[:7] == pytest.approx((1, 5, 8, 36.87, 0.2, 2, 3), abs=0.02)
    assert fit.orientedness > 0.8
    assert fit_gabor(np.random.default_rng(0).normal(size=(14, 14))).r_squared < 0.3
    assert fit_gabor(np.exp(-((xs - 7.0) ** 2 + (ys - 7) ** 2) / 3)).orientedness < 0.1


def test_validation_never_sees_test_examples():
    splits = Splits(Part(np.arange(10), None), 3, Part(np.arange(10, 15), None))
    assert [part.examples.tolist() for part in splits.parts("validation")] == [
        list(range(7)),
        [7, 8, 9],
    ]
    assert [len(part.examples) for part in splits.parts("test")] == [10, 5]


def test_names_stay_text_in_figures_and_spreadsheets():
    names = ["=1+1", "$\\nonsense$", "-x", "row"]
    data = explorer.load_data(pd.DataFrame(np.eye(4), columns=names))
    plate = plates.filters_plate(-np.eye(4), data)
    header, first, *_ = csv.reader(io.StringIO(plate.to_bytes("csv").decode("utf-8-sig")))
    assert header[1:] == ["'=1+1", "$\\nonsense$", "'-x", "row"]
    assert first[1] == "-1"
    assert b"<svg" in plate.to_bytes("svg")


def test_a_verdict_follows_from_its_parts():
    verdicts = [
        Claim("", "", "", "", holds).verdict for holds in ([True, True], [True, False], [False])
    ]
    assert verdicts == ["reproduced", "partly reproduced", "not reproduced"]


@pytest.mark.parametrize("paper, robust", [("goh2010", "Figure 6a"), ("sr-dbn", "smaller rate")])
def test_a_quick_run_on_less_data_scores_every_claim(paper, robust, tmp_path, monkeypatch, digits):
    every = Part(digits.examples, digits.labels)
    splits = Splits(every.take(slice(1000)), 200, every.take(slice(-300, None)), (28, 28))
    train, test = (explorer.load_data("photos", n_patches=2500, split=s) for s in ("train", "test"))
    monkeypatch.setattr(Study, "digits", splits)
    monkeypatch.setattr(Study, "patches", Splits.of(train, 500, test))
    # A fifth of the least updates, and of the annealing's temperatures.
    monkeypatch.setattr(Study, "size", lambda _, full, few: few // 5 if few in (300, 1000) else few)
    monkeypatch.setitem(goh_images.WHITENED, "n_components", 20)
    assert main(["reproduce", paper, "--quick", "--workers=1", "--out", str(tmp_path)]) == 0
    quick, full = (
        json.loads((folder / "scorecard.json").read_bytes())
        for folder in (tmp_path, shipped("docs/results") / paper)
    )
    assert "QUICK" in quick["data"]
    assert "QUICK" not in full["data"]
    assert [claim["claim"] for claim in quick["claims"]] == [
        claim["claim"] for claim in full["claims"]
    ]
    assert next(c for c in quick["claims"] if robust in c["claim"])["verdict"] == "reproduced"
    for name in quick["figures"]:
        assert all(
            (tmp_path / f"{name}.{kind}").stat().st_size > 100 for kind in ("png", "pdf", "csv")
        )


def test_silent_units_and_copies_are_not_distinct_but_opposites_are():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    features = np.array([a, b, 3 * a + 1, -a, b])
    silent = np.array([False, True, False, False, False])
    assert distinct_units(features, silent).tolist() == [True, False, False, True, True]
