"""The Concepts page: the paper's Figure 2, by hand. Nothing trains here."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Annotated, Any

import numpy as np

from explorer.engine.metrics import activity_ratio
from explorer.engine.ranking import rank_targets, target_table
from explorer.lessons import grids
from explorer.lessons.grids import GRID_NAMES, SIDE
from explorer.live.commands import Handlers, one_of, path, point, whole_number
from explorer.live.frames import parts
from explorer.live.frames.pages.concepts import toy_grid, worked_ratio
from explorer.live.frames.parts import Figure, Frame, Printable, box
from explorer.live.links import Link
from explorer.live.screens.screen import Screen
from explorer.markup import coloured
from explorer.pictures import LIFETIME, POPULATION
from explorer.runs.recipe import SETTINGS, Recipe

OWN = "own"
GRIDS = {**GRID_NAMES, OWN: "Your own"}
INKS = {"On": 1.0, "Half": 0.5, "Off": 0.0}
USUAL_MU = 0.2
_PASSES = {"first": "sparsity", "second": "both"}


@dataclass(frozen=True)
class Choices:
    grid: Annotated[str, GRIDS] = "b"
    mu: float = USUAL_MU
    ink: Annotated[str, INKS] = "On"
    painting: Annotated[tuple[Annotated[int, range(101)], ...], (SIDE**2,)] = (0,) * SIDE**2  # in %
    unit: Annotated[int, range(SIDE)] = 0
    example: Annotated[int, range(SIDE)] = 0

    def __post_init__(self) -> None:
        SETTINGS["mu"].checked(self.mu, on_page=True)


class ConceptsScreen(Screen[Choices]):
    name = "concepts"
    hideable = ("grid", "mu")
    enlargeable = ("grid", *_PASSES, "curve")
    dragged = ("mu",)
    choices = Choices()

    @property
    def cells(self) -> np.ndarray:
        if self.choices.grid == OWN:
            return np.reshape(self.choices.painting, (SIDE, SIDE)) / 100
        return grids.toy_grid(self.choices.grid)

    def follow(self, link: Link) -> None:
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

    def link_values(self) -> dict[str, Any]:
        chosen = self.choices
        cells = {"cells": "-".join(map(str, chosen.painting))} if chosen.grid == OWN else {}
        return {"grid": chosen.grid, "mu": chosen.mu} | cells

    def handlers(self) -> Handlers:
        return {
            "preset": lambda name: self.choose(grid=one_of("The grid", name, GRIDS)),
            "mu": lambda mu: self.choose(mu=SETTINGS["mu"].checked(mu, on_page=True)),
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
        cells, mu, unit, example = (
            self.cells,
            self.choices.mu,
            self.choices.unit,
            self.choices.example,
        )
        ranks, table = np.linspace(0, 1, 60) ** 0.5, target_table(SIDE, mu)
        frame = toy_grid("grid", cells)
        for name, bias in _PASSES.items():
            frame |= toy_grid(name, rank_targets(cells, mu, bias))
        lifetime = coloured(f"Unit {unit}'s lifetime ratio", LIFETIME)
        population = coloured(f"Example {example}'s population ratio", POPULATION)
        return frame | {
            "grid.marks": parts.boxes(
                box(0, unit, SIDE + 1.25, 1), box(example, 0, 1, SIDE + 0.95)
            ),
            "curve.line": parts.columns(x=ranks, y=ranks ** (1 / mu - 1)),
            "curve.targets": parts.columns(at=np.linspace(0, 1, SIDE), to=table),
            "curve.title": parts.html(
                f"<b>Eq. 11</b> <small>mean of {SIDE} targets: {table.mean():.2f}</small>"
            ),
            "worked": parts.html(
                worked_ratio(lifetime, cells[:, unit]) + worked_ratio(population, cells[example])
            ),
        }

    def printables(self) -> dict[str, Printable]:
        def raster(bias: str | None) -> Figure:
            cells = rank_targets(self.cells, self.choices.mu, bias) if bias else self.cells
            return Figure("raster", (cells, activity_ratio(cells, 0), activity_ratio(cells, 1)))

        curve = np.linspace(0, 1, 201), target_table(201, self.choices.mu), "Rank", "Target"
        return {
            "grid": Printable("Activations", partial(raster, None)),
            "first": Printable("Pass 1", partial(raster, _PASSES["first"])),
            "second": Printable("Pass 2", partial(raster, _PASSES["second"])),
            "curve": Printable("Target curve", partial(Figure, "line", curve)),
        }

    def replaced(self, before: Choices) -> str:
        is_changed = any(before.painting) and before.painting != self.choices.painting
        return "This grid has taken the place of your own." * (is_changed and before.grid != OWN)

    def _keep(self, cells: np.ndarray) -> None:
        self.choose(grid=OWN, painting=tuple((100 * cells).round().astype(int).ravel().tolist()))

    def _flip(self) -> None:
        cells, chosen = self.cells, self.choices
        cell, ink = (chosen.example, chosen.unit), INKS[chosen.ink]
        cells[cell] = 0 if cells[cell] == ink else ink
        self._keep(cells)

    def _tap(self, place: object) -> None:
        """A margin chooses its row or column. A cell chooses both, and is flipped."""
        x, y = point(place)
        if x >= 0 and y >= 0:
            self.choose(**{n: int(at) for n, at in (("example", x), ("unit", y)) if at < SIDE})
            if x < SIDE and y < SIDE:
                self._flip()

    def _paint(self, points: object) -> None:
        stroke, cells = np.clip(path(points), -SIDE, 2 * SIDE), self.cells
        for start, end in pairwise(stroke):  # a quick drag gives few points
            line = np.linspace(start, end, 2 + int(4 * math.dist(start, end)))
            x, y = line[((line >= 0) & (line < SIDE)).all(axis=1)].astype(int).T
            cells[x, y] = INKS[self.choices.ink]
        self._keep(cells)
