"""The paper's Figure 2: units as rows, examples as columns, and their ratios in the margins."""

from collections.abc import Callable
from itertools import groupby

import numpy as np

from explorer.live.snapshot import Snapshot
from explorer.live.sources import Source
from explorer.pictures import LIFETIME, POPULATION, level_bytes
from explorer.ui.style import PAPER, RULE
from explorer.ui.views.canvas import Canvas, box, placed

RASTER_UNITS = 36
_GAP, _RIGHT, _BELOW = 1.0, 14.0, 18.0  # of a raster that is 100 × 100


def shown_code(
    snapshot: Snapshot, sampled: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The raster's activations, with their units' and examples' ratios."""
    order = snapshot.source.raster_order
    code = snapshot.code[order, :RASTER_UNITS]
    if sampled:
        code = (np.random.default_rng(snapshot.step).random(code.shape) < code).astype(np.float32)
    return code, snapshot.activity.lifetime[:RASTER_UNITS], snapshot.activity.population[order]


class Raster:
    def __init__(
        self,
        name: str,
        on_unit: Callable[[int], None] | None = None,
        on_example: Callable[[int], None] | None = None,
    ) -> None:
        self.canvas = canvas = Canvas(name, on_tap=self._tapped if on_unit else None)
        canvas.set_extent(100 + _GAP + _RIGHT, 100 + 2 * _GAP + _BELOW, top=-8)
        canvas.boxes("margins", PAPER).show_rows(
            [box(100 + _GAP, 0, _RIGHT, 100), box(0, 100 + 2 * _GAP, 100, _BELOW)]
        )
        self._image = canvas.images()
        canvas.boxes("frame", None, RULE).show_rows([box(0, 0, 100, 100)])
        self._lifetime = canvas.bars("lifetime", LIFETIME, 100 + _GAP, across=True)
        self._population = canvas.bars("population", POPULATION, -100 - 2 * _GAP - _BELOW)
        self._classes, self._marks = canvas.words("classes"), canvas.marks()
        canvas.words("right", colour=LIFETIME).show(
            [100 + _GAP + _RIGHT / 2], [4], ["lifetime" if on_example else ""]
        )
        canvas.words("below", "right", POPULATION).show(
            [100 + _GAP + _RIGHT], [-108], ["population" if on_example else ""]
        )
        self._on_unit, self._on_example = on_unit, on_example
        self._order, self._units = np.arange(1), 1

    def show(self, snapshot: Snapshot, sampled: bool = False) -> None:
        code, lifetime, population = shown_code(snapshot, sampled)
        if snapshot.source.raster_order is not self._order or len(lifetime) != self._units:
            self._lay_out(snapshot.source, len(lifetime))
        self._image.show_rows([placed(level_bytes(code.T) | 7, 0, 0, 100, 100)])
        self._lifetime.show(self._rows, 100 + _GAP + _RIGHT * np.fmax(lifetime, 0))
        self._population.show(
            self._columns, -100 - 2 * _GAP - _BELOW * (1 - np.fmax(population, 0))
        )

    def _lay_out(self, source: Source, units: int) -> None:
        self._order, self._units = source.raster_order, units
        height, width = 100 / units, 100 / len(self._order)
        self._lifetime.renderer.glyph.height = 0.8 * height
        self._population.renderer.glyph.width = 0.8 * width
        self._rows = -height * (np.arange(units) + 0.5)
        self._columns = width * (np.arange(len(self._order)) + 0.5)

        words, first = [], 0
        for name, group in groupby([] if source.labels is None else source.labels[self._order]):
            count = len(list(group))
            if letters := int(count * width / 1.7):
                words.append((width * (first + count / 2), 4, str(name)[:letters]))
            first += count
        self._classes.show_rows(words)

    def mark(self, unit: int | None, example: int | None) -> None:
        height, width = 100 / self._units, 100 / len(self._order)
        marks = [
            box(width * place, 0, width, 102 + _BELOW)
            for place in np.flatnonzero(self._order == example)
        ]
        if unit is not None and unit < self._units:
            marks.append(box(0, height * unit, 101 + _RIGHT, height))
        self._marks.show_rows(marks)

    def _tapped(self, x: float, y: float) -> None:
        """A cell chooses its row. The strips above and below the raster choose a column."""
        if 0 <= y < 100 and self._on_unit:
            self._on_unit(int(y * self._units / 100))
        elif 0 <= x < 100 and self._on_example:
            self._on_example(int(self._order[int(x * len(self._order) / 100)]))
