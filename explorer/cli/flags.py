"""The flags that several commands share: the data's options, and a recipe's settings."""

import argparse
import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from explorer.data.dataset import DataError, Dataset
from explorer.data.options import OPTIONS, Option, reworded
from explorer.engine.devices import DEVICES
from explorer.errors import UserError
from explorer.runs.defaults import setting_with_auto
from explorer.runs.families import ANY_SETTINGS, FAMILIES, FAMILY

_METAVARS = {"count": "N", "time": "SECONDS", "duration": "SECONDS", "rate": "HZ"}
_OFF = {
    "label": "No column is a label.",
    "image_shape": "The examples are not images.",
    "bin_width": "The numbers are not spike times.",
    "time": "No column holds spike times: each row is one moment.",
    "unit": "All the spikes are of one unit.",
    "trial": "The times run on from trial to trial.",
}
_NAMES = (FAMILY.name, *ANY_SETTINGS)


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
        help="a file, a folder, or digits, photos, bars, assemblies, session, mnist, kyoto or "
        "linear-track",
    )
    add = parser.add_argument_group(
        "reading the data", "A column is given by its name, or by its position from 0."
    ).add_argument
    for name, option in OPTIONS.items():
        add(flag(name), *["--color"] * (name == "colour"), help=option.help, **_taken_as(option))
        if option.off:
            add(f"--{option.off}", dest=name, action="store_const", const=False, help=_OFF[name])


def _taken_as(option: Option) -> dict[str, Any]:
    if option.kind == "flag":
        return {"action": argparse.BooleanOptionalAction}
    if option.kind == "shape":
        return {"type": whole_number(1), "nargs": 2, "metavar": ("H", "W")}
    if option.kind == "names":
        return {"action": "append", "metavar": "NAME"}
    if option.kind in ("name", "text"):  # as it is, since a column may be called "none"
        return {"metavar": "NAME"}

    def parse(text: str) -> Any:
        try:
            return option.parsed(text)
        except DataError as error:
            raise UserError(for_command(str(error))) from None

    words = [word for word, value in (option.menu or {}).items() if value in option.choices]
    choices = "{" + ",".join(words) + "}"
    return {"type": checked(parse), "metavar": _METAVARS.get(option.kind, choices)}


def for_command(message: str) -> str:
    """`message`, with the read options written as their flags."""

    def spell(option: Option, value: Any) -> str:
        if value is False:
            return f"--{option.off}" if option.off else flag(f"no_{option.name}")
        if value is None or value is True:
            return flag(option.name)
        if option.kind == "names":
            return " ".join(shlex.join([flag(option.name), str(name)]) for name in value)
        words = map(str, value[:2]) if option.kind == "shape" else [option.text(value)]
        return shlex.join([flag(option.name), *words])

    return reworded(message, spell)


def data_from(options: argparse.Namespace) -> Dataset:
    from explorer.data.loading import load_data

    given = {name: value for name in OPTIONS if (value := getattr(options, name)) is not None}
    try:
        dataset = load_data(options.data, **given)
    except DataError as error:
        raise DataError(for_command(str(error))) from error
    return replace(dataset, notes=tuple(map(for_command, dataset.notes)))


def add_settings(parser: Any, without: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("settings")
    for name in _NAMES:
        if name in without:
            continue
        setting = FAMILY if name == FAMILY.name else setting_with_auto(name)
        if isinstance(setting.default, bool):
            group.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=_help(name))
        else:
            metavar = "{" + ",".join(setting.choices) + "}" if setting.choices else "N"
            group.add_argument(
                flag(name), type=checked(setting.parsed), metavar=metavar, help=_help(name)
            )


def _help(name: str) -> str:
    """Return what a setting means, with each family's name where the families differ."""
    meanings = {
        each.title: each.settings[name].help for each in FAMILIES.values() if name in each.settings
    }
    if len(meanings) == len(FAMILIES) and len(set(meanings.values())) == 1:
        return ANY_SETTINGS[name].help
    return " ".join(f"For the {title}: {text}" for title, text in meanings.items()) or FAMILY.help


def settings_from(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _NAMES if (value := getattr(options, name, None)) is not None}
