"""A page's earlier and later states, and the line that says when work has been replaced."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from explorer.errors import UserError
from explorer.live.history.timeline import TimelineState
from explorer.live.plain import Count, LongText

MOST_STATES = 200
ONE_DRAG = 1.0  # seconds. A control's commands that come closer than this are undone together.


class Entry(NamedTuple):
    """A state that Undo or Redo can go to. It is JSON, so that the tab can keep it cheaply."""

    state: LongText
    link: str  # the query of its address, by which Back finds it
    keeps_run: bool  # the change between it and its neighbour only altered what is looked at

    @property
    def size(self) -> int:
        """About how many characters it adds to the tab's state, where its quotes are escaped."""
        return len(self.state) + self.state.count('"') + len(self.link) + 20


Entries = Annotated[tuple[Entry, ...], range(MOST_STATES + 1)]


@dataclass(frozen=True)
class SavedHistory:
    """The part of a page's Undo history that a browser's tab keeps."""

    earlier: Entries = ()
    later: Entries = ()
    line: str = ""  # if the visitor has not seen it yet
    changes_since_line: Count = 0
    is_cut: bool = False  # some work had to be left out

    @property
    def size(self) -> int:
        """About how many characters the entries add to the tab's state."""
        return sum(entry.size for entry in (*self.earlier, *self.later))


class UndoHistory:
    """The states that Undo and Redo can go to, and the line about replaced work."""

    def __init__(self, saved: SavedHistory | None = None) -> None:
        saved = saved or SavedHistory()
        self.earlier, self.later = list(saved.earlier), list(saved.later)
        self.line, self.changes_since_line = saved.line, saved.changes_since_line
        self.is_line_seen = False
        self._dragged, self._dragged_at, self._is_held = "", 0.0, False

    def is_same_drag(self, control: str, now: float) -> bool:
        """Return whether a command of this control continues the drag that made the last change."""
        is_close = self._is_held or now - self._dragged_at <= ONE_DRAG
        return bool(control and control == self._dragged and is_close and self.earlier)

    def hold(self, is_held: bool) -> None:
        """Note that the pointer has taken a slider, or let it go. Either ends the last change."""
        self._is_held, self._dragged = is_held, ""

    def add(self, before: Entry | None, control: str, now: float) -> None:
        """Record a change from the state `before`, and clear what Redo could go to.

        If `before` is None, a drag has gone on, and no entry is added.
        """
        if before:
            self.earlier = [*self.earlier, before][-MOST_STATES:]
            self.changes_since_line += 1
        self.later.clear()
        self._dragged, self._dragged_at = control, now

    def say(self, line: str) -> None:
        """Set the line that says what work the latest change replaced.

        If `line` is empty, an older line stays until it has been seen.
        """
        if line or self.is_line_seen:
            self.line, self.changes_since_line, self.is_line_seen = line, 0, False

    def next_entry(self, verb: str) -> Entry:
        """Return the entry to which "undo" or "redo" leads, or raise a UserError if none."""
        if not (entries := self.earlier if verb == "undo" else self.later):
            raise UserError(f"There is nothing to {verb} on this page.")
        return entries[-1]

    def move(self, verb: str, present: Entry) -> None:
        """Remove the entry to which "undo" or "redo" leads, and keep `present` for the way back."""
        source, other = (self.earlier, self.later) if verb == "undo" else (self.later, self.earlier)
        source.pop()
        other.append(present)
        self._dragged = ""
        self.changes_since_line += -1 if verb == "undo" else 1
        if self.changes_since_line < 0:
            self.line, self.changes_since_line = "", 0

    def nearest_first(self) -> Iterator[Entry]:
        """Yield the earlier entries and then the later ones, each starting with the nearest."""
        yield from reversed(self.earlier)
        yield from reversed(self.later)

    def saved(self, room: int) -> SavedHistory:
        """Return as much of the history as fits in `room` characters.

        Entries that only altered what is looked at are dropped first. The nearest changes to the
        run are kept.
        """
        entries = [*self.nearest_first()]
        if sum(entry.size for entry in entries) > room:
            entries = [entry for entry in entries if not entry.keeps_run]
        kept: set[int] = set()
        for entry in entries:
            if (room := room - entry.size) < 0:
                break
            kept.add(id(entry))
        earlier, later = (
            tuple(entry for entry in side if id(entry) in kept)
            for side in (self.earlier, self.later)
        )
        since = self.earlier[::-1][: self.changes_since_line]
        line = "" if self.is_line_seen else self.line
        count = sum(id(entry) in kept for entry in since)
        return SavedHistory(earlier, later, line, count, is_cut=len(kept) < len(entries))


def replaced_run(before: TimelineState, after: TimelineState, is_earlier_run: bool) -> str:
    """Return a line on the run that was at `before`, if `after` no longer holds it.

    `is_earlier_run` says that `after` has come from the page's history.
    """
    old, new = before.plan, after.plan
    is_kept = before.end <= after.end and new.key_at(before.end) == old.key_at(before.end)
    if is_kept or before.end == old.first_step:
        return ""
    if is_earlier_run:
        return f"Brought back an earlier run on {new.data.name}."
    has_branched = new.changes and new.key_at(after.step) == old.key_at(after.step)
    if has_branched and after.step > new.first_step:
        return f"Went another way from step {new.last_change(after.step):,}."
    return f"Started a new run on {new.data.name}."
