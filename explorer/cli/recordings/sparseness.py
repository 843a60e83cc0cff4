"""`sparseness`."""

import argparse
from pathlib import Path

import numpy as np

from explorer.cli import flags
from explorer.cli.recordings.results import Results, add_parser, files_of
from explorer.data.dataset import Limits
from explorer.errors import UserError

FILES = files_of("tuning")


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    purpose = "measure each unit's sparseness over stimuli or places, with a test"
    parser = add_parser(commands, "sparseness", purpose, _sparseness, FILES)
    parser.add_argument(
        "--by",
        type=Path,
        metavar="FILE",
        help="a table of times and positions or stimuli, or a .npy array with one for each row. "
        "default: the data's own",
    )
    parser.add_argument(
        "--places",
        type=flags.whole_number(2),
        metavar="N",
        help="cut positions into this many places. default: 20",
    )


def _sparseness(options: argparse.Namespace, results: Results) -> None:
    from explorer.data.spikes.behaviour import with_behaviour
    from explorer.figures.recordings import tuning_panels
    from explorer.recordings.reports import sparseness_report
    from explorer.recordings.sparseness import sparseness

    recording, by = flags.data_from(options), None
    if options.by and options.by.suffix.lower() == ".npy":
        by = _array_in(options.by)
    elif options.by:
        recording = with_behaviour(recording, options.by.name, options.by.read_bytes(), Limits())
    table = sparseness(recording, by, places=options.places, random_state=options.seed)
    results.begin(recording, "bins" if recording.bin_width else "rows")
    results.say("", str(sparseness_report(table)))
    results.write({"tuning": tuning_panels(table)}, {})


def _array_in(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file)
    except ValueError as error:
        raise UserError(
            f"--by takes an array of numbers or strings that numpy.save wrote, and {path} is not "
            "one. For a column of the table itself, use --label."
        ) from error
