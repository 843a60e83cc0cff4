"""The kinds of layer that a picture is made of, and the marks that fill them.

A layer's marks are named columns of equal length, in the picture's own units, where y runs up.
`placed`, `box`, `segments` and `word` suit a picture that is laid out like a page, so their y runs
down from 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from explorer.pictures.colours import HIGHLIGHT, INK, SOFT_INK

Column = Sequence[object] | np.ndarray
Marks = dict[str, Column]
Row = tuple[object, ...]


@dataclass(frozen=True)
class Images:
    """Arrays of bytes, grey or RGB, each stretched over a rectangle with its first row on top."""

    columns: ClassVar = ("image", "x", "y", "dw", "dh")  # x and y are the lower left corner
    is_coarse: bool = False  # a page may show 32 greys, which look the same and compress well


@dataclass(frozen=True)
class Boxes:
    columns: ClassVar = ("left", "right", "top", "bottom")
    fill: str | None = None
    outline: str | None = None
    width: float = 1
    has_own_fills: bool = False  # the marks have the further column "colour"
    is_printed: bool = True


@dataclass(frozen=True)
class Bars:
    """Bars that stand on `base`, or lie to the right of it. They are lighter to send than boxes."""

    columns: ClassVar = ("at", "to", "width")
    colour: str
    base: float = 0
    lie_across: bool = False


@dataclass(frozen=True)
class Line:
    columns: ClassVar = ("x", "y")
    colour: str = INK
    width: float = 2
    is_dashed: bool = False


@dataclass(frozen=True)
class Segments:
    """Thin straight lines that are not joined to each other."""

    columns: ClassVar = ("x0", "y0", "x1", "y1")
    colour: str = INK


@dataclass(frozen=True)
class Dots:
    columns: ClassVar = ("x", "y")
    colour: str = INK
    marker: Literal["circle", "square", "diamond", "triangle", "x"] = "circle"
    size: float = 5
    fill: str | None = None  # by default, the colour


@dataclass(frozen=True)
class Words:
    """Plain text, which no renderer reads as markup, so users' names are safe in it."""

    columns: ClassVar = ("x", "y", "text")
    colour: str = SOFT_INK
    align: Literal["left", "center", "right"] = "center"
    size: float = 0.95  # as a share of the usual text's
    is_bold: bool = False
    hangs: bool = False  # y is the top of the text, and not its middle


Layer = Images | Boxes | Bars | Line | Segments | Dots | Words
SELECTION = Boxes(outline=HIGHLIGHT, width=3, is_printed=False)  # round what a visitor has chosen


def columns_of(layer: Layer) -> tuple[str, ...]:
    has_own_fills = isinstance(layer, Boxes) and layer.has_own_fills
    return (*layer.columns, "colour") if has_own_fills else layer.columns


def colour_of(layer: Layer) -> str:
    """Return the colour that stands for a layer in a legend."""
    if isinstance(layer, Boxes):
        return layer.fill or layer.outline or INK
    return INK if isinstance(layer, Images) else layer.colour


def _marks(columns: Sequence[str], rows: Sequence[Row]) -> Marks:
    return {name: [row[place] for row in rows] for place, name in enumerate(columns)}


def placed(image: np.ndarray, left: float, top: float, width: float, height: float) -> Row:
    return image, left, -top - height, width, height


def images(*rows: Row) -> Marks:
    """Return the marks of an `Images` layer, from rows that `placed` made."""
    return _marks(Images.columns, rows)


def box(left: float, top: float, width: float, height: float) -> Row:
    return left, left + width, -top, -top - height


def boxes(*rows: Row) -> Marks:
    """Return the marks of a `Boxes` layer, from rows that `box` made."""
    return _marks(Boxes.columns, rows)


def segments(*ends: tuple[float, float, float, float]) -> Marks:
    """Return the marks of a `Segments` layer, from the x and y of each line's two ends."""
    return _marks(Segments.columns, [(x0, -y0, x1, -y1) for x0, y0, x1, y1 in ends])


def word(x: float, y: float, text: str) -> Row:
    return x, -y, text


def words(*rows: Row) -> Marks:
    """Return the marks of a `Words` layer, from rows that `word` made."""
    return _marks(Words.columns, rows)
