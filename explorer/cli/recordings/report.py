"""What the recording commands share: their flags, their folder and their printed summary."""

import argparse
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.atomic import write_atomically
from explorer.cli import flags
from explorer.data.dataset import Dataset
from explorer.errors import UserError

if TYPE_CHECKING:
    from explorer.figures.drawing import Plate

SUMMARY = "summary.txt"


def add_parser(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]", name: str, purpose: str
) -> argparse.ArgumentParser:
    parser, out = commands.add_parser(name, help=purpose), f"results/{name}"
    flags.add_data(parser)
    add = parser.add_argument
    add("--seed", type=flags.whole_number(0, 2**32 - 1), default=0, metavar="N", help="default: 0")
    add("--out", type=Path, default=Path(out), metavar="DIR", help=f"default: {out}")
    add("--overwrite", action="store_true", help="replace earlier results in DIR")
    return parser


def files_of(*plates: str) -> tuple[str, ...]:
    return tuple(f"{name}.{suffix}" for name in plates for suffix in ("csv", "png", "pdf"))


class Report:
    """Checks the folder before the work starts, and keeps what is printed for its summary."""

    def __init__(self, options: argparse.Namespace, files: Iterable[str]) -> None:
        self.out: Path = options.out
        self._lines: list[str] = []
        if self.out.exists() and not self.out.is_dir():
            raise UserError(f"--out must name a folder, and {self.out} is a file.")
        there = [path for name in (*files, SUMMARY) if (path := self.out / name).exists()]
        if there and not options.overwrite:
            raise UserError(f"{there[0]} exists. Choose another --out, or add --overwrite.")

    def begin(self, recording: Dataset, rows: str = "bins") -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        n_rows, n_units = recording.examples.shape
        width = f" of {recording.bin_width:g} s" if recording.bin_width else ""
        self.say(
            f"{recording.name}: {n_rows:,} {rows}{width}, {n_units:,} units.", *recording.notes
        )

    def say(self, *lines: str) -> None:
        self._lines += lines
        print(*lines, sep="\n", flush=True)

    def write(self, plates: Mapping[str, "Plate"], others: Mapping[str, bytes]) -> None:
        summary = "\n".join([*self._lines, ""]).encode()
        for name, content in {**others, SUMMARY: summary}.items():
            write_atomically(self.out / name, content)
        for name, plate in plates.items():
            plate.save(self.out, name)
        drawn = f"{', '.join(plates)} as CSV, PNG and PDF"
        print(f"Wrote {', '.join([*others, SUMMARY])}, and {drawn}, in {self.out}.")
