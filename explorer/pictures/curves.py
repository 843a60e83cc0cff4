"""Learning curves, with the changes of settings marked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from explorer.markup import coloured
from explorer.pictures.axes import Axis, Span, log_span
from explorer.pictures.colours import INK, LIFETIME, MUTED, POPULATION
from explorer.pictures.layers import Boxes, Line, Marks, Words
from explorer.pictures.picture import Design, Drawing, Picture
from explorer.pictures.tables import Table, table_of_rows
from explorer.runs.families import ANY_SETTINGS
from explorer.runs.record import Change, Point

_LINES = {
    "lifetime": "Mean lifetime ratio",
    "population": "Mean population ratio",
    "error": "Reconstruction error",
}
_LOWEST = 1e-5  # of the axis
CURVES = Design(
    "Learning curves",
    {
        "changes": Boxes(outline=MUTED),
        "words": Words(align="left", hangs=True),
        "error": Line(INK),
        "population": Line(POPULATION, 4),  # wider, because the two ratios are often equal
        "lifetime": Line(LIFETIME),
    },
    Axis("step"),
    Axis(is_log=True, full_label="Ratio or error"),
    decimals=6,
    print_size=(6, 3.4),
    heading=", ".join(
        [coloured("Lifetime", LIFETIME), coloured("population", POPULATION), coloured("error", INK)]
    ),
)


def change_marks(changes: Sequence[Change], apart: float) -> list[tuple[int, str]]:
    """Return steps and symbols. A drag makes many changes, so close ones are named together."""
    marks: list[tuple[int, set[str]]] = []
    for change in changes:
        if not marks or change.step - marks[-1][0] >= apart:
            marks.append((change.step, set()))
        marks[-1][1].update(change.settings)
    return [(step, "".join(sorted(set(map(_symbol, names))))) for step, names in marks]


def _symbol(name: str) -> str:
    return ANY_SETTINGS[name].label if len(ANY_SETTINGS[name].label) == 1 else "*"


@dataclass(frozen=True, eq=False)
class Curves(Picture):
    history: Sequence[Point]
    changes: Sequence[Change]
    last_step: int  # of the timeline, which may be later than the history's
    is_whole: bool = False  # every point is drawn, on an axis that ends with the history

    @property
    def design(self) -> Design:
        return CURVES

    def draw(self) -> Drawing:
        history, marks, values = self.history, dict[str, Marks](), list[float]()
        points = history if self.is_whole else [*history[:: 1 + len(history) // 60], *history[-1:]]
        for name in _LINES:
            known = [each for each in points if getattr(each, name) > 0]  # and so not NaN
            heights = [getattr(each, name) for each in known]
            marks[name] = {"x": [each.step for each in known], "y": heights}
            values += heights
        # Whole decades and doublings, so that a live plot is seldom rescaled.
        low = max(10 ** math.floor(math.log10(min([*values, 0.01]))), _LOWEST)
        high = 10 ** math.ceil(math.log10(max([*values, 0.5]) / 1.5)) * 1.5
        end = 1000 * 2 ** math.ceil(math.log2(max(self.last_step, 1000) / 1000))
        end = max(self.last_step, 100) if self.is_whole else end
        ticks = {step: _short(step) for step in (0, end // 2, end)}
        marks |= self._changes(end, low, high)
        if not values:
            marks["words"] = {"x": [end / 20], "y": [high], "text": ["No points yet"]}
        return Drawing(marks, Span(0, 1.01 * end, ticks), log_span(low, high))

    def _changes(self, end: int, low: float, high: float) -> dict[str, Marks]:
        steps = [step for step, _ in change_marks(self.changes, end / 200)]
        named = change_marks(self.changes, end / 9)
        heights = {"top": [high] * len(steps), "bottom": [low] * len(steps)}
        return {
            "changes": {"left": steps, "right": steps, **heights},
            "words": {
                "x": [step + end / 150 for step, _ in named],
                "y": [high] * len(named),
                "text": [symbols for _, symbols in named],
            },
        }

    def gist(self, drawing: Drawing) -> str:
        if not self.history:
            return ""
        first, last = self.history[0], self.history[-1]
        changes = (
            f"{label} from {getattr(first, name):.3g} to {getattr(last, name):.3g}"
            for name, label in _LINES.items()
        )
        return f"By step {last.step:,}: {'; '.join(changes)}"

    def legend(self) -> dict[str, str]:
        return _LINES | ({"changes": "A change of settings"} if self.changes else {})

    def for_print(self) -> "Curves":
        last = self.history[-1].step if self.history else 0
        last = max([last, *(change.step for change in self.changes)])
        return replace(self, last_step=last, is_whole=True)

    def table(self) -> Table:
        names = ["reconstruction_error" if name == "error" else name for name in Point._fields]
        rows: dict[int, dict[str, Any]] = {
            point.step: dict(zip(names, point, strict=True)) for point in self.history
        }
        for step, settings in self.changes:
            row = rows.setdefault(step, dict.fromkeys(names, math.nan) | {"step": step})
            row["change"] = "; ".join(f"{name}={value}" for name, value in settings.items())
        return table_of_rows(rows[step] for step in sorted(rows)) or [(name, []) for name in names]


def _short(step: int) -> str:
    return f"{step // 1000:,}k" if step and step % 1000 == 0 else f"{step:,}"
