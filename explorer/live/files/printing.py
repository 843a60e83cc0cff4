"""The function that draws each kind of `Figure` for print."""

import pickle
from collections.abc import Callable

from explorer.figures import plates, recovery
from explorer.figures.drawing import Plate
from explorer.figures.map import map_plate
from explorer.figures.recordings import assemblies, population, reactivation, tuning


def _answer_plate(figures: bytes, plot: str) -> Plate:
    """`figures` is from a recording's `Answer`, which our own task made. No visitor sends it."""
    kind, arguments = pickle.loads(figures)[plot]
    return PLATES[kind](*arguments)


PLATES: dict[str, Callable[..., Plate]] = {
    "filters": plates.filters_plate,
    "vectors": plates.vectors_plate,
    "images": plates.images_plate,
    "raster": plates.raster_plate,
    "histogram": plates.histogram_plate,
    "curves": plates.curves_plate,
    "line": plates.line_plate,
    "matches": recovery.matches_plate,
    "map": map_plate,
    "patterns": assemblies.patterns_plate,
    "activity": assemblies.activity_plate,
    "sparseness": assemblies.sparseness_plate,
    "reactivation": reactivation.reactivation_plate,
    "tuning": tuning.tuning_plate,
    "population": population.population_plate,
    "answer": _answer_plate,
}
