"""The Concepts page: the paper's Figure 2, by hand. Nothing trains here."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from explorer.engine.metrics import activity_ratio
from explorer.engine.ranking import rank_targets, target_table
from explorer.lessons import grids
from explorer.lessons.grids import GRID_NAMES, SIDE
from explorer.live.commands import Handlers, one_of, path, point, whole_number
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame, box
from explorer.live.frames.toy_grid import toy_grid, worked_ratio
from explorer.live.links import Link
from explorer.live.screens.screen import Plate, Screen
from explorer.live.services import Services
from explorer.live.uploads import Uploads
from explorer.markup import coloured
from explorer.pictures import LIFETIME, POPULATION
from explorer.runs.recipe import SETTINGS, Recipe

OWN = "own"
GRIDS = {**GRID_NAMES, OWN: "Your own"}
INKS = {"On": 1.0, "Half": 0.5, "Off": 0.0}
USUAL_MU = 0.2
_PASSES = {"first": "sparsity", "second": "both"}


class ConceptsScreen(Screen):
    name = "concepts"
    hideable = ("grid", "mu")

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self._grid, self._mu, self._ink = "b", USUAL_MU, "On"
        self._painting = grids.toy_grid("empty")
        self._unit = self._example = 0

    @property
    def cells(self) -> np.ndarray:
        return self._painting if self._grid == OWN else grids.toy_grid(self._grid)

    def follow(self, link: Link) -> None:
        self._grid, cells = link.choice("grid", GRIDS, "b"), link.text("cells").split("-")
        self._mu = link.recipe(Recipe(mu=USUAL_MU), ["mu"]).mu
        is_valid = len(cells) == SIDE * SIDE and all(
            cell.isdecimal() and len(cell) < 4 and int(cell) <= 100 for cell in cells
        )
        if self._grid == OWN and is_valid:
            self._painting = np.array(cells, dtype=float).reshape(SIDE, SIDE) / 100
        elif self._grid == OWN:
            link.problems.append(f"cells must be {SIDE**2} percentages, with dashes between them.")

    def link_values(self) -> dict[str, Any]:
        cells = {"cells": "-".join(f"{100 * cell:.0f}" for cell in self.cells.ravel())}
        return {"grid": self._grid, "mu": self._mu} | (cells if self._grid == OWN else {})

    def handlers(self) -> Handlers:
        return super().handlers() | {
            "preset": self._use_grid,
            "mu": self._set_mu,
            "ink": self._use_ink,
            "unit": lambda unit: self._choose(unit, self._example),
            "example": lambda example: self._choose(self._unit, example),
            "flip": self._flip,
            "grid": self._tap,
            "grid.stroke": self._paint,
        }

    def controls(self) -> Frame:
        return super().controls() | {
            "preset": parts.value(self._grid),
            "mu": parts.value(self._mu),
            "ink": parts.value(self._ink),
            "unit": parts.value(self._unit),
            "example": parts.value(self._example),
        }

    def pictures(self, everything: bool) -> Frame:
        cells, mu, unit, example = self.cells, self._mu, self._unit, self._example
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

    def plots(self) -> Sequence[str]:
        return "Activations", "Pass 1", "Pass 2", "Target curve"

    def plate(self, plot: str) -> Plate:
        from explorer.figures import plates

        if plot == "Target curve":
            ranks = np.linspace(0, 1, 201)
            return plates.line_plate(ranks, target_table(len(ranks), self._mu), "Rank", "Target")
        passes = (rank_targets(self.cells, self._mu, bias) for bias in _PASSES.values())
        cells = [self.cells, *passes][self.plots().index(plot)]
        return plates.raster_plate(cells, activity_ratio(cells, 0), activity_ratio(cells, 1))

    def _use_grid(self, name: object) -> None:
        self._grid = one_of("The grid", name, GRIDS)

    def _set_mu(self, mu: object) -> None:
        self._mu = SETTINGS["mu"].checked(mu, on_page=True)

    def _use_ink(self, ink: object) -> None:
        self._ink = one_of("The ink", ink, INKS)

    def _choose(self, unit: object, example: object) -> None:
        self._unit, self._example = (
            whole_number("The unit", unit, 0, SIDE - 1),
            whole_number("The example", example, 0, SIDE - 1),
        )

    def _own_cells(self) -> np.ndarray:
        self._painting, self._grid = self.cells, OWN
        return self._painting

    def _flip(self, _: object = None) -> None:
        cells, cell, ink = self._own_cells(), (self._example, self._unit), INKS[self._ink]
        cells[cell] = 0 if cells[cell] == ink else ink

    def _tap(self, place: object) -> None:
        """A margin chooses its row or column. A cell chooses both, and is flipped."""
        x, y = point(place)
        if x >= 0 and y >= 0:
            self._choose(int(y) if y < SIDE else self._unit, int(x) if x < SIDE else self._example)
            if x < SIDE and y < SIDE:
                self._flip()

    def _paint(self, points: object) -> None:
        stroke, cells = np.clip(path(points), -SIDE, 2 * SIDE), self._own_cells()
        for start, end in pairwise(stroke):  # a quick drag gives few points
            for x, y in np.linspace(start, end, 2 + int(4 * math.dist(start, end))):
                if 0 <= x < SIDE and 0 <= y < SIDE:
                    cells[int(x), int(y)] = INKS[self._ink]
