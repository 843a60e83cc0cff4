"""A recording's assemblies and sparseness, as figures for print with their numbers."""

from decimal import Decimal

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from explorer.data.dataset import Dataset
from explorer.figures.drawing import MEASURE_LABELS, Plate, panels
from explorer.pictures import INK, LIFETIME, POPULATION, RATIO_BINS, SERIES, ratio_shares, shortened
from explorer.recordings.assemblies.results import Assemblies, Sparseness
from explorer.recordings.counts import unit_names

SHOWN_BINS, MOST_NAMED_UNITS = 400, 100
COLOURS, GREY = SERIES[2:], "#7B8794"  # the first two mean lifetime and population


def patterns_plate(found: Assemblies, recording: Dataset) -> Plate:
    """Every pattern, with the units sorted by assembly and a dot on each member."""
    names, order = unit_names(recording), found.order
    assembly, unit = np.indices(found.patterns.shape).reshape(2, -1)
    columns = {"weight": found.patterns.ravel(), "member": found.members.ravel()}
    table = pd.DataFrame({"assembly": assembly, "unit": names[unit], **columns})

    figure, [axes] = panels(1, 1, 10, min(2 + 0.25 * len(found), 12))
    if not len(found):
        axes.text(0.5, 0.5, "No assembly was found.", ha="center")
        axes.set_axis_off()
        return Plate(figure, table)
    peak = np.abs(found.patterns).max()
    image = axes.imshow(
        found.patterns[:, order], "PRGn", vmin=-peak, vmax=peak, aspect="auto", interpolation="none"
    )
    rows, places = np.nonzero(found.members[:, order])
    axes.scatter(places, rows, s=min(9, 700 / len(names)), color=INK, edgecolors="white", lw=0.4)
    label = "Extra spikes a bin" if found.method == "rbm" else "Weight"
    figure.colorbar(image, label=label, pad=0.01)
    axes.set(xlabel="Unit, sorted by assembly. Dots mark members.", ylabel="Assembly", xticks=[])
    axes.set_yticks(range(0, len(found), 1 + len(found) // 50))
    if len(names) <= MOST_NAMED_UNITS:
        labels = [shortened(name, 16) for name in names[order]]
        axes.set_xticks(range(len(names)), labels, fontsize=6, rotation=90, parse_math=False)
    return Plate(figure, table)


def activity_plate(found: Assemblies, recording: Dataset) -> Plate:
    """A stretch of the sorted raster, over each assembly's activity. The table has every bin."""
    starts, shown = recording.bin_starts, _busiest(found.active)
    table = pd.DataFrame(found.activity).add_prefix("assembly_")
    if starts is not None:  # as decimals, since a CSV file keeps only six digits of a float
        table.insert(0, "start_s", [Decimal(str(each)) for each in starts.round(9).tolist()])
    table.insert(0, "bin", range(len(found.activity)))

    below = min(0.4 + 0.25 * len(found), 7)
    figure = Figure(figsize=(10, 4.5 + below), layout="constrained")
    raster, traces = figure.subplots(2, sharex=True, height_ratios=(4, below))
    homes = found.assembly_of[found.order]
    counts = recording.examples[shown][:, found.order].T.astype(float)
    counts -= counts.min(axis=1, keepdims=True)
    picture = np.empty((*counts.shape, 4))
    picture[..., :3] = np.array([to_rgb(_colour(home)) for home in homes])[:, None]
    picture[..., 3] = np.sqrt(counts / np.maximum(counts.max(axis=1, keepdims=True), 1e-30))
    extent = shown.start - 0.5, shown.stop - 0.5, len(homes) - 0.5, -0.5
    raster.imshow(picture, aspect="auto", interpolation="none", extent=extent)
    bands = np.unique(homes)
    raster.set_yticks(
        [np.flatnonzero(homes == band).mean() for band in bands],
        [str(band) if band >= 0 else "none" for band in bands],
    )
    raster.set_ylabel("Units, by assembly")
    raster.set_title(
        f"{shown.stop - shown.start:,} of {len(found.activity):,} bins, "
        "where the most assemblies are active",
        fontsize=10,
    )

    bins = np.arange(shown.start, shown.stop)
    for number, activity in enumerate(found.activity[shown].T):
        peak = 1 if found.method == "rbm" else max(activity.max(), 1)
        height = 0.9 * activity.clip(0) / peak
        traces.fill_between(bins, number, number - height, step="mid", color=_colour(number))
    traces.set(ylim=(len(found) - 0.8, -1), ylabel="Activity", xlabel="Bin")
    traces.set_yticks(range(0, len(found), 1 + len(found) // 30))
    if starts is not None:  # the axis counts bins, because time may jump
        ticks = bins[:: max(1, len(bins) // 8)]
        traces.set_xticks(ticks, [f"{start:.10g}" for start in starts[ticks].round(3)])
        traces.set_xlabel("Time, s")
    return Plate(figure, table)


def sparseness_plate(sparseness: Sparseness) -> Plate:
    """Histograms of both ratios, for the recording and for the model, each against shifted data."""
    figure, all_axes = panels(2, 2, 4.2, 2.8)
    table = pd.DataFrame({"ratio_from": RATIO_BINS[:-1], "ratio_to": RATIO_BINS[1:]})
    for row, source, units in zip(
        all_axes.reshape(2, 2), ("recording", "model"), ("units", "hidden units"), strict=True
    ):
        kinds = ("lifetime", LIFETIME, units), ("population", POPULATION, "bins")
        for axes, (kind, colour, items) in zip(row, kinds, strict=True):
            for name in source, f"shifted_{source}":
                table[f"{name}_{kind}"] = ratio_shares(getattr(getattr(sparseness, name), kind))
            axes.stairs(table[f"{source}_{kind}"], RATIO_BINS, color=colour, fill=True)
            axes.stairs(table[f"shifted_{source}_{kind}"], RATIO_BINS, color=INK, linewidth=1.2)
            axes.set(xlim=(0, 1), xlabel=MEASURE_LABELS[kind], ylabel=f"Share of {items}")
            axes.legend(
                ["as recorded", "shifted in time"], title=f"The {source}", frameon=False, fontsize=8
            )
    return Plate(figure, table)


def _colour(assembly: int) -> str:
    return COLOURS[assembly % len(COLOURS)] if assembly >= 0 else GREY


def _busiest(active: np.ndarray) -> slice:
    """The stretch in which the most different assemblies are active."""
    length = min(SHOWN_BINS, len(active))
    first = max(
        range(0, len(active) - length + 1, length // 4),
        key=lambda at: np.minimum(active[at : at + length].sum(axis=0), 3).sum(),
    )
    return slice(first, first + length)
