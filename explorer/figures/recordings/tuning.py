"""Tuning curves sorted by sparseness, beside each unit's sparseness and its interval."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from explorer.figures.drawing import Plate
from explorer.pictures import LIFETIME, MUTED, shortened
from explorer.recordings.sparseness import SIGNIFICANT, tuning_curves

MOST_NAMED_UNITS, MOST_NAMED_LABELS = 80, 24


def plot_tuning(table: pd.DataFrame) -> Figure:
    """Draw the result of `sparseness`, sparsest unit first. Silent units are left out."""
    shown = table.dropna(subset="sparseness").sort_values("sparseness", ascending=False)
    curves, rows = tuning_curves(shown), np.arange(len(shown))
    figure = Figure(
        figsize=(9, 2.4 + 0.13 * min(len(rows), MOST_NAMED_UNITS)), layout="constrained"
    )
    if shown.empty:
        figure.text(0.5, 0.5, "Every unit is silent.", ha="center")
        return figure
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    peaked = curves.div(curves.max(axis=1), axis=0).to_numpy()
    image = left.imshow(peaked, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    figure.colorbar(
        image, ax=left, location="top", shrink=0.6, label="Mean response, over its peak"
    )
    named = np.arange(0, curves.shape[1], -(-curves.shape[1] // MOST_NAMED_LABELS))
    labels = [shortened(name, 20) for name in curves.columns[named]]
    left.set_xticks(named, labels, fontsize=8, rotation=90, parse_math=False)
    left.set(xlabel="Stimulus or place", ylabel="Unit, sparsest first", yticks=[])
    if len(rows) <= MOST_NAMED_UNITS:
        names = [shortened(name, 20) for name in shown.index]
        left.set_yticks(rows, names, fontsize=7, parse_math=False)

    is_sparse = (shown.p < SIGNIFICANT).to_numpy()
    test = f"p < {SIGNIFICANT} by {shown.null.iloc[0]}"
    for chosen, colour, label in (
        (is_sparse, LIFETIME, test),
        (~is_sparse, MUTED, "Could be chance"),
    ):
        right.hlines(rows[chosen], shown.low[chosen], shown.high[chosen], colour, linewidth=1)
        right.plot(shown.sparseness[chosen], rows[chosen], "o", color=colour, ms=4, label=label)
    right.set(xlim=(-0.02, 1.02), xlabel="Sparseness, with its 95% interval")
    right.spines[["top", "right"]].set_visible(False)
    right.legend(loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False, fontsize=9)
    return figure


def tuning_plate(table: pd.DataFrame) -> Plate:
    return Plate(plot_tuning(table), table.reset_index())
