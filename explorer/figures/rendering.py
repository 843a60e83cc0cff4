"""Renders any picture with Matplotlib. It knows the kinds of layer, and no picture's name."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from explorer.figures.drawing import Plate, data_frame
from explorer.pictures.axes import Axis, Span
from explorer.pictures.layers import (
    Bars,
    Boxes,
    Dots,
    Images,
    Layer,
    Line,
    Marks,
    Segments,
    Words,
    colour_of,
)
from explorer.pictures.picture import Drawing, Panels, Picture, print_size

FONT_SIZE, POINTS_A_PIXEL = 9, 0.75
LETTERS_AN_INCH, LINE_INCHES, LEAST_INCHES = 11.5, 0.19, 4.8
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^", "x": "x"}
_AS_TEXT: dict[str, Any] = {"parse_math": False}  # users' names may hold dollar signs


def plate_of(picture: Picture) -> Plate:
    """Return the picture's figure for print, with its numbers."""
    return Plate(figure_of(picture), data_frame(picture.table()))


def figure_of(picture: Picture) -> Figure:
    """Return a new figure of the picture for print, with its title, axes and legend."""
    picture = picture.for_print()
    rows = picture.rows if isinstance(picture, Panels) else ((picture,),)
    panels = [[(each := panel.for_print(), each.draw()) for panel in row] for row in rows]
    sizes = [[print_size(each.design, drawing) for each, drawing in row] for row in panels]
    width = max(LEAST_INCHES, *(sum(width for width, _ in row) for row in sizes))
    heights = [max(height for _, height in row) for row in sizes]

    letters = int(LETTERS_AN_INCH * width)
    title = "\n".join(textwrap.fill(line, letters) for line in picture.title_lines())
    keys = _legend_keys((each for row in panels for each, _ in row), letters)
    columns = max(1, letters // (6 + max((len(label) for label in keys), default=0)))
    key_lines = -(-sum(1 + label.count("\n") for label in keys) // columns)
    text_height = LINE_INCHES * (2 + title.count("\n") + key_lines)
    figure = Figure(figsize=(width, sum(heights) + text_height), layout="constrained")

    figure.suptitle(title, fontsize=FONT_SIZE + 1, **_AS_TEXT)
    places = figure.add_gridspec(len(rows), height_ratios=heights)
    for number, (row, row_sizes) in enumerate(zip(panels, sizes, strict=True)):
        cells = places[number].subgridspec(1, len(row), width_ratios=[w for w, _ in row_sizes])
        for column, (each, drawing) in enumerate(row):
            _draw(axes := figure.add_subplot(cells[column]), each, drawing)
            if isinstance(picture, Panels):
                axes.set_title(each.title, fontsize=FONT_SIZE + 1, **_AS_TEXT)
    if keys:
        _add_legend(figure, keys, loc="outside lower center", ncols=columns)
    return figure


def draw_on(axes: Axes, picture: Picture) -> Axes:
    """Draw the picture for print on some axes of the caller's own, and return them."""
    picture = picture.for_print()
    _draw(axes, picture, picture.draw())
    axes.set_title(picture.title, **_AS_TEXT)
    if keys := _legend_keys([picture], 60):
        _add_legend(axes, keys, loc="upper center", bbox_to_anchor=(0.5, -0.2))
    return axes


def _draw(axes: Axes, picture: Picture, drawing: Drawing) -> None:
    design = picture.design
    for order, (name, layer) in enumerate(design.layers.items()):
        if name in drawing.marks and getattr(layer, "is_printed", True):
            _draw_layer(axes, layer, drawing.marks[name], zorder=1 + order / 100)
    _set_axis(axes, "x", design.x, drawing.x)
    _set_axis(axes, "y", design.y, drawing.y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_aspect("equal" if design.keeps_aspect else "auto")
    if scale := drawing.scale:
        colours = LinearSegmentedColormap.from_list("", scale.colours)
        shown = ScalarMappable(Normalize(scale.low, scale.high), colours)
        bar = axes.figure.colorbar(shown, ax=axes, pad=0.015, fraction=0.04)
        bar.set_label(scale.label, fontsize=FONT_SIZE)
        bar.ax.tick_params(labelsize=FONT_SIZE - 1)


def _draw_layer(axes: Axes, layer: Layer, marks: Marks, zorder: float) -> None:
    numbers = {name: np.asarray(marks[name]) for name in layer.columns if name != "image"}
    match layer:
        case Images():
            for image, x, y, width, height in zip(marks["image"], *numbers.values(), strict=True):
                place = x, x + width, y, y + height
                greys: dict[str, Any] = {"cmap": "gray", "vmin": 0, "vmax": 255}
                axes.imshow(
                    np.asarray(image), extent=place, interpolation="none", zorder=zorder, **greys
                )
        case Boxes():
            fills = marks["colour"] if layer.has_own_fills else layer.fill or "none"
            look = {
                "edgecolors": layer.outline or "none",
                "linewidths": layer.width * POINTS_A_PIXEL,
            }
            _add_boxes(axes, *numbers.values(), facecolors=fills, zorder=zorder, **look)
        case Bars():
            at, to, width = numbers.values()
            thick, long = (at - width / 2, at + width / 2), (np.full(len(at), layer.base), to)
            sides = (*long, *thick) if layer.lie_across else (*thick, *long)
            _add_boxes(axes, *sides, facecolors=layer.colour, edgecolors="none", zorder=zorder)
        case Line() | Dots():
            is_many = len(numbers["x"]) > 5000  # which would make a PDF slow to open
            axes.plot(*numbers.values(), zorder=zorder, rasterized=is_many, **_line_look(layer))
        case Segments():
            x0, y0, x1, y1 = numbers.values()
            axes.plot([x0, x1], [y0, y1], color=layer.colour, linewidth=0.6, zorder=zorder)
        case Words():
            font: dict[str, Any] = {
                "size": FONT_SIZE * layer.size,
                "weight": "bold" if layer.is_bold else "normal",
            }
            font |= {"ha": layer.align, "va": "top" if layer.hangs else "center"}
            for x, y, text in zip(*numbers.values(), strict=True):
                axes.text(x, y, text, color=layer.colour, **font, **_AS_TEXT)


def _add_boxes(axes: Axes, *sides: np.ndarray, **look: Any) -> None:
    left, right, top, bottom = sides
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    # Smoothing would leave a pale seam between two boxes that touch.
    boxes = PolyCollection(list(corners.transpose(2, 0, 1)), antialiaseds=False, **look)
    axes.add_collection(boxes, autolim=False)


def _line_look(layer: Line | Dots) -> dict[str, Any]:
    if isinstance(layer, Line):
        style = "--" if layer.is_dashed else "-"
        return {
            "color": layer.colour,
            "linewidth": layer.width * POINTS_A_PIXEL,
            "linestyle": style,
        }
    return {
        "color": layer.colour,
        "linestyle": "none",
        "marker": _MARKERS[layer.marker],
        "markersize": layer.size * POINTS_A_PIXEL,
        "markerfacecolor": layer.fill or layer.colour,
        "markeredgewidth": POINTS_A_PIXEL,
    }


def _set_axis(axes: Axes, name: str, axis: Axis | None, span: Span) -> None:
    own, spine = (axes.xaxis, "bottom") if name == "x" else (axes.yaxis, "left")
    if axis and axis.is_log:
        axes.set(**{f"{name}scale": "log"})
        own.set_tick_params(which="minor", label1On=False)
    own.set_visible(axis is not None)
    axes.spines[spine].set_visible(axis is not None)
    if axis:
        size = FONT_SIZE - (3 if len(span.ticks) > 30 else 1)
        look: dict[str, Any] = {"fontsize": size, "rotation": 90 * axis.has_long_ticks}
        own.set_ticks(list(span.ticks), list(span.ticks.values()), **look, **_AS_TEXT)
        own.set_label_text(axis.full_label or axis.label, fontsize=FONT_SIZE + 1)
    axes.set(**{f"{name}lim": (span.start, span.end)})


def _legend_keys(pictures: Iterable[Picture], letters: int) -> dict[str, Artist]:
    """Return a swatch for each of the legend's texts, which are wrapped and given once."""
    keys: dict[str, Artist] = {}
    for picture in pictures:
        for name, label in picture.legend().items():
            layer, text = picture.design.layers[name], textwrap.fill(label, letters, max_lines=5)
            if isinstance(layer, Line | Dots):
                keys.setdefault(text, Line2D([], [], **_line_look(layer)))
            elif isinstance(layer, Boxes) and not layer.fill:
                keys.setdefault(text, Line2D([], [], color=colour_of(layer), linewidth=1))
            else:
                keys.setdefault(text, Patch(color=colour_of(layer)))
    return keys


def _add_legend(owner: Figure | Axes, keys: dict[str, Artist], **place: Any) -> None:
    swatches: Sequence[Artist] = list(keys.values())
    legend = owner.legend(swatches, list(keys), frameon=False, fontsize=FONT_SIZE - 1, **place)
    for text in legend.get_texts():
        text.set(**_AS_TEXT)
