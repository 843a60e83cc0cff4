"""The least host that the core needs, for `core.test.js`."""
# ruff: noqa: E402

import sys
import time

sys.dont_write_bytecode = True
sys.path.insert(0, "/source")

from explorer.engine.backend import FORMULAS
from explorer.live.files.installed import InstalledFiles
from explorer.live.host import Host
from explorer.live.limits import ALONE
from explorer.live.protocol import Arrival
from explorer.live.scheduler import Scheduler
from explorer.live.store import MemoryStore
from explorer.live.tasks import InlineTasks

frames = []


def painted(number, frame):
    frames.append(frame)
    scheduler.receive(number, b'["next", null, 0]')


def exchange(command):
    """The frames from a command until the page is still."""
    frames.clear()
    scheduler.receive(0, command.encode())
    while scheduler.turn() is not None:
        pass
    return frames


store, files = MemoryStore(10**8), InstalledFiles(bytes)
host = Host(store, InlineTasks(), time.perf_counter, FORMULAS, FORMULAS, files, ALONE, 400)
scheduler = Scheduler(host, painted)
scheduler.attach(0, "tab", Arrival("explore", "data=bars&mu=0.02&phi=0.1"))
