"""A frame gives values to a page's named parts. These functions make the values.

They are plain and can be compared, so that only what has changed is sent.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.pictures.layers import Column, Layer, Marks, columns_of
from explorer.pictures.picture import Design, Picture

Part = dict[str, object]  # properties of whatever has that name on the page
Frame = dict[str, Part]


@dataclass(frozen=True)
class Bitmap:
    """An image as raw bytes, which can be compared and sent in a frame."""

    shape: tuple[int, ...]  # height, width, and 3 for colour
    content: bytes


def picture(name: str, shown: Picture, has_heading: bool = True) -> Frame:
    """Return a picture's marks, heading, text alternative and axes, as a named plot's parts.

    `ui/views/plot.py` has laid that plot out.
    """
    design, drawing = shown.design, shown.draw()
    frame = {
        f"{name}.{layer}": layer_part(design, layer, drawing.marks.get(layer))
        for layer in design.layers
    }
    frame[name] = _spoken(shown.in_words(drawing))
    if has_heading:
        frame[f"{name}.title"] = html(shown.heading())
    if design.keeps_aspect:  # the browser fits the ranges to the plot's own shape
        sizes = drawing.x.end, -drawing.y.start, drawing.text_height
        return frame | {name: frame[name] | {"tags": [round(size, 2) for size in sizes]}}
    for side, axis, span in ("x", design.x, drawing.x), ("y", design.y, drawing.y):
        frame[f"{name}.{side}"] = {"start": float(span.start), "end": float(span.end)}
        if axis and axis.is_on_page:
            frame[f"{name}.{side}.ticks"] = {"ticks": [*span.ticks], "tags": [*span.ticks.values()]}
    return frame


def blank(name: str, design: Design) -> Frame:
    """Return the parts that empty the plot of that name."""
    frame = {f"{name}.{layer}": layer_part(design, layer, None) for layer in design.layers}
    frame[name] = _spoken(f"{design.title}. There is nothing to show yet.")
    return frame | {f"{name}.title": html(design.heading or f"<b>{design.title}</b>")}


def _spoken(words: str) -> Part:
    """Return the part that gives a plot its text alternative."""
    return {"html_attributes": {"role": "img", "aria-label": words}}


def layer_part(design: Design, name: str, marks: Marks | None) -> Part:
    """Return the part that gives one of a design's layers these marks, or none."""
    layer = design.layers[name]
    if marks is None:
        return {"data": {column: [] for column in columns_of(layer)}}
    return {"data": {each: _plain(marks[each], layer, design.decimals) for each in marks}}


def _plain(column: Column, layer: Layer, decimals: int) -> list[object]:
    """Return a layer's column as a list of strings, bitmaps or rounded numbers."""
    if not len(column) or isinstance(column[0], str):
        return list(column)
    if isinstance(column[0], np.ndarray):
        lowest_bits = 7 if getattr(layer, "is_coarse", False) else 0
        greys = (np.asarray(image) | lowest_bits for image in column)
        return [Bitmap(image.shape, image.tobytes()) for image in greys]
    return list(np.asarray(column, dtype=float).round(decimals).tolist())


def html(content: str) -> Part:
    """Return the part that shows some HTML, in which users' text must already be escaped."""
    return {"html": content}


def value(content: object, options: Sequence[str | tuple[str, str]] | None = None) -> Part:
    """Return the part that sets a control's value and, if they are given, its options.

    An option is a value, or a value and its label.
    """
    return {"value": content} | ({} if options is None else {"options": list(options)})


def visible(is_visible: object) -> Part:
    """Return the part that shows or hides something on the page."""
    return {"visible": bool(is_visible)}
