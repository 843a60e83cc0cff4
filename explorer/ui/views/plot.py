"""Renders any picture's design as an empty Bokeh plot, whose named layers a frame then fills."""

from typing import Self

from bokeh import models
from bokeh.core.properties import value
from bokeh.events import DoubleTap, Tap

from explorer.pictures.axes import Axis
from explorer.pictures.colours import HIGHLIGHT, INK
from explorer.pictures.layers import (
    Bars,
    Boxes,
    Dots,
    Images,
    Layer,
    Line,
    Segments,
    Words,
    columns_of,
)
from explorer.pictures.picture import Design
from explorer.ui.style import FONT, card, live_text, text

AXIS_BORDER = 16  # pixels at each side of a plot with an axis, for its first and last ticks
# A dark theme in a user's app would make any of these that is not set too pale for a white card.
_AXIS_COLOURS = (
    "axis_label_text_color",
    "axis_line_color",
    "major_label_text_color",
    "major_tick_line_color",
)
CLICKS = Tap, DoubleTap  # Bokeh calls any click within 300 ms of the last a double tap
# Bokeh keeps an aspect ratio only with automatic ranges, which triple the cost of a frame.
_KEEP_ASPECT = """
const [width, height, text_height] = plot.tags
let across, down
try { [across, down] = [plot.inner_width, plot.inner_height] } catch { return }
const scale = Math.min(across / width, down / height)
if (!(scale > 0)) return
const [spare_x, spare_y] = [(across / scale - width) / 2, (down / scale - height) / 2]
plot.x_range.setv({start: -spare_x, end: width + spare_x})
plot.y_range.setv({start: -height - spare_y, end: spare_y})
const fitted_size = `${Math.min(Math.max(Math.floor(scale * text_height), 8), 24)}px`
for (const {glyph} of plot.renderers.filter(({glyph}) => glyph.tags.length)) {
  const size = text_height ? fitted_size : glyph.tags[0]
  if ((glyph.tags[1] ?? glyph.tags[0]) == size) continue
  glyph.setv({text_font_size: {value: size}, tags: [glyph.tags[0], size]})
}
"""
# A pointer that rests for 0.3 s before it moves makes a press, and Bokeh then sends no pan events.
_DRAG = """
const begins = ["panstart", "press"].includes(cb_obj.event_name)
if (!begins && !trail.data.x.length) return
const {x, y} = begins ? {x: [], y: []} : trail.data
trail.data = {x: [...x, cb_obj.x], y: [...y, cb_obj.y]}
if (["panend", "pressup"].includes(cb_obj.event_name)) {
  explorer.send(command, trail.data.x.map((x, i) => [x, -trail.data.y[i]]))
  trail.data = {x: [], y: []}
}"""


