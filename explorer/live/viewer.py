"""One page that watches a workspace, and gets frames no faster than it paints them.

The browser asks for a frame each time that it has painted one. A hidden or stalled tab does not
ask, which is how its run knows to stop.
"""

import math
import time
from collections.abc import Callable

from explorer.live.frames.parts import Frame
from explorer.live.packing import pack
from explorer.live.screens.screen import Screen

IN_FLIGHT = 2
STALLED_AFTER = 1.5
URGENT_INTERVAL = 0.04  # the least time between frames, even while a slider is dragged
MEASURES_SHARE, LARGE_SHARE = 0.04, 0.06  # of a worker's time, whatever the machine and the model
FILE_PIECE = 64_000  # bytes. On a slow link, pieces that keep coming show that it is alive.


def frame_interval(crowd: int) -> float:
    """12 frames a second for a worker's few busy viewers, 4.3 each for 15, and 2.2 for 50."""
    return min(max(0.016 * crowd, 0.085), 0.23) if crowd <= 20 else min(0.012 * crowd, 0.45)


def measures_interval(crowd: int, cost: float) -> float:
    """Measuring a model costs as much as a step, and in a crowd few steps lie between frames."""
    return min(cost * crowd / MEASURES_SHARE, 1.5) if crowd > 5 else 0


def large_pictures_interval(crowd: int, cost: float) -> float:
    return max(min(cost * crowd / LARGE_SHARE, 0.25 * crowd, 4), 0.25)


class Viewer:
    def __init__(self, send: Callable[[bytes], object]) -> None:
        self._send = send
        self._shown: Frame = {}
        self._room = 1  # one frame goes unasked, to be there when the page has been built
        self._has_asked = False
        self._sent_at = self._measured_at = self._everything_at = -math.inf
        self._measures_cost = self._everything_cost = 0.0
        self._heard = self._answered = 0
        self._seen: tuple[int, int, int] | None = None
        self._is_partial = False

    def ask(self) -> None:
        self._room = min(self._room + 1, IN_FLIGHT) if self._has_asked else IN_FLIGHT
        self._has_asked = True

    def hear(self, number: int) -> None:
        self._heard = number

    @property
    def is_new(self) -> bool:
        return self._seen is None

    def is_watching(self, now: float) -> bool:
        return self._has_asked and (self._room > 0 or now - self._sent_at < STALLED_AFTER)

    def due_at(self, screen: Screen, crowd: int) -> float | None:
        """When the next frame should go, or None if there is no news or no room."""
        is_urgent = not self._seen or self._seen[0] != screen.changes
        if not self._room:
            return None
        if is_urgent or self._heard != self._answered:
            return self._sent_at + URGENT_INTERVAL
        if self._seen != screen.news or self._is_partial or screen.is_quick_to_advance:
            # On one beat for everyone: frames that go together cost each process one waking.
            interval = frame_interval(crowd)
            return (self._sent_at // interval + 1) * interval
        return None

    def is_up_to_date(self, screen: Screen) -> bool:
        """Whether nothing has been learnt since the last frame."""
        return bool(self._seen and self._seen[2] == screen.news[2])

    def show(self, screen: Screen, now: float, crowd: int) -> None:
        is_changed = not self._seen or self._seen[0] != screen.changes
        everything = (
            not self._seen
            or self._seen[1] != screen.redraws
            or not screen.is_moving
            or now - self._everything_at >= large_pictures_interval(crowd, self._everything_cost)
        )
        self._seen, self._sent_at, self._is_partial = screen.news, now, not everything
        self._room, self._answered = self._room - 1, self._heard
        if everything and screen.has_learnt:  # an untrained model's picture is soon out of date
            self._everything_at = now
        is_stale = now - self._measured_at >= measures_interval(crowd, self._measures_cost)
        start = time.perf_counter()
        if is_measured := is_changed or everything or is_stale:
            self._measured_at = now
            frame = screen.frame(controls=is_changed or everything, everything=everything)
        else:
            frame = screen.glance()
        changed = {name: part for name, part in frame.items() if self._shown.get(name) != part}
        self._shown |= changed
        self._send(pack({"heard": self._heard, "parts": changed}))
        if everything:
            self._everything_cost = time.perf_counter() - start
        elif is_measured:
            self._measures_cost = time.perf_counter() - start

    def give_file(self, name: str, content: bytes) -> None:
        for start in range(0, len(content) or 1, FILE_PIECE):
            piece, is_last = content[start : start + FILE_PIECE], start + FILE_PIECE >= len(content)
            self._send(pack({"file": name, "piece": piece, "is_last": is_last}))
