"""A worker that trains on the stand-in for a GPU, and shares its store with other processes."""

import pickle

import numpy as np
import pytest

from explorer.engine.backend import Backend
from explorer.engine.kernels.generic import Kernels
from explorer.live.history import learners
from explorer.live.store import MemoryStore
from tests.gpu import stand_in
from tests.live.conftest import BARS, Room


class PicklingStore(MemoryStore):
    def write(self, key, value, size=0):
        pickle.dumps(value)  # the stand-in and its arrays refuse
        super().write(key, value, size)


@pytest.fixture
def room(monkeypatch, caplog):
    monkeypatch.setattr(stand_in, "card", stand_in.Card())
    backend = Backend(Kernels(stand_in.StandIn()), "CuPy", "a stand-in")
    yield Room(PicklingStore(10**9), budget=50, backend=backend)
    assert not caplog.get_records("call")


def test_the_store_holds_nothing_of_the_device(room):
    visitor = room.visit(query=BARS).wait()
    assert isinstance(visitor.page.timeline.settle()[0].source.data.train, stand_in.DeviceArray)
    assert visitor.facts["step"] == 50
    assert {key.detail[:6] for key in room.store._values} > {"scaled"}
    assert visitor.download("take-home", ".rbm")


def test_a_stack_learns_from_data_that_does_not_fit(room, monkeypatch):
    stand_in.card.free = 0
    timeline = room.visit("deep", "data=bars").do("pause").page.timeline
    source = timeline.settle()[0].source
    assert isinstance(source.data.train, np.ndarray)
    monkeypatch.setattr(learners, "STEPS_A_LAYER", 5)
    stack = learners.learner_for(timeline.plan, source, ())
    stack.advance((), 7)
    assert [record.state.steps for record in stack.records()] == [5, 2]
