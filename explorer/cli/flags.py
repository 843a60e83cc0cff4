"""Flags that several commands share."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from explorer.data.dataset import Dataset, ReadOptions
from explorer.engine.devices import DEVICES
from explorer.errors import UserError


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """Have argparse show `parse`'s own message."""

    def parsed(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return parsed


def whole_number(least: int, most: int = 10**12) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise UserError(f"must be a whole number from {least} to {most:,}, not {text!r}")
        return int(text)

    return checked(parse)


def add_device(parser: Any) -> None:
    parser.add_argument(
        "--device", choices=DEVICES, default="auto", help="auto uses a GPU if one works"
    )


def add_data(parser: Any) -> None:
    parser.add_argument(
        "data",
        metavar="FILE",
        help="a file, a folder, or digits, photos, bars, assemblies, mnist, kyoto or linear-track",
    )
    group = parser.add_argument_group("reading the data")
    add, either = group.add_argument, argparse.BooleanOptionalAction
    add("--label", metavar="NAME", help="the label's column or variable, or its position from 0")
    add("--no-label", dest="label", action="store_const", const=False, help="no column is a label")
    add(
        "--ignore",
        metavar="NAME",
        action="append",
        help="a column or unit to leave out; may be repeated",
    )
    add("--header", action=either, help="whether the first row names the columns")
    add("--index", action=either, help="whether the first column names the rows")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--key", metavar="NAME", help="the sheet or variable to read")
    add("--transpose", action="store_true", help="columns are the examples")
    add(
        "--image-shape",
        type=whole_number(1),
        nargs=2,
        metavar=("H", "W"),
        help="examples are H×W images",
    )
    add("--colour", "--color", action="store_true", help="keep the images' colour")
    add("--resize", type=whole_number(1), metavar="SIDE", help="resize whole images to this square")
    add("--patch-size", type=whole_number(1), metavar="SIDE", help="cut square patches from images")
    add("--n-patches", type=whole_number(1), metavar="N", help="how many patches")
    add("--folder", metavar="DIR", help="where the files of a downloaded set are")

    add = parser.add_argument_group("spike times").add_argument
    add("--bin-width", type=_number, metavar="SECONDS", help="count spikes in bins this wide")
    add(
        "--no-bins",
        dest="bin_width",
        action="store_const",
        const=False,
        help="the numbers are not spike times",
    )
    add("--start", type=_number, metavar="SECONDS", help="when the first bin starts")
    add("--stop", type=_number, metavar="SECONDS", help="when the last bin ends, at the latest")
    add("--sample-rate", type=_number, metavar="HZ", help="what to divide times by to give seconds")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"must be a plain number such as 0.025, not {text!r}"
        ) from None


def data_from(options: argparse.Namespace) -> Dataset:
    from explorer.data.loading import load_data

    given = {each.name: getattr(options, each.name, None) for each in fields(ReadOptions)}
    return load_data(
        options.data, **{name: value for name, value in given.items() if value is not None}
    )
