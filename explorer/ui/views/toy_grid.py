"""A small units × examples grid, with each row's and column's activity ratio written beside it."""

from collections.abc import Callable

import numpy as np

from explorer.engine.metrics import activity_ratio
from explorer.lessons.grids import SIDE
from explorer.pictures import LIFETIME, POPULATION, level_bytes
from explorer.ui.style import RULE
from explorer.ui.views.canvas import Canvas, box, placed


def _short(ratio: float) -> str:
    return "–" if np.isnan(ratio) else f"{ratio:.2f}".replace("1.00", "1").removeprefix("0")


class ToyGrid:
    def __init__(
        self, name: str, on_click: Callable[[int | None, int | None], None] | None = None
    ) -> None:
        """`on_click(unit, example)` gets None for whichever a click in a margin does not give."""
        self.canvas = canvas = Canvas(
            name, keep_aspect=True, on_tap=self._tapped if on_click else None
        )
        canvas.set_extent(SIDE + 1.3, SIDE + 1)
        self._image = canvas.images()
        lines = [box(i, 0, 1, SIDE) for i in range(SIDE)] + [
            box(0, i, SIDE, 1) for i in range(SIDE)
        ]
        canvas.boxes("lines", None, RULE).show_rows(lines)
        size = {
            "text_font_size": "1.2em" if on_click else "0.9em",
            "text_font_style": "bold" if on_click else "normal",
        }
        self._lifetime = canvas.words("lifetime", colour=LIFETIME, **size)
        self._population = canvas.words("population", colour=POPULATION, **size)
        self._marks, self._on_click = canvas.marks(), on_click

    def show(self, cells: np.ndarray) -> None:
        centres = np.arange(SIDE) + 0.5
        self._image.show_rows([placed(level_bytes(cells.T), 0, 0, SIDE, SIDE)])
        self._lifetime.show([SIDE + 0.65] * SIDE, -centres, map(_short, activity_ratio(cells, 0)))
        self._population.show(centres, [-SIDE - 0.55] * SIDE, map(_short, activity_ratio(cells, 1)))

    def mark(self, unit: int, example: int) -> None:
        self._marks.show_rows([box(0, unit, SIDE + 1.25, 1), box(example, 0, 1, SIDE + 0.95)])

    def _tapped(self, x: float, y: float) -> None:
        if self._on_click and x >= 0 and y >= 0:
            self._on_click(int(y) if y < SIDE else None, int(x) if x < SIDE else None)
