"""The pages' plots, drawn again for print. Activations are examples × units."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from explorer.data.dataset import Dataset
from explorer.figures import tables
from explorer.figures.drawing import MEASURE_LABELS, Plate, data_frame, draw_filters, panels
from explorer.pictures import INK, LIFETIME, POPULATION, RATIO_BINS, SERIES, ratio_shares
from explorer.runs.record import Point
from explorer.runs.steering import Change

MAX_NAMED_BARS, MAX_BAR_PANELS = 40, 12
LEGEND_WIDTH = 70  # characters


def vectors_plate(
    vectors: np.ndarray, titles: Sequence[str], dataset: Dataset, title: str
) -> Plate:
    """Filters or examples: as tiles for images, and otherwise as named bars."""
    names = tables.names_of(dataset)
    table = data_frame(tables.vectors_table(vectors, titles, dataset))
    if dataset.image_shape:
        figure, [axes] = panels(1, 1, 6, 6.2)
        draw_filters(axes, vectors, dataset.image_shape, title)
        return Plate(figure, table)

    vectors = vectors[:MAX_BAR_PANELS]
    shown = np.sort(np.argsort(-np.abs(vectors).max(axis=0))[:MAX_NAMED_BARS])
    figure = Figure(figsize=(2 + 0.9 * len(vectors), 1.5 + 0.2 * len(shown)), layout="constrained")
    all_axes = figure.subplots(1, len(vectors), sharey=True, squeeze=False)[0]
    for axes, vector, name in zip(all_axes, vectors[:, shown], titles, strict=False):
        axes.barh(range(len(shown)), vector, color=np.where(vector > 0, INK, "#9AA5B1"))
        axes.set_title(name, fontsize=9)
        axes.tick_params(labelsize=7)
    all_axes[0].set_yticks(range(len(shown)), [names[i][:30] for i in shown], parse_math=False)
    all_axes[0].invert_yaxis()
    figure.suptitle(title)
    return Plate(figure, table)


def filters_plate(filters: np.ndarray, dataset: Dataset, title: str = "Filters") -> Plate:
    return vectors_plate(filters, tables.unit_titles(filters), dataset, title)


def images_plate(images: np.ndarray, titles: Sequence[str], dataset: Dataset) -> Plate:
    """Images with values from 0 to 1, in the greys that the page shows, each under its title."""
    table = data_frame(tables.vectors_table(images, titles, dataset))
    figure, all_axes = panels(-(-len(images) // 6), 6, 1.4, 1.55)
    for axes in all_axes:
        axes.set_axis_off()
    for axes, image, title in zip(all_axes, images, titles, strict=False):
        axes.imshow(image.reshape(dataset.image_shape or (1, -1)), "gray", vmin=0, vmax=1)
        axes.set_title(title, fontsize=8)
    return Plate(figure, table)


def raster_plate(
    code: np.ndarray,
    lifetime: np.ndarray,
    population: np.ndarray,
    numbers: np.ndarray | None = None,
) -> Plate:
    """`numbers` are the examples' own, where the columns are in another order."""
    numbers = np.arange(len(code)) if numbers is None else numbers
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    (raster, right), (below, corner) = figure.subplots(
        2, 2, sharex="col", sharey="row", width_ratios=(6, 1), height_ratios=(5, 1)
    )
    corner.set_axis_off()
    raster.imshow(code.T, cmap="gray_r", vmin=0, vmax=1, aspect="auto", interpolation="none")
    raster.set_ylabel("Unit")
    right.barh(range(len(lifetime)), lifetime, color=LIFETIME)
    right.set(xlim=(0, 1), title="Lifetime ratio")
    right.tick_params(labelbottom=True)
    below.bar(range(len(population)), population, color=POPULATION)
    below.set(ylim=(0, 1), xlabel="Example", ylabel="Population\nratio")
    ticks = np.arange(0, len(code), 1 + len(code) // 20)
    below.set_xticks(ticks, numbers[ticks], fontsize=8)
    return Plate(figure, data_frame(tables.raster_table(code, lifetime, population, numbers)))


def histogram_plate(kind: str, runs: dict[str, np.ndarray]) -> Plate:
    """`kind` is "lifetime" or "population". The first run is filled, the others outlined."""
    figure, [axes] = panels(1, 1, 5, 3.4)
    item, colour = ("unit", LIFETIME) if kind == "lifetime" else ("example", POPULATION)
    for number, (name, ratios) in enumerate(runs.items()):
        style = (
            {"color": (INK, *SERIES[2:])[number - 1], "linewidth": 1.5}
            if number
            else {"color": colour, "fill": True}
        )
        label = textwrap.fill(name, LEGEND_WIDTH, max_lines=4, placeholder="…")
        axes.stairs(ratio_shares(ratios), RATIO_BINS, label=label, **style)
    axes.set(xlim=(0, 1), xlabel=MEASURE_LABELS[kind], ylabel=f"Share of {item}s")
    if len(runs) > 1:
        for text in figure.legend(loc="outside lower left", frameon=False, fontsize=8).get_texts():
            text.set(parse_math=False)  # a pin is named after the user's file
    return Plate(figure, data_frame(tables.histogram_table(kind, runs)))


def curves_plate(history: Sequence[Point], changes: Sequence[Change]) -> Plate:
    table = data_frame(tables.curves_table(history, []))
    figure, (ratios, error) = panels(1, 2, 4.2, 3.2)
    # The two are often equal, so the one below is wider.
    for kind, colour, width in ("population", POPULATION, 4), ("lifetime", LIFETIME, 1.5):
        ratios.plot(table.step, table[kind], color=colour, label=kind, linewidth=width)
    ratios.set(xlabel="Step", ylabel="Mean activity ratio", ylim=(0, 1))
    ratios.legend(frameon=False)
    error.plot(table.step, table.reconstruction_error, color=INK)
    error.set(xlabel="Step", ylabel=MEASURE_LABELS["reconstruction_error"], ylim=(0, None))
    for axes in ratios, error:
        axes.xaxis.set_major_locator(MaxNLocator(5))
        for change in changes:
            axes.axvline(change.step, color="grey", linewidth=0.6, linestyle=":")
    return Plate(figure, data_frame(tables.curves_table(history, changes)))


def line_plate(x: Any, y: Any, x_label: str, y_label: str) -> Plate:
    figure, [axes] = panels(1, 1, 4.5, 3.4)
    axes.plot(x, y, color=INK)
    axes.set(xlabel=x_label, ylabel=y_label)
    return Plate(figure, data_frame(tables.line_table(x, y, x_label, y_label)))
