"""What every picture has: a design that never changes, a drawing of its numbers, and a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

import numpy as np

from explorer.pictures.axes import Axis, Span
from explorer.pictures.layers import Dots, Images, Layer, Line, Marks
from explorer.pictures.tables import Table, table_of_rows

MOST_SPOKEN = 30  # words of a layer, in a picture's text alternative


@dataclass(frozen=True)
class Design:
    """All that is known of a picture before it has numbers, so that a page can lay it out."""

    title: str
    layers: Mapping[str, Layer]  # by name, from the back to the front
    x: Axis | None = None
    y: Axis | None = None
    keeps_aspect: bool = False  # a unit is as long across as it is up
    decimals: int = 3  # to which a page gets the marks' numbers
    print_size: tuple[float, float] = (5, 3.2)  # in inches, or the room for one that keeps aspect
    heading: str = ""  # the HTML over a page's plot, if it is not the title in bold


class ColourScale(NamedTuple):
    """What the colours of an image mean. They are evenly spaced from `low` to `high`."""

    label: str
    low: float
    high: float
    colours: tuple[str, ...]


class Drawing(NamedTuple):
    marks: Mapping[str, Marks]  # by layer. A layer that is left out is empty.
    x: Span
    y: Span
    scale: ColourScale | None = None
    text_height: float = 0  # in the drawing's own units, if its words must shrink and grow with it


def laid_out(width: float, height: float, **marks: Marks) -> Drawing:
    """Return a drawing that runs right and down from 0, as a page does."""
    return Drawing(marks, Span(0, width), Span(-height, 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Picture:
    """Some numbers, and how to draw them. A subclass gives `design` and `draw`.

    A picture holds only plain values and arrays, so that it can be sent to another process.
    """

    title: str = ""  # by default, the design's. It also names the exported file.
    context: str = ""  # which run and step it shows. An export has this under its title.

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", self.title or self.design.title)

    @property
    def design(self) -> Design:
        raise NotImplementedError

    def draw(self) -> Drawing:
        raise NotImplementedError

    def caption(self) -> str:
        """Return plain text that says how to read it, to follow the title."""
        return ""

    def heading(self) -> str:
        """Return the HTML that stands over it on a page."""
        title = self.design.heading or f"<b>{escape(self.title)}</b>"
        return f"{title} <small>{escape(caption)}</small>" if (caption := self.caption()) else title

    def in_words(self, drawing: Drawing) -> str:
        """Return what a screen reader says in its place: its title, and its main numbers."""
        heading = ": ".join(filter(None, (self.title, self.caption().rstrip("."))))
        return ". ".join(filter(None, (heading, self.gist(drawing))))

    def gist(self, drawing: Drawing) -> str:
        """Return its main numbers. By default they are its words, and the span of each line."""
        facts: list[str] = []
        for name, marks in drawing.marks.items():
            if "text" in marks:
                facts += [str(text).replace("\n", ", ") for text in marks["text"][:MOST_SPOKEN]]
            elif isinstance(self.design.layers[name], Line | Dots) and len(marks["y"]):
                across, up = (np.asarray(marks[axis], float) for axis in "xy")
                facts.append(
                    f"{self.legend().get(name, name)} from {across.min():.3g} to "
                    f"{across.max():.3g} across, and {up.min():.3g} to {up.max():.3g} up"
                )
        return "; ".join(filter(None, facts))

    def legend(self) -> Mapping[str, str]:
        """Return the words that explain each layer that needs it, by the layer's name."""
        return {}

    def table(self) -> Table:
        """Return its numbers. By default they are a row for each mark that is not an image."""
        return table_of_rows(
            {"layer": name, **dict(zip(marks, row, strict=True))}
            for name, marks in self.draw().marks.items()
            if not isinstance(self.design.layers[name], Images)
            for row in zip(*marks.values(), strict=True)
        )

    def for_print(self) -> "Picture":
        """Return the picture to export, which may show more than a page has room for."""
        return self

    def title_lines(self) -> list[str]:
        """Return the lines of text that stand over it in an export."""
        return [line for line in (self.title, self.caption(), self.context) if line]


@dataclass(frozen=True, eq=False)
class Panels(Picture):
    """Several pictures that are printed as one figure, with one table. A page shows them apart."""

    rows: tuple[tuple[Picture, ...], ...]
    numbers: Table = field(default_factory=list)
    summary: str = ""

    @property
    def design(self) -> Design:
        return Design("", {})

    def caption(self) -> str:
        return self.summary

    def table(self) -> Table:
        return self.numbers


def print_size(design: Design, drawing: Drawing) -> tuple[float, float]:
    """Return the width and height of a drawing in print, in inches."""
    if not design.keeps_aspect:
        return design.print_size
    width, height = drawing.x.end - drawing.x.start, drawing.y.end - drawing.y.start
    scale = min(design.print_size[0] / width, design.print_size[1] / height)
    return scale * width, scale * height
