"""The Concepts page's small grid of activations, and the curve that turns ranks into targets."""

from dataclasses import dataclass

import numpy as np

from explorer.engine.metrics import activity_ratio
from explorer.engine.ranking import target_table
from explorer.pictures.axes import Axis, Span, linear_span
from explorer.pictures.colours import LIFETIME, MUTED, POPULATION, RULE
from explorer.pictures.layers import (
    SELECTION,
    Bars,
    Boxes,
    Images,
    Line,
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
from explorer.pictures.raster import Raster
from explorer.pictures.tables import Table
from explorer.pictures.tiles import level_bytes


def _grid_design(size: float, is_bold: bool) -> Design:
    return Design(
        "Activations",
        {
            "images": Images(),
            "lines": Boxes(outline=RULE),
            "lifetime": Words(LIFETIME, size=size, is_bold=is_bold),
            "population": Words(POPULATION, size=size, is_bold=is_bold),
            "marks": SELECTION,
        },
        Axis("Example", is_on_page=False),
        Axis("Unit", is_on_page=False),
        keeps_aspect=True,
        print_size=(5, 5),
    )


TOY_GRID, LARGE_TOY_GRID = _grid_design(0.9, is_bold=False), _grid_design(1.2, is_bold=True)
TARGET_CURVE = Design(
    "Target curve",
    {"line": Line(), "targets": Bars(MUTED)},
    Axis("rank"),
    Axis("target p"),
    heading="<b>Target curve</b> <small>(Eq. 11)</small>",
)


@dataclass(frozen=True, eq=False)
class ToyGrid(Picture):
    """Units × examples, with each row's and each column's activity ratio written beside it."""

    cells: np.ndarray  # examples × units, from 0 to 1
    about: str
    chosen: tuple[int, int] | None = None  # an example and a unit

    @property
    def design(self) -> Design:
        return TOY_GRID

    def caption(self) -> str:
        return self.about

    def legend(self) -> dict[str, str]:
        return {
            "lifetime": "A unit's lifetime ratio",
            "population": "An example's population ratio",
        }

    def draw(self) -> Drawing:
        count, units = self.cells.shape
        lifetime, population = (map(_short, activity_ratio(self.cells, axis)) for axis in (0, 1))
        lines = [box(n, 0, 1, units) for n in range(count)]
        lines += [box(0, n, count, 1) for n in range(units)]
        marks = {
            "images": images(placed(level_bytes(self.cells.T), 0, 0, count, units)),
            "lines": boxes(*lines),
            "lifetime": words(*(word(count + 0.65, n + 0.5, r) for n, r in enumerate(lifetime))),
            "population": words(
                *(word(n + 0.5, units + 0.55, r) for n, r in enumerate(population))
            ),
        }
        if self.chosen:
            example, unit = self.chosen
            marks["marks"] = boxes(box(0, unit, count + 1.25, 1), box(example, 0, 1, units + 0.95))
        across = Span(0, count + 1.3, {n + 0.5: str(n) for n in range(count)})
        return Drawing(marks, across, Span(-units - 1, 0, {-n - 0.5: str(n) for n in range(units)}))

    def table(self) -> Table:
        ratios = activity_ratio(self.cells, 0), activity_ratio(self.cells, 1)
        return Raster(self.cells, *ratios, np.arange(len(self.cells))).table()


def _short(ratio: float) -> str:
    return "–" if np.isnan(ratio) else f"{ratio:.2f}".replace("1.00", "1").removeprefix("0")


@dataclass(frozen=True, eq=False)
class TargetCurve(Picture):
    """Eq. 11 as a curve, with a bar for the target of each of `count` ranked items."""

    mu: float
    count: int

    @property
    def design(self) -> Design:
        return TARGET_CURVE

    def caption(self) -> str:
        return f"mean of {self.count} targets: {target_table(self.count, self.mu).mean():.2f}"

    def legend(self) -> dict[str, str]:
        return {
            "line": f"rank^(1/μ − 1) for μ = {self.mu:g}",
            "targets": "The ranked items' targets",
        }

    def draw(self) -> Drawing:
        ranks = np.linspace(0, 1, 60) ** 0.5  # closer together where the curve is steep
        places, targets = np.linspace(0, 1, self.count), target_table(self.count, self.mu)
        marks: dict[str, Marks] = {
            "line": {"x": ranks, "y": ranks ** (1 / self.mu - 1)},
            "targets": {"at": places, "to": targets, "width": np.full(self.count, 0.03)},
        }
        return Drawing(marks, linear_span(-0.02, 1.02, 3), linear_span(-0.04, 1.05, 3))

    def table(self) -> Table:
        return [("Rank", np.linspace(0, 1, 201)), ("Target", target_table(201, self.mu))]
