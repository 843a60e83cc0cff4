"""Sends a task's frames to a browser no faster than it paints them.

Bokeh has no back-pressure: a stalled tab would queue frames without end. So the browser
acknowledges each painted frame, and only two may be on their way. A hidden tab paints nothing,
which is how its run knows to stop.
"""

import time
from collections.abc import Callable
from typing import Any

from bokeh.models import CustomJS

from explorer.live.scheduler import SCHEDULER
from explorer.live.snapshot import Frame
from explorer.live.task import LiveTask
from explorer.ui.hosts import Host
from explorer.ui.style import mailbox

IN_FLIGHT = 2
STALLED_AFTER = 1.5
FIRST_PROBE, SLOWEST_PROBE = 0.25, 15.0
SLOW_PLOTS_EVERY, SLOW_PLOTS_IN_A_CLASS = 0.25, 0.1  # seconds, and seconds for each busy visitor

_ACKNOWLEDGE = """
const [number] = sent.tags
requestAnimationFrame(() => setTimeout(() => { painted.tags = [number] }))
"""


class Stream:
    def __init__(self, task: LiveTask, host: Host, draw: Callable[[Frame, bool], None]) -> None:
        """`draw(frame, everything)` may leave out its large plots unless `everything` is true."""
        self._task, self._host, self._draw = task, host, draw
        self.sent, self.painted = mailbox("sent", IN_FLIGHT), mailbox("painted")
        self.sent.js_on_change(
            "tags", CustomJS(args={"sent": self.sent, "painted": self.painted}, code=_ACKNOWLEDGE)
        )
        self.painted.on_change("tags", self._acknowledged)
        self._n_sent, self._n_painted = IN_FLIGHT, 0  # nothing goes until the browser has answered
        self._sent_at = self._everything_at = 0.0
        self._drawn: Frame | None = None
        self.is_undrawn = self._must_redraw = False
        self._probe_after = FIRST_PROBE
        task.viewers.append(self)
        host.call_later(FIRST_PROBE, self._probe)

    @property
    def _has_room(self) -> bool:
        return self._n_sent - self._n_painted < IN_FLIGHT

    @property
    def is_watching(self) -> bool:
        return self._has_room or time.monotonic() - self._sent_at < STALLED_AFTER

    @property
    def wants_frame(self) -> bool:
        return self._has_room and not self.is_undrawn

    def frame_ready(self) -> None:
        if not self.is_undrawn:
            self.is_undrawn = True
            self._host.call_soon(self._send)

    def redraw(self) -> None:
        """Draw the latest frame again, after a click has changed how it is shown."""
        self._must_redraw = True
        self.frame_ready()

    def greet(self) -> None:
        """Send a number and nothing else. An answer shows that the browser is there."""
        self._n_sent += 1
        self.sent.tags = [self._n_sent, *self.sent.tags[1:]]

    def close(self) -> None:
        self._host.is_closed = True
        self._task.viewers = [viewer for viewer in self._task.viewers if viewer is not self]

    def _send(self) -> None:
        frame, now = self._task.frame, time.monotonic()
        try:
            if (
                frame is None
                or not self._has_room
                or (frame is self._drawn and not self._must_redraw)
            ):
                return
            wait = max(SLOW_PLOTS_EVERY, SLOW_PLOTS_IN_A_CLASS * SCHEDULER.busy)
            everything = (
                self._must_redraw or frame.status != "training" or now - self._everything_at >= wait
            )
            self._drawn, self._must_redraw, self._sent_at = frame, False, now
            # An untrained model's picture is soon out of date.
            self._everything_at = (
                now if everything and frame.snapshots[0].step else self._everything_at
            )
            self._draw(frame, everything)
            self._n_sent += 1
            self.sent.tags = [self._n_sent, _describe(frame)]
        finally:
            self.is_undrawn = False
            SCHEDULER.wake()

    def _acknowledged(self, attr: str, old: Any, new: Any) -> None:
        if new and isinstance(new[0], int):
            self._n_painted = max(self._n_painted, min(new[0], self._n_sent))
            self._probe_after = 1.0
            if self._task.frame is not self._drawn or self._must_redraw:
                self.frame_ready()
            SCHEDULER.wake()

    def _probe(self) -> None:
        """A lost acknowledgement must not freeze the view."""
        if not self.is_watching:
            self.greet()
            self._probe_after = min(1.2 * self._probe_after, SLOWEST_PROBE)
        self._host.call_later(self._probe_after, self._probe)


def _describe(frame: Frame) -> dict[str, Any]:
    """What a frame shows, for tests and benchmarks in the browser."""
    snapshot = frame.snapshots[-1]
    steered_at = snapshot.changes[-1].step if snapshot.changes else 0
    sliders = {name: getattr(snapshot.recipe, name) for name in ("mu", "phi", "lam")}
    return {"step": snapshot.step, "steered_at": steered_at, "status": frame.status, **sliders}
