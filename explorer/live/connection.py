"""One page that watches a workspace, and gets frames no faster than it paints them.

The browser asks for a frame each time that it has painted one. A hidden or stalled tab does not
ask, which is how its run knows to stop.
"""

import math
from collections.abc import Callable, Sequence

from explorer.live.frames.parts import Frame
from explorer.live.protocol import MOST_STATE_BYTES, pack
from explorer.live.screens.page import Status
from explorer.live.workspace import Workspace

IN_FLIGHT = 2
STALLED_AFTER = 1.5
URGENT_INTERVAL = 0.04  # the least time between frames, even while a slider is dragged
STATE_INTERVALS = 2.0, 0.4  # between a moving page's copies of its state; after a change
MEASURES_SHARE, LARGE_SHARE = 0.04, 0.06  # of a worker's time, whatever the machine and the model
FRAMES_SHARE, LONGEST_INTERVAL = 0.25, 0.6  # a slow device draws less often, so that it learns
FILE_PIECE = 64_000  # bytes. On a slow link, pieces that keep coming show that it is alive.


def frame_interval(crowd: int) -> float:
    """Return the seconds between frames when `crowd` pages are busy on one worker.

    That gives 12 frames a second for a few busy pages, 4.3 each for 15, and 2.2 for 50.
    """
    return min(max(0.016 * crowd, 0.085), 0.23) if crowd <= 20 else min(0.012 * crowd, 0.45)


def measures_interval(crowd: int, cost: float) -> float:
    """Return the seconds between measurements of a model, if one takes `cost` seconds.

    `crowd` is the number of busy pages. Measuring a model costs as much as a step, and in a crowd
    few steps lie between frames.
    """
    return min(cost * crowd / MEASURES_SHARE, 1.5) if crowd > 5 else 0


def large_pictures_interval(crowd: int, cost: float) -> float:
    """Return the seconds between redraws of the large pictures, if one takes `cost` seconds."""
    return max(min(cost * crowd / LARGE_SHARE, 0.25 * crowd, 4), 0.25)


