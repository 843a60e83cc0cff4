import csv
import io
import itertools
import json

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.cli import main
from explorer.figures.drawing import Plate
from explorer.figures.rendering import plate_of
from explorer.pictures.bank import Bank
from explorer.shipped import shipped
from explorer.studies.gabor import drawn, fit_gabor
from explorer.studies.papers import goh_images
from explorer.studies.papers.claims import Claim, below, every, rising
from explorer.studies.papers.study import Study
from explorer.studies.splits import Part, Splits
from explorer.studies.stack_trials import distinct_units


def test_a_gabor_is_recovered_and_noise_and_dots_are_told_from_it():
    ys, xs = np.indices((14, 14))
    across, along = (xs - 5) * 0.8 + (ys - 8) * 0.6, (ys - 8) * 0.8 - (xs - 5) * 0.6
    image = np.exp(-(across**2) / 8 - along**2 / 18) * np.cos(2 * np.pi * 0.2 * across + 1)
    fit = fit_gabor(image)
    np.testing.assert_allclose(drawn(fit, image), image, atol=0.01)
    assert fit[:7] == pytest.approx((1, 5, 8, 36.87, 0.2, 2, 3), abs=0.02)
    assert fit.orientedness > 0.8
    assert fit.is_good
    assert fit_gabor(np.random.default_rng(0).normal(size=(14, 14))).r_squared < 0.3
    assert fit_gabor(np.exp(-((xs - 7.0) ** 2 + (ys - 7) ** 2) / 3)).orientedness < 0.1


@pytest.mark.parametrize(("x", "frequency"), [(-3, 0.2), (7, 0.005)], ids=["outside", "too slow"])
def test_a_close_fit_that_ends_on_a_bound_is_not_good(x, frequency):
    ys, xs = np.indices((14, 14))
    envelope = np.exp(-((xs - x) ** 2 + (ys - 7) ** 2) / 18)
    fit = fit_gabor(envelope * np.cos(2 * np.pi * frequency * (xs - x) + 1.4))
    assert (fit.r_squared > 0.95, fit.on_bound, fit.is_good) == (True, True, False)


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
    plate = plate_of(Bank(-np.eye(4), data))
    header, first, *_ = csv.reader(io.StringIO(plate.to_bytes("csv").decode("utf-8-sig")))
    assert header[1:] == ["'=1+1", "$\\nonsense$", "'-x", "row"]
    assert first[1] == "-1"
    assert b"<svg" in plate.to_bytes("svg")


@pytest.mark.parametrize(
    ("holds", "verdict"),
    [
        ([below([48, 49, 50], [55, 56, 57]), below(33, [48, 49, 50])], "reproduced"),
        ([below([47, 49, 51], [50, 52, 54]), True], "partly reproduced"),  # the bars overlap
        ([below(48.5, [48, 49, 50])], "not reproduced"),
        ([below([55, 56, 57], [48, 49, 50])], "not reproduced"),
        ([below([1, 1, np.nan], [5, 5, 5])], "not reproduced"),  # a diverged seed
        ([below([49], [52])], "not settled"),
        ([below(49, 52), below([1, 1], [5, 5]), False], "not settled"),
        ([every([True, None]), every([])], "not settled"),
        ([every([False, None])], "not reproduced"),
        ([rising([[1, 1, 1], [2, 2, 2], [2, 2, 2.1]])], "not reproduced"),
    ],
)
def test_a_verdict_needs_seeds_and_a_margin_beyond_their_spread(holds, verdict):
    assert Claim("", "", "", "", holds).verdict == verdict


def test_a_reproduction_never_replaces_another_ones_results(tmp_path, capsys):
    (tmp_path / "scorecard.json").write_text('{"command": "rbm-explorer reproduce goh2010"}')
    assert main(["reproduce", "goh2010", "--quick", "--out", str(tmp_path)]) == 1
    assert "Choose another folder" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("paper", "robust", "verdict"),
    [
        ("goh2010", "Figure 6a", "reproduced"),
        ("sr-dbn", "smaller rate", "reproduced"),
        ("sparsity-cost", "The bias reaches", "holds"),
    ],
)
def test_a_quick_run_on_less_data_scores_every_claim(
    paper, robust, verdict, tmp_path, monkeypatch, digits
):
    small = digits.examples.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)).reshape(-1, 196)
    every = Part(small, digits.labels)
    splits = Splits(every.take(slice(1500)), 300, every.take(slice(-200, None)), (14, 14))
    train, test = (explorer.load_data("photos", n_patches=1500, split=s) for s in ("train", "test"))
    monkeypatch.setattr(Study, "digits", splits)
    monkeypatch.setattr(Study, "patches", Splits.of(train, 500, test))
    # Fewer epochs, units, least updates and annealing temperatures.
    fewer = {25: 5, 200: 40, 300: 30, 1000: 50}
    monkeypatch.setattr(
        Study, "size", lambda _, full, few: fewer.get(few, few) if isinstance(few, int) else few
    )
    monkeypatch.setitem(goh_images.WHITENED, "n_components", 4)
    # Each figure is drawn once, small. The sweeps' tests save all three formats.
    monkeypatch.setattr(
        Plate,
        "save",
        lambda plate, out, name, dpi: (out / f"{name}.png").write_bytes(plate.to_bytes("png", 20)),
    )
    assert main(["reproduce", paper, "--quick", "--workers=1", "--out", str(tmp_path)]) == 0
    quick, full = (
        json.loads((folder / "scorecard.json").read_bytes())
        for folder in (tmp_path, shipped("docs/results") / paper)
    )
    assert "QUICK" in quick["data"]
    assert "QUICK" not in full["data"]
    assert not any("Lower than plain" in claim["ours"] for claim in quick["claims"])  # one seed
    assert [claim["claim"] for claim in quick["claims"]] == [
        claim["claim"] for claim in full["claims"]
    ]
    assert next(c for c in quick["claims"] if robust in c["claim"])["verdict"] == verdict
    assert {path.stem for path in tmp_path.glob("*.png")} == set(full["figures"])
    for name, kind in itertools.product(full["figures"], ("png", "pdf", "csv")):
        assert (shipped("docs/results") / paper / f"{name}.{kind}").stat().st_size > 100


def test_the_papers_cards_come_from_one_commit_and_settle_or_explain_every_claim():
    goh, dbn = (
        json.loads((shipped("docs/results") / paper / "scorecard.json").read_bytes())
        for paper in ("goh2010", "sr-dbn")
    )
    assert goh["commit"] and goh["commit"] == dbn["commit"]
    for claim in goh["claims"] + dbn["claims"]:
        assert None not in claim["holds"]
        assert all(claim["holds"]) or claim["cause"]


def test_silent_units_and_copies_are_not_distinct_but_opposites_are():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    features = np.array([a, b, 3 * a + 1, -a, b])
    silent = np.array([False, True, False, False, False])
    assert distinct_units(features, silent).tolist() == [True, False, False, True, True]
