"""A flag for each of a recipe's settings."""

import argparse
from typing import Any

from explorer.cli.flags import checked, flag
from explorer.runs.defaults import setting_with_auto
from explorer.runs.families import ANY_SETTINGS, FAMILY

_NAMES = (FAMILY.name, *ANY_SETTINGS)


def add_settings(parser: Any, without: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("settings")
    for name in _NAMES:
        if name in without:
            continue
        setting = FAMILY if name == FAMILY.name else setting_with_auto(name)
        if isinstance(setting.default, bool):
            group.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=setting.help)
        else:
            metavar = "{" + ",".join(setting.choices) + "}" if setting.choices else "N"
            group.add_argument(
                flag(name), type=checked(setting.parsed), metavar=metavar, help=setting.help
            )


def settings_from(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _NAMES if (value := getattr(options, name, None)) is not None}
