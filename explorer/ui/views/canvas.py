"""A Bokeh plot with fixed ranges, and named layers for frames to fill."""

from typing import Any

from bokeh import models
from bokeh.core.properties import value
from bokeh.events import DoubleTap, Tap

from explorer.live.frames.parts import Part
from explorer.pictures import HIGHLIGHT, INK
from explorer.ui.style import FONT, MUTED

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
    """A picture runs right from 0 and down from 0, so its y is negative.

    With `is_tapped`, a click sends the command `name`, with the place.
    """

    def __init__(self, name: str, keep_aspect: bool = False, is_tapped: bool = False) -> None:
        self.plot = models.Plot(
            name=name,
            x_range=models.Range1d(0, 1, name=f"{name}.x"),
            y_range=models.Range1d(-1, 0),
            sizing_mode="stretch_both",
            min_border=2,
            outline_line_color=None,
            toolbar_location=None,
            title=None,
            tags=[1, 1],
            styles={"min-height": "0", "cursor": "pointer" if is_tapped else "auto"},
        )
        self._name, self._keep_aspect = name, keep_aspect
        if keep_aspect:
            fit = models.CustomJS(args={"plot": self.plot}, code=_KEEP_ASPECT)
            for attribute in "inner_width", "inner_height", "tags":
                self.plot.js_on_change(attribute, fit)
        if is_tapped:
            send = models.CustomJS(code=f'explorer.send("{name}", [cb_obj.x, -cb_obj.y])')
            # Bokeh calls any click within 300 ms of the last a double tap, however far away.
            for kind in Tap, DoubleTap:
                self.plot.js_on_event(kind, send)

    def reveal_on_tap(self, plot: str) -> None:
        """Scroll to the plot that shows a click's result, which on a phone may be out of sight."""
        code = f"""const shown = explorer.document.get_model_by_name("{plot}")
            Bokeh.index.find_one(shown)?.el.scrollIntoView({{block: "nearest"}})"""
        self.plot.js_on_event(Tap, models.CustomJS(code=code))

    def add_brush(self) -> None:
        """The browser draws a stroke at once, and sends it as `name`.stroke when it ends."""
        trail = self.line(
            "trail", HIGHLIGHT, 10, line_cap="round", line_join="round", line_alpha=0.6
        )
        drag = models.CustomJS(args={"trail": trail, "command": f"{self._name}.stroke"}, code=_DRAG)
        for event in "panstart", "press", "mousemove", "panend", "pressup":
            self.plot.js_on_event(event, drag)
        self.plot.styles = {**self.plot.styles, "touch-action": "none"}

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

    def _layer(self, glyph: models.Glyph, name: str, columns: str) -> models.ColumnDataSource:
        data: dict[str, list[object]] = {column: [] for column in columns.split()}
        source = models.ColumnDataSource(data, name=f"{self._name}.{name}")
        glyph.name = f"{source.name}.glyph"
        self.plot.add_glyph(source, glyph)
        return source

    def images(self) -> None:
        glyph = models.ImageRGBA(image="image", x="x", y="y", dw="dw", dh="dh")
        self._layer(glyph, "images", "image x y dw dh")

    def boxes(
        self, name: str, colour: str | None, outline: str | None = None, width: int = 1
    ) -> models.ColumnDataSource:
        """`colour` may be "colour", for boxes that each have their own."""
        sides = {side: side for side in ("left", "right", "top", "bottom")}
        glyph = models.Quad(**sides, fill_color=colour, line_color=outline, line_width=width)
        return self._layer(glyph, name, " ".join(sides) + " colour" * (colour == "colour"))

    def marks(self) -> None:
        """Outlines round what has been chosen."""
        self.boxes("marks", None, HIGHLIGHT, 3)

    def bars(
        self, name: str, colour: str, base: float, across: bool = False, step: float = 1
    ) -> None:
        """Bars of thickness `step` that start at `base`."""
        look = {"fill_color": colour, "line_color": None}
        if across:
            glyph = models.HBar(y="at", left=base, right="to", height=step, **look)
        else:
            glyph = models.VBar(x="at", bottom=base, top="to", width=step, **look)
        self._layer(glyph, name, "at to")

    def line(
        self, name: str, colour: str = INK, width: float = 2, **look: Any
    ) -> models.ColumnDataSource:
        glyph = models.Line(x="x", y="y", line_color=colour, line_width=width, **look)
        return self._layer(glyph, name, "x y")

    def words(
        self, name: str = "words", align: str = "center", colour: str = MUTED, **look: Any
    ) -> models.ColumnDataSource:
        look = {
            "text_font_size": "0.95em",
            "text_font": value(FONT),
            "text_baseline": "middle",
            **look,
        }
        glyph = models.Text(x="x", y="y", text="text", text_align=align, text_color=colour, **look)
        return self._layer(glyph, name, "x y text")


def fix(layer: models.ColumnDataSource, part: Part) -> None:
    """Fill a layer that never changes."""
    layer.update(**part)
