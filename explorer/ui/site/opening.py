"""Recorded pictures, for the Explore page and the lesson to show while Python loads."""

import time
from collections.abc import Iterator
from typing import cast

from explorer.engine.backend import FORMULAS, Backend
from explorer.live.browser.session import BACKEND_WORDS
from explorer.live.files.installed import InstalledFiles
from explorer.live.files.lesson import Lesson
from explorer.live.frames import parts
from explorer.live.history.services import Services
from explorer.live.host import Host, InlineTasks
from explorer.live.limits import ALONE
from explorer.live.protocol import Arrival, Command, pack
from explorer.live.screens.learn import LearnScreen
from explorer.live.screens.page import Page
from explorer.live.store import MemoryStore
from explorer.live.workspace import Workspace
from explorer.pictures.svg import svg_bytes

STEPS = (0, 15, 40, 100, 200)
STILL_STEPS, STILLS_AT = 4, 800  # how many of a lesson's steps are recorded, and when
_NOT_FOR_SHOW = ("address", "facts")  # scripts take these for news of a live run


def _opened(name: str) -> Page:
    store, files = MemoryStore(10**8), InstalledFiles(bytes)
    backend = Backend(FORMULAS.kernels, *BACKEND_WORDS)
    host = Host(store, InlineTasks(), time.monotonic, backend, backend, files, ALONE)
    workspace = Workspace(Services.of(host, lambda job: None))
    workspace.open(Arrival(name))
    return workspace.page


def lesson_stills(lesson: Lesson) -> Iterator[tuple[str, str, bytes]]:
    """Yield the step's id, the heading and the SVG of each picture of the lesson's first steps."""
    page = _opened("learn")
    screen = cast(LearnScreen, page.screen)
    for step in lesson.steps[:STILL_STEPS]:
        page.apply(Command("lesson", [step.id, step.run, list(step.shown), step.goes_on]))
        screen.playback.seek(STILLS_AT)
        page.settle()
        frame = screen.pictures(everything=True)
        for name in screen.choices.pictures:
            svg = svg_bytes(screen.picture(name), is_for_print=False)
            yield step.id, str(frame[f"{name}.title"]["html"]), svg


def opening_frames() -> bytes:
    page, frames = _opened("explore"), []
    page.settle()
    for before, step in zip((0, *STEPS), STEPS, strict=False):
        if step:
            page.apply(Command("step", step - before))
            page.settle()
        frame = {name: part for name, part in page.frame().items() if name not in _NOT_FOR_SHOW}
        frames.append(frame | {"progress": parts.html(f"<b>step {step}</b> of a recording")})
    return pack(frames)