class Connection:
    """The link to one open page, which decides when a frame is due and sends what changed."""

    def __init__(
        self, workspace: Workspace, send: Callable[[bytes], object], plots: Sequence[str] = ()
    ) -> None:
        """Connect a page to a workspace, with `send` to carry packed frames to the page.

        If `plots` names some plots, every frame holds those plots and nothing else of the page.
        """
        self._plots = plots
        self._workspace, self._counters, self._send = workspace, workspace.services.counters, send
        self._clock = workspace.services.host.clock
        self._shown: Frame = {}
        self._room = 1  # one frame goes unasked, to be there when the page has been built
        self._has_asked = False
        self._sent_at = self._measured_at = self._everything_at = self._saved_at = -math.inf
        self._measures_cost = self._everything_cost = self._cost = 0.0
        self._heard = self._answered = 0
        self._changes = self._redraws = self._advances = -1  # the change counters last shown
        self._is_partial = self._is_unsaved = False

    def ask(self) -> None:
        """Note that the browser has asked for a frame, which makes room to send another."""
        self._room = min(self._room + 1, IN_FLIGHT) if self._has_asked else IN_FLIGHT
        self._has_asked = True

    def hear(self, number: int) -> None:
        """Note the number of the browser's latest command, for the next frame to acknowledge."""
        self._heard = number

    @property
    def is_new(self) -> bool:
        """Whether no frame has been sent yet."""
        return self._changes < 0

    @property
    def is_up_to_date(self) -> bool:
        """Whether nothing has been learnt since the last frame."""
        return self._advances == self._counters.advances

    @property
    def _has_file(self) -> bool:
        """Whether an exported file is waiting to be sent on this connection."""
        return not self._plots and self._workspace.exports.has_file

    def is_watching(self, now: float) -> bool:
        """Return whether the browser is asking for frames, and so is not hidden or stalled."""
        return self._has_asked and (self._room > 0 or now - self._sent_at < STALLED_AFTER)

    def due_at(self, status: Status, crowd: int) -> float | None:
        """Return the time at which the next frame should be sent.

        Returns None if nothing has changed, or the browser has no room for another frame.
        """
        counters = self._counters
        if not self._room:
            return None
        is_urgent = self._changes != counters.changes or self._heard != self._answered
        if is_urgent or self._has_file:
            return self._sent_at + URGENT_INTERVAL
        is_old = self._redraws != counters.redraws or self._advances != counters.advances
        if is_old or self._is_partial or status.is_quick:
            # On one beat for everyone: frames that go together cost each process one waking.
            interval = frame_interval(crowd)
            rest = min(self._cost / FRAMES_SHARE, LONGEST_INTERVAL) if crowd == 1 else 0
            return max((self._sent_at // interval + 1) * interval, self._sent_at + rest + 1e-6)
        return None

    def show(self, now: float, crowd: int) -> None:
        """Send any exported files, then the parts of a new frame that differ from the last.

        Measures, large pictures and the workspace's saved state go in only when they are due.
        """
        workspace, status = self._workspace, self._workspace.page.status()
        while self._has_file:
            with workspace.reporting():
                self._give_file(*workspace.exports.take_file())
        is_changed = self._changes != self._counters.changes
        everything = (
            self._redraws != self._counters.redraws
            or not status.is_moving
            or now - self._everything_at >= large_pictures_interval(crowd, self._everything_cost)
        )
        is_stale = now - self._measured_at >= measures_interval(crowd, self._measures_cost)
        is_measured, start = is_changed or everything or is_stale, self._clock()
        self._is_unsaved |= is_changed
        self._sent_at, self._room = now, self._room - 1  # first, so that no failure can repeat
        frame = self._frame(is_measured, is_changed, everything)
        if self._is_time_to_save(status, now):
            self._saved_at, self._is_unsaved, saved = now, False, workspace.saved()
            frame |= {"state": {"value": saved}} if len(saved) <= MOST_STATE_BYTES else {}
        self._changes, self._redraws = self._counters.changes, self._counters.redraws
        self._advances = self._counters.advances
        self._is_partial, self._answered = not everything, self._heard
        changed = {name: part for name, part in frame.items() if self._shown.get(name) != part}
        self._shown |= changed
        self._send(pack({"heard": self._heard, "parts": changed}))
        self._cost = self._clock() - start
        if is_measured:
            self._measured_at = now
        if everything:
            self._everything_cost = self._cost
            # An untrained model's picture is soon out of date.
            self._everything_at = now if status.has_learnt else -math.inf
        elif is_measured:
            self._measures_cost = self._cost

    def _is_time_to_save(self, status: Status, now: float) -> bool:
        """Return whether this frame should carry the workspace's state, for the tab to keep.

        Where a reload ends the host, no frame may show a change that the tab has not kept.
        """
        if self._plots:
            return False
        if self._is_unsaved and not self._workspace.services.host.survives_reload:
            return True
        return not status.is_moving or now - self._saved_at > STATE_INTERVALS[self._is_unsaved]

    def _frame(self, is_measured: bool, is_changed: bool, everything: bool) -> Frame:
        """Return a frame with as much of the page as the flags ask, or only the chosen plots.

        If drawing fails, the error is reported and a page gets only its notice.
        """
        page = self._workspace.page
        with self._workspace.reporting():
            if self._plots:
                return page.screen.plots(self._plots)
            if not is_measured:
                return page.screen.minimal_frame()
            return page.frame(controls=is_changed or everything, everything=everything)
        # The page cannot be drawn, but it can still say so and be undone.
        return {} if self._plots else page.notice_frame()

    def _give_file(self, name: str, content: bytes) -> None:
        """Send a file to the browser in pieces."""
        for start in range(0, len(content) or 1, FILE_PIECE):
            piece, is_last = content[start : start + FILE_PIECE], start + FILE_PIECE >= len(content)
            self._send(pack({"file": name, "piece": piece, "is_last": is_last}))
