import itertools
import pickle

import numpy as np
import pytest

from explorer import find_assemblies
from explorer.assemblies.candidates import evidence
from explorer.assemblies.counts import binarised, shifted
from explorer.assemblies.finding import agreement, analyse
from explorer.assemblies.results import Assemblies
from explorer.errors import UserError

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
    slopes = np.linalg.lstsq(np.column_stack([found.activity, np.ones(BINS)]), counts)[0]
    assert found.patterns == pytest.approx(slopes[:-1], abs=1e-4)
    assert found.activity.min() >= 0 and found.activity.max(axis=0).tolist() == [1, 1, 1]


def test_the_methods_agree_on_which_assembly_is_which(results, counts):
    match = agreement(results["rbm"], results["ica"], counts)
    assert [groups_of(results["ica"])[each] for each in match.units] == groups_of(results["rbm"])
    assert match.correlations.min() > 0.9


@pytest.mark.parametrize("method", ["rbm", "ica"])
def test_bursty_units_that_are_independent_give_no_assembly_and_a_reason(method):
    random = np.random.default_rng(0)
    # Units that are slow, by chance, overlap far more than independent bins would.
    rates = np.repeat(random.random((BINS // 40, 12)) < 0.15, 40, axis=0)
    counts = random.poisson(0.02 + 0.8 * rates if method == "rbm" else 0.1, (BINS, 12))
    found = find_assemblies(counts, method)
    assert found.patterns.shape == found.members.shape == (0, 12)
    assert found.activity.shape == (BINS, 0)
    assert found.order.tolist() == list(range(12))
    assert "Try another bin width" in found.notes[0]


def test_a_rate_that_all_units_share_is_named_as_a_doubt():
    random = np.random.default_rng(0)
    counts = random.poisson(np.where(random.random((BINS, 1)) < 0.2, 1, 0.05), (BINS, 12))
    assert "Assembly 0 holds most of the units" in find_assemblies(counts, "ica").notes[0]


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


def test_units_are_sorted_by_the_assembly_in_which_they_weigh_most():
    patterns = np.array([[0.1, 0.5, 0.0, 0.9, 0.3], [0.4, 0.6, 0.2, 0.0, 0.0]])
    found = Assemblies("rbm", patterns, patterns > 0.25, np.zeros((9, 2)), np.ones(2), 0)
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
    on = binarised(np.array([quiet, busy, constant]).T)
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
        (np.full((300, 9), np.nan), {}, "missing"),
        (np.eye(300, 9), {"method": "pca"}, "'rbm' or 'ica'"),
        (np.eye(300, 9), {"random_state": -1}, "random_state"),
    ],
)
def test_what_cannot_be_analysed_is_refused_with_the_reason(given, options, message):
    with pytest.raises(UserError, match=message):
        find_assemblies(given, **options)
