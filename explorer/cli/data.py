"""`inspect`."""

import argparse
from typing import Any

import numpy as np

from explorer.cli import flags
from explorer.data.summary import summarise


def add_commands(commands: Any) -> None:
    inspect = commands.add_parser("inspect", help="show what is understood about a data file")
    flags.add_data(inspect)
    inspect.set_defaults(run=_inspect)


def _inspect(options: argparse.Namespace) -> None:
    dataset = flags.data_from(options)
    facts = {**summarise(dataset), **dataset.layout.facts}
    for name, fact in facts.items():
        print(f"{name + ':':<{max(map(len, facts)) + 2}}{fact}")
    if dataset.layout.columns:
        print(f"\n{dataset.layout.first_rows()}")
    shown = np.array2string(
        dataset.examples[:3], precision=6, threshold=40, edgeitems=4, suppress_small=True
    )
    print(f"\nExamples:\n{shown}")
    for note in dataset.notes:
        print(f"Note: {note}")
