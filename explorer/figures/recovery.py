"""Shows each planted feature beside the filter that matches it."""

from collections.abc import Mapping

import numpy as np
from matplotlib.patches import Rectangle

from explorer.data.dataset import Dataset
from explorer.data.truth import RECOVERED
from explorer.figures.drawing import Plate, data_frame, panels
from explorer.figures.tables import Matches, matches, recovery_table
from explorer.pictures import HIGHLIGHT, INK, signed_bytes


def matches_plate(filters: np.ndarray, dataset: Dataset) -> Plate:
    truth = np.asarray(dataset.truth)
    return recovery_plate(truth, {"learnt": matches(truth, filters)}, dataset.image_shape)


def recovery_plate(
    truth: np.ndarray, models: Mapping[str, Matches], image_shape: tuple[int, ...] | None
) -> Plate:
    """A row of planted features, and under it each model's matches, with their |r|.

    Features that are not images are drawn as strips, with a stripe for each input.
    """
    count, shape = len(truth), image_shape or (1, -1)
    width = 2.2 + count * (0.55 if image_shape else 1.3)
    figure, [axes] = panels(1, 1, width, 0.4 + 0.72 * (1 + len(models)))
    for row, bank in enumerate([truth, *(each["matched_filters"] for each in models.values())]):
        for column, tile in enumerate(signed_bytes(bank)):
            extent = column + 0.04, column + 0.96, row + 0.72, row
            style = {"cmap": "gray", "vmin": 0, "vmax": 255, "interpolation": "none"}
            axes.imshow(tile.reshape(shape), extent=extent, aspect="auto", **style)
            axes.add_patch(Rectangle((extent[0], row), 0.92, 0.72, fill=False, linewidth=0.6))

    labels = ["planted"]
    for row, (name, found) in enumerate(models.items(), start=1):
        correlations = found["matched_correlations"]
        is_recovered = correlations >= RECOVERED
        for column, (r, is_found) in enumerate(zip(correlations, is_recovered, strict=True)):
            text = f"{'✓ ' if is_found else ''}{np.floor(100 * r) / 100:.2f}"
            colour = HIGHLIGHT if is_found else INK
            axes.text(column + 0.5, row + 0.76, text, color=colour, size=8, ha="center", va="top")
        labels.append(f"{name}\n{is_recovered.sum()} of {count} recovered")
    axes.set(xlim=(0, count), ylim=(len(labels), -0.02), xticks=[], frame_on=False)
    axes.set_yticks(np.arange(len(labels)) + 0.36, labels, fontsize=9)
    axes.tick_params(length=0)
    axes.set_title(f"Each planted feature, and its match with |r| (✓ from {RECOVERED})", size=10)
    return Plate(figure, data_frame(recovery_table(models)))
