"""A page's earlier and later states."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from explorer.errors import UserError

S = TypeVar("S")
MOST_STATES = 200
ONE_DRAG = 1.0  # seconds. A slider's commands that come closer than this are undone together.


class UndoHistory(Generic[S]):
    def __init__(self) -> None:
        self.earlier: deque[S] = deque(maxlen=MOST_STATES)
        self.later: deque[S] = deque(maxlen=MOST_STATES)
        self._drag = "", 0.0

    def add(self, before: S, drag: str = "", now: float = 0) -> bool:
        """`drag` names a control whose commands come in bursts. Gives whether `before` was new."""
        is_new = not drag or drag != self._drag[0] or now - self._drag[1] > ONE_DRAG
        if is_new:
            self.earlier.append(before)
        self.later.clear()
        self._drag = drag, now
        return is_new

    def undo(self, present: S) -> S:
        return self._moved(present, self.earlier, self.later, "undo")

    def redo(self, present: S) -> S:
        return self._moved(present, self.later, self.earlier, "redo")

    def nearest_first(self) -> Iterator[S]:
        yield from reversed(self.earlier)
        yield from reversed(self.later)

    def _moved(self, present: S, source: deque[S], other: deque[S], verb: str) -> S:
        if not source:
            raise UserError(f"There is nothing to {verb} on this page.")
        other.append(present)
        self._drag = "", 0.0
        return source.pop()
