"""Commands: plain data, and the only way to change a workspace.

They may come from any browser, so each handler checks its value with one of the functions here.
"""

import json
import math
from collections.abc import Callable, Collection
from typing import NamedTuple, Self

from explorer.errors import UserError

Handlers = dict[str, Callable[[object], object]]


class Command(NamedTuple):
    """`name` is that of the control that sends it, such as "mu", "pause" or "seek"."""

    name: str
    value: object = None
    number: int = 0  # counts a browser's commands, so that a frame can say which it has heard

    @classmethod
    def parsed(cls, message: bytes) -> Self:
        """From a line of JSON. Any bytes after that line are the value."""
        line, _, content = message.partition(b"\n")
        name, value, number = json.loads(line)
        return cls(str(name), content or value, int(number))


def whole_number(what: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise UserError(
            f"{what} must be a whole number from {least:,} to {most:,}, not {value!r:.40}."
        )
    return value


def one_of(what: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{what} must be one of {', '.join(choices)}, not {value!r:.40}.")
    return value


def point(value: object) -> tuple[float, float]:
    """A place on a picture, to the right and down."""
    match value:
        case [int(x) | float(x), int(y) | float(y)] if math.isfinite(x + y):
            return float(x), float(y)
    raise UserError(f"A point is two numbers, not {value!r:.40}.")


def path(value: object, most: int = 100) -> list[tuple[float, float]]:
    """A stroke's points, thinned to about `most`."""
    if not isinstance(value, list) or not value:
        raise UserError("A stroke is a list of points.")
    return [point(each) for each in (*value[:: 1 + len(value) // most], value[-1])]
