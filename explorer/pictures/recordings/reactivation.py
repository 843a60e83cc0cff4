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
}
REACTIVATION = Design(
    "Reactivation",
    {
        "called": Boxes(HIGHLIGHT),
        "uncalled": Boxes(MUTED),
        "shift_95": Dots(INK, "circle", 9, WHITE),
        "identity_95": Dots(INK, "diamond", 9, WHITE),
        "rate_95": Dots(INK, "triangle", 9, WHITE),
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
        return f"{is_back.sum()} of {len(is_back)} come back, at a false discovery rate (q) of 5%"

    def heading(self) -> str:
        return "<b>Reactivation</b> <small>assembly (members)</small>"

    def legend(self) -> dict[str, str]:
        has_rows = len(self.columns["q"]) > 0
        return (
            {"called": "Reactivated", "uncalled": "Not shown to be", **_NULLS} if has_rows else {}
        )

    def for_print(self) -> "Reactivation":
        return replace(self, is_printed=True)

    def draw(self) -> Drawing:
        columns = self.columns
        if not (count := len(strengths := columns["strength"])):
            nothing = words(word(0, 0.5, "No assembly was found, so none can come back."))
            return Drawing({"words": nothing}, Span(0, 1), Span(-1, 0))
        tops, is_back = np.arange(count), columns["reactivated"].astype(bool)
        marks: dict[str, Marks] = {null: {"x": columns[null], "y": -tops - 0.75} for null in _NULLS}
        for layer, chosen in ("called", is_back), ("uncalled", ~is_back):
            bars = zip(tops[chosen], strengths[chosen], strict=True)
            marks[layer] = boxes(*(box(0, top + 0.55, strength, 0.4) for top, strength in bars))
        step = 1 if self.is_printed else math.ceil(count / 16)
        marks["words"] = words(*(word(0, top + 0.3, self._label(top)) for top in tops[::step]))
        values = np.concatenate([strengths, *(columns[null] for null in _NULLS)])
        most = max(float(values.max()), 0.01)
        across = linear_span(min(float(values.min()), 0) - most / 50, 1.03 * most, 4)
        return Drawing(marks, across, Span(-count, 0))

    def _label(self, row: int) -> str:
        letters = 70 if self.is_printed else 40
        members = textwrap.shorten(self.columns["members"][row], letters, placeholder=" …")
        # A bar can pass all three marks, and yet not the correction for testing many assemblies.
        q = f", q = {self.columns['q'][row]:.2g}" * self.is_printed
        return f"{self.columns['assembly'][row]} ({members}){q}"

    def table(self) -> Table:
        return list(self.columns.items())
