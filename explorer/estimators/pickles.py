"""Reads the estimators that the first two releases pickled, which hold objects of their own.

Those objects arrive as plain holders of values (see `released_names.py`).
"""

from typing import Any

import numpy as np

from explorer.data.preprocessing import Preprocessing
from explorer.engine.trainer import State
from explorer.runs.families.rbm import Recipe
from explorer.runs.fingerprint import Origin
from explorer.runs.migrations import ADDED_IN_VERSION_2, with_estimated_mean, with_unchecked_range
from explorer.runs.record import Point, Record
from explorer.runs.steering import Change, Steering

ARGUMENTS_ADDED_IN_RELEASE_2 = ADDED_IN_VERSION_2 | {"schedule_steps": None}


def released_record(attributes: dict[str, Any]) -> Record:
    """The record of a fitted `SparseRBM`, from its pickled attributes."""
    old = vars(attributes["_record"])
    recipe = Recipe(**ADDED_IN_VERSION_2 | vars(old["first_recipe"]))
    state = vars(old["state"])
    memory = state["memory"] if "memory" in state else {"chain": state["chain"]}
    # The attributes are what the user saw, and may have assigned.
    weights = np.transpose(attributes["components_"]).ravel()
    parts = [weights, attributes["intercept_hidden_"], attributes["intercept_visible_"]]
    record = Record(
        Steering(recipe, tuple(Change(*each) for each in old["changes"])),
        tuple(Point(*each) for each in old["history"]),
        Preprocessing(**vars(old["preprocessing"])),
        State(
            state["steps"],
            np.concatenate(parts, dtype=np.float32),
            state["velocity"],
            {name: array for name, array in memory.items() if array is not None},
        ),
        old.get("data_mean", np.zeros(len(parts[2]))),
        old["has_own_targets"],
        Origin.parsed(columns=attributes.get("feature_names_in_")),
    )
    return with_unchecked_range(record if "data_mean" in old else with_estimated_mean(record))
