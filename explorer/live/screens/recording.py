"""The Recording page: a spike recording's sparseness and its cell assemblies."""

import time
from collections.abc import Sequence
from html import escape
from typing import Any

from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of, whole_number
from explorer.live.frames import parts
from explorer.live.frames import recording as pictures
from explorer.live.frames.parts import Frame
from explorer.live.links import Link
from explorer.live.recordings import COLUMNS, Recording, RecordingRequest
from explorer.live.screens.screen import Plate, Screen, soonest
from explorer.live.services import Services
from explorer.live.sources import OWN_DATA, Data
from explorer.live.uploads import Uploads

PLANTED = Data("assemblies", "assemblies", 80, {}, ("assemblies", {}), has_truth=True)
LOOK_EVERY = 0.25  # seconds


class RecordingScreen(Screen):
    name = "recording"
    hideable = ("data",)
    drawers = ("Your data", "Share", "Export")
    steering = ("seek", "upload.piece")

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self._recording: Recording | None = None
        self.use_upload(PLANTED)

    def follow(self, link: Link) -> None:
        data = self.linked_upload(link) or PLANTED
        link.choice("data", [PLANTED.id], None)
        self.use_upload(data)

    def link_values(self) -> dict[str, Any]:
        return dict(self._request.data.link_values)

    def use_upload(self, data: Data) -> None:
        self._request, self._recording, self._problem = RecordingRequest(data), None, ""
        self._zoom = self._first_bin = 0
        self._look_at = 0.0
        self.uploads.keep_for(self.name, data.file(self.services.folder).name)

    def handlers(self) -> Handlers:
        return super().handlers() | {
            "data": self._use_data,
            "zoom": self._set_zoom,
            "seek": self._pan,
        }

    def controls(self) -> Frame:
        choices = [PLANTED.id, *[OWN_DATA] * bool(self.uploads.in_use)]
        return super().controls() | {
            "data": parts.value(self._request.data.choice, choices),
            "zoom": parts.value(str(self._zoom), self._windows()),
        }

    def pictures(self, everything: bool) -> Frame:
        if (recording := self._recording) is None:
            done = self.services.store.read(self._request.progress_path(self.services.store)) or 0
            report = f'<p>Looking for assemblies…</p><progress value="{done}"></progress>'
            if self._problem:
                report = f'<p role="alert" class="warning">{escape(self._problem)}</p>'
            facts: parts.Part = {"step": -1, "status": "stopped" if self._problem else "training"}
            return pictures.nothing() | {"report": parts.html(report), "facts": facts}
        unit = "seconds" if recording.dataset.bin_width else "bins"
        frame: Frame = pictures.rasters(
            recording, recording.levels[self._zoom], self._first_bin
        ) | {
            "seek": {"value": self._first_bin, "least": 0, "most": self._last_start},
            "own.title": parts.html(
                f"<b>Recording</b> <small>units (rows) × {unit}. Dark is active.</small>"
            ),
            "report": parts.html(pictures.report(recording)),
            "facts": {"step": self._first_bin, "status": "finished"},
        }
        return frame | pictures.sparseness(recording) | pictures.patterns(recording)

    def plots(self) -> Sequence[str]:
        return ("Patterns", "Activity", "Sparseness") if self._recording else ()

    def plate(self, plot: str) -> Plate:
        from explorer.studies import assemblies as plates

        while self._recording is None:
            self._recording = self.services.prepared.get(self._request, self.services.folder)
        analysis, dataset = self._recording.analysis, self._recording.dataset
        if plot == "Sparseness":
            return plates.sparseness_plate(analysis.sparseness)
        draw = plates.patterns_plate if plot == "Patterns" else plates.activity_plate
        return draw(analysis.found, dataset)

    def due_at(self) -> float | None:
        is_settled = self._recording or self._problem
        return soonest(super().due_at(), None if is_settled else self._look_at)

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        super().work(seconds)
        if self._recording or self._problem or (now := time.perf_counter()) < self._look_at:
            return
        self._look_at, self.changes = now + LOOK_EVERY, self.changes + 1
        try:
            self._recording = self.services.prepared.get(self._request, self.services.folder)
        except UserError as error:
            self._problem = str(error)

    def leave(self) -> None:
        super().leave()
        self._recording = None

    def stop(self, message: str) -> None:
        super().stop(message)
        self._recording, self._problem = None, message

    @property
    def _last_start(self) -> int:
        if self._recording is None:
            return 0
        level = self._recording.levels[self._zoom]
        return max(len(level.counts) - COLUMNS, 0) * level.bins_a_column

    def _windows(self) -> list[tuple[str, str]]:
        if self._recording is None:
            return [(str(self._zoom), "")]
        *closer, _ = (COLUMNS * level.bins_a_column for level in self._recording.levels)
        width = self._recording.dataset.bin_width
        labels = [f"{bins * width:,g} s" if width else f"{bins:,} bins" for bins in closer]
        return [(str(number), label) for number, label in enumerate([*labels, "all of it"])]

    def _use_data(self, name: object) -> None:
        is_own = one_of("The data", name, [PLANTED.id, OWN_DATA]) == OWN_DATA
        self.use_upload((is_own and self.uploads.in_use) or PLANTED)

    def _set_zoom(self, zoom: object) -> None:
        self._zoom = int(one_of("The window", zoom, dict(self._windows())))
        self._first_bin = min(self._first_bin, self._last_start)

    def _pan(self, first_bin: object) -> None:
        self._first_bin = whole_number("The first bin", first_bin, 0, self._last_start)
