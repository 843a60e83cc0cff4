"""A worker and its visitors in this process, driven by commands and seen through frames."""

import itertools
import time
from dataclasses import replace

import pytest

from explorer.live import take_home
from explorer.live.commands import Command
from explorer.live.errands import InlineErrands
from explorer.live.limits import VisitorLimits
from explorer.live.packing import unpack
from explorer.live.services import Site
from explorer.live.worker import Worker
from explorer.live.workspace import Arrival


class Room:
    def __init__(self, root, budget=200, errands=None, **limits):
        self.site = Site(root, replace(VisitorLimits(), **limits), "cpu", budget)
        self.visitors, self._numbers = {}, itertools.count()
        self.worker = Worker(self.site, errands or InlineErrands(), self._deliver)

    def _deliver(self, viewer, message):
        self.visitors[viewer].receive(unpack(message))

    def visit(self, page="explore", query="", id=None, copy_of=None, is_returning=False):
        number = next(self._numbers)
        self.visitors[number] = visitor = Visitor(self, number, id or f"visitor{number}")
        self.worker.attach(number, visitor.id, Arrival(page, query, is_returning), copy_of)
        self.until(lambda: visitor.frames)
        return visitor

    def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            wait = self.worker.turn()
            if not condition():
                assert wait is not None, "the worker has nothing left to do"
                time.sleep(max(wait, 0))

    def idle(self):
        self.until(lambda: self.worker.turn() is None)

    @property
    def steps_computed(self):
        return self.worker.services.moments.steps_computed


class Visitor:
    def __init__(self, room, number, id):
        self.room, self.number, self.id = room, number, id
        self.parts, self.files, self.frames, self.is_painting = {}, {}, [], True

    def receive(self, message):
        if "file" in message:
            self.files[message["file"]] = self.files.get(message["file"], b"") + message["piece"]
            return
        self.parts |= message["parts"]
        self.frames.append(message["parts"])
        if self.is_painting:
            self.send("next")

    def send(self, name, value=None):
        self.room.worker.receive(self.number, Command(name, value))

    def do(self, name, value=None):
        """Send a command, and wait until the page is still again."""
        self.send(name, value)
        return self.wait()

    def wait(self):
        self.room.idle()
        return self

    def drop(self, name, content):
        self.send("upload", [[name, len(content)]])
        return self.do("upload.piece", content)

    def download(self, command, value):
        self.files.clear()
        [content] = self.do(command, value).files.values()
        return content

    def leave(self):
        self.room.worker.detach(self.number)

    @property
    def screen(self):
        return self.room.worker.workspace(self.id).screen

    @property
    def facts(self):
        return self.parts["facts"]

    @property
    def weights(self):
        return take_home.record_of(self.screen).state.parameters

    def text(self, name):
        return self.parts[name]["html"].removeprefix('<span role="status">').removesuffix("</span>")

    def value(self, name):
        return self.parts[name]["value"]

    def column(self, name, column):
        return self.parts[name]["data"][column]


@pytest.fixture(autouse=True)
def _no_waiting_for_frames(monkeypatch):
    monkeypatch.setattr("explorer.live.viewer.URGENT_INTERVAL", 0)


@pytest.fixture
def room(tmp_path_factory, caplog):
    yield Room(tmp_path_factory.mktemp("store"))
    assert not caplog.get_records("call")
