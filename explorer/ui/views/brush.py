"""Dragging on a canvas. The browser draws the stroke at once, and sends it when it ends."""

from collections.abc import Callable
from typing import Any

from bokeh.models import CustomJS

from explorer.pictures import HIGHLIGHT
from explorer.ui.style import mailbox
from explorer.ui.views.canvas import Canvas

MAX_POINTS = 2000

_DRAG = """
const {x, y} = cb_obj.event_name == "panstart" ? {x: [], y: []} : trail.data
trail.data = {x: [...x, cb_obj.x], y: [...y, cb_obj.y]}
if (cb_obj.event_name == "panend") {
  strokes.tags = [trail.data.x, trail.data.y, Date.now()]
  trail.data = {x: [], y: []}
}"""


class Brush:
    def __init__(
        self, canvas: Canvas, on_stroke: Callable[[list[tuple[float, float]]], None]
    ) -> None:
        """A stroke's points run right and down."""
        trail = canvas.line(
            "trail", HIGHLIGHT, 10, line_cap="round", line_join="round", line_alpha=0.6
        )
        strokes = mailbox("strokes")
        drag = CustomJS(args={"trail": trail.source, "strokes": strokes}, code=_DRAG)
        for event in "panstart", "pan", "panend":
            canvas.plot.js_on_event(event, drag)
        canvas.plot.styles = {**canvas.plot.styles, "touch-action": "none"}

        def received(attr: str, old: Any, new: Any) -> None:
            xs, ys, _ = new
            on_stroke([(float(x), -float(y)) for x, y in zip(xs[:MAX_POINTS], ys, strict=False)])

        strokes.on_change("tags", received)
