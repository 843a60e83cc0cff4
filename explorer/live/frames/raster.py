"""The paper's Figure 2: units as rows, examples as columns, and their ratios in the margins."""

from itertools import groupby

import numpy as np

from explorer.live.frames import parts
from explorer.live.frames.parts import Frame, box, word
from explorer.live.history.snapshot import Snapshot
from explorer.pictures import level_bytes

RASTER_UNITS = 36
GAP, RIGHT, BELOW = 1.0, 14.0, 18.0  # of a raster that is 100 × 100
BOTTOM = 100 + 2 * GAP + BELOW


def shown_code(
    snapshot: Snapshot, sampled: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The raster's activations, their units' and examples' ratios, and the examples' numbers."""
    order, activity = snapshot.source.raster_order, snapshot.activity
    return (
        _code(snapshot, sampled),
        activity.lifetime[:RASTER_UNITS],
        activity.population[order],
        order,
    )


def _code(snapshot: Snapshot, sampled: bool) -> np.ndarray:
    """Computed apart from the whole code, of which it is a twenty-fifth."""
    model = snapshot.model
    v = (
        snapshot.below.code[snapshot.source.raster_order]
        if snapshot.below
        else snapshot.source.raster_examples
    )
    code = model.encode_first(v, RASTER_UNITS)
    if sampled:
        draws = np.random.default_rng(snapshot.step).random(code.shape)
        return (draws < model.on(code)).astype(np.float32)
    return model.shades(code)


def raster_image(name: str, snapshot: Snapshot, sampled: bool) -> Frame:
    image = level_bytes(_code(snapshot, sampled).T) | 7
    return {f"{name}.images": parts.images(parts.placed(image, 0, 0, 100, 100))}


def raster(name: str, snapshot: Snapshot, sampled: bool = False) -> Frame:
    lifetime = snapshot.activity.lifetime[:RASTER_UNITS]
    population = snapshot.activity.population[snapshot.source.raster_order]
    height, width = 100 / len(lifetime), 100 / len(population)
    margins = parts.named(
        name,
        lifetime=parts.columns(
            at=-height * (np.arange(len(lifetime)) + 0.5),
            to=(100 + GAP + RIGHT * np.fmax(lifetime, 0)).round(1),
        ),
        population=parts.columns(
            at=width * (np.arange(len(population)) + 0.5),
            to=(BELOW * np.fmax(population, 0) - BOTTOM).round(1),
        ),
    )
    return (
        raster_image(name, snapshot, sampled)
        | margins
        | {
            f"{name}.lifetime.glyph": {"height": 0.8 * height},
            f"{name}.population.glyph": {"width": 0.8 * width},
        }
    )


def raster_notes(
    name: str,
    snapshot: Snapshot,
    unit: int | None = None,
    example: int | None = None,
    has_classes: bool = True,
) -> Frame:
    """The classes' names, and a mark on the chosen row or column."""
    labels, order = snapshot.source.labels if has_classes else None, snapshot.source.raster_order
    units = min(RASTER_UNITS, snapshot.code.shape[1])
    height, width = 100 / units, 100 / len(order)
    classes, first = [], 0
    for label, group in groupby([] if labels is None else labels[order].tolist()):
        count = len(list(group))
        if letters := int(count * width / 1.7):
            classes.append(word(width * (first + count / 2), -4, str(label)[:letters]))
        first += count
    marks = [box(width * place, 0, width, BOTTOM) for place in np.flatnonzero(order == example)]
    if unit is not None and unit < units:
        marks.append(box(0, height * unit, 100 + GAP + RIGHT, height))
    return parts.named(name, classes=parts.words(*classes), marks=parts.boxes(*marks))


def tapped(snapshot: Snapshot, x: float, y: float) -> tuple[int | None, int | None]:
    """A unit or an example. A cell gives its row, and the strips above and below a column."""
    order = snapshot.source.raster_order
    if 0 <= y < 100:
        return int(y * min(RASTER_UNITS, snapshot.code.shape[1]) / 100), None
    return None, int(order[int(x * len(order) / 100)]) if 0 <= x < 100 else None
