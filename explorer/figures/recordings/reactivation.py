"""Each assembly's strength in another period, beside its nulls."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from explorer.figures.drawing import Plate, panels
from explorer.pictures import HIGHLIGHT, INK, MUTED


def plot_reactivation(table: pd.DataFrame) -> Figure:
    """Draw the result of `Assemblies.reactivation`: a bar for each assembly, over its nulls."""
    figure, [axes] = panels(1, 1, 9, min(1.8 + 0.4 * len(table), 40))
    if table.empty:
        axes.text(0.5, 0.5, "No assembly was found, so none can come back.", ha="center")
        axes.set_axis_off()
        return figure
    rows, is_back = np.arange(len(table)), table.reactivated.to_numpy()
    for chosen, colour, label in (
        (is_back, HIGHLIGHT, "Reactivated"),
        (~is_back, MUTED, "Not shown to be"),
    ):
        if chosen.any():
            axes.barh(rows[chosen], table.strength[chosen], 0.6, color=colour, label=label)
    axes.plot(table.shift_95, rows, "o", color=INK, mfc="white", label="Shifted in time, 95%")
    axes.plot(table.identity_95, rows, "D", color=INK, mfc="white", label="Weights shuffled, 95%")
    axes.plot(table.rate_95, rows, "^", color=INK, mfc="white", label="Shared rate, 95%")
    labels = [
        f"{number} ({textwrap.shorten(members, 44, placeholder=' …')})"
        for number, members in table.members.items()
    ]
    axes.set_yticks(rows, labels, fontsize=9, parse_math=False)
    axes.set(
        xlabel="Reactivation strength", ylabel="Assembly (members)", ylim=(len(rows) - 0.4, -0.6)
    )
    # A bar can pass all three marks, and yet not the correction for testing many assemblies.
    corrected = axes.secondary_yaxis("right")
    corrected.set_yticks(rows, [f"q = {q:.2g}" for q in table.q], fontsize=9)
    corrected.tick_params(length=0)
    corrected.spines["right"].set_visible(False)
    axes.set_title(
        f"{is_back.sum()} of {len(table)} come back, at a false discovery rate (q) of 5%",
        fontsize=11,
    )
    figure.legend(loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    return figure


def reactivation_plate(table: pd.DataFrame) -> Plate:
    return Plate(plot_reactivation(table), table.reset_index())
