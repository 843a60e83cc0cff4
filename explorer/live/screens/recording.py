"""The Recording page: a spike recording's sparseness and its cell assemblies."""

from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any, ClassVar

from explorer.data.preprocessing import DataFacts
from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of, whole_number
from explorer.live.frames import parts
from explorer.live.frames.pages import recording as pictures
from explorer.live.frames.pages.recording import COLUMNS, Recording
from explorer.live.frames.parts import Figure, Frame, Printable
from explorer.live.history.sources import DatasetRef
from explorer.live.host import Host
from explorer.live.links import Link
from explorer.live.plain import Count
from explorer.live.screens.screen import Screen
from explorer.live.store import Key

PLANTED = DatasetRef("assemblies", "assemblies", 80, DataFacts(0.0, 10.0), has_truth=True)
LOOK_EVERY = 0.25  # seconds


@dataclass(frozen=True)
class RecordingRequest:
    data: DatasetRef
    detail: ClassVar[str] = "recording"
    is_long: ClassVar[bool] = True

    @property
    def what(self) -> str:
        return f"Analysing {self.data.name}"

    @property
    def progress(self) -> Key:
        return Key(self.data.id, "progress")

    def make(self, owner: str, host: Host) -> tuple[Recording, int]:
        dataset = self.data.load(host, owner)
        report = partial(host.store.write, self.progress)
        return host.files.analyse(dataset, report), 2 * dataset.examples.nbytes

    def opened_on(self, made: Recording, host: Host) -> Recording:
        return made


@dataclass(frozen=True)
class Choices:
    data: DatasetRef = PLANTED
    zoom: Count = 0
    first_bin: Count = 0


class RecordingScreen(Screen[Choices]):
    name = "recording"
    hideable = ("data",)
    enlargeable = ("own", "sorted", "activity", "lifetime", "population", "patterns")
    drawers = ("Your data", "Share", "Export")
    dragged = ("seek",)
    choices = Choices()

    _request = RecordingRequest(PLANTED)
    _recording: Recording | None = None
    _problem, _look_at = "", 0.0

    def follow(self, link: Link) -> None:
        link.choice("data", [PLANTED.id], None)
        self.use_upload(self.uploads.linked(link) or PLANTED)

    def link_values(self) -> dict[str, Any]:
        return dict(self.choices.data.link_values)

    def use_upload(self, data: DatasetRef) -> None:
        self.choices = Choices(data)

    def handlers(self) -> Handlers:
        return {
            "data": lambda id: self.use_upload(self.uploads.chosen(id, {PLANTED.id: PLANTED})),
            "zoom": lambda zoom: self.choose(
                zoom=int(one_of("The window", zoom, dict(self._windows())))
            ),
            "seek": lambda n: self.choose(
                first_bin=whole_number("The first bin", n, 0, self._last_start)
            ),
        }

    def controls(self, drawer: str) -> Frame:
        data = self.choices.data
        return {
            "data": parts.value(data.id, self.uploads.choices([PLANTED.id], data)),
            "zoom": parts.value(str(self._zoom), self._windows()),
        }

    def pictures(self, everything: bool) -> Frame:
        if (recording := self._recording) is None:
            done = self.services.host.store.read(self._request.progress) or 0
            report = f'<p>Looking for assemblies…</p><progress value="{done}"></progress>'
            if self._problem:
                report = f'<p role="alert" class="warning">{escape(self._problem)}</p>'
            facts: parts.Part = {"step": -1, "status": "stopped" if self._problem else "training"}
            return pictures.nothing() | {"report": parts.html(report), "facts": facts}
        unit = "seconds" if recording.dataset.bin_width else "bins"
        first_bin = min(self.choices.first_bin, self._last_start)
        frame: Frame = pictures.rasters(recording, recording.levels[self._zoom], first_bin) | {
            "seek": {"value": first_bin, "least": 0, "most": self._last_start},
            "own.title": parts.html(
                f"<b>Recording</b> <small>units (rows) × {unit}. Dark is active.</small>"
            ),
            "report": parts.html(pictures.report(recording)),
            "facts": {"step": first_bin, "status": "finished"},
        }
        return frame | pictures.sparseness(recording) | pictures.patterns(recording)

    def printables(self) -> dict[str, Printable]:
        if self._recording is None:
            return {}
        analysis, dataset = self._recording.analysis, self._recording.dataset
        return {
            "patterns": Printable(
                "Patterns", partial(Figure, "patterns", (analysis.found, dataset))
            ),
            "activity": Printable(
                "Activity", partial(Figure, "activity", (analysis.found, dataset))
            ),
            "lifetime": Printable(
                "Sparseness", partial(Figure, "sparseness", (analysis.sparseness,))
            ),
        }

    def due_at(self) -> float | None:
        return None if self._recording or self._problem else self._look_at

    def work(self, is_crowded: bool, is_held: bool) -> None:
        services = self.services
        if (at := self.due_at()) is None or (now := services.host.clock()) < at:
            return
        self._look_at, services.news.changes = now + LOOK_EVERY, services.news.changes + 1
        try:
            self._recording = services.cache.get(self._request, services.owner)
        except UserError as error:
            self._problem = str(error)

    def refresh(self) -> None:
        self._problem = ""
        if self._request.data != self.choices.data:
            self._request, self._recording, self._look_at = (
                RecordingRequest(self.choices.data),
                None,
                0.0,
            )

    def release(self) -> None:
        self._recording = None

    def stop(self, message: str) -> None:
        self._recording, self._problem = None, message

    @property
    def _zoom(self) -> int:
        return min(self.choices.zoom, len(self._recording.levels) - 1) if self._recording else 0

    @property
    def _last_start(self) -> int:
        if self._recording is None:
            return 0
        level = self._recording.levels[self._zoom]
        return max(len(level.counts) - COLUMNS, 0) * level.bins_a_column

    def _windows(self) -> list[tuple[str, str]]:
        if self._recording is None:
            return [("0", "")]
        *closer, _ = (COLUMNS * level.bins_a_column for level in self._recording.levels)
        width = self._recording.dataset.bin_width
        labels = [f"{bins * width:,g} s" if width else f"{bins:,} bins" for bins in closer]
        return [(str(number), label) for number, label in enumerate([*labels, "all of it"])]