class Canvas:
    """A plot with a model for each of the parts that `live.frames.parts.picture` gives."""

    def __init__(self, name: str, design: Design, has_heading: bool = True) -> None:
        self.name, self._design, self._has_heading = name, design, has_heading
        self.plot = models.Plot(
            name=name,
            x_range=models.Range1d(0.1, 1, name=f"{name}.x"),
            y_range=models.Range1d(0.1, 1, name=f"{name}.y"),
            sizing_mode="stretch_both",
            min_border=2,
            background_fill_color="white",
            border_fill_color="white",
            outline_line_color=None,
            toolbar_location=None,
            title=None,
            tags=[1, 1],
            styles={"min-height": "0"},
        )
        if design.keeps_aspect:
            fit = models.CustomJS(args={"plot": self.plot}, code=_KEEP_ASPECT)
            for attribute in "inner_width", "inner_height", "tags":
                self.plot.js_on_change(attribute, fit)
        for side, axis in ("x", design.x), ("y", design.y):
            if axis:
                self._add_axis(side, axis)
        for layer_name, layer in design.layers.items():
            self._add_layer(layer_name, _glyph(layer), columns_of(layer))

    def in_card(self, heading: str = "") -> models.Column:
        """Return the plot in a card of its name, under its picture's heading or a fixed one."""
        design = self._design
        own = live_text(f"{self.name}.title", design.heading or f"<b>{design.title}</b>")
        return card(self.name, text(heading) if heading else own, self.plot)

    def send_taps(self, reveals: str = "") -> Self:
        """Send a click as the command of the plot's name, with its place, where y runs down.

        `reveals` names the plot that shows a click's result, which on a phone may be out of sight.
        """
        send = models.CustomJS(code=f'explorer.send("{self.name}", [cb_obj.x, -cb_obj.y])')
        for kind in CLICKS:
            self.plot.js_on_event(kind, send)
        if reveals:
            self.plot.js_on_event(Tap, models.CustomJS(code=f'explorer.reveal("{reveals}")'))
        self.plot.styles = {**self.plot.styles, "cursor": "pointer"}
        return self

    def add_brush(self) -> Self:
        """The browser draws a stroke at once, and sends it as `name`.stroke when it ends."""
        look = {"line_cap": "round", "line_join": "round", "line_alpha": 0.6, "line_width": 10}
        trail = self._add_layer(
            "trail", models.Line(x="x", y="y", line_color=HIGHLIGHT, **look), Line.columns
        )
        drag = models.CustomJS(args={"trail": trail, "command": f"{self.name}.stroke"}, code=_DRAG)
        for event in "panstart", "press", "mousemove", "panend", "pressup":
            self.plot.js_on_event(event, drag)
        self.plot.styles = {**self.plot.styles, "touch-action": "none"}
        return self

    def _add_axis(self, side: str, axis: Axis) -> None:
        if axis.is_log:
            self.plot.update(**{f"{side}_scale": models.LogScale()})
        if not axis.is_on_page:
            return
        # A ticker's tags are its ticks' texts. Bokeh's own overrides would be read as TeX.
        ticker = models.FixedTicker(ticks=[], name=f"{self.name}.{side}.ticks")
        texts = "return ticker.tags[ticker.ticks.indexOf(tick)] ?? ''"
        label = axis.label if self._has_heading else axis.full_label or axis.label
        shown = (models.LogAxis if axis.is_log else models.LinearAxis)(
            ticker=ticker,
            formatter=models.CustomJSTickFormatter(args={"ticker": ticker}, code=texts),
            axis_label=label or None,
            axis_label_text_font_style="normal",
            axis_label_text_font_size="0.95em",
            axis_label_standoff=1,
            axis_label_text_font=FONT,
            major_label_text_font=FONT,
            major_label_text_font_size="0.92em",
            minor_tick_line_color=None,
            major_tick_in=0,
            major_tick_out=3,
            major_label_standoff=2,
            **dict.fromkeys(_AXIS_COLOURS, INK),
        )
        self.plot.add_layout(shown, "below" if side == "x" else "left")
        self.plot.update(
            min_border_left=AXIS_BORDER, min_border_right=AXIS_BORDER, min_border_top=8
        )

    def _add_layer(
        self, name: str, glyph: models.Glyph, columns: tuple[str, ...]
    ) -> models.ColumnDataSource:
        empty: dict[str, list[object]] = {column: [] for column in columns}
        source = models.ColumnDataSource(empty, name=f"{self.name}.{name}")
        self.plot.add_glyph(source, glyph)
        return source


def _glyph(layer: Layer) -> models.Glyph:
    """Return the glyph that draws a kind of layer. It reads the columns of the same names."""
    fields = {column: column for column in layer.columns}
    match layer:
        case Images():
            return models.ImageRGBA(**fields)
        case Boxes():
            fill = "colour" if layer.has_own_fills else layer.fill
            return models.Quad(
                **fields, fill_color=fill, line_color=layer.outline, line_width=layer.width
            )
        case Bars():
            look = {"fill_color": layer.colour, "line_color": None}
            if layer.lie_across:
                return models.HBar(y="at", left=layer.base, right="to", height="width", **look)
            return models.VBar(x="at", bottom=layer.base, top="to", width="width", **look)
        case Line():
            dashes = "dashed" if layer.is_dashed else "solid"
            return models.Line(
                **fields, line_color=layer.colour, line_width=layer.width, line_dash=dashes
            )
        case Segments():
            return models.Segment(**fields, line_color=layer.colour)
        case Dots():
            look = {"fill_color": layer.fill or layer.colour, "line_color": layer.colour}
            return models.Scatter(**fields, marker=layer.marker, size=layer.size, **look)
        case Words():
            return models.Text(
                **fields,
                text_align=layer.align,
                text_baseline="top" if layer.hangs else "middle",
                text_color=layer.colour,
                text_font=value(FONT),
                text_font_size=f"{layer.size}em",
                tags=[f"{layer.size}em"],  # for _KEEP_ASPECT to go back to
                text_font_style="bold" if layer.is_bold else "normal",
            )
