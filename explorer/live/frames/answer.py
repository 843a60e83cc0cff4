"""The Recording page's plots, and an answer to one of its questions as the page keeps it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from explorer.live.frames.parts import Frame
from explorer.pictures.picture import Design, Picture
from explorer.pictures.recordings.assemblies import PATTERNS, RATIOS
from explorer.pictures.recordings.population import ACTIVE_UNITS, AGREEMENTS
from explorer.pictures.recordings.reactivation import REACTIVATION
from explorer.pictures.recordings.timeline import TIMELINES, Rasters
from explorer.pictures.recordings.tuning import SPARSENESS, TUNING
from explorer.recordings.periods import Period

RECORDING_PLOTS: dict[str, Design] = {
    **{str(rows): design for rows, design in TIMELINES.items()},
    **RATIOS,
    "patterns": PATTERNS,
    "periods": TIMELINES["own"],
    "returns": TIMELINES["activity"],
    "reactivation": REACTIVATION,
    "tuning": TUNING,
    "selectivity": SPARSENESS,
    "active_units": ACTIVE_UNITS,
    **AGREEMENTS,
}


@dataclass(frozen=True, eq=False)
class Answer:
    """The report and the plots that answer one question about a recording.

    An answer holds only plain values and pictures, so keeping it loads no library that made it.
    """

    report: str  # as HTML
    frame: Frame = field(default_factory=dict)  # the plots that no control changes
    exports: Mapping[str, Picture] = field(default_factory=dict)
    rasters: Rasters | None = None  # to pan and zoom, and to mark periods on
    periods: tuple[Period, ...] = ()  # the two to compare, until others are chosen
    table: str = ""  # as HTML, with a row for each assembly
