"""Checks of a command's value, which may come from any browser."""

from collections.abc import Callable, Collection

from explorer.errors import UserError

Handlers = dict[str, Callable[[object], object]]
FAR = 10**6  # beyond any picture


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
        case [int(x) | float(x), int(y) | float(y)] if abs(x) < FAR and abs(y) < FAR:
            return float(x), float(y)
    raise UserError(f"A point is two numbers, not {value!r:.40}.")


def path(value: object, most: int = 100) -> list[tuple[float, float]]:
    """A stroke's points, thinned to about `most`."""
    if not isinstance(value, list) or not value:
        raise UserError("A stroke is a list of points.")
    return [point(each) for each in (*value[:: 1 + len(value) // most], value[-1])]
