"""What every page has: a notice, drawers, prompts, exports and a link to itself."""

import re
import time
from collections.abc import Collection, Sequence
from functools import partial
from html import escape
from typing import Any, ClassVar, Protocol

from explorer.errors import UserError
from explorer.lessons.prompts import PROMPTS
from explorer.live.commands import Command, Handlers, one_of
from explorer.live.errands import POLL_SECONDS
from explorer.live.exports import Exports
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.links import Link, query
from explorer.live.presets import BUILT_IN, PORTABLE
from explorer.live.reading import DroppedModel
from explorer.live.services import Services
from explorer.live.sources import Data
from explorer.live.uploads import Uploads
from explorer.runs.recipe import SETTINGS

FORMATS = ("pdf", "svg", "png", "csv")


def soonest(*times: float | None) -> float | None:
    return min((each for each in times if each is not None), default=None)


class Plate(Protocol):
    """A figure with its numbers. Only errands load Matplotlib, which makes them."""

    def to_bytes(self, file_format: str) -> bytes: ...


class Screen:
    name: ClassVar[str]
    hideable: ClassVar[Sequence[str]] = ()
    drawers: ClassVar[Sequence[str]] = ("Share", "Export")
    trains: ClassVar[bool] = False
    # Commands that come in bursts, and whose frames can leave the large pictures for later.
    steering: ClassVar[Collection[str]] = ()

    def __init__(self, services: Services, uploads: Uploads) -> None:
        self.services, self.uploads, self.exports = services, uploads, Exports(services)
        self.notice = self.drawer = self._plot = ""
        self.hidden: set[str] = set()
        self._hidden_in_link: set[str] = set()
        self._prompt, self._is_answered = 0, False
        self._poll_at = 0.0
        # These count up when the controls, the large pictures or the weights have changed.
        self.changes = self.redraws = self.advances = 0

    # For each page to fill in.

    def follow(self, link: Link) -> None:
        """Take the settings of a link or a prompt."""
        raise NotImplementedError

    def link_values(self) -> dict[str, Any]:
        raise NotImplementedError

    def pictures(self, everything: bool) -> Frame:
        """Without `everything`, the large ones may be left out."""
        raise NotImplementedError

    def plots(self) -> Sequence[str]:
        """The names of what can be exported."""
        return ()

    def plate(self, plot: str) -> Plate:
        """One of `plots`, drawn for print. It is called in an errand."""
        raise NotImplementedError

    def use_upload(self, data: Data) -> None:
        """For a page that has the Your data drawer."""
        raise NotImplementedError

    def open_model(self, model: DroppedModel) -> None:
        raise UserError("This page takes data. Drop a model on the Explore page.")

    # For each page to add to.

    def handlers(self) -> Handlers:
        uploading = self.uploads.handlers() | {"use-upload": self._use_upload}
        prompting = {"try-it": self._try_prompt, "next-prompt": self._next_prompt}
        return {
            **(uploading if self._takes_uploads else {}),
            "resume": lambda _: None,  # a new connection says how far its commands have counted
            "dismiss": lambda _: self.tell(""),
            "drawer": self._toggle_drawer,
            **(prompting if self.name in PROMPTS else {}),
            "hide": self._hide_in_link,
            "plot": self._choose_plot,
            "export": self._export,
        }

    def controls(self) -> Frame:
        frame: Frame = {
            "address": {"query": self.link()},
            "notice": parts.html(f'<span role="status">{escape(self.notice)}</span>'),
            "notice.bar": parts.visible(self.notice),
            "drawer.holder": {"shows": self.drawer},
            **{f"hideable.{name}": parts.visible(self._shows(name)) for name in self._hide_words},
        }
        if prompts := PROMPTS.get(self.name):
            prompt, place = prompts[self._prompt], f"{self._prompt + 1} of {len(prompts)}"
            frame["prompt"] = parts.html(
                f"<b>What to see.</b> {prompt.outcome}"
                if self._is_answered
                else f"<b>Predict ({place}).</b> {prompt.question}"
            )
        if self.drawer == "Your data":
            frame |= self.uploads.frame()
        if self.drawer == "Share":
            frame["link"] = {"query": self.link(self._hidden_in_link)}
            frame["hide"] = parts.value([w for w in self._hide_words if w in self._hidden_in_link])
        if self.drawer == "Export":
            making = ", ".join(self.exports.waiting)
            frame["plot"] = parts.value(self._chosen_plot, self.plots())
            frame["export.note"] = parts.html(f"Making {making}…" if making else self.export_note())
        return frame

    def glance(self) -> Frame:
        """The least that shows it moving, for a crowded worker."""
        return self.pictures(everything=False)

    def export_note(self) -> str:
        return ""

    def set_drawer(self, name: str) -> None:
        self.drawer, self._hidden_in_link = name, set(self.hidden)

    def due_at(self) -> float | None:
        """When there is work to do, or None for never."""
        return self._poll_at if self.is_waiting else None

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        self._poll_at = time.perf_counter() + POLL_SECONDS
        self.changes += self.exports.collect()
        if self._is_reading and (outcome := self.uploads.work(self.known_data)):
            self.changes += 1
            if isinstance(outcome, DroppedModel):
                self.open_model(outcome)

    def known_data(self) -> list[Data]:
        """What a dropped model may have been trained on, the likeliest first."""
        return [*filter(None, [self.uploads.in_use]), *BUILT_IN.values()]

    def keep(self) -> None:
        """Leave in the store what a copy of this screen will need."""

    def leave(self) -> None:
        self.exports.cancel()
        self.uploads.leave()

    def stop(self, message: str) -> None:
        """After an error that is not the user's: do nothing more until the next command."""
        self.exports.cancel()
        self.uploads.stop(message)
        self.tell(message)

    @property
    def is_waiting(self) -> bool:
        """For an errand."""
        return bool(self.exports.waiting) or self._is_reading

    @property
    def is_moving(self) -> bool:
        """Whether another frame will soon replace this one."""
        return False

    @property
    def has_learnt(self) -> bool:
        return True

    @property
    def is_quick_to_advance(self) -> bool:
        """Whether a frame that is due may make a step out of turn, to have news."""
        return False

    @property
    def awaits_effect(self) -> bool:
        """Whether the last change of a setting has yet to be trained with."""
        return False

    # For the workspace and its viewers.

    @property
    def news(self) -> tuple[int, int, int]:
        return self.changes, self.redraws, self.advances

    def apply(self, command: Command) -> None:
        self.changes += 1
        self.redraws += command.name not in self.steering
        if (handler := self.handlers().get(command.name)) is None:
            raise UserError(f"This page has no control {command.name!r:.40}.")
        handler(command.value)

    def open(self, link: Link) -> None:
        self.tell("")
        self.set_drawer("")
        self._is_answered = False
        self.hidden = link.words("hide", self._hide_words)
        self.follow(link)
        if complaints := link.complaints():
            self.tell(f"Part of this link was ignored. {' '.join(complaints)} The rest applies.")

    def frame(self, controls: bool = True, everything: bool = True) -> Frame:
        return (self.controls() if controls else {}) | self.pictures(everything)

    def tell(self, message: str) -> None:
        self.notice = message
        self.changes += 1

    def link(self, hidden: Collection[str] | None = None) -> str:
        hidden = self.hidden if hidden is None else hidden
        return query(self.link_values() | ({"hide": ",".join(sorted(hidden))} if hidden else {}))

    def linked_upload(self, link: Link) -> Data | None:
        """The upload that a link names, if this visitor has it. If not, they are told."""
        name, own = link.text("own"), self.uploads.in_use
        if name and not (own and own.name == name):
            self.tell(
                f"These settings were used with uploaded data ({name:.60}). "
                "Drop it again under Your data."
            )
            for setting in set(SETTINGS) - set(PORTABLE):
                link.text(setting)  # read and dropped: these suit the other data
            return None
        return own if name else None

    @property
    def _takes_uploads(self) -> bool:
        return "Your data" in self.drawers

    @property
    def _is_reading(self) -> bool:
        return self._takes_uploads and self.uploads.is_busy

    def _use_upload(self, _: object) -> None:
        self.tell("")
        self.use_upload(data := self.uploads.chosen_data())
        self.uploads.in_use = data
        self.set_drawer("")

    @property
    def _hide_words(self) -> list[str]:
        return [*self.hideable, "controls", "prompts"]

    def _shows(self, name: str) -> bool:
        return name not in self.hidden and (name == "prompts" or "controls" not in self.hidden)

    def _toggle_drawer(self, name: object) -> None:
        name = one_of("A drawer", name or "", ["", *self.drawers])
        self.set_drawer("" if name == self.drawer else name)

    def _hide_in_link(self, words: object) -> None:
        chosen = words if isinstance(words, list) else []
        self._hidden_in_link = {one_of("hide", word, self._hide_words) for word in chosen}

    def _try_prompt(self, _: object) -> None:
        self.tell("")
        self.follow(Link(PROMPTS[self.name][self._prompt].controls))
        self._is_answered = True

    def _next_prompt(self, _: object) -> None:
        self._prompt, self._is_answered = (self._prompt + 1) % len(PROMPTS[self.name]), False

    @property
    def _chosen_plot(self) -> str:
        return self._plot if self._plot in self.plots() else next(iter(self.plots()), "")

    def _choose_plot(self, plot: object) -> None:
        self._plot = one_of("The plot", plot, self.plots())

    def _export(self, file_format: object) -> None:
        file_format, plot = one_of("The format", file_format, FORMATS), self._chosen_plot
        if not plot:
            raise UserError("There is nothing to export yet.")
        stem = re.sub(r"[^a-z0-9]+", "-", plot.lower()).strip("-")
        self.keep()
        self.exports.start(f"{stem}.{file_format}", self, partial(_plot_file, plot, file_format))


def _plot_file(plot: str, file_format: str, screen: Screen) -> bytes:
    return screen.plate(plot).to_bytes(file_format)
