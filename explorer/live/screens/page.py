"""A screen with what every page has round it: Undo, a notice, drawers, prompts and a link."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from typing import Annotated, Any, NamedTuple

from explorer.errors import UserError
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.frames.wording import for_page
from explorer.live.history.timeline import Timeline, TimelineState
from explorer.live.host import POLL_SECONDS
from explorer.live.links import Link, query
from explorer.live.plain import LongText, from_plain, to_json, to_plain
from explorer.live.protocol import Arrival, Command, Handlers, one_of, point
from explorer.live.references import DroppedModel, MissingUpload
from explorer.live.screens.components.data_drawer import DataDrawer
from explorer.live.screens.components.drawers import ExportDrawer, Exports, ShareDrawer
from explorer.live.screens.components.prompter import Prompter, PromptPlace
from explorer.live.screens.components.undo import Entry, SavedHistory, UndoHistory, replaced_run
from explorer.live.screens.screen import Screen
from explorer.markup import command_link

UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)  # a forged state
QUICK_STEP = 0.006  # seconds
_UNDO_LINK = command_link("Undo", "replaced.undo")
_CUT = (
    "This tab had too little room for all of your work. Its oldest changes and branches are gone."
)
QUEUEING = "The server is busy with earlier requests. Yours is in the queue, and starts by itself."
NARROW_PIXELS = 640  # a narrower card has no room for many columns of named bars
# These are not the visitor's own doing, so a notice outlasts them.
_PASSIVE = ("resume", "upload.piece", "enlarged.aspect", "hold", "replaced.seen")


@dataclass(frozen=True)
class PageOptions(PromptPlace):
    """The state that every page has: its place in the prompts, and what is hidden or enlarged."""

    hidden: Annotated[tuple[str, ...], range(20)] = ()
    enlarged: str = ""


class PageState(NamedTuple):
    """A page's whole state at one moment, as Undo restores it."""

    choices: Any  # the screen's
    place: TimelineState | None
    options: PageOptions
    link: str  # its query, without what is hidden or enlarged


@dataclass(frozen=True)
class SavedExtras:
    """What a tab keeps of a page besides its present state."""

    history: SavedHistory = field(default_factory=SavedHistory)
    drawer: str = ""


class Status(NamedTuple):
    """All that the scheduler knows of a page."""

    due_at: float | None  # when there is work to do, or None for never
    is_moving: bool = False  # another frame will soon replace this one
    has_learnt: bool = True
    is_quick: bool = False  # a frame that is due may make a step out of turn, to have news
    awaits_effect: bool = False  # the last change of a setting has yet to be trained with


