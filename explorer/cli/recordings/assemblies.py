"""`assemblies`."""

import argparse
from typing import TYPE_CHECKING

import numpy as np

from explorer.cli import flags
from explorer.cli.recordings.report import Report, add_parser, files_of
from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.pictures.picture import Picture

if TYPE_CHECKING:
    import pandas as pd

    from explorer.data.truth import Match
    from explorer.recordings.assemblies.results import Assemblies

NAMES = {"rbm": "The RBM method", "ica": "ICA"}
FILES = ("assemblies.csv", *files_of("patterns", "activity", "sparseness"))
REACTIVATION_FILES = files_of("reactivation")


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    purpose = "find the cell assemblies in a recording, and test whether they come back"
    parser = add_parser(commands, "assemblies", purpose, _assemblies, FILES + REACTIVATION_FILES)
    parser.add_argument(
        "--method",
        choices=NAMES,
        default="rbm",
        help="whose assemblies are written; both run, to be compared. default: rbm",
    )
    parser.add_argument(
        "--reactivation",
        type=float,
        nargs=2,
        metavar=("START", "STOP"),
        help="test them in this other period, in seconds, or in bins if the data has no times",
    )


def _assemblies(options: argparse.Namespace, report: Report) -> None:
    import pandas as pd

    from explorer.figures import recordings as drawn
    from explorer.figures.drawing import csv_bytes
    from explorer.recordings.assemblies import finding
    from explorer.recordings.counts import unit_names
    from explorer.recordings.progress import progress_bar

    recording, later = _periods(options)
    report.begin(finding.checked_recording(recording))
    with progress_bar() as progress:
        analysis = finding.analyse(recording, options.seed, progress)
    both = analysis.found, finding.find_assemblies(recording, "ica", options.seed)
    found, other = both if options.method == "rbm" else both[::-1]
    match, names = finding.agreement(found, other), unit_names(recording)
    table = pd.DataFrame(
        {
            "assembly": range(len(found)),
            "strength": found.strengths,
            "active_share": found.active.mean(axis=0),
            f"{other.method}_r": match.correlations,
            "members": ["; ".join(names[row]) for row in found.members],
        }
    )
    lines = [f"{NAMES[found.method]} finds {_assemblies_of(found)}, with seed {options.seed}."]
    if len(found):
        lines[0] += f" Each had to beat a strength of {found.threshold:.4g}."
        lines += _listing(found, other, match, table["members"].tolist())
    report.say("", *lines, _agreement(found, other, match), *found.notes)

    pictures: dict[str, Picture] = {
        "patterns": drawn.patterns_picture(found, recording),
        "activity": drawn.activity_panels(found, recording, drawn.rasters_of(recording, found)),
        "sparseness": drawn.ratio_panels(analysis.sparseness),
    }
    if later is not None:
        returns = found.reactivation(later, options.seed)
        report.say("", *_returns(returns, later))
        pictures["reactivation"] = drawn.reactivation_picture(returns)
    report.write(pictures, {"assemblies.csv": csv_bytes(table)})


def _periods(options: argparse.Namespace) -> tuple[Dataset, Dataset | None]:
    """The bins to search, and those in which to test reactivation. They share none."""
    from explorer.recordings.assemblies.results import check_later
    from explorer.recordings.periods import period, without

    recording = flags.data_from(options)
    if options.reactivation is None:
        return recording, None
    start, stop = options.reactivation
    if not start < stop:
        raise UserError(f"--reactivation must stop after it starts, not {start:g} {stop:g}.")
    whole = recording
    if (options.start, options.stop) != (None, None):
        whole = flags.data_from(argparse.Namespace(**vars(options) | {"start": None, "stop": None}))
    check_later(later := period(whole, start, stop))
    return without(recording, start, stop), later


def _returns(table: "pd.DataFrame", later: Dataset) -> list[str]:
    said = f"In {later.name}, {table.reactivated.sum()} of {len(table)} come back."
    if table.empty:
        return [said]
    shown = table.drop(columns=["shift_95", "identity_95", "rate_95", "members"]).reset_index()
    return [said, shown.to_string(index=False, float_format="{:.4f}".format)]


def _assemblies_of(found: "Assemblies") -> str:
    return {0: "no assembly", 1: "1 assembly"}.get(len(found), f"{len(found)} assemblies")


def _listing(
    found: "Assemblies", other: "Assemblies", match: "Match", members: list[str]
) -> list[str]:
    rows = zip(found.strengths, found.active.mean(axis=0), match.correlations, members, strict=True)
    digits = 0 if found.method == "rbm" else 2
    return [f"assembly  strength  active  r with {other.method.upper()}  members"] + [
        f"{number:8}  {strength:8.{digits}f}  {share:6.1%}  {r:10.2f}  {units}"
        for number, (strength, share, r, units) in enumerate(rows)
    ]


def _agreement(found: "Assemblies", other: "Assemblies", match: "Match") -> str:
    from explorer.recordings.assemblies.finding import AGREED

    said = f"{NAMES[other.method]} finds {_assemblies_of(other)}."
    if len(found) and len(other):
        shared = np.count_nonzero(match.correlations >= AGREED)
        said += (
            f" The two agree on {shared} (|r| of {AGREED} or more), and the mean |r| of paired "
            f"patterns is {match.correlations[match.matched].mean():.2f}."
        )
        if shared == len(found) == len(other):
            return said
    if len(found) or len(other):
        said += " Trust less what only one method finds."
    return said
