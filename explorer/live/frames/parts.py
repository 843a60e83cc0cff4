"""A frame gives values to a page's named parts. These functions make the values.

They are plain and can be compared, so that only what has changed is sent. Pictures run right and
down from the top left.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Part = dict[str, object]  # properties of whatever has that name on the page
Frame = dict[str, Part]
Row = tuple[object, ...]


@dataclass(frozen=True)
class Picture:
    shape: tuple[int, ...]  # height, width, and 3 for colour
    content: bytes


class Figure(NamedTuple):
    """A picture's numbers, for the function `<kind>_plate` in `explorer.figures` to draw."""

    kind: str
    arguments: tuple[object, ...]


class Printable(NamedTuple):
    """A picture that can be exported. It is listed under the name that its plot and parts have."""

    title: str
    figure: Callable[[], Figure]
    plots: tuple[str, ...] = ()  # all that show it on the page, if there are several


def columns(**named: Iterable[object]) -> Part:
    return {"data": {name: _as_list(column) for name, column in named.items()}}


def _as_list(column: Iterable[object]) -> list[object]:
    if isinstance(column, np.ndarray):
        return (column.astype(float).round(3) if column.dtype.kind == "f" else column).tolist()
    return list(column)


def _rows(names: str, rows: Sequence[Row]) -> Part:
    return {"data": {name: [row[i] for row in rows] for i, name in enumerate(names.split())}}


def placed(image: np.ndarray, left: float, top: float, width: float, height: float) -> Row:
    return Picture(image.shape, image.tobytes()), left, -top - height, width, height


def images(*rows: Row) -> Part:
    """Rows come from `placed`."""
    return _rows("image x y dw dh", rows)


def box(left: float, top: float, width: float, height: float) -> Row:
    return tuple(round(float(side), 3) for side in (left, left + width, -top, -top - height))


def boxes(*rows: Row) -> Part:
    """Rows come from `box`."""
    return _rows("left right top bottom", rows)


def word(x: float, y: float, content: str) -> Row:
    return round(float(x), 3), round(-float(y), 3), content


def words(*rows: Row) -> Part:
    """Rows come from `word`. They are drawn as plain text, so users' names are safe here."""
    return _rows("x y text", rows)


def extent(width: float, height: float) -> Part:
    """The size of a plot that keeps its aspect."""
    return {"tags": [round(width, 2), round(height, 2)]}


def html(content: str) -> Part:
    """Users' text must be escaped first."""
    return {"html": content}


def value(content: object, options: Sequence[str | tuple[str, str]] | None = None) -> Part:
    """What a control shows. An option is a value, or a value and its label."""
    return {"value": content} | ({} if options is None else {"options": list(options)})


def visible(is_visible: object) -> Part:
    return {"visible": bool(is_visible)}


def named(prefix: str, **parts: Part) -> Frame:
    return {f"{prefix}.{name}": part for name, part in parts.items()}
