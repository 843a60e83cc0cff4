"""Each assembly's strength in another period, beside the 95th percentiles of its nulls."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from explorer.pictures.axes import Axis, Span, linear_span
from explorer.pictures.colours import HIGHLIGHT, INK, MUTED, WHITE
from explorer.pictures.layers import Boxes, Dots, Marks, Words, box, boxes, word, words
from explorer.pictures.picture import Design, Drawing, Picture
from explorer.pictures.tables import Table

_NULLS = {
    "shift_95": "Shifted in time, 95%",
    "identity_95": "Weights shuffled, 95%",
    "rate_95": "Shared rate, 95%",
    "before_95": "Before the task, 95%",
}
REACTIVATION = Design(
    "Reactivation",
    {
        "called": Boxes(HIGHLIGHT),
        "uncalled": Boxes(MUTED),
        "shift_95": Dots(INK, "circle", 9, WHITE),
        "identity_95": Dots(INK, "diamond", 9, WHITE),
        "rate_95": Dots(INK, "triangle", 9, WHITE),
        "before_95": Dots(INK, "square", 8, WHITE),
        "words": Words(INK, "left", 0.85),
    },
    Axis("Strength in the tested period"),
    decimals=5,
)


@dataclass(frozen=True, eq=False)
class Reactivation(Picture):
    columns: Mapping[str, np.ndarray]  # those of the table that `Assemblies.reactivation` gives
    is_printed: bool = False  # so that there is room for every label, and for longer ones

    @property
    def design(self) -> Design:
        return replace(REACTIVATION, print_size=(8, min(1.2 + 0.5 * len(self.columns["q"]), 40)))

    def caption(self) -> str:
        is_back = self.columns["reactivated"]
        claim = self._claim.lower()
        return f"{is_back.sum()} of {len(is_back)} {claim}, at a false discovery rate (q) of 5%"

    def heading(self) -> str:
        return "<b>Strength in rest</b> <small>of each assembly</small>"

    def legend(self) -> dict[str, str]:
        legend = {"called": self._claim, "uncalled": "Not shown to be", **self._nulls}
        return legend if len(self.columns["q"]) else {}

    @property
    def _claim(self) -> str:
        return "Stronger than before the task" if "p_before" in self.columns else "Present in rest"

    @property
    def _nulls(self) -> dict[str, str]:
        return {name: label for name, label in _NULLS.items() if name in self.columns}

    def for_print(self) -> "Reactivation":
        return replace(self, is_printed=True)

    def draw(self) -> Drawing:
        columns = self.columns
        if not (count := len(strengths := columns["strength"])):
            nothing = words(word(0, 0.5, "No assembly was found."))
            return Drawing({"words": nothing}, Span(0, 1), Span(-1, 0))
        tops, is_back = np.arange(count), columns["reactivated"].astype(bool)
        marks: dict[str, Marks] = {
            null: {"x": columns[null], "y": -tops - 0.75} for null in self._nulls
        }
        for layer, chosen in ("called", is_back), ("uncalled", ~is_back):
            bars = zip(tops[chosen], strengths[chosen], strict=True)
            marks[layer] = boxes(*(box(0, top + 0.55, strength, 0.4) for top, strength in bars))
        step = 1 if self.is_printed else math.ceil(count / 16)
        marks["words"] = words(*(word(0, top + 0.3, self._label(top)) for top in tops[::step]))
        values = np.concatenate([strengths, *(columns[null] for null in self._nulls)])
        most = max(float(values.max()), 0.01)
        across = linear_span(min(float(values.min()), 0) - most / 50, 1.03 * most, 4)
        return Drawing(marks, across, Span(-count, 0))

    def _label(self, row: int) -> str:
        """Return an assembly's number and its q, since a bar may pass its marks and yet fail."""
        members = textwrap.shorten(self.columns["members"][row], 70, placeholder=" …")
        named = f" ({members})" * self.is_printed  # a page has them in a table
        return f"{self.columns['assembly'][row]}{named}, q = {self.columns['q'][row]:.2g}"

    def table(self) -> Table:
        return list(self.columns.items())
