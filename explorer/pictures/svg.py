"""Renders a picture as SVG, for a browser, which has no Matplotlib."""

import base64
import struct
import textwrap
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import numpy as np

from explorer.pictures.axes import Axis, Span
from explorer.pictures.colours import INK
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
from explorer.pictures.picture import Picture, print_size

PIXELS_AN_INCH, FONT_SIZE, LINE_HEIGHT, LETTER_WIDTH = 96, 13, 18, 7.5
MARGIN, AXIS_ROOM, LEAST_WIDTH, SWATCH_WIDTH = 16, 52, 460, 24


@dataclass(frozen=True)
class _Scale:
    """Takes values along one of a picture's axes to pixels."""

    span: Span
    axis: Axis | None
    start: float
    end: float

    def __call__(self, value: float) -> float:
        warp = np.log if self.axis and self.axis.is_log else float
        low, high = warp(self.span.start), warp(self.span.end)
        return round(self.start + (self.end - self.start) * (warp(value) - low) / (high - low), 2)


def svg_bytes(picture: Picture, is_for_print: bool = True) -> bytes:
    """Return the picture with its axes and legend. For print it is fuller, and has its title."""
    picture = picture.for_print() if is_for_print else picture
    design, drawing = picture.design, picture.draw()
    width, height = (PIXELS_AN_INCH * side for side in print_size(design, drawing))
    left = MARGIN + AXIS_ROOM * bool(design.y)
    page_width = max(left + width + MARGIN, LEAST_WIDTH)
    letters = int((page_width - 2 * MARGIN - SWATCH_WIDTH) / LETTER_WIDTH)

    parts, top = [], float(MARGIN)
    for number, title in enumerate(picture.title_lines() * is_for_print):
        for line in textwrap.wrap(title, letters):
            parts.append(_text(MARGIN, top, line, Words(INK, "left", 1, is_bold=number == 0)))
            top += LINE_HEIGHT
    x = _Scale(drawing.x, design.x, left, left + width)
    y = _Scale(drawing.y, design.y, top + height, top)
    for name, layer in design.layers.items():
        if name in drawing.marks and getattr(layer, "is_printed", True):
            parts += _layer(layer, drawing.marks[name], x, y)
    parts += _axes(x, y)

    top += height + MARGIN + AXIS_ROOM * 0.75 * bool(design.x)
    for name, label in picture.legend().items():
        parts.append(_swatch(design.layers[name], top))
        for line in textwrap.wrap(label, letters):
            parts.append(_text(MARGIN + SWATCH_WIDTH, top, line, Words(INK, "left")))
            top += LINE_HEIGHT
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{page_width:.0f}" height="{top:.0f}" '
        f'viewBox="0 0 {page_width:.0f} {top:.0f}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    ).encode()


def _layer(layer: Layer, marks: Marks, x: _Scale, y: _Scale) -> Iterator[str]:
    columns = [
        np.asarray(marks[name], float) for name in layer.columns if name not in ("image", "text")
    ]
    rows = list(zip(*columns, strict=True))
    match layer:
        case Images():
            for image, (left, bottom, width, height) in zip(marks["image"], rows, strict=True):
                place = _corners(x(left), x(left + width), y(bottom), y(bottom + height))
                content = base64.b64encode(_png(np.asarray(image))).decode()
                yield (
                    f'<image {place} preserveAspectRatio="none" style="image-rendering:pixelated" '
                    f'href="data:image/png;base64,{content}"/>'
                )
        case Boxes():
            fills = marks["colour"] if layer.has_own_fills else [layer.fill] * len(rows)
            for (left, right, top, bottom), fill in zip(rows, fills, strict=True):
                corners = f"M{x(left)},{y(top)}H{x(right)}V{y(bottom)}H{x(left)}Z"
                yield _path(corners, fill, layer.outline, layer.width)
        case Bars():
            for at, to, width in rows:
                thick, long = (at - width / 2, at + width / 2), (layer.base, to)
                across, up = (long, thick) if layer.lie_across else (thick, long)
                yield f'<rect {_corners(*map(x, across), *map(y, up))} fill="{layer.colour}"/>'
        case Line() if rows:
            points = "L".join(f"{x(across)},{y(up)}" for across, up in rows)
            yield _path(f"M{points}", None, layer.colour, layer.width, layer.is_dashed)
        case Segments():
            for x0, y0, x1, y1 in rows:
                yield _path(f"M{x(x0)},{y(y0)}L{x(x1)},{y(y1)}", None, layer.colour)
        case Dots():
            for across, up in rows:
                look = f'r="{layer.size / 2}" fill="{layer.fill or layer.colour}"'
                yield f'<circle cx="{x(across)}" cy="{y(up)}" {look} stroke="{layer.colour}"/>'
        case Words():
            for (across, up), text in zip(rows, marks["text"], strict=True):
                for number, line in enumerate(str(text).splitlines()):
                    below = LINE_HEIGHT * (number + layer.hangs / 2)
                    yield _text(x(across), y(up) + below, line, layer)


