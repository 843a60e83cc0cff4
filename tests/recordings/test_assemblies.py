import itertools
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear
from scipy.signal import lfilter

from explorer import cli, find_assemblies
from explorer.cli.recordings.assemblies import FILES
from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.figures.recordings import activity_panels, patterns_picture, rasters_of
from explorer.figures.rendering import plate_of
from explorer.recordings.assemblies.candidates import evidence
from explorer.recordings.assemblies.finding import agreement, analyse
from explorer.recordings.assemblies.merging import distinct, merged
from explorer.recordings.counts import Scores, on_levels, shifted

GROUPS = [(0, 3, 6, 9, 12, 15), (1, 4, 7, 10, 13, 15), (2, 5, 8, 11, 14)]  # two share unit 15
BINS, UNITS, SILENT = 2000, 24, 23


@pytest.fixture(scope="module")
def events():
    return np.random.default_rng(0).random((BINS, len(GROUPS))) < 0.05


@pytest.fixture(scope="module")
def counts(events):
    random = np.random.default_rng(1)
    counts = random.poisson(0.05, (BINS, UNITS))
    for group, fires in zip(GROUPS, events.T, strict=True):
        counts[:, group] += fires[:, None] & (random.random((BINS, len(group))) < 0.8)
    counts[:, SILENT] = 0
    return counts


@pytest.fixture(scope="module")
def reports():
    return []


@pytest.fixture(scope="module")
def analysis(counts, reports):
    return analyse(counts, 0, reports.append)


@pytest.fixture(scope="module")
def results(analysis, counts):
    return {"rbm": analysis.found, "ica": find_assemblies(counts, "ica")}


def groups_of(found):
    return [tuple(np.flatnonzero(row).tolist()) for row in found.members]


@pytest.mark.parametrize("method", ["rbm", "ica"])
def test_the_planted_members_and_their_events_are_found(results, events, method):
    found = results[method]
    assert sorted(groups_of(found)) == GROUPS
    planted = events[:, [GROUPS.index(group) for group in groups_of(found)]]
    assert (found.active & planted).sum() > 0.8 * (found.active | planted).sum()
    assert np.all(np.diff(found.strengths) <= 0) and found.strengths[-1] > found.threshold
    assert found.patterns[:, SILENT] == pytest.approx(0, abs=1e-9)
    assert found.notes == ("Units that never vary are in no assembly: 1 of them.",)


def test_a_pattern_is_the_slope_of_the_counts_on_an_activity_that_peaks_at_1(analysis, counts):
    found = analysis.found
    inputs, bounds = np.column_stack([found.activity, np.ones(BINS)]), ([0, 0, 0, -9], 9)
    slopes = np.array([lsq_linear(inputs, unit, bounds, "bvls").x[:3] for unit in counts.T])
    assert found.patterns == pytest.approx(slopes.T, abs=1e-4)
    assert found.activity.min() >= 0 and found.activity.max(axis=0) == pytest.approx(1)


def test_the_methods_agree_on_which_assembly_is_which(results):
    match = agreement(results["rbm"], results["ica"])
    assert [groups_of(results["ica"])[each] for each in match.units] == groups_of(results["rbm"])
    assert match.correlations.min() > 0.9


