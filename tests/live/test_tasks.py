"""Visitors' slow tasks on a worker's real queues, with stand-ins for the processes."""

import time

import pytest

from explorer.live.host import InlineTasks
from explorer.live.screens.page import QUEUEING
from explorer.live.serving import background
from tests.live.conftest import BARS, Room

QUESTIONS = ["question=population", "question=population&data=assemblies", "question=selectivity"]


@pytest.fixture
def room(monkeypatch, caplog):
    """Analyses and GIFs go on for ever in it. Any other task takes no time."""

    class Helper:
        task, is_alive = None, True

        def __init__(self, config):
            room.helpers.append(self)

        def begin(self, task, work):
            self.task, task.is_queued = task, False

        def check(self):
            if self.task and not self.task.what.startswith(("Analysing", "Making run.gif")):
                InlineTasks().start(self.task, room.scheduler.services.host)
            if self.task and self.task.is_done:
                self.task = None

    room = Room(tasks=background.BackgroundTasks(None))
    room.helpers = []
    monkeypatch.setattr(background, "_Helper", Helper)
    monkeypatch.setattr(background, "time", type(time)("time"))
    background.time.perf_counter = room.clock
    yield room
    assert not caplog.get_records("call")


def after(room, seconds):
    """The owners of the tasks that are running after that long."""
    end = room.clock() + seconds
    while room.clock() < end:
        room.turn()
        room.waited += 0.02
    return [helper.task.owner for helper in room.helpers if helper.task]


def test_an_export_does_not_wait_for_analyses_or_a_gif(room):
    others = [room.visit("recording", query) for query in QUESTIONS[:2]]
    others.append(room.visit(query=BARS).send("take-home", ".gif"))
    student = room.visit(query=BARS)
    assert sorted(after(room, 1)) == [each.id for each in others]
    student.send("export", "csv").send("take-home", ".rbm")
    after(room, 1)
    assert set(student.files) == {"filters.csv", "model.rbm"}


def test_a_page_says_that_it_is_queueing_until_a_closed_tabs_analysis_has_ended(room):
    first, second, third = (room.visit("recording", query) for query in QUESTIONS)
    assert sorted(after(room, 3)) == [first.id, second.id]
    assert [each.text("notice") for each in (first, third)] == ["", QUEUEING]
    assert "not started yet" in third.text("report")
    first.leave()
    assert sorted(after(room, 12)) == [second.id, third.id]
    assert third.text("notice") == "" and "Measuring each unit" in third.text("report")


def test_an_analysis_goes_on_through_a_reload_and_while_another_tab_wants_it(room):
    first, second = (room.visit("recording", QUESTIONS[0]) for _ in range(2))
    after(room, 1)
    [task] = [helper.task for helper in room.helpers if helper.task]
    first = first.go("recording", QUESTIONS[0], how="reload")
    after(room, 12)
    first.leave()
    assert after(room, 12) and not task.is_done
    second.leave()
    assert after(room, 12) == []


def test_another_question_ends_the_analysis_that_it_replaces(room):
    visitor = room.visit("recording", QUESTIONS[0])
    after(room, 1)
    visitor.send("question", "selectivity")
    after(room, 12)
    assert visitor.text("notice") == "" and "Measuring each unit" in visitor.text("report")


def test_an_export_goes_on_at_another_page_and_ends_with_its_tab(room):
    first, second = (room.visit(query=BARS).send("take-home", ".gif") for _ in range(2))
    first = first.go("concepts")
    assert after(room, 12) == [first.id] and second.text("notice") == QUEUEING
    first.leave()
    assert after(room, 12) == [second.id] and second.text("notice") == ""
