"""`assemblies`."""

import argparse

from explorer.cli import flags
from explorer.cli.recordings.results import Results, add_parser, files_of
from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.pictures.picture import Picture
from explorer.recordings.periods import Period, apart

FILES = ("assemblies.csv", *files_of("patterns", "activity", "sparseness"))
REACTIVATION_FILES = files_of("reactivation")


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    purpose = "find the cell assemblies in a recording, and test whether they are present in rest"
    parser = add_parser(commands, "assemblies", purpose, _assemblies, FILES + REACTIVATION_FILES)
    parser.add_argument(
        "--method",
        choices=("rbm", "ica"),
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
    parser.add_argument(
        "--before",
        type=float,
        nargs=2,
        metavar=("START", "STOP"),
        help="a rest before the task; an assembly is then called only if it has grown stronger",
    )


def _assemblies(options: argparse.Namespace, results: Results) -> None:
    from explorer.figures import recordings as drawn
    from explorer.figures.drawing import csv_bytes
    from explorer.recordings import reports
    from explorer.recordings.assemblies import finding
    from explorer.recordings.counts import progress_bar

    recording, later, earlier = _periods(options)
    results.begin(finding.checked_recording(recording))
    with progress_bar() as progress:
        analysis = finding.analyse(recording, options.seed, progress)
    both = analysis.found, finding.find_assemblies(recording, "ica", options.seed)
    found, other = both if options.method == "rbm" else both[::-1]
    results.say("", str(reports.assemblies_report(found, other, recording)))

    pictures: dict[str, Picture] = {
        "patterns": drawn.patterns_picture(found, recording),
        "activity": drawn.activity_panels(found, recording, drawn.rasters_of(recording, found)),
        "sparseness": drawn.ratio_panels(analysis.sparseness),
    }
    if later is not None:
        returns = found.reactivation(later, options.seed, before=earlier)
        beside = f", beside {earlier.name}" if earlier else ""
        results.say("", f"In {later.name}{beside}:", str(reports.reactivation_report(returns)))
        pictures["reactivation"] = drawn.reactivation_picture(returns)
    results.say("", f"The seed was {options.seed}.")
    table = reports.assemblies_table(found, other, recording)
    results.write(pictures, {"assemblies.csv": csv_bytes(table)})


def _periods(options: argparse.Namespace) -> tuple[Dataset, Dataset | None, Dataset | None]:
    """Return the bins to search, the rest in which to test, and the rest before the task."""
    from explorer.recordings.assemblies.results import check_later

    test, before = (_period(options, name) for name in ("reactivation", "before"))
    if before and not test:
        raise UserError("--before is compared with a later rest. Give that with --reactivation.")
    recording = whole = flags.data_from(options)
    if test is None:
        return recording, None, None
    if (options.start, options.stop) != (None, None):
        whole = flags.data_from(argparse.Namespace(**vars(options) | {"start": None, "stop": None}))
    searched, later, earlier = apart(recording, whole, test, before)
    for rest in filter(None, (later, earlier)):
        check_later(rest)
    return searched, later, earlier


def _period(options: argparse.Namespace, flag: str) -> Period | None:
    if (times := getattr(options, flag)) is None:
        return None
    if not times[0] < times[1]:
        raise UserError(f"--{flag} must stop after it starts, not {times[0]:g} {times[1]:g}.")
    return Period(*times)
