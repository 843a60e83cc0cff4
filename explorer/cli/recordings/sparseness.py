"""`sparseness`."""

import argparse
from pathlib import Path

import numpy as np

from explorer.cli import flags
from explorer.cli.recordings.report import Report, add_parser, files_of
from explorer.errors import UserError

FILES = files_of("tuning")


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    purpose = "measure each unit's sparseness over stimuli or places, with a test"
    parser = add_parser(commands, "sparseness", purpose, _sparseness, FILES)
    parser.add_argument(
        "--by",
        type=Path,
        metavar="FILE.npy",
        help="a label or position for each row. default: the data's own",
    )
    parser.add_argument(
        "--places",
        type=flags.whole_number(2),
        metavar="N",
        help="cut positions into this many places. default: 20",
    )


def _sparseness(options: argparse.Namespace, report: Report) -> None:
    from explorer.figures.recordings import tuning_panels
    from explorer.recordings.sparseness import sparseness, summary

    recording, by = flags.data_from(options), options.by and _array_in(options.by)
    table = sparseness(recording, by, places=options.places, random_state=options.seed)
    report.begin(recording, "bins" if recording.bin_width else "rows")
    listing = table[["sparseness", "low", "high", "p"]].sort_values("sparseness", ascending=False)
    report.say("", listing.dropna().to_string(float_format="{:.3f}".format), summary(table))
    report.write({"tuning": tuning_panels(table)}, {})


def _array_in(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file)
    except ValueError as error:
        raise UserError(
            f"--by takes an array of numbers or strings that numpy.save wrote, and {path} is not "
            "one. For a column of the table itself, use --label."
        ) from error