class Page:
    """A screen, together with the Undo history, notice, drawers and prompts that surround it."""

    def __init__(self, screen: Screen[Any], exports: Exports) -> None:
        self.screen, self._exports, self._uploads = screen, exports, screen.uploads
        self.timeline = screen.playback.timeline if screen.playback else None
        self._counters, self._clock = screen.services.counters, screen.services.host.clock
        self._options, self._history = PageOptions(), UndoHistory()
        self._hide_words = screen.hide_words()
        self._share = ShareDrawer(self._hide_words, self.link)
        self._export = ExportDrawer(exports, screen.exports, screen.why_no_export)
        self._prompter = Prompter(screen, lambda: self._options, self._set_options, self._follow)
        has_data = "Your data" in screen.drawers
        self._data = DataDrawer(self._uploads, self.timeline) if has_data else None
        self.drawer = self.notice = self._dismissed = ""
        self._is_earlier_run = False  # the change that is being made has come from the history
        self._poll_at, self._was_queueing, self._aspect = 0.0, False, 1.0
        self.handlers: Handlers = {
            "resume": lambda _: None,  # a new connection says how far its commands have counted
            "dismiss": self._dismiss,
            "hold": lambda is_held: self._history.hold(is_held is True),
            "replaced.seen": self._note_line_seen,
            "drawer": self._toggle_drawer,
            "enlarge": self._enlarge,
            "enlarged.aspect": self._fit_enlarged,
            **(
                {"try-it": self._try_prompt, "next-prompt": self._prompter.show_next}
                if screen.may_have_prompts()
                else {}
            ),
            **(self._data.handlers() if self._data else {}),
            **self._share.handlers(),
            **self._export.handlers(),
            **screen.handlers(),
        }

    # Its state.

    @property
    def state(self) -> PageState:
        """The page's present state: its choices, timeline place, options and link."""
        place, link = (
            self.timeline.state if self.timeline else None,
            query(self.screen.link_values()),
        )
        return PageState(self.screen.choices, place, self._options, link)

    def restore(self, state: PageState) -> None:
        """Put the screen, its timeline and the page's options back to `state`."""
        self.screen.choices, self._options = state.choices, state.options
        if self.timeline and state.place:
            self.timeline.restore(state.place)
        self.screen.refresh()

    def read_state(self, plain: Any) -> PageState:
        """Return the page state that the JSON values in `plain` describe.

        It raises a ValueError if they describe no state that this page can show.
        """
        choices, place, options = plain
        present = self.state
        state = present._replace(
            choices=from_plain(type(present.choices), choices),
            place=from_plain(TimelineState, place) if self.timeline else None,
            options=from_plain(PageOptions, options),
        )
        self.screen.choices = state.choices  # a screen judges a run beside its own choices
        try:
            if state.place and not self.screen.can_show(state.place):
                raise ValueError("This page cannot show that run.")
        finally:
            self.screen.choices = present.choices
        return state

    def saved_extras(self, room: int, is_cut: bool) -> SavedExtras:
        """Return the open drawer, and as much of the history as fits in `room` characters."""
        history = self._history.saved(room)
        return SavedExtras(replace(history, is_cut=is_cut or history.is_cut), self.drawer)

    def restore_extras(self, extras: SavedExtras) -> None:
        """Restore the saved Undo history and open drawer, with a notice if work was left out."""
        self._history = UndoHistory(extras.history)
        self._set_drawer(one_of("A drawer", extras.drawer, ["", *self.screen.drawers]))
        self.notice = _CUT if extras.history.is_cut else ""

    @contextmanager
    def changing(self, drag: str = "", is_by_link: bool = False) -> Iterator[None]:
        """Wrap a change of state, so that it can be undone and an error rolls it back whole.

        Afterwards the screen is refreshed, and a plot that has gone is no longer enlarged.
        If the change replaces work, a line says so. `drag` names the control that is being dragged,
        whose successive changes are undone together.
        """
        before, self._is_earlier_run = self.state, False
        try:
            yield
        except Exception:
            if self.state != before:
                self.restore(before)
            raise
        if not self.screen.can_enlarge(self._options.enlarged):
            self._set_options(enlarged="")
        if (after := self.state) != before:
            history, now = self._history, self._clock()
            is_same_drag = history.is_same_drag(drag, now)
            entry = None if is_same_drag else _entry(before, _has_same_run(before, after))
            history.add(entry, drag, now)
            if (line := self._replaced_line(before, after, is_by_link)) or not is_same_drag:
                history.say(line)
        self.screen.refresh()

    def _replaced_line(self, before: PageState, after: PageState, is_by_link: bool) -> str:
        """Return a line on the work that `before` held and `after` does not, or the empty text."""
        own = self.screen.replaced(before.choices, is_by_link)
        if own is not None or not (before.place and after.place):
            return own or ""
        return replaced_run(before.place, after.place, self._is_earlier_run)

    def _go_to(self, entry: Entry) -> None:
        """Restore an entry of the Undo history, which may have come from a browser.

        If the entry cannot be read, the history is cleared and a UserError is raised.
        """
        present = self.state
        try:
            self.restore(self.read_state(json.loads(entry.state)))
            self.link()  # which fails if the parts do not go together
        except UNREADABLE as error:
            self.restore(present)
            self._history = UndoHistory()
            raise UserError("What this tab had kept of earlier work could not be read.") from error

    def _undo_or_redo(self, verb: str) -> None:
        """Go one change back or forward in the history, as `verb` is "undo" or "redo".

        If that change only altered what is looked at, the run stays at its present step.
        """
        entry, present = self._history.next_entry(verb), self.state
        self._go_to(entry)
        then, now = self.state.place, present.place
        if entry.keeps_run and then and now and then.plan == now.plan and then.step != now.step:
            self.restore(self.state._replace(place=replace(now, is_paused=then.is_paused)))
        self._history.move(verb, _entry(present, entry.keeps_run))

    def _note_line_seen(self, _: object) -> None:
        """Record that the visitor has seen the line about replaced work."""
        self._history.is_line_seen = True

    def _dismiss(self, _: object) -> None:
        """Hide the standing notice until its text changes."""
        self._dismissed = self._standing_notice

    def link(self, hidden: Collection[str] | None = None) -> str:
        """Return the query of a link to the page, with what is hidden and enlarged.

        `hidden`, if given, replaces the page's own list of hidden parts.
        """
        hidden = self._options.hidden if hidden is None else hidden
        look = {"hide": ",".join(sorted(hidden)), "enlarge": self._options.enlarged}
        return query(self.screen.link_values() | {name: v for name, v in look.items() if v})

    # What changes it.

    def open(self, arrival: Arrival, is_new: bool) -> None:
        """Set the page up for an arriving visitor, following any settings in their link.

        The page stays as it was left, unless the visitor has asked for other settings. Problems
        with the link are shown in the notice.
        """
        link, said = Link.parsed(arrival.query), _CUT * (self.notice == _CUT)
        self._history.say("")
        if arrival.how != "reload":
            self._set_drawer("")
        if arrival.how == "reload" and not is_new:
            return
        with self.changing(is_by_link=True):
            hidden = tuple(sorted(link.words("hide", self._hide_words)))
            enlarged = link.choice("enlarge", self.screen.enlargeable, "")
            if link and not (arrival.how == "back_forward" and self._go_back_to(link)):
                self._follow(link, may_keep_run=not (is_new or "step" in link))
            self._set_options(hidden=hidden, enlarged=enlarged)
        if is_new:
            self._history = UndoHistory()
        self.tell(link.report() or said, is_for_python=False)

    def _follow(self, link: Link, may_keep_run: bool) -> bool:
        """Give the screen a link's settings, and return whether its run was kept as it was.

        With `may_keep_run`, a run that has those settings already is not started again.
        """
        before = self.state
        self.screen.follow(link)
        if is_kept := may_keep_run and self.state.link == before.link:
            self.restore(before)
        return is_kept

    def _go_back_to(self, link: Link) -> bool:
        """Restore the nearest state whose address was `link`, and return whether there is one."""
        if not link.is_same_as(self.state.link):
            entries = (each for each in self._history.nearest_first() if link.is_same_as(each.link))
            if not (found := next(entries, None)):
                return False
            self._go_to(found)
            self._is_earlier_run = True
        link.forget()
        return True

    def apply(self, command: Command) -> None:
        """Carry out a command from the browser, and record any change for Undo.

        It raises a UserError, and changes nothing, if the command is refused.
        """
        name, is_dragged = command.name, command.name in self.screen.dragged
        self._counters.changes += 1
        self._counters.redraws += not is_dragged and name not in _PASSIVE
        if name not in _PASSIVE:
            self.notice = ""
        if name in ("undo", "redo"):
            self._undo_or_redo(name)
        elif name == "replaced.undo":
            while self._history.line:  # through whatever was done before the line was seen
                self._undo_or_redo("undo")
        elif handler := self.handlers.get(name):
            before = self.screen.choices
            with self.changing(name if is_dragged or name == "seek" else ""):
                handler(command.value)
            if drawer := self.screen.opens.get(name):
                is_again = self.drawer == drawer and self.screen.choices == before
                self._set_drawer("" if is_again else drawer)
            if name == "play" and self.drawer == "Export":
                self._set_drawer("")
        else:
            raise UserError(f"This page has no control {name!r:.40}.")
        self._poll_at = 0.0

    def tell(self, message: str, is_for_python: bool = True) -> None:
        """Show a message in the page's notice, until the visitor's next command.

        With `is_for_python`, the message was written for Python's users, and is reworded for a
        page.
        """
        self.notice = for_page(message) if is_for_python else message
        self._counters.changes += 1

    def leave(self) -> None:
        """Free the memory of the screen and its timeline, since the visitor has left the page."""
        self.screen.release()
        if self.timeline:
            self.timeline.release()

    def stop(self, message: str) -> None:
        """Show `message` and stop all work until the next command.

        This follows an error that is not the user's.
        """
        self._export.asked_format = ""
        self.screen.stop(message)
        if self.timeline:
            self.timeline.stop(message)
        self.tell(message)

    def _toggle_drawer(self, name: object) -> None:
        """Open the named drawer, or close it if it is open already."""
        name = one_of("A drawer", name or "", ["", *self.screen.drawers])
        self._set_drawer("" if name == self.drawer else name)

    def _set_drawer(self, name: str) -> None:
        """Open the named drawer, or close any drawer if `name` is empty.

        The run waits while Export is open, so that all that is exported is of one step.
        """
        self.drawer, self._share.hidden = name, set(self._options.hidden)
        if self.timeline:
            self.timeline.is_held = name == "Export"

    def _enlarge(self, name: object) -> None:
        """Enlarge the named plot, or shrink it again if it is enlarged already."""
        name = one_of("The plot", name or "", ["", *self.screen.enlargeable])
        self._set_options(enlarged="" if name == self._options.enlarged else name)

    def _fit_enlarged(self, size: object) -> None:
        """Note the enlarged plot's shape, from the width and height of its card.

        Only the browser knows that size.
        """
        width, height = point(size)
        self._aspect = min(max(width / max(height, 1), 0.25), 4)
        self.screen.is_narrow = width < NARROW_PIXELS
        self._counters.redraws += 1

    def _try_prompt(self, _: object) -> None:
        """Close any drawer, so that the plots are in view, and try the prompt that is shown."""
        self._set_drawer("")
        self._prompter.try_it()

    def _set_options(self, **changes: Any) -> None:
        """Change some of the page's options, and keep the rest."""
        self._options = replace(self._options, **changes)

    # What it shows.

    def frame(self, controls: bool = True, everything: bool = True) -> Frame:
        """Return the frame that draws the page: its pictures and, with `controls`, its widgets.

        Without `everything`, the large pictures may be left out.
        """
        self.screen.aspects = {self._options.enlarged: self._aspect}
        return (self._controls() if controls else {}) | self.screen.pictures(everything)

    def notice_frame(self) -> Frame:
        """Return the parts that still work when the page cannot be drawn: its notice and Undo."""
        if self._dismissed != (standing := self._standing_notice):
            self._dismissed = ""
        notice, line = self.notice or standing * (not self._dismissed), self._history.line
        return {
            "notice": parts.html(f'<span role="status">{escape(notice)}</span>'),
            "notice.bar": parts.visible(notice),
            "dismiss": parts.visible(notice),
            "replaced": parts.html(line and f"{escape(line)} {_UNDO_LINK}")
            | {"change": len(self._history.earlier) - self._history.changes_since_line},
            "undo": {"disabled": not self._history.earlier},
            "redo": {"disabled": not self._history.later},
        }

    @property
    def _standing_notice(self) -> str:
        """The notice of a problem with the run, or of a wait in the queue, or the empty text.

        The page shows it for as long as it is true, unless the visitor dismisses it.
        """
        problem = for_page(self.timeline.problem) if self.timeline else ""
        return problem or QUEUEING * self._is_queueing

    def _controls(self) -> Frame:
        """Return the parts for the notice, the address, the prompt, the drawer and the widgets."""
        timeline, playback = self.timeline, self.screen.playback
        frame: Frame = self.notice_frame() | {
            "address": {"query": self.link()},
            "enlarged": parts.value(self._options.enlarged, self.screen.enlargeable),
            "drawer": parts.value(self.drawer, self.screen.drawers),
            "drawer.holder": {"shows": self.drawer},
            **{f"hideable.{word}": parts.visible(self._shows(word)) for word in self._hide_words},
        }
        del frame["hideable.controls"]
        if timeline and "play" in self._hide_words:  # a pause always has a way on
            frame["hideable.play-button"] = parts.visible(self._shows("play") or timeline.is_paused)
        if self.screen.prompts:
            frame["prompt"] = parts.html(self._prompter.html())
        note = f"The run waits, so that all here is of {playback.position}." if playback else ""
        drawers: dict[str, Callable[[], Frame]] = {
            "Share": self._share.frame,
            "Export": partial(self._export.frame, note),
            "Your data": self._data.frame if self._data else dict,
        }
        return frame | drawers.get(self.drawer, dict)() | self.screen.controls(self.drawer)

    def _shows(self, word: str) -> bool:
        """Return whether the hideable part of the page that `word` names is visible."""
        hidden = self._options.hidden
        if word == "prompts":
            return word not in hidden and self.screen.has_prompts
        return word not in hidden and "controls" not in hidden

    # For the scheduler.

    def status(self) -> Status:
        """Return when the page next has work, and how its run is going, for the scheduler."""
        is_waiting = self._exports.waiting or self._export.asked_format or self._is_reading
        timeline, times = (
            self.timeline,
            [self.screen.due_at(), self._poll_at if is_waiting else None],
        )
        times.append(timeline.due_at() if timeline else None)
        due_at = min((each for each in times if each is not None), default=None)
        if not timeline:
            return Status(due_at)
        is_quick = timeline.step_seconds < QUICK_STEP and timeline.is_due
        is_fresh = (
            not timeline.is_caught_up or timeline.plan.last_change(timeline.step) == timeline.step
        )
        return Status(due_at, timeline.is_playing, timeline.step > 0, is_quick, is_fresh)

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        """Do one slice of the page's work, in which the run trains for about `seconds`.

        It also goes on with any upload, the screen's own work, a prompt and a requested export.
        """
        self._poll_at, timeline = self._clock() + POLL_SECONDS, self.timeline
        if self._data and self._is_reading:
            self._read(self._data)
        if timeline and timeline.is_due:
            self._train(seconds, is_crowded)
        self.screen.work(is_crowded, is_held=self.drawer == "Export")
        self._prompter.go_on()
        if self._is_queueing != self._was_queueing:
            self._was_queueing = not self._was_queueing
            self._counters.changes += 1
        if self._export.asked_format and (
            not timeline or timeline.due_at() is None or timeline.is_caught_up
        ):
            self._counters.changes += 1
            self._export.start()

    def settle(self) -> None:
        """Train until the weights are those of the step that is shown."""
        while (
            self.timeline and self.timeline.due_at() is not None and not self.timeline.is_caught_up
        ):
            self._train(0.1, is_crowded=False)

    @property
    def _is_queueing(self) -> bool:
        """Whether any of this visitor's slow tasks is waiting for its turn."""
        services = self.screen.services
        own_tasks = self._exports.is_queueing or self._uploads.is_queueing
        return own_tasks or services.cache.is_queueing(services.owner)

    @property
    def _is_reading(self) -> bool:
        """Whether a dropped file is being read, or is waiting to be put to use."""
        return bool(self._data and (self._uploads.is_busy or self._data.is_wanted))

    def _read(self, drawer: DataDrawer) -> None:
        """Go on reading dropped files, and hand a model or wanted data to the screen when ready."""
        timeline = self.timeline
        outcome = self._uploads.work(self.screen.data, takes_behaviour=not timeline)
        if outcome:  # it may be what the page has been missing
            self.screen.refresh()
            if timeline and not timeline.checkpoint:
                timeline.retry()
        if isinstance(outcome, DroppedModel):
            data = outcome.data
            if not data.is_built_in:
                data = self._uploads.add(data if data.settings else drawer.as_shown(data))
            with self.changing():
                self.tell(self.screen.open_model(replace(outcome, data=data)), is_for_python=False)
        elif wanted := drawer.take_wanted():
            with self.changing():
                if timeline and drawer.goes_on:
                    timeline.play()
                else:
                    self.screen.use_upload(self._uploads.add(wanted))
        else:
            return
        self._set_drawer("")
        self._counters.changes += 1
        self._counters.redraws += 1

    def _train(self, seconds: float, is_crowded: bool) -> None:
        """Let the timeline train for about `seconds`.

        If a UserError stops the run from starting, the page goes back to an earlier run, and the
        error is raised again.
        """
        assert self.timeline
        try:
            self.timeline.work(seconds, is_crowded)
        except MissingUpload:
            pass  # the timeline waits for it, and says so
        except UserError:  # if the data cannot be scaled like that, go back to the run before
            if not self.timeline.checkpoint:
                self._leave_source(self.timeline)
            raise

    def _leave_source(self, timeline: Timeline) -> None:
        """Go back to the latest state whose data, or its scaling, is not the present one."""
        present, failed = self.state, timeline.plan.source_request
        for entry in self._history.earlier[::-1]:
            self._go_to(entry)
            if timeline.plan.source_request != failed:
                self._history.line = ""
                return
        if self.state != present:
            self.restore(present)


def _entry(state: PageState, keeps_run: bool) -> Entry:
    """Return a page state as an entry of the Undo history, encoded as JSON."""
    text = to_json(to_plain(state[:3]))
    return Entry(LongText(text), state.link, keeps_run)


def _has_same_run(one: PageState, other: PageState) -> bool:
    """Return whether two states are at one step of one run, whether it is playing or not."""
    if not (one.place and other.place):
        return False
    return (one.place.plan, one.place.step) == (other.place.plan, other.place.step)
