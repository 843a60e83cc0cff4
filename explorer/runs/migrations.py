"""What older model files and pickles meant, in today's terms. No default of today's is used."""

from dataclasses import replace
from typing import Any

import numpy as np

from explorer.engine.backend import FORMULAS
from explorer.runs.fingerprint import Origin
from explorer.runs.record import Record

# The settings that version 1 lacks, with the values under which it trained.
ADDED_IN_VERSION_2 = {
    "topography": 0.0,
    "schedule": "constant",
    "schedule_steps": 5000,
    "centred": False,
    "temperatures": 1,
}
# By family. An autoencoder's "both" gave every unit an equal share, as φ = 1 now asks.
ADDED_IN_VERSION_4 = {"autoencoder": {"phi": 1.0}}
_EPOCHS_UP_TO_VERSION_2 = 10
_UNCHECKED_SIZE = 50  # × the size of the data's mean: wide enough for counts and for z-scores


def settings_added_since(version: int, family: str) -> dict[str, object]:
    """Return the settings that a version lacks, with the values that keep its meaning."""
    added: dict[str, object] = dict(ADDED_IN_VERSION_2) if version < 2 else {}
    return added | (ADDED_IN_VERSION_4.get(family, {}) if version < 4 else {})


def with_estimated_mean(record: Record) -> Record:
    """Return the record with an estimate of the data's mean, which version 1 files lack.

    The estimate is the mean reconstruction of the last Gibbs chains.

    A model with no chains is untrained, and its visible biases alone give that mean.
    """
    chain = record.state.memory.get("chain", np.zeros((1, record.shape[1]), np.float32))
    return replace(record, data_mean=record.rbm(FORMULAS).visible_mean(chain).mean(axis=0))


def with_unchecked_range(record: Record) -> Record:
    """Return an old record, marked so that input to unscaled Bernoulli units is not clipped.

    Up to version 2, Bernoulli units could learn any values, and those values must keep their codes.
    Other records are returned as they are.
    """
    if not record.recipe.needs_unit_range or record.recipe.scaling != "none":
        return record
    size = _UNCHECKED_SIZE * max(1, float(abs(record.data_mean).max()))
    return replace(record, preprocessing=replace(record.preprocessing, unchecked_up_to=size))


def from_version_2(
    layers: tuple[Record, ...], details: dict[str, Any]
) -> tuple[tuple[Record, ...], dict[str, Any]]:
    """Return the layers and details of a version 1 or 2 file, in the present form.

    Up to version 2, each saver kept what it knew of the data among its details. Those facts move to
    the first layer's origin.
    """
    (first, *above), details = layers, dict(details)
    origin = Origin.parsed(details.pop("data", None), details.pop("feature_names_in", None))
    details["expects_names"] = origin.columns is not None
    details.setdefault("n_iter", [_EPOCHS_UP_TO_VERSION_2] * len(layers))
    follows = details.pop("schedule_follows_n_iter", ())
    details["automatic"] = [["schedule_steps"] * bool(each) for each in follows]
    return (replace(with_unchecked_range(first), origin=origin), *above), details
