"""Neither method finds an assembly in a nuisance, or loses one to it."""

import numpy as np
import pytest

from explorer import find_assemblies
from explorer.data.dataset import Dataset
from explorer.recordings.assemblies.consensus import consensus
from explorer.recordings.nuisances import cleaned

BINS, UNITS, GROUPS = 4000, 30, [tuple(range(5)), tuple(range(10, 15))]


def recording(gains=1):
    random = np.random.default_rng(0)
    counts = random.poisson(0.1 * gains * np.ones((BINS, UNITS)))
    for group in GROUPS:
        counts[:, group] += (random.random((BINS, 1)) < 0.04) & (random.random((BINS, 5)) < 0.8)
    return counts


def drifting():
    return recording(np.linspace(0.1, 5, BINS)[:, None] ** (np.arange(UNITS) >= 18))


def losing_units():
    gains = np.ones((BINS, UNITS))
    gains[:, 20:28] = 5 * (np.arange(BINS) < 1950)[:, None]
    return recording(gains)


def changed(place, value):
    counts = recording()
    counts[place] = value
    return counts


NUISANCES = {
    "drift": (drifting, "Some rates drift"),
    "lost units": (losing_units, "come or go"),
    "artefacts": (lambda: changed([7, 500, 501, 3000], 12), "bins 7, 500, 501, 3000"),
    "a shank's artefacts": (lambda: changed(np.s_[100:900:200, 18:28], 4), "100, 300, 500, 700"),
    "a wild value": (lambda: changed(np.s_[9, 2], 5000), "clipped: 1, in the units '2'"),
    "a wild pair": (lambda: changed(np.s_[9, 20:22], 5000), "clipped: 2"),
    "a copied unit": (lambda: changed(np.s_[:, 25], recording()[:, 24]), "copy of unit '24'"),
    "rare units": (lambda: changed(np.s_[:, 28:], np.arange(BINS)[:, None] < 2), "'28', '29'"),
}


@pytest.mark.parametrize("method", ["rbm", "ica"])
@pytest.mark.parametrize("nuisance", NUISANCES)
def test_only_the_planted_assemblies_are_found_and_the_nuisance_is_named(nuisance, method, haste):
    make, words = NUISANCES[nuisance]
    found = find_assemblies(make(), method)
    assert sorted(tuple(np.flatnonzero(row)) for row in found.members) == GROUPS
    is_never_learnt = (nuisance, method) == ("a shank's artefacts", "rbm")
    assert words in " ".join(found.notes) or is_never_learnt
    assert found.activity.shape == (BINS, 2)


def test_a_clean_recording_is_left_as_it_is():
    clean = cleaned(Dataset("x", counts := recording()))
    assert clean.counts is counts and clean.drift is None and not clean.notes


def test_members_that_nearly_always_fire_together_are_not_taken_for_copies():
    counts = recording()
    counts[::10, 20:23] += 6
    assert np.corrcoef(counts[:, 20], counts[:, 21])[0, 1] > 0.95
    assert not cleaned(Dataset("x", counts)).notes


def test_only_what_two_thirds_of_the_fits_find_is_agreed_on():
    always, often, seldom = np.eye(3)
    fits = [[always, often], [seldom, always], [often, always]] * 2
    calls = iter(map(np.array, fits))
    agreed, notes = consensus(lambda: next(calls), 2, 6, 0.7)
    assert [each.share for each in agreed] == [1, 4 / 6] and notes[0].endswith("left out: 1.")
    assert all(fits[fit][place] is often for fit, place in agreed[1].finds)