@pytest.mark.parametrize("method", ["rbm", "ica"])
def test_bursty_units_that_are_independent_give_no_assembly_and_a_reason(method):
    random = np.random.default_rng(0)
    # Units that are slow, by chance, overlap far more than independent bins would.
    rates = np.repeat(random.random((BINS // 40, 12)) < 0.15, 40, axis=0)
    counts = random.poisson(0.02 + 0.8 * rates, (BINS, 12))
    found = find_assemblies(counts, method)
    assert found.patterns.shape == found.members.shape == (0, 12)
    assert found.activity.shape == (BINS, 0)
    assert found.order.tolist() == list(range(12))
    assert "Try another bin width" in found.notes[0]


@pytest.mark.parametrize("method", ["rbm", "ica"])
def test_one_unit_is_no_assembly(method, monkeypatch, haste):
    def only_unit_0(correlations, n_bins):
        return np.arange(correlations.shape[1]) == np.zeros((len(correlations), 1))

    random = np.random.default_rng(0)
    counts = random.poisson(0.05, (1000, 12))
    counts[:, :3] += random.random((1000, 1)) < 0.1
    assert groups_of(find_assemblies(counts, method)) == [(0, 1, 2)]
    for module in method, "members":
        monkeypatch.setattr(f"explorer.recordings.assemblies.{module}.members_of", only_unit_0)
    assert find_assemblies(counts, method).activity.shape == (1000, 0)


@pytest.mark.parametrize("method", ["rbm", "ica"])
def test_a_rate_that_all_units_share_is_no_assembly(method, haste):
    random = np.random.default_rng(0)
    counts = random.poisson(np.where(random.random((600, 1)) < 0.2, 1, 0.05), (600, 12))
    found = find_assemblies(counts, method)
    assert len(found) == 0 and "shared rate" in found.notes[0]


def test_patterns_on_which_ica_wanders_are_left_out(counts, monkeypatch):
    turned = np.array([[1, 0, 0], [0, 0.7, 0.7], [0, 0.7, -0.7]])
    runs = itertools.cycle([np.eye(3), turned])
    monkeypatch.setattr("explorer.recordings.assemblies.ica._unmixing", lambda *_: next(runs))
    found = find_assemblies(counts, "ica")
    assert found.found_by.tolist() == [1] and "only some of the 6 fits" in found.notes[0]


def test_two_parts_of_one_assembly_are_told_from_two_assemblies(counts):
    parts = [0, 3, 6], [9, 12, 15], GROUPS[1], GROUPS[2]
    activity = np.column_stack([(counts[:, part] > 0).mean(axis=1) ** 2 for part in parts])
    kept = distinct(activity, Scores.of(counts), 3, np.random.default_rng(0))
    assert kept.tolist() in ([0, 2, 3], [1, 2, 3])


@pytest.mark.parametrize("method", ["rbm", "ica"])
def test_activity_in_other_bins_follows_their_events(results, counts, events, method):
    found = results[method]
    assert np.array_equal(found.transform(counts), found.activity)
    assert found.transform(counts[:7]) == pytest.approx(found.activity[:7], abs=1e-4)
    made_up = np.zeros((4, UNITS))
    for row, group in zip(made_up, groups_of(found), strict=False):
        row[list(group)] = 1
    assert replace(found, activity=found.transform(made_up)).active.tolist() == (
        np.eye(4, 3, dtype=bool).tolist()
    )


def test_other_bins_must_have_the_same_units_and_width(counts):
    names = tuple(f"cell {unit}" for unit in range(UNITS))
    found = find_assemblies(Dataset("run", counts, feature_names=names, bin_width=0.1), "ica")
    table = pd.DataFrame(counts, columns=names)
    assert np.array_equal(found.transform(table.iloc[:, ::-1]), found.activity)
    for other, message in [
        (table.drop(columns="cell 3"), "lacks units.*'cell 3'"),
        (counts[:, 1:], "found in 24 units"),
        (Dataset("rest", counts, bin_width=0.025), "bin_width=0.1"),
    ]:
        with pytest.raises(UserError, match=message):
            found.transform(other)


def test_duplicates_halves_and_blends_of_assemblies_are_not_counted_again(counts, events):
    on, exact = (counts > 0).astype(np.float32), 0.01 + 0.98 * events
    halves = [0.01 + 0.3 * on[:, half].sum(axis=1) for half in ([0, 3, 6], [9, 12, 15])]
    blend, one_unit = exact[:, :2].max(axis=1), on[:, 20]
    code = np.column_stack([blend, one_unit, *halves, exact, 0.7 * exact[:, 2]]).astype(np.float32)
    assert (evidence(on, code) > 30).tolist() == [True, False, *[True] * 6]
    activity = merged(on, code, threshold=30)
    assert sorted((activity > 0.5).T.tolist()) == sorted(events.T.tolist())


def test_the_rest_of_an_assembly_whose_part_was_kept_is_not_another():
    random = np.random.default_rng(1)
    on = random.random((4000, 20)) < 0.07
    on[:, :5] |= (random.random((4000, 1)) < 0.04) & (random.random((4000, 5)) < 0.66)
    part, rest = on[:, 1:5].all(axis=1), on[:, 0] & on[:, 1:5].any(axis=1)
    on, code = on.astype(np.float32), np.column_stack([part, rest]).astype(np.float32)
    assert evidence(on, code, ~part)[1] > 5
    assert merged(on, code, threshold=5).shape == (4000, 1)


def test_smooth_traces_give_the_planted_assemblies(counts):
    noise = np.random.default_rng(0).normal(0, 0.3, counts.shape)
    found = find_assemblies(lfilter([1], [1, -0.8], counts, axis=0) + noise)
    assert sorted(groups_of(found)) == GROUPS


def test_a_seed_fixes_the_result(counts, monkeypatch):
    monkeypatch.setattr("explorer.recordings.assemblies.candidates.steps_for", lambda n_bins: 30)
    traces = counts[:400]
    found = find_assemblies(traces, random_state=3)
    assert found.threshold == find_assemblies(traces, random_state=3).threshold
    assert found.threshold != find_assemblies(traces, random_state=4).threshold


def test_an_analysis_reports_its_progress_and_crosses_processes(analysis, reports, counts):
    assert len(reports) > 10 and reports == sorted(reports) and reports[-1] == 1
    sparseness = pickle.loads(pickle.dumps(analysis)).sparseness
    unit = counts[:, 0]
    assert sparseness.recording.lifetime[0] == pytest.approx(unit.mean() ** 2 / (unit**2).mean())
    assert sparseness.shifted_recording.lifetime == pytest.approx(
        sparseness.recording.lifetime, nan_ok=True
    )
    # Shifting spreads the same spikes over more bins.
    empty = np.isnan(sparseness.recording.population)
    assert empty.tolist() == (counts.sum(axis=1) == 0).tolist()
    assert np.isnan(sparseness.shifted_recording.population).sum() < empty.sum()
    assert sparseness.model.lifetime.min() < sparseness.shifted_model.lifetime.min()


def test_units_are_sorted_by_the_assembly_in_which_they_weigh_most(results):
    patterns = np.array([[0.1, 0.5, 0.0, 0.9, 0.3], [0.4, 0.6, 0.2, 0.0, 0.0]])
    found = replace(results["rbm"], patterns=patterns, members=patterns > 0.25)
    assert found.assembly_of.tolist() == [1, 1, -1, 0, 0]
    assert found.order.tolist() == [3, 4, 1, 0, 2]


def test_shifting_rolls_each_unit_and_leaves_no_two_aligned():
    ramps = np.tile(np.arange(1000)[:, None], 50)
    for seed in range(20):
        moved = shifted(ramps, seed)
        assert np.array_equal(moved, (ramps + moved[0]) % 1000)
        starts = np.sort(moved[0])
        assert np.diff(starts, append=starts[0] + 1000).min() >= 10


def test_a_busy_unit_is_on_only_when_it_fires_more_than_usual():
    quiet, busy, constant = [0] * 18 + [1, 3], [4] * 8 + [5] * 9 + [6, 7, 9], [2] * 20
    counts = np.array([quiet, busy, constant]).T
    on = counts > on_levels(counts)
    assert [np.flatnonzero(each).tolist() for each in on.T] == [[18, 19], [17, 18, 19], []]


def test_evidence_comes_from_firing_together_and_not_from_sparseness():
    states = np.array(list(itertools.product([0, 1], repeat=3)), np.float32)
    independent = np.repeat(states, 500, axis=0)
    assert evidence(independent, independent[:, :1])[0] == pytest.approx(0, abs=1)
    # Three copies of a fair coin take one bit a bin, where independent units take three.
    copies = independent[:, [0, 0, 0]]
    assert evidence(copies, copies[:, :1])[0] == pytest.approx(4000 * 2 * np.log(2), rel=0.01)
    half = np.arange(4000) % 2 == 0
    assert evidence(copies, copies[:, :1], half)[0] == pytest.approx(4000 * np.log(2), rel=0.01)


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (np.eye(30, 900), {}, "transpose"),
        (np.eye(150, 10), {}, "at least 200 bins. Use narrower bins"),
        (np.eye(300, 2), {}, "at least 3 units"),
        (np.ones((300, 9)), {}, "whose counts vary, and array has 0"),
        (np.broadcast_to(np.uint8(0), (10_002, 5001)), {}, "limit of 5,000"),
        (np.full((300, 9), np.nan), {}, "no value at all"),
        (np.eye(300, 9), {"method": "pca"}, "'rbm' or 'ica'"),
        (np.eye(300, 9), {"random_state": -1}, "random_state"),
    ],
)
def test_what_cannot_be_analysed_is_refused_with_the_reason(given, options, message):
    with pytest.raises(UserError, match=message):
        find_assemblies(given, **options)


def test_the_command_goes_from_spike_times_to_tables_and_figures(counts, tmp_path, capsys, haste):
    bins, units = np.repeat(np.indices(counts.shape).reshape(2, -1), counts.ravel(), axis=1)
    spikes = pd.DataFrame({"time": 4397 + (bins + 0.5) * 0.025, "unit": units + 100})
    spikes.to_csv(tmp_path / "spikes.csv", index=False)
    out = tmp_path / "new" / "out"
    command = ["assemblies", str(tmp_path / "spikes.csv"), f"--out={out}"]
    assert cli.main(command) == 1
    assert "width" in capsys.readouterr().err and not out.exists()

    command += ["--bin-width=0.025", "--start=4397", "--stop=4447"]
    assert cli.main(command) == 0
    printed = capsys.readouterr()
    assert "100%" in printed.err
    assert "ICA finds 3 assemblies. The two agree on 3" in printed.out
    assert sorted(path.name for path in out.iterdir()) == sorted([*FILES, "summary.txt"])
    planted = ["; ".join(str(100 + unit) for unit in group) for group in GROUPS]
    listed = pd.read_csv(out / "assemblies.csv").members.tolist()
    assert sorted(listed) == planted
    members = pd.read_csv(out / "patterns.csv", dtype={"unit": str}).query("member")
    assert members.groupby("assembly").unit.agg("; ".join).tolist() == listed
    activity = pd.read_csv(out / "activity.csv")
    assert activity.start_s.to_numpy() == pytest.approx(4397 + 0.025 * np.arange(BINS), abs=1e-8)
    first = counts[:, GROUPS[planted.index(listed[0])]].sum(axis=1)
    assert np.corrcoef(activity.assembly_0, first)[0, 1] > 0.8

    written = (out / "assemblies.csv").read_bytes()
    assert cli.main([*command, "--method=ica"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert (out / "assemblies.csv").read_bytes() == written


def test_figures_are_drawn_with_no_assembly_and_names_stay_text(results, counts):
    recording = Dataset("x", counts, feature_names=("=1+1", r"$\oops$", *"abcdefghijklmnopqrstuv"))
    plate = plate_of(patterns_picture(results["ica"], recording))
    assert plate.to_bytes("png", dpi=20) and b"\n0,'=1+1," in plate.to_bytes("csv")
    none = np.zeros((0, UNITS))
    nothing = replace(results["rbm"], patterns=none, members=none > 0, activity=np.zeros((BINS, 0)))
    activity = activity_panels(nothing, recording, rasters_of(recording, nothing))
    for picture, rows in (patterns_picture(nothing, recording), 0), (activity, BINS):
        plate = plate_of(picture)
        assert plate.to_bytes("png", dpi=20) and len(plate.table) == rows
