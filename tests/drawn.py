"""Reads a Matplotlib figure as a reader would: by the colours at places on its axes."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb


def colours_at(axes, x, y):
    """The RGB, from 0 to 1, that is painted at each of those points in the axes' own units."""
    axes.figure.set_dpi(200)
    (canvas := FigureCanvasAgg(axes.figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1, :, :3] / 255
    across, up = axes.transData.transform(np.column_stack(np.broadcast_arrays(x, y))).T
    return pixels[up.astype(int), across.astype(int)]


def is_painted(axes, x, y, colour):
    """Whether each of those points has that colour."""
    return abs(colours_at(axes, x, y) - to_rgb(colour)).max(axis=1) < 0.1


def clipped_texts(figure):
    """The titles, axis labels and legends' lines that reach past the figure's edge."""
    FigureCanvasAgg(figure).draw()
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    texts = [*figure.texts, *(text for legend in legends for text in legend.get_texts())]
    for axes in figure.axes:
        texts += [axes.title, *[axes.xaxis.label, axes.yaxis.label] * axes.axison]
    page = figure.bbox.padded(1)
    return [
        text.get_text()
        for text in texts
        if text.get_text()
        and not all(page.contains(*at) for at in text.get_window_extent().corners())
    ]
