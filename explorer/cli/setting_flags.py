"""A flag for each of a recipe's settings."""

import argparse
from typing import Any

from explorer.cli.flags import checked, flag
from explorer.runs.defaults import setting_with_auto
from explorer.runs.families import ANY_SETTINGS, FAMILIES, FAMILY

_NAMES = (FAMILY.name, *ANY_SETTINGS)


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
