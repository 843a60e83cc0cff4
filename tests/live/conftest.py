"""A scheduler and its visitors in this process, driven by commands and seen through frames.

Its clock is a fake: a step takes a millisecond, and waiting takes no time at all.
"""

import itertools
import json
from dataclasses import replace

import pytest

from explorer.engine.devices import select_backend
from explorer.live.files.installed import InstalledFiles
from explorer.live.files.take_home import record_of
from explorer.live.host import Host, InlineTasks
from explorer.live.limits import VisitorLimits
from explorer.live.protocol import Arrival, unpack
from explorer.live.scheduler import Scheduler
from explorer.live.store import MemoryStore

BARS = "data=bars&phi=0"  # the quickest run


def bare_player(recording):
    return recording


class Room:
    def __init__(
        self, store=None, budget=200, tasks=None, is_fatal=Host.is_fatal, backend=None, **limits
    ):
        cpu, self.waited, self.visitors = select_backend("cpu"), 0.0, {}
        self.store, self._numbers = store or MemoryStore(10**9), itertools.count()
        files, limits = InstalledFiles(bare_player), replace(VisitorLimits(), **limits)
        host = Host(self.store, tasks or InlineTasks(), self.clock, cpu, cpu, files, limits, budget)
        host = replace(host, is_fatal=is_fatal, backend=backend or cpu)
        self.scheduler = Scheduler(host, lambda n, frame: self.visitors[n].receive(unpack(frame)))

    def clock(self):
        return self.waited + 0.001 * self.steps_computed

    def visit(self, page="explore", query="", id=None, copy_of="", how="navigate", state=""):
        number = next(self._numbers)
        self.visitors[number] = visitor = Visitor(self, number, id or f"visitor{number}")
        self.scheduler.attach(number, visitor.id, Arrival(page, query, how, state), copy_of)
        self.until(lambda: visitor.frames)
        return visitor

    def turn(self):
        wait = self.scheduler.turn()
        self.waited += max(wait or 0, 1e-4)
        return wait

    def until(self, condition):
        deadline = self.clock() + 300
        while not condition():
            assert self.clock() < deadline
            assert self.turn() is not None or condition(), "there is nothing left to do"

    def idle(self):
        deadline = self.clock() + 300
        while self.turn() is not None or any(each.has_asked() for each in self.visitors.values()):
            assert self.clock() < deadline

    @property
    def steps_computed(self):
        return self.scheduler.services.checkpoints.steps_computed


class Visitor:
    def __init__(self, room, number, id):
        self.room, self.number, self.id = room, number, id
        self.parts, self.files, self.frames, self.is_painting = {}, {}, [], True
        self.sent = self.heard = 0
        self._has_asked = False

    def receive(self, message):
        if "file" in message:
            self.files[message["file"]] = self.files.get(message["file"], b"") + message["piece"]
            return
        self.parts |= message["parts"]
        self.frames.append(message["parts"])
        self.heard = message["heard"]
        if self.is_painting:
            self.write(b'["next", null, 0]')

    def has_asked(self):
        has_asked, self._has_asked = self._has_asked, False
        return has_asked

    def write(self, message):
        self._has_asked = True
        self.room.scheduler.receive(self.number, message)

    def send(self, name, value=None):
        """Send a command, and wait only for the frame that answers it."""
        self.sent, is_bytes = self.sent + 1, isinstance(value, bytes)
        line = json.dumps([name, None if is_bytes else value, self.sent]).encode()
        self.write(line + b"\n" + value if is_bytes else line)
        self.room.until(lambda: self.heard == self.sent)
        return self

    def do(self, name, value=None):
        """Send a command, and wait until the page is still again."""
        return self.send(name, value).wait()

    def wait(self):
        self.room.idle()
        self.room.waited += 2  # so that the next command is not part of a drag
        return self

    def read_line(self):
        """Gives the line on replaced work, and says that it has been seen, as the page does."""
        return self.send("replaced.seen").text("replaced")

    def drop(self, name, content):
        return self.send("upload", [[name, len(content)]]).do("upload.piece", content)

    def download(self, command, value):
        self.files.clear()
        [content] = self.do(command, value).files.values()
        return content

    def leave(self):
        self.room.scheduler.detach(self.number)
        return self

    def go(self, page="explore", query="", **how):
        """The same tab on another address."""
        return self.leave().room.visit(page, query, self.id, **how)

    @property
    def page(self):
        return self.room.scheduler.workspace(self.id).page

    @property
    def screen(self):
        return self.page.screen

    @property
    def facts(self):
        return self.parts["facts"]

    @property
    def query(self):
        return self.parts["address"]["query"]

    @property
    def weights(self):
        return record_of(self.page.timeline).state.parameters

    def text(self, name):
        return self.parts[name]["html"].removeprefix('<span role="status">').removesuffix("</span>")

    def value(self, name):
        return self.parts[name]["value"]

    def options(self, name):
        return dict(self.parts[name]["options"])

    def column(self, name, column):
        return self.parts[name]["data"][column]


@pytest.fixture
def room(caplog):
    yield Room()
    assert not caplog.get_records("call")


@pytest.fixture
def saved_figures(monkeypatch):
    """Gains each Matplotlib figure that an export saves."""
    from matplotlib.figure import Figure

    figures, save = [], Figure.savefig

    def noting(figure, *arguments, **options):
        figures.append(figure)
        save(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", noting)
    return figures
