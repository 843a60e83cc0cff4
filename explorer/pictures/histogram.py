"""Histograms of activity ratios. The axis is logarithmic, so that small ratios show their shape."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

import numpy as np

from explorer.engine.metrics import mean_and_sd
from explorer.markup import coloured
from explorer.pictures.axes import Axis, linear_span, log_span
from explorer.pictures.colours import HIGHLIGHT, INK, RATIO_COLOURS, SERIES
from explorer.pictures.layers import Boxes, Layer, Line, Marks, Words
from explorer.pictures.picture import Design, Drawing, Picture
from explorer.pictures.tables import Table, table_of_rows

BINS = 60
KINDS = tuple(RATIO_COLOURS)
_ITEMS = {"lifetime": "unit", "population": "example"}
_LOW_MEANS = {"lifetime": "more selective", "population": "sparser"}
# What to call those with no ratio. A unit that these examples leave silent need not be dead.
_WITHOUT_RATIO = {"lifetime": "left out", "population": "unanswered"}
_SIDES: tuple[Literal["left", "right"], ...] = "left", "right"
_OUTLINES = Line(INK, 1.5), Line(HIGHLIGHT, 1.5), Line(SERIES[3], 1.5)


@cache
def histogram_design(kind: str, outlines: tuple[Line, ...] = _OUTLINES, item: str = "") -> Design:
    """Return the design for "lifetime" or "population" ratios, each of which is of one `item`."""
    item, colour = item or _ITEMS[kind], RATIO_COLOURS[kind]
    layers: dict[str, Layer] = {"bars": Boxes(colour)}
    layers |= {f"outline{number}": line for number, line in enumerate(outlines, 1)}
    return Design(
        f"{kind.capitalize()} histogram",
        layers | {f"{side}_words": Words(INK, side, hangs=True) for side in _SIDES},
        Axis(
            f"← {_LOW_MEANS[kind]}", is_log=True, full_label=f"← {_LOW_MEANS[kind]} ({kind} ratio)"
        ),
        Axis(f"Share of {item}s", is_on_page=False),
        decimals=6,
        heading=f"{coloured(f'{kind.capitalize()} ratio', colour)} of {item}s",
    )


def least_ratio(*counts: int) -> float:
    """Return a round number at or below 1/N, which is the least ratio that N values can have."""
    least = 1 / max([*counts, 10])
    decade = 10.0 ** math.floor(math.log10(least))
    return next(factor * decade for factor in (5, 2, 1) if factor * decade <= least * (1 + 1e-9))


@cache
def bin_edges(least: float) -> np.ndarray:
    return np.geomspace(least, 1, BINS + 1)


def ratio_shares(ratios: np.ndarray, least: float) -> np.ndarray:
    """Return the share of all the units or examples that is in each bin. NaN is in no bin."""
    bins = np.searchsorted(bin_edges(least)[1:-1], ratios[~np.isnan(ratios)], side="right")
    return np.bincount(bins, minlength=BINS) / max(len(ratios), 1)


def _outline(shares: np.ndarray, edges: np.ndarray) -> Marks:
    """Return the stairs over the bins from the first to the last that holds anything."""
    filled = np.flatnonzero(shares)
    first, stop = (filled[0], filled[-1] + 1) if filled.size else (0, 0)
    heights = np.pad(np.repeat(shares[first:stop], 2), 1)
    return {"x": np.repeat(edges[first : stop + 1], 2), "y": heights}


@dataclass(frozen=True, eq=False)
class Histogram(Picture):
    """One kind of ratio, for up to four runs. The first is filled, and the others are outlines."""

    kind: str
    runs: Mapping[str, np.ndarray]
    least: float  # the left end of the axis
    top: float = 0  # the share that fills the height, if it is to be that of other histograms
    is_compared: bool = False  # no run is the main one, so the legend alone speaks of them

    @property
    def design(self) -> Design:
        return histogram_design(self.kind)

    @cached_property
    def shares(self) -> np.ndarray:
        """Runs × bins."""
        return np.array([ratio_shares(ratios, self.least) for ratios in self.runs.values()])

    def draw(self) -> Drawing:
        edges, (own, *others) = bin_edges(self.least), self.shares
        top, filled = 1.15 * (self.top or float(self.shares.max()) or 1), np.flatnonzero(own)
        bars: Marks = {"left": edges[filled], "right": edges[filled + 1]}
        bars |= {"top": own[filled], "bottom": np.zeros(len(filled))}
        # The figures go in the half of the axis where the bars are lower.
        is_left_free = self.shares[:, : BINS // 2].max() < self.shares[:, BINS // 2 :].max()
        side, place = ("left", edges[1]) if is_left_free else ("right", edges[-2])
        marks: dict[str, Marks] = {"bars": bars}
        marks[f"{side}_words"] = {"x": [place], "y": [top], "text": [self.figures()]}
        marks |= {f"outline{n}": _outline(shares, edges) for n, shares in enumerate(others, 1)}
        return Drawing(marks, log_span(self.least, 1), linear_span(0, top))

    def figures(self) -> str:
        """Return the first run's mean and deviation, and how many of its items have no ratio."""
        if self.is_compared:
            return ""
        ratios = next(iter(self.runs.values()))
        mean, deviation = mean_and_sd(ratios)
        digits = 2 if mean >= 0.05 else 3
        lines = [] if np.isnan(mean) else [f"{mean:.{digits}f} ± {deviation:.{digits}f}"]
        if without := int(np.isnan(ratios).sum()):
            lines.append(f"{without} {_WITHOUT_RATIO[self.kind]}")
        return "\n".join(lines)

    def gist(self, drawing: Drawing) -> str:
        spreads = {name: mean_and_sd(ratios) for name, ratios in self.runs.items()}
        return "; ".join(f"{name}: {mean:.3f} ± {sd:.3f}" for name, (mean, sd) in spreads.items())

    def legend(self) -> dict[str, str]:
        has_names = self.is_compared or len(self.runs) > 1
        return dict(zip(self.design.layers, self.runs, strict=False)) if has_names else {}

    def table(self) -> Table:
        return table_of_rows(
            {"run": name, _ITEMS[self.kind]: item, f"{self.kind}_ratio": ratio}
            for name, ratios in self.runs.items()
            for item, ratio in enumerate(ratios)
        )

    def own_table(self) -> Table:
        """Return a row for each unit or example of the first run alone."""
        ratios = next(iter(self.runs.values()))
        return [(_ITEMS[self.kind], np.arange(len(ratios))), ("ratio", ratios)]


@dataclass(frozen=True, eq=False)
class BothHistograms(Histogram):
    """A code's lifetime ratios as bars, under its population ratios as an outline."""

    @property
    def design(self) -> Design:
        both = histogram_design("lifetime", (Line(RATIO_COLOURS["population"]),))
        x, y = Axis("Activity ratio", is_log=True), Axis("Share of units or examples")
        return replace(both, title="Activity ratios", x=x, y=y)
