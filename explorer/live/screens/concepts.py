"""The Concepts page: the paper's Figure 2, by hand. Nothing trains here."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any

import numpy as np

from explorer import markup
from explorer.engine.metrics import activity_ratio
from explorer.engine.ranking import rank_targets
from explorer.lessons.demonstrations import GRID_NAMES, SIDE, toy_grid
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.links import Link
from explorer.live.protocol import Handlers, one_of, path, point, whole_number
from explorer.live.screens.screen import Screen
from explorer.markup import coloured
from explorer.pictures.colours import LIFETIME, POPULATION
from explorer.pictures.picture import Picture
from explorer.pictures.toy_grid import TargetCurve, ToyGrid
from explorer.runs.families import ANY_SETTINGS
from explorer.runs.families.rbm import Recipe

OWN = "own"
GRIDS = {**GRID_NAMES, OWN: "Your own"}
INKS = {"On": 1.0, "Half": 0.5, "Off": 0.0}
USUAL_MU = 0.2
_PASSES = {  # each one's title, bias domain and caption
    "first": ("Pass 1", "sparsity", "ranks within each column"),
    "second": ("Pass 2", "both", "then within each row, giving P"),
}


@dataclass(frozen=True)
class Choices:
    """What the visitor has chosen or painted on the Concepts page."""

    grid: Annotated[str, GRIDS] = "b"
    mu: float = USUAL_MU
    ink: Annotated[str, INKS] = "On"
    painting: Annotated[tuple[Annotated[int, range(101)], ...], (SIDE**2,)] = (0,) * SIDE**2  # in %
    unit: Annotated[int, range(SIDE)] = 0
    example: Annotated[int, range(SIDE)] = 0

    def __post_init__(self) -> None:
        """Refuse a value of μ that the page does not allow."""
        ANY_SETTINGS["mu"].checked(self.mu, on_page=True)


class ConceptsScreen(Screen[Choices]):
    """The screen that works out ratios and rank targets on a small grid of activities."""

    name = "concepts"
    hideable = ("grid", "mu")
    enlargeable = ("grid", *_PASSES, "curve")
    dragged = ("mu",)
    choices = Choices()

    @property
    def cells(self) -> np.ndarray:
        """The shown grid's activities from 0 to 1, as an array of examples × units."""
        if self.choices.grid == OWN:
            return np.reshape(self.choices.painting, (SIDE, SIDE)) / 100
        return toy_grid(self.choices.grid)

    def follow(self, link: Link) -> None:
        """Set the grid, μ and any painted cells from the link."""
        grid, cells = link.choice("grid", GRIDS, "b"), link.text("cells").split("-")
        self.choose(grid=grid, mu=link.recipe(Recipe(mu=USUAL_MU), ["mu"]).mu)
        is_valid = len(cells) == SIDE * SIDE and all(
            cell.isascii() and cell.isdecimal() and len(cell) < 4 and int(cell) <= 100
            for cell in cells
        )
        if grid == OWN and is_valid:
            self.choose(painting=tuple(map(int, cells)))
        elif grid == OWN:
            link.problems.append(f"cells must be {SIDE**2} percentages, with dashes between them.")
        self._choose_an_active_cell()

    def _use_grid(self, name: object) -> None:
        """Show the named grid, and choose its most active cell."""
        self.choose(grid=one_of("The grid", name, GRIDS))
        self._choose_an_active_cell()

    def _choose_an_active_cell(self) -> None:
        """Choose the most active cell's unit and example, so there are ratios to work out."""
        example, unit = np.unravel_index(self.cells.argmax(), self.cells.shape)
        self.choose(example=int(example), unit=int(unit))

    def link_values(self) -> dict[str, Any]:
        chosen = self.choices
        cells = {"cells": "-".join(map(str, chosen.painting))} if chosen.grid == OWN else {}
        return {"grid": chosen.grid, "mu": chosen.mu} | cells

    def handlers(self) -> Handlers:
        return {
            "preset": self._use_grid,
            "mu": lambda mu: self.choose(mu=ANY_SETTINGS["mu"].checked(mu, on_page=True)),
            "ink": lambda ink: self.choose(ink=one_of("The ink", ink, INKS)),
            "unit": lambda n: self.choose(unit=whole_number("The unit", n, 0, SIDE - 1)),
            "example": lambda n: self.choose(example=whole_number("The example", n, 0, SIDE - 1)),
            "flip": lambda _: self._flip(),
            "grid": self._tap,
            "grid.stroke": self._paint,
        }

    def controls(self, drawer: str) -> Frame:
        frame = {n: parts.value(getattr(self.choices, n)) for n in ("mu", "ink", "unit", "example")}
        return frame | {"preset": parts.value(self.choices.grid)}

    def pictures(self, everything: bool) -> Frame:
        """Return the parts for the plots, and the chosen unit's and example's worked ratios."""
        cells, unit, example = self.cells, self.choices.unit, self.choices.example
        frame: Frame = {}
        for name, picture in self.exports().items():
            frame |= parts.picture(name, picture)
        lifetime = coloured(f"Unit {unit}'s lifetime ratio", LIFETIME)
        population = coloured(f"Example {example}'s population ratio", POPULATION)
        worked = _worked_ratio(lifetime, cells[:, unit]) + _worked_ratio(population, cells[example])
        return frame | {"worked": parts.html(worked)}

    def exports(self) -> dict[str, Picture]:
        """Return the grid, the targets after each ranking pass, and the target curve, by name."""
        cells, mu, chosen = self.cells, self.choices.mu, (self.choices.example, self.choices.unit)
        pictures = {"grid": ToyGrid(cells, "units (rows) × examples (columns)", chosen)}
        for name, (title, bias, about) in _PASSES.items():
            targets = rank_targets(cells, mu, bias)
            pictures[name] = ToyGrid(targets, about, title=title, context=f"μ = {mu:g}")
        return {**pictures, "curve": TargetCurve(mu, SIDE)}

    def replaced(self, before: Choices, is_by_link: bool) -> str:
        """Return a line if another grid has overwritten the visitor's painting."""
        is_changed = any(before.painting) and before.painting != self.choices.painting
        is_painted_on = before.grid == OWN and not is_by_link
        return "This grid has taken the place of your own." * (is_changed and not is_painted_on)

    def _keep(self, cells: np.ndarray) -> None:
        """Store `cells` as the visitor's own grid, and show that grid."""
        self.choose(grid=OWN, painting=tuple((100 * cells).round().astype(int).ravel().tolist()))

    def _flip(self) -> None:
        """Set the chosen cell to the ink's value, or to 0 if it has that value already."""
        cells, chosen = self.cells, self.choices
        cell, ink = (chosen.example, chosen.unit), INKS[chosen.ink]
        cells[cell] = 0 if cells[cell] == ink else ink
        self._keep(cells)

    def _tap(self, place: object) -> None:
        """Choose the unit or example that was clicked in the grid, and flip a clicked cell.

        A margin chooses its row or column. A cell chooses both.
        """
        x, y = point(place)
        if x >= 0 and y >= 0:
            self.choose(**{n: int(at) for n, at in (("example", x), ("unit", y)) if at < SIDE})
            if x < SIDE and y < SIDE:
                self._flip()

    def _paint(self, points: object) -> None:
        """Set every cell under a dragged stroke to the ink's value."""
        stroke, cells = np.clip(path(points), -SIDE, 2 * SIDE), self.cells
        for start, end in pairwise(stroke):  # a quick drag gives few points
            line = np.linspace(start, end, 2 + int(4 * math.dist(start, end)))
            x, y = line[((line >= 0) & (line < SIDE)).all(axis=1)].astype(int).T
            cells[x, y] = INKS[self.choices.ink]
        self._keep(cells)


def _worked_ratio(title: str, values: np.ndarray) -> str:
    """Return HTML that works out the activity ratio (Eq. 12) of `values`, under `title`."""
    if not values.any():
        return f"<p>{title}<br>None of its cells is on, so it has no ratio.</p>"
    top, bottom = f"({values.sum():.3g} / {SIDE})²", f"{np.square(values).sum():.3g} / {SIDE}"
    steps = f"<i>a</i> = {markup.fraction(top, bottom)} = <b>{activity_ratio(values):.2f}</b>"
    return f"<p>{title}<br>{markup.math(steps)}</p>"
