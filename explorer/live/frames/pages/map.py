"""A grid of small runs, each with a few filters and coloured by a measure."""

import math
from collections.abc import Sequence

import numpy as np

from explorer.data.dataset import Dataset
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame, box, word
from explorer.live.history.maps import FILTERS_SHOWN, Cell
from explorer.pictures import measure_text, shades, signed_bytes, tiled

SIDE = 5
CELL_WIDTH, LEFT, BELOW = 2.0, 1.1, 0.62  # a cell is 1 high; the margins hold the axes
_TILE = 0.41


def cell_at(x: float, y: float) -> int | None:
    """Cells count from the bottom left, along each row."""
    column, row = math.floor((x - LEFT) / CELL_WIDTH), SIDE - 1 - math.floor(y)
    return row * SIDE + column if 0 <= column < SIDE and 0 <= row < SIDE else None


def _corner(number: int) -> tuple[float, float]:
    row, column = divmod(number, SIDE)
    return LEFT + column * CELL_WIDTH, SIDE - 1 - row


def axes(across: tuple[str, Sequence[float]], up: tuple[str, Sequence[float]]) -> Frame:
    """Each is a setting's symbol and its values."""
    ticks = [
        word(_corner(n)[0] + CELL_WIDTH / 2, SIDE + 0.16, f"{v:g}") for n, v in enumerate(across[1])
    ]
    ticks += [word(LEFT - 0.33, SIDE - 0.5 - n, f"{v:g}") for n, v in enumerate(up[1])]
    titles = (
        word(LEFT + SIDE * CELL_WIDTH / 2, SIDE + 0.43, across[0]),
        word(0.2, SIDE / 2 - 0.5, up[0]),
    )
    return parts.named("map", ticks=parts.words(*ticks), titles=parts.words(*titles))


def cells(runs: Sequence[Cell | None], measure: str, steps: int, dataset: Dataset | None) -> Frame:
    values = np.array([run.measures.get(measure, np.nan) if run else np.nan for run in runs])
    backs, tiles, figures, notes = [], [], [], []
    for number, run in enumerate(runs):
        left, top = _corner(number)
        backs.append(box(left + 0.03, top + 0.03, CELL_WIDTH - 0.06, 0.94))
        if run is None or not run.measures:
            notes.append(word(left + CELL_WIDTH / 2, top + 0.5, "diverged" if run else "waiting"))
            continue
        shape = (dataset and dataset.image_shape) or (1, run.filters.shape[1])
        picture = tiled(signed_bytes(run.filters) | 7, shape, FILTERS_SHOWN // 2)[:-1, :-1]
        tiles.append(parts.placed(picture, left + 0.09, top + 0.09, 3 * _TILE, 2 * _TILE))
        figures.append(word(left + 1.65, top + 0.5, measure_text(values[number])))
        if run.steps < steps:
            notes.append(word(left + 1.65, top + 0.78, f"{run.steps / steps:.0%}"))
    coloured = parts.columns(
        **dict(zip(("left", "right", "top", "bottom"), zip(*backs, strict=True), strict=True)),
        colour=shades(values, measure),
    )
    return parts.named(
        "map",
        cells=coloured,
        images=parts.images(*tiles),
        figures=parts.words(*figures),
        notes=parts.words(*notes),
    )
