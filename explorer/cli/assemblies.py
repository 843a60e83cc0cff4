"""`assemblies`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from explorer.atomic import write_atomically
from explorer.cli import flags
from explorer.errors import UserError

if TYPE_CHECKING:
    from explorer.data.truth import Match
    from explorer.recordings.assemblies.results import Assemblies

NAMES = {"rbm": "The RBM method", "ica": "ICA"}
PLATES = ("patterns", "activity", "sparseness")
FILES = (
    "assemblies.csv",
    "summary.txt",
    *(f"{name}.{suffix}" for name in PLATES for suffix in ("csv", "png", "pdf")),
)


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "assemblies", help="find the cell assemblies in a recording, as tables and figures"
    )
    flags.add_data(parser)
    parser.add_argument(
        "--method",
        choices=NAMES,
        default="rbm",
        help="whose assemblies are written; both run, to be compared. default: rbm",
    )
    parser.add_argument(
        "--seed", type=flags.whole_number(0, 2**32 - 1), default=0, metavar="N", help="default: 0"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results/assemblies"),
        metavar="DIR",
        help="default: results/assemblies",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    parser.set_defaults(run=_assemblies)


def _assemblies(options: argparse.Namespace) -> None:
    import pandas as pd

    from explorer.figures.drawing import csv_bytes
    from explorer.recordings.assemblies import finding
    from explorer.studies import assemblies as plates

    out: Path = options.out
    if out.exists() and not out.is_dir():
        raise UserError(f"--out must name a folder, and {out} is a file.")
    if not options.overwrite and (there := [name for name in FILES if (out / name).exists()]):
        raise UserError(f"{out / there[0]} exists. Choose another --out, or add --overwrite.")
    recording = flags.data_from(options)
    counts = finding.checked_counts(recording)
    out.mkdir(parents=True, exist_ok=True)
    width = f" of {recording.bin_width:g} s" if recording.bin_width else ""
    heading = [f"{recording.name}: {len(counts):,} bins{width}, {counts.shape[1]:,} units."]
    heading += recording.notes
    print(*heading, sep="\n", flush=True)

    analysis = finding.analyse_with_bar(counts, options.seed)
    both = analysis.found, finding.find_assemblies(counts, "ica", options.seed)
    found, other = both if options.method == "rbm" else both[::-1]
    match, names = finding.agreement(found, other, counts), plates.unit_names(recording)
    table = pd.DataFrame(
        {
            "assembly": range(len(found)),
            "strength": found.strengths,
            "active_share": found.active.mean(axis=0),
            f"{other.method}_r": match.correlations,
            "members": ["; ".join(names[row]) for row in found.members],
        }
    )
    report = [f"{NAMES[found.method]} finds {_assemblies_of(found)}, with seed {options.seed}."]
    if len(found):
        report[0] += f" Each had to beat a strength of {found.threshold:.4g}."
        report += _listing(found, other, match, table["members"].tolist())
    report += [_agreement(found, other, match), *found.notes]
    print("", *report, sep="\n", flush=True)

    write_atomically(out / "assemblies.csv", csv_bytes(table))
    write_atomically(out / "summary.txt", "\n".join([*heading, "", *report, ""]).encode())
    plates.patterns_plate(found, recording).save(out, "patterns")
    plates.activity_plate(found, recording).save(out, "activity")
    plates.sparseness_plate(analysis.sparseness).save(out, "sparseness")
    print(f"Wrote assemblies.csv, and {', '.join(PLATES)} as CSV, PNG and PDF, in {out}.")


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
