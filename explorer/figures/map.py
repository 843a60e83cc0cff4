"""The Map page's grid of small runs, for print."""

from collections.abc import Sequence

import numpy as np

from explorer.figures.drawing import Plate, data_frame, panels
from explorer.figures.tables import SmallRun, map_table
from explorer.pictures import measure_text, shades, signed_bytes, tiled
from explorer.runs.measures import LABELS
from explorer.runs.recipe import SETTINGS


def map_plate(
    runs: Sequence[SmallRun], axes: tuple[str, str], measure: str, shape: tuple[int, ...] | None
) -> Plate:
    table = data_frame(map_table(runs))
    values = np.array([measures.get(measure, np.nan) for *_, measures in runs])
    xs, ys = (sorted(set(table[name])) for name in axes)
    figure, [plot] = panels(1, 1, 8, 5.2)
    for (recipe, filters, measures), value, shade in zip(
        runs, values, shades(values, measure), strict=True
    ):
        x, y = xs.index(getattr(recipe, axes[0])), ys.index(getattr(recipe, axes[1]))
        plot.fill_between([x - 0.48, x + 0.48], y - 0.47, y + 0.47, color=shade, linewidth=0)
        if measures:
            tiles = tiled(signed_bytes(filters), shape or (1, filters.shape[1]), 3)[:-1, :-1]
            place = x - 0.45, x + 0.2, y - 0.38, y + 0.38
            plot.imshow(
                tiles, "gray", vmin=0, vmax=255, extent=place, interpolation="none", zorder=2
            )
        words = measure_text(value) if measures else "diverged"
        plot.text(x + 0.34 * bool(measures), y, words, ha="center", va="center", fontsize=8)
    plot.set_xticks(range(len(xs)), [f"{x:g}" for x in xs])
    plot.set_yticks(range(len(ys)), [f"{y:g}" for y in ys])
    plot.set(xlim=(-0.5, len(xs) - 0.5), ylim=(-0.5, len(ys) - 0.5), aspect="auto")
    plot.set(xlabel=SETTINGS[axes[0]].label, ylabel=SETTINGS[axes[1]].label, title=LABELS[measure])
    return Plate(figure, table)
