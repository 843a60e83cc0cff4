"""Shorter searches and fits, for tests that check what is done with an answer."""

import pytest

SHORTER = {
    "assemblies.rbm.LEAST_FITS": 1,
    "counts.MOST_COPIES": 50,
    "assemblies.rbm.SHIFTED_COPIES": 1,
    "population.fitting.BURN_IN": 30,
    "population.pairwise.LEARNING_STEPS": 50,
    "population.pairwise.MOST_ENUMERATED": 12,
    "population.pairwise.TEMPERATURES": 50,
    "population.rbm.LEAST_STEPS": 200,
    "population.rbm.MOST_ENUMERATED": 12,
    "population.rbm.TRIAL_EPOCHS": 1,
    "population.rbm.TEMPERATURES": 50,
    "reactivation.LEAST_SHUFFLES": 999,
    "reactivation.MOST_SHUFFLES": 999,
    "sparseness.DRAWS": 199,
}


def hasten(patch: pytest.MonkeyPatch) -> None:
    for name, value in SHORTER.items():
        patch.setattr(f"explorer.recordings.{name}", value)
