"""The default run's first pictures, for the Explore page to show while Python loads."""

import time

from explorer.engine.backend import FORMULAS, Backend
from explorer.live.browser.session import BACKEND_WORDS
from explorer.live.files.installed import InstalledFiles
from explorer.live.frames import parts
from explorer.live.history.services import Services
from explorer.live.host import Host
from explorer.live.limits import ALONE
from explorer.live.protocol import Arrival, Command, pack
from explorer.live.store import MemoryStore
from explorer.live.tasks import InlineTasks
from explorer.live.workspace import Workspace

STEPS = (0, 15, 40, 100, 200)
_NOT_FOR_SHOW = ("address", "facts")  # scripts take these for news of a live run


def opening_frames() -> bytes:
    store, files = MemoryStore(10**8), InstalledFiles(bytes)
    backend = Backend(FORMULAS.kernels, *BACKEND_WORDS)
    host = Host(store, InlineTasks(), time.monotonic, backend, backend, files, ALONE)
    workspace = Workspace(Services.of(host, lambda job: None))
    workspace.open(Arrival("explore"))
    page, frames = workspace.page, []
    page.settle()
    for before, step in zip((0, *STEPS), STEPS, strict=False):
        if step:
            page.apply(Command("step", step - before))
            page.settle()
        frame = {name: part for name, part in page.frame().items() if name not in _NOT_FOR_SHOW}
        frames.append(frame | {"progress": parts.html(f"<b>step {step}</b> of a recording")})
    return pack(frames)
