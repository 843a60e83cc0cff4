"""The paper's Figure 2: units as rows, examples as columns, and their ratios in the margins."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from explorer.engine.metrics import mean_and_sd
from explorer.pictures.axes import Axis, Span, named_ticks
from explorer.pictures.colours import LIFETIME, PAPER, POPULATION, RULE
from explorer.pictures.layers import (
    SELECTION,
    Bars,
    Boxes,
    Images,
    Marks,
    Words,
    box,
    boxes,
    images,
    placed,
    word,
    words,
)
from explorer.pictures.picture import Design, Drawing, Picture
from explorer.pictures.tables import Table
from explorer.pictures.tiles import level_bytes

SIDE, GAP, RIGHT_MARGIN, LOWER_MARGIN = 100, 1, 14, 18  # the code itself is SIDE × SIDE
RIGHT, BOTTOM, ABOVE = SIDE + GAP + RIGHT_MARGIN, SIDE + 2 * GAP + LOWER_MARGIN, 8
RASTER = Design(
    "Raster",
    {
        "margins": Boxes(PAPER),
        "images": Images(is_coarse=True),
        "frame": Boxes(outline=RULE),
        "lifetime": Bars(LIFETIME, SIDE + GAP, lie_across=True),
        "population": Bars(POPULATION, -BOTTOM),
        "classes": Words(),
        "right": Words(LIFETIME, "right"),
        "below": Words(POPULATION, "right"),
        "marks": SELECTION,
    },
    Axis("Example", is_on_page=False),
    Axis("Unit", is_on_page=False),
    decimals=2,
    print_size=(7.5, 4.5),
    heading="<b>Activations</b>",
)


@dataclass(frozen=True, eq=False)
class Raster(Picture):
    shades: np.ndarray  # the code, examples × units, from 0 for white to 1 for black
    lifetime: np.ndarray  # of those units
    population: np.ndarray  # of those examples
    numbers: np.ndarray  # the examples' own, since the columns may be in another order
    labels: np.ndarray | None = None  # of the columns, which are sorted by them
    among: str = ""  # as in "of 500 held-out"
    chosen_unit: int | None = None
    chosen_example: int | None = None
    names_margins: bool = False  # beside them, for a page that has the room

    @property
    def design(self) -> Design:
        return RASTER

    def caption(self) -> str:
        count, units = self.shades.shape
        examples = " ".join(filter(None, [f"{count:,}", self.among, "examples"]))
        return f"{units:,} units (rows) × {examples} (columns). Dark is active."

    def legend(self) -> dict[str, str]:
        return {
            "lifetime": "A unit's lifetime ratio (the grey margin is 1 wide)",
            "population": "An example's population ratio (the grey margin is 1 high)",
        }

    def gist(self, drawing: Drawing) -> str:
        lifetime, population = (mean_and_sd(each)[0] for each in (self.lifetime, self.population))
        return (
            f"The mean response is {self.shades.mean():.3f}, the mean lifetime ratio "
            f"{lifetime:.2f} and the mean population ratio {population:.2f}"
        )

    @staticmethod
    def image_of(shades: np.ndarray) -> Marks:
        """Return the layer "images" alone, which needs no ratios."""
        return images(placed(level_bytes(shades.T), 0, 0, SIDE, SIDE))

    def draw(self) -> Drawing:
        count, units = self.shades.shape
        width, height = SIDE / count, SIDE / units
        columns, rows = width * (np.arange(count) + 0.5), -height * (np.arange(units) + 0.5)
        chosen = [
            box(width * n, 0, width, BOTTOM)
            for n in np.flatnonzero(self.numbers == self.chosen_example)
        ]
        if self.chosen_unit is not None and self.chosen_unit < units:
            chosen.append(box(0, height * self.chosen_unit, RIGHT, height))
        marks: dict[str, Marks] = {
            "margins": boxes(
                box(SIDE + GAP, 0, RIGHT_MARGIN, SIDE),
                box(0, BOTTOM - LOWER_MARGIN, SIDE, LOWER_MARGIN),
            ),
            "images": self.image_of(self.shades),
            "frame": boxes(box(0, 0, SIDE, SIDE)),
            "lifetime": {
                "at": rows,
                "to": (SIDE + GAP + RIGHT_MARGIN * np.fmax(self.lifetime, 0)).round(1),
                "width": np.full(units, 0.8 * height),
            },
            "population": {
                "at": columns,
                "to": (LOWER_MARGIN * np.fmax(self.population, 0) - BOTTOM).round(1),
                "width": np.full(count, 0.8 * width),
            },
            "classes": self._classes(width),
            "marks": boxes(*chosen),
        }
        if self.names_margins:
            marks["right"] = words(word(RIGHT, -ABOVE / 2, "lifetime"))
            marks["below"] = words(word(RIGHT, SIDE + ABOVE, "population"))
        across = Span(0, RIGHT, named_ticks(columns, self.numbers.tolist(), 12))
        return Drawing(marks, across, Span(-BOTTOM, ABOVE, named_ticks(rows, range(units), 12)))

    def _classes(self, width: float) -> Marks:
        """Return each class's name over its columns, cut to the letters that fit."""
        names, first = [], 0
        for label, group in groupby([] if self.labels is None else self.labels.tolist()):
            count = len(list(group))
            if letters := int(count * width / (1.9 if self.names_margins else 4.2)):
                names.append(word(width * (first + count / 2), -ABOVE / 2, str(label)[:letters]))
            first += count
        return words(*names)

    def tapped(self, x: float, y: float) -> tuple[int | None, int | None]:
        """Return the unit of the cell at a place, or the example of the margin there."""
        count, units = self.shades.shape
        if 0 <= y < SIDE:
            return int(y * units / SIDE), None
        return None, int(self.numbers[int(x * count / SIDE)]) if 0 <= x < SIDE else None

    def table(self) -> Table:
        column, unit = np.indices(self.shades.shape).reshape(2, -1)
        return [
            ("example", self.numbers[column]),
            ("column", column),
            ("unit", unit),
            ("activation", self.shades.ravel()),
            ("lifetime_ratio", self.lifetime[unit]),
            ("population_ratio", self.population[column]),
        ]
