"""Held-out bins beside three models of the population."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from explorer.figures.drawing import Plate, panels
from explorer.pictures import INK, MODEL_COLOURS, MODEL_NAMES
from explorer.recordings.population.results import PopulationFit

MARKERS = {"independent": "x", "pairwise": "s", "rbm": "o"}


def plot_population(fit: PopulationFit) -> Figure:
    """Draw the result of `fit_population`: P(K), rates and correlations, for data and models."""
    figure, (active, rates, correlations) = panels(1, 3, 3.7, 4.2)
    shares = fit.active_units.replace(0, np.nan)
    active.semilogy(shares.data, "o", color=INK, ms=5, zorder=3, label="Held-out data")
    for model, colour in MODEL_COLOURS.items():
        label = f"{MODEL_NAMES[model]}: {fit.log_likelihood[model]:.3f} nats a bin"
        active.semilogy(shares[model], color=colour, marker=MARKERS[model], ms=3, label=label)
        for axes, table in (rates, fit.rates), (correlations, fit.correlations):
            size = 4 if len(table) < 200 else 2
            axes.plot(
                table.data,
                table[model],
                MARKERS[model],
                color=colour,
                ms=size,
                alpha=0.7,
                rasterized=len(table) > 5000,
            )
    active.set(xlabel="Units that fire in a bin, K", ylabel="P(K)")
    active.locator_params("x", integer=True)
    for axes, what in (rates, "Probability of firing"), (correlations, "Correlation of a pair"):
        axes.axline((0, 0), slope=1, color=INK, linewidth=0.6)
        axes.set(xlabel=f"{what}, held out", ylabel="In the model")
    figure.suptitle(textwrap.fill(fit.verdict, 125), fontsize=10)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    return figure


def population_plate(fit: PopulationFit) -> Plate:
    return Plate(plot_population(fit), fit.table)
