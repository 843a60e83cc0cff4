"""A Bokeh plot with fixed ranges, and layers that send only what has changed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import models
from bokeh.core.properties import value
from bokeh.core.property.validation import validate
from bokeh.events import DoubleTap, Tap

from explorer.pictures import HIGHLIGHT, INK
from explorer.ui.style import FONT, MUTED

_GREYS = [f"#{level:02x}{level:02x}{level:02x}" for level in range(0, 256, 5)]

# Bokeh keeps an aspect ratio only with automatic ranges, which triple the cost of a frame.
_KEEP_ASPECT = """
const [width, height] = plot.tags
let across, down
try { [across, down] = [plot.inner_width, plot.inner_height] } catch { return }
const scale = Math.min(across / width, down / height)
if (!(scale > 0)) return
const [spare_x, spare_y] = [(across / scale - width) / 2, (down / scale - height) / 2]
plot.x_range.setv({start: -spare_x, end: width + spare_x})
plot.y_range.setv({start: -height - spare_y, end: spare_y})
"""


class Layer:
    def __init__(self, source: Any, renderer: Any) -> None:
        self.source, self.renderer, self._columns = source, renderer, tuple(source.data)

    def show(self, *columns: Any) -> None:
        """Short columns travel as lists: each array would cost two more messages."""
        data = {name: _as_list(column) for name, column in zip(self._columns, columns, strict=True)}
        changed = {
            name: new for name, new in data.items() if not _same(new, self.source.data[name])
        }
        if changed:
            with validate(False):
                self.source.data.update(changed)

    def show_rows(self, rows: list[tuple[Any, ...]]) -> None:
        self.show(*(zip(*rows, strict=True) if rows else [()] * len(self._columns)))


def _as_list(column: Any) -> list[Any]:
    if isinstance(column, np.ndarray):
        return (column.astype(float).round(3) if column.dtype.kind == "f" else column).tolist()
    return list(column)


def _same(new: list[Any], old: list[Any]) -> bool:
    if new and isinstance(new[0], np.ndarray):
        return len(new) == len(old) and all(map(np.array_equal, new, old))
    return new == old


class Canvas:
    """A picture runs right from 0 and down from 0, so its y is negative."""

    def __init__(
        self,
        name: str,
        keep_aspect: bool = False,
        on_tap: Callable[[float, float], None] | None = None,
    ) -> None:
        self.plot = models.Plot(
            name=name,
            x_range=models.Range1d(0, 1, syncable=False),
            y_range=models.Range1d(-1, 0, syncable=False),
            sizing_mode="stretch_both",
            min_border=2,
            outline_line_color=None,
            toolbar_location=None,
            title=None,
            tags=[1, 1],
            syncable=False,
            styles={"min-height": "0", "cursor": "pointer" if on_tap else "auto"},
        )
        self._name, self._keep_aspect = name, keep_aspect
        # Nothing is selected or filtered. Every message costs time for each model, so share these.
        self._selection = {
            "selected": models.Selection(),
            "selection_policy": models.UnionRenderers(),
        }
        self._filter = models.AllIndices()
        if keep_aspect:
            fit = models.CustomJS(args={"plot": self.plot}, code=_KEEP_ASPECT)
            for attribute in "inner_width", "inner_height", "tags":
                self.plot.js_on_change(attribute, fit)
        if on_tap:
            # Bokeh calls any click within 300 ms of the last a double tap, however far away.
            for kind in Tap, DoubleTap:
                self.plot.on_event(kind, lambda event: on_tap(event.x, -event.y))

    def set_extent(self, width: float, height: float, left: float = 0, top: float = 0) -> None:
        if self._keep_aspect:
            self.plot.tags = [width, height]
        else:
            self.plot.x_range.update(start=left, end=width)
            self.plot.y_range.update(start=-height, end=-top)

    def add_axis(self, side: str, label: str | None = None, **options: Any) -> None:
        fonts = {"major_label_text_font_size": "0.92em", "axis_label_text_font_size": "0.95em"}
        axis = models.LinearAxis(
            axis_label=label,
            axis_label_text_font_style="normal",
            axis_label_standoff=1,
            axis_label_text_font=FONT,
            major_label_text_font=FONT,
            minor_tick_line_color=None,
            major_tick_in=0,
            major_tick_out=3,
            major_label_standoff=2,
            **fonts,
            **options,
        )
        self.plot.add_layout(axis, side)
        self.plot.update(min_border_left=12, min_border_right=16, min_border_top=8)

    def _layer(self, glyph: Any, name: str, *columns: str) -> Layer:
        source = models.ColumnDataSource(
            {column: [] for column in columns},
            name=f"{self._name}.{name}",
            syncable=False,
            **self._selection,
        )
        view = models.CDSView(filter=self._filter)
        return Layer(source, self.plot.add_glyph(source, glyph, view=view))

    def images(self, name: str = "images") -> Layer:
        """Rows come from `placed`."""
        mapper = models.LinearColorMapper(_GREYS, low=0, high=255)
        glyph = models.Image(image="image", x="x", y="y", dw="dw", dh="dh", color_mapper=mapper)
        return self._layer(glyph, name, "image", "x", "y", "dw", "dh")

    def boxes(
        self, name: str, colour: str | None, outline: str | None = None, width: int = 1
    ) -> Layer:
        sides = "left", "right", "top", "bottom"
        glyph = models.Quad(
            **{side: side for side in sides},
            fill_color=colour,
            line_color=outline,
            line_width=width,
        )
        return self._layer(glyph, name, *sides)

    def marks(self) -> Layer:
        """Outlines round what has been chosen."""
        return self.boxes("marks", None, HIGHLIGHT, 3)

    def bars(
        self, name: str, colour: str, base: float, across: bool = False, step: float = 1
    ) -> Layer:
        """Bars of thickness `step` that start at `base`."""
        look = {"fill_color": colour, "line_color": None}
        if across:
            return self._layer(
                models.HBar(y="at", left=base, right="to", height=step, **look), name, "at", "to"
            )
        return self._layer(
            models.VBar(x="at", bottom=base, top="to", width=step, **look), name, "at", "to"
        )

    def line(self, name: str, colour: str = INK, width: float = 2, **look: Any) -> Layer:
        return self._layer(
            models.Line(x="x", y="y", line_color=colour, line_width=width, **look), name, "x", "y"
        )

    def words(
        self, name: str = "words", align: str = "center", colour: str = MUTED, **look: Any
    ) -> Layer:
        """Drawn as plain text, so users' names are safe here."""
        look = {
            "text_font_size": "0.95em",
            "text_font": value(FONT),
            "text_baseline": "middle",
            **look,
        }
        glyph = models.Text(x="x", y="y", text="text", text_align=align, text_color=colour, **look)
        return self._layer(glyph, name, "x", "y", "text")


def placed(
    image: np.ndarray, left: float, top: float, width: float, height: float
) -> tuple[Any, ...]:
    """A row for `Canvas.images`, from bytes whose first row is the top."""
    return np.ascontiguousarray(image[::-1]), left, -top - height, width, height


def box(left: float, top: float, width: float, height: float) -> tuple[float, ...]:
    """A row for `Canvas.boxes`."""
    return float(left), float(left + width), float(-top), float(-top - height)
