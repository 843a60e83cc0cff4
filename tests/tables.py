"""A table as a researcher would bring it, with three groups of columns planted in it."""

import numpy as np
import pandas as pd

GROUPS = {
    "heart": ["blood_pressure_systolic", "blood_pressure_diastolic", "resting_pulse", "ldl"],
    "sugar": ["glucose_fasting", "HBA1C_PERCENT", "insulin", "waist_cm"],
    "liver": ["alt", "ast", "ggt", "bilirubin"],
}
REGIONS = ["north", "south", "west"]


def patients(rows=600, seed=0):
    """Each group is raised in its own 15% of the patients, and the label is one that is.

    Five cells are empty.
    """
    random = np.random.default_rng(seed)
    is_raised = {name: random.random(rows) < 0.15 for name in GROUPS}
    table = pd.DataFrame({"patient_id": [f"P{number:03}" for number in range(rows)]})
    table["region"] = random.choice(REGIONS, rows)
    for name, columns in GROUPS.items():
        for column in columns:
            values = 5 + random.normal(size=rows) + 3 * is_raised[name]
            table[column] = (values * random.choice([1, 10, 100])).round(2)
    table.loc[[3, 7, 11], "insulin"] = table.loc[[7, 20], "alt"] = np.nan
    return table.assign(label=np.select(list(is_raised.values()), list(GROUPS), "well"))


def csv_of(table):
    return table.to_csv(index=False).encode()


def groups_named(top_features):
    """The groups that are the first four columns of some unit."""
    leading = [set(each[:4]) for each in top_features]
    return {name for name, columns in GROUPS.items() if set(columns) in leading}
