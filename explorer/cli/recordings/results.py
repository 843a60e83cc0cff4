"""What the recording commands share: their flags, their folder and their printed summary."""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from explorer.cli import flags
from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.outputs import reserved_folder, write_together
from explorer.pictures.picture import Picture

SUMMARY = "summary.txt"


def add_parser(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]",
    name: str,
    purpose: str,
    answer: Callable[[argparse.Namespace, "Results"], None],
    files: Sequence[str],
) -> argparse.ArgumentParser:
    """Add a command that calls `answer` with the `Results` of a folder that it has reserved."""

    def run(options: argparse.Namespace) -> None:
        with _reserved(options, files) as results:
            answer(options, results)

    parser, out = commands.add_parser(name, help=purpose), f"results/{name}"
    flags.add_data(parser)
    add = parser.add_argument
    add("--seed", type=flags.whole_number(0, 2**32 - 1), default=0, metavar="N", help="default: 0")
    add("--out", type=Path, default=Path(out), metavar="DIR", help=f"default: {out}")
    add("--overwrite", action="store_true", help="replace earlier results in DIR")
    parser.set_defaults(run=run)
    return parser


def files_of(*pictures: str) -> tuple[str, ...]:
    return tuple(f"{name}.{suffix}" for name in pictures for suffix in ("csv", "png", "pdf"))


@contextmanager
def _reserved(options: argparse.Namespace, files: Iterable[str]) -> Iterator["Results"]:
    """Check and reserve the folder for a command that may write these files, before it works."""
    out, names = options.out.expanduser(), (*files, SUMMARY)
    if out.exists() and not out.is_dir():
        raise UserError(f"--out must name a folder, and {out} is a file.")
    inputs = [Path(each).expanduser() for each in (options.data, vars(options).get("by")) if each]
    with reserved_folder(out, SUMMARY):
        for path in (out / name for name in names if (out / name).exists()):
            if path.is_dir() or any(each.exists() and path.samefile(each) for each in inputs):
                what = "a folder" if path.is_dir() else "this command's input"
                raise UserError(f"A result would replace {path}, {what}. Choose another --out.")
            if not options.overwrite:
                raise UserError(f"{path} exists. Choose another --out, or add --overwrite.")
        yield Results(out, names)


class Results:
    """Keeps what is printed for the summary, and writes all of a command's files together."""

    def __init__(self, out: Path, names: Sequence[str]) -> None:
        """`names` are all that the command can write. Earlier files of those names are removed."""
        self._out, self._names = out, names
        self._lines: list[str] = []

    def begin(self, recording: Dataset, rows: str = "bins") -> None:
        n_rows, n_units = recording.examples.shape
        width = f" of {recording.bin_width:g} s" if recording.bin_width else ""
        self.say(
            f"{recording.name}: {n_rows:,} {rows}{width}, {n_units:,} units.", *recording.notes
        )

    def say(self, *lines: str) -> None:
        self._lines += lines
        print(*lines, sep="\n", flush=True)

    def write(self, pictures: Mapping[str, Picture], others: Mapping[str, bytes]) -> None:
        from explorer.figures.rendering import plate_of

        files = dict(others)
        for name, picture in pictures.items():
            files |= plate_of(picture).files(name)
        files[SUMMARY] = "\n".join([*self._lines, ""]).encode()
        write_together(self._out, files, outdated=self._names)
        drawn = f"{', '.join(pictures)} as CSV, PNG and PDF"
        print(f"Wrote {', '.join([*others, SUMMARY])}, and {drawn}, in {self._out}.")
