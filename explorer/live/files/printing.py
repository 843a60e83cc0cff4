"""The function that draws each kind of `Figure` for print."""

from collections.abc import Callable

from explorer.figures import plates, recovery
from explorer.figures.drawing import Plate
from explorer.figures.map import map_plate
from explorer.figures.recordings import assemblies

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
}
