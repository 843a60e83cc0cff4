"""A recording's answers as pictures. The page, the commands and the plot functions share them."""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from explorer.data.dataset import Dataset
from explorer.figures.rendering import figure_of
from explorer.pictures.histogram import KINDS, bin_edges, least_ratio
from explorer.pictures.picture import Panels
from explorer.pictures.recordings.assemblies import COMPARED, Patterns, RecordingRatios
from explorer.pictures.recordings.population import ActiveUnits, Agreement
from explorer.pictures.recordings.reactivation import Reactivation
from explorer.pictures.recordings.timeline import COLUMNS, Rasters, Timeline
from explorer.pictures.recordings.tuning import SparsenessIntervals, Tuning
from explorer.pictures.tables import Table
from explorer.recordings.assemblies.results import Assemblies, Sparseness
from explorer.recordings.counts import unit_names
from explorer.recordings.population.results import PopulationFit
from explorer.recordings.sparseness import SIGNIFICANT, tuning_curves


def _columns(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return plain arrays, so that a picture can be kept where pandas is not loaded."""
    return {str(name): column.to_numpy() for name, column in table.items()}


def rasters_of(recording: Dataset, found: Assemblies | None = None) -> Rasters:
    if found is None:
        units = np.arange(recording.examples.shape[1])
        return Rasters.of(recording, np.zeros((len(recording.examples), 0)), units, 0 * units - 1)
    homes = found.assembly_of[found.order]
    return Rasters.of(recording, found.transform(recording), found.order, homes)


def patterns_picture(found: Assemblies, recording: Dataset) -> Patterns:
    label = "Extra spikes a bin" if found.method == "rbm" else "Weight"
    return Patterns(
        found.patterns, found.members, found.order, unit_names(recording).tolist(), label
    )


def activity_panels(found: Assemblies, recording: Dataset, rasters: Rasters) -> Panels:
    """Return a stretch of the sorted raster over the assemblies' activity. Its table is whole."""
    table: Table = [("bin", np.arange(len(found.activity)))]
    if (starts := recording.bin_starts) is not None:
        # As decimals, since a CSV file keeps only six digits of a float.
        table.append(("start_s", [Decimal(str(each)) for each in starts.round(9).tolist()]))
    table += [(f"assembly_{number}", each) for number, each in enumerate(found.activity.T)]
    finest = rasters.levels[0]
    first = int(finest.columns[_busiest(found.active)])
    stretch = Timeline(rasters._replace(levels=(finest,)), "sorted", 0, first)
    rows = (stretch,), (replace(stretch, rows="activity", title=""),)
    shown = min(COLUMNS, len(found.activity))
    summary = f"{shown:,} of {len(found.activity):,} bins, where the most assemblies are active"
    return Panels(rows, table, summary, title="Activity")


def _busiest(active: np.ndarray) -> int:
    """Return the first bin of the stretch in which the most different assemblies are active."""
    length = min(COLUMNS, len(active))
    return max(
        range(0, len(active) - length + 1, length // 4),
        key=lambda at: np.minimum(active[at : at + length].sum(axis=0), 3).sum(),
    )


def ratio_panels(sparseness: Sparseness) -> Panels:
    """Return both histograms, for the recording and for a model, each beside shifted data."""
    # With thousands of bins, the least possible ratio is far below any that occurs.
    ratios = [getattr(getattr(sparseness, name), kind) for name in COMPARED for kind in KINDS]
    least = least_ratio(math.ceil(1 / np.nanmin(np.concatenate([*ratios, [1]]))))
    histograms = tuple(
        RecordingRatios(
            kind,
            {label: getattr(getattr(sparseness, name), kind) for name, label in COMPARED.items()},
            least,
            is_compared=True,
        )
        for kind in KINDS
    )
    table: Table = [("ratio_from", bin_edges(least)[:-1]), ("ratio_to", bin_edges(least)[1:])]
    for each in histograms:
        table += [
            (f"{name}_{each.kind}", row) for name, row in zip(COMPARED, each.shares, strict=True)
        ]
    return Panels((histograms,), table, title="Activity ratios")


def reactivation_picture(table: pd.DataFrame) -> Reactivation:
    return Reactivation(_columns(table.reset_index()))


def tuning_panels(table: pd.DataFrame) -> Panels:
    shown = table.dropna(subset="sparseness").sort_values("sparseness", ascending=False)
    curves, columns = tuning_curves(shown), _columns(shown)
    tuning = Tuning(curves.to_numpy(), list(map(str, curves.index)), list(curves.columns))
    test = "" if shown.empty else f"p < {SIGNIFICANT} by {shown.null.iloc[0]}"
    spans = columns["sparseness"], columns["low"], columns["high"]
    intervals = SparsenessIntervals(*spans, columns["p"] < SIGNIFICANT, test)
    numbers: Table = list(_columns(table.reset_index()).items())
    return Panels(((tuning, intervals),), numbers, title="Tuning and sparseness")


def population_panels(fit: PopulationFit) -> Panels:
    counts = fit.active_units.index.to_numpy()
    panels = (
        ActiveUnits(counts, _columns(fit.active_units), fit.log_likelihood),
        Agreement("rates", _columns(fit.rates)),
        Agreement("correlations", _columns(fit.correlations)),
    )
    numbers: Table = list(_columns(fit.table).items())
    return Panels((panels,), numbers, fit.verdict, title="Population models")


def plot_reactivation(table: pd.DataFrame) -> Figure:
    """Draw each assembly's strength in rest as a bar, over the marks of its nulls.

    Parameters
    ----------
    table : DataFrame
        The result of `Assemblies.reactivation`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return figure_of(reactivation_picture(table))


def plot_tuning(table: pd.DataFrame) -> Figure:
    """Draw each unit's tuning curve and its sparseness, with the sparsest unit first.

    Parameters
    ----------
    table : DataFrame
        The result of `sparseness`. Its silent units are left out.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return figure_of(tuning_panels(table))


def plot_population(fit: PopulationFit) -> Figure:
    """Draw P(K), the rates and the correlations of the held-out bins, beside each model's.

    Parameters
    ----------
    fit : PopulationFit
        The result of `fit_population`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return figure_of(population_panels(fit))