def _axes(x: _Scale, y: _Scale) -> Iterator[str]:
    if x.axis:
        yield _path(f"M{x.start},{y.start}H{x.end}", None, INK)
        for place, text in x.span.ticks.items():
            yield _path(f"M{x(place)},{y.start}v4", None, INK)
            yield _text(x(place), y.start + 14, text, Words(INK))
        yield _text(
            (x.start + x.end) / 2,
            y.start + 34,
            x.axis.full_label or x.axis.label,
            Words(INK, size=1),
        )
    if y.axis:
        yield _path(f"M{x.start},{y.start}V{y.end}", None, INK)
        for place, text in y.span.ticks.items():
            yield _path(f"M{x.start},{y(place)}h-4", None, INK)
            yield _text(x.start - 7, y(place), text, Words(INK, "right"))
        turn = f"translate({MARGIN},{(y.start + y.end) / 2}) rotate(-90)"
        label = _text(0, 0, y.axis.full_label or y.axis.label, Words(INK, size=1))
        yield f'<g transform="{turn}">{label}</g>'


def _swatch(layer: Layer, middle: float) -> str:
    is_thin = isinstance(layer, Line) or (isinstance(layer, Boxes) and not layer.fill)
    return _path(
        f"M{MARGIN},{middle}h{SWATCH_WIDTH - 6}", None, colour_of(layer), 2 if is_thin else 10
    )


def _corners(left: float, right: float, one_y: float, other_y: float) -> str:
    width, height = abs(right - left), abs(one_y - other_y)
    x, y = min(left, right), min(one_y, other_y)
    return f'x="{x}" y="{y}" width="{width:.2f}" height="{height:.2f}"'


def _path(
    path: str, fill: object, stroke: str | None, width: float = 1, is_dashed: bool = False
) -> str:
    look = f'fill="{fill or "none"}" stroke="{stroke or "none"}" stroke-width="{width}"'
    dashes = ' stroke-dasharray="5 3"' * is_dashed
    return f'<path d="{path}" {look}{dashes}/>'


def _text(x: float, y: float, text: str, look: Words) -> str:
    anchor = {"left": "start", "center": "middle", "right": "end"}[look.align]
    font = f'font-size="{look.size}em" font-weight="{"bold" if look.is_bold else "normal"}"'
    printable = "".join(letter if letter.isprintable() else " " for letter in text)  # XML's rule
    return (
        f'<text x="{x}" y="{y}" dy="0.35em" text-anchor="{anchor}" fill="{look.colour}" {font}>'
        f"{escape(printable)}</text>"
    )


def _png(image: np.ndarray) -> bytes:
    """Return grey or RGB bytes as a PNG file. The browser's Python has no imaging library."""

    def chunk(kind: bytes, content: bytes) -> bytes:
        body = kind + content
        return struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body))

    height, width = image.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, 8, 2 if image.ndim == 3 else 0, 0, 0, 0)
    rows = np.pad(image.reshape(height, -1), ((0, 0), (1, 0)))  # each begins with its filter, 0
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(rows.tobytes())), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)
