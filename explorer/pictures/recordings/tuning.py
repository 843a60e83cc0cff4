"""Tuning curves sorted by sparseness, and each unit's sparseness with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.pictures.axes import Axis, Span, linear_span, named_ticks, shortened
from explorer.pictures.colours import INK, LIFETIME, MUTED, WHITE, rgb, tinted
from explorer.pictures.layers import Boxes, Dots, Images, Marks, Words, images, placed, word, words
from explorer.pictures.picture import MOST_SPOKEN, ColourScale, Design, Drawing, Picture
from explorer.pictures.recordings.timeline import fewer_rows
from explorer.pictures.tiles import level_bytes

MOST_NAMED_IN_PRINT = 80
TUNING = Design(
    "Tuning",
    {"images": Images(), "words": Words(INK)},
    Axis("Stimulus or place", has_long_ticks=True),
    Axis("Unit, sparsest first"),
)
SPARSENESS = Design(
    "Sparseness",
    {
        "called": Boxes(outline=LIFETIME),
        "uncalled": Boxes(outline=MUTED),
        "called.dots": Dots(LIFETIME),
        "uncalled.dots": Dots(MUTED),
    },
    Axis("Sparseness, with its 95% interval"),
)


def _height(units: int) -> float:
    return 2.4 + 0.14 * min(units, MOST_NAMED_IN_PRINT)


@dataclass(frozen=True, eq=False)
class Tuning(Picture):
    curves: np.ndarray  # the mean responses, units × labels
    units: Sequence[str]
    labels: Sequence[str]
    is_printed: bool = False  # so that there is room for more names, and for longer ones

    @property
    def design(self) -> Design:
        return replace(TUNING, print_size=(5.6, _height(len(self.units))))

    def caption(self) -> str:
        return "each unit's mean response, over its peak"

    def gist(self, drawing: Drawing) -> str:
        peaks = zip(self.units, self.curves[:MOST_SPOKEN], strict=False)
        return "; ".join(f"{unit} peaks at {self.labels[curve.argmax()]}" for unit, curve in peaks)

    def for_print(self) -> "Tuning":
        return replace(self, is_printed=True)

    def draw(self) -> Drawing:
        count, width = self.curves.shape
        if not count:
            nothing = words(word(0.5, 0.5, "Every unit is silent."))
            return Drawing({"words": nothing}, Span(0, 1), Span(-1, 0))
        shades = level_bytes(self.curves / self.curves.max(axis=1, keepdims=True))
        image = fewer_rows(tinted(shades, rgb(LIFETIME)))
        letters, most_units, most_labels = (
            (20, MOST_NAMED_IN_PRINT, 24) if self.is_printed else (9, 32, 6)
        )
        units, labels = (
            [shortened(name, letters) for name in names] for names in (self.units, self.labels)
        )
        return Drawing(
            {"images": images(placed(image, 0, 0, width, count))},
            Span(0, width, named_ticks(np.arange(width) + 0.5, labels, most_labels)),
            Span(-count, 0, named_ticks(-np.arange(count) - 0.5, units, most_units)),
            ColourScale("Mean response, over its peak", 0, 1, (WHITE, LIFETIME)),
        )


@dataclass(frozen=True, eq=False)
class SparsenessIntervals(Picture):
    """A row for each unit, level with the rows of `Tuning`."""

    sparseness: np.ndarray
    low: np.ndarray
    high: np.ndarray
    is_significant: np.ndarray
    test: str  # as in "p < 0.05 by shuffle"

    @property
    def design(self) -> Design:
        return replace(SPARSENESS, print_size=(3.6, _height(len(self.sparseness))))

    def caption(self) -> str:
        return "of the same units"

    def gist(self, drawing: Drawing) -> str:
        values = ", ".join(f"{each:.2f}" for each in self.sparseness[:MOST_SPOKEN])
        return f"{self.is_significant.sum()} of {len(self.sparseness)} beat the test: {values}"

    def legend(self) -> dict[str, str]:
        return {"called.dots": self.test, "uncalled.dots": "Could be chance"} if self.test else {}

    def draw(self) -> Drawing:
        rows, marks = -np.arange(len(self.sparseness)) - 0.5, dict[str, Marks]()
        for layer, chosen in ("called", self.is_significant), ("uncalled", ~self.is_significant):
            ends: Marks = {"left": self.low[chosen], "right": self.high[chosen]}
            marks[layer] = ends | {"top": rows[chosen], "bottom": rows[chosen]}
            marks[f"{layer}.dots"] = {"x": self.sparseness[chosen], "y": rows[chosen]}
        return Drawing(marks, linear_span(-0.02, 1.02, 3), Span(-max(len(rows), 1), 0))
