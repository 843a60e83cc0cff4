"""A grid of small runs over two settings, each with a few filters and coloured by a measure."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.pictures.colours import HIGHLIGHT, INK, RATIO_COLOURS, SERIES, rgb
from explorer.pictures.layers import (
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
from explorer.pictures.picture import Design, Drawing, Picture, laid_out
from explorer.pictures.tables import Table, table_of_rows
from explorer.pictures.tiles import signed_bytes, tiled
from explorer.runs.families import family_of
from explorer.runs.measures import LABELS
from explorer.runs.recipe import BaseRecipe

SIDE, FILTERS_SHOWN = 5, 6
CELL_WIDTH, LEFT, BELOW = 2.0, 1.1, 0.62  # a cell is 1 high; the margins hold the axes
_TILE, _TEXT_HEIGHT = 0.41, 0.2
MAP = Design(
    "Map",
    {
        "cells": Boxes(has_own_fills=True),
        "images": Images(is_coarse=True),
        "figures": Words(INK, is_bold=True),
        "notes": Words(INK),
        "ticks": Words(),
        "titles": Words(INK, size=1.3, is_bold=True),
    },
    keeps_aspect=True,
    print_size=(10, 6),
)


class Cell(NamedTuple):
    steps: int
    filters: np.ndarray
    measures: dict[str, float]  # empty if it diverged


def cell_at(x: float, y: float) -> int | None:
    """Return the number of the cell at a place. They count from the bottom left, along each row."""
    column, row = math.floor((x - LEFT) / CELL_WIDTH), SIDE - 1 - math.floor(y)
    return row * SIDE + column if 0 <= column < SIDE and 0 <= row < SIDE else None


def _corner(number: int) -> tuple[float, float]:
    row, column = divmod(number, SIDE)
    return LEFT + column * CELL_WIDTH, SIDE - 1 - row


@dataclass(frozen=True, eq=False)
class Map(Picture):
    recipes: Sequence[BaseRecipe]
    cells: Sequence[Cell | None]  # None for a run that has not started
    axes: tuple[str, str]  # the settings that vary across and up
    measure: str
    steps: int  # of a finished run
    image_shape: tuple[int, ...] | None

    @property
    def design(self) -> Design:
        return MAP

    def _how_it_was_run(self) -> str:
        first = self.recipes[0]
        fixed = "".join(
            f", at {first.settings()[name].symbol} = {getattr(first, name):g}"
            for name in [name for name in family_of(first).map_axes if name not in self.axes][:1]
        )
        size = f"{first.n_components} units and {self.steps} steps"
        return f"Darker is more. Each run has {size}{fixed}."

    def caption(self) -> str:
        return f"{LABELS[self.measure]}. {self._how_it_was_run()}"

    def heading(self) -> str:
        return f"<b>{LABELS[self.measure]}</b> <small>{self._how_it_was_run()}</small>"

    def draw(self) -> Drawing:
        values = np.array(
            [cell.measures.get(self.measure, np.nan) if cell else np.nan for cell in self.cells]
        )
        backs, tiles, figures, notes = [], [], [], []
        for number, cell in enumerate(self.cells):
            left, top = _corner(number)
            backs.append(box(left + 0.03, top + 0.03, CELL_WIDTH - 0.06, 0.94))
            if cell is None or not cell.measures:
                state = "diverged" if cell else "waiting"
                notes.append(word(left + CELL_WIDTH / 2, top + 0.5, state))
                continue
            shape = self.image_shape or (1, cell.filters.shape[1])
            image = tiled(signed_bytes(cell.filters), shape, FILTERS_SHOWN // 2)[:-1, :-1]
            tiles.append(placed(image, left + 0.09, top + 0.09, 3 * _TILE, 2 * _TILE))
            figures.append(word(left + 1.65, top + 0.5, _measure_text(values[number])))
            if cell.steps < self.steps:
                notes.append(word(left + 1.65, top + 0.78, f"{cell.steps / self.steps:.0%}"))
        drawing = laid_out(
            LEFT + SIDE * CELL_WIDTH,
            SIDE + BELOW,
            cells=boxes(*backs) | {"colour": _shades(values, self.measure)},
            images=images(*tiles),
            figures=words(*figures),
            notes=words(*notes),
            **self._axes(),
        )
        return drawing._replace(text_height=_TEXT_HEIGHT)

    def _axes(self) -> Mapping[str, Marks]:
        across, up = self.axes
        ticks = [
            word(_corner(n)[0] + CELL_WIDTH / 2, SIDE + 0.16, f"{getattr(recipe, across):g}")
            for n, recipe in enumerate(self.recipes[:SIDE])
        ]
        ticks += [
            word(LEFT - 0.33, SIDE - 0.5 - n, f"{getattr(recipe, up):g}")
            for n, recipe in enumerate(self.recipes[::SIDE])
        ]
        titles = (
            word(
                LEFT + SIDE * CELL_WIDTH / 2, SIDE + 0.43, self.recipes[0].settings()[across].symbol
            ),
            word(0.2, SIDE / 2 - 0.5, self.recipes[0].settings()[up].symbol),
        )
        return {"ticks": words(*ticks), "titles": words(*titles)}

    def table(self) -> Table:
        names = *family_of(self.recipes[0]).map_axes, "n_components", "seed"
        return table_of_rows(
            {name: getattr(recipe, name) for name in names}
            | {"status": "ok" if cell.measures else "diverged", **cell.measures}
            for recipe, cell in zip(self.recipes, self.cells, strict=True)
            if cell
        )


def _shades(values: np.ndarray, measure: str) -> list[str]:
    """Return tints of the measure's own colour, darker for more, and light enough to write on."""
    full = rgb({**RATIO_COLOURS, "recovered": HIGHLIGHT}.get(measure, SERIES[3]))
    known = values[~np.isnan(values)]
    low, span = (known.min(), np.ptp(known) or 1) if known.size else (0, 1)
    tints = 255 - (255 - full) * (0.07 + 0.63 * (values[:, None] - low) / span)
    return ["#EDF0F3" if np.isnan(tint[0]) else f"#{bytes(map(int, tint)).hex()}" for tint in tints]


def _measure_text(value: float) -> str:
    if math.isnan(value):
        return "none"
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.{2 if value >= 0.1 else 3}f}"
