"""What must hold on every page, whatever its visitor sends."""

import json
import random

import pytest
from numpy.testing import assert_array_equal

from explorer.live.screens import algorithm
from explorer.live.screens import map as map_screen
from explorer.live.screens.catalogue import SCREENS
from explorer.live.workspace import OUR_FAULT
from tests.live.commands import ODD_VALUES, SMALL, malformed, plausible
from tests.live.conftest import BARS, Room

pytestmark = pytest.mark.parametrize("page", SCREENS)
_STORE = Room().store  # shared, so that the data is prepared once


@pytest.fixture
def room(caplog, monkeypatch):
    monkeypatch.setattr(algorithm, "WARM_UP_STEPS", 20)
    monkeypatch.setitem(algorithm.DREAMER, "schedule_steps", 30)
    monkeypatch.setattr("explorer.live.screens.components.dreams.MOST_SWEEPS", 16)
    monkeypatch.setattr(map_screen, "STEPS", 2)
    for module in "history.learners", "screens.deep":
        monkeypatch.setattr(f"explorer.live.{module}.STEPS_A_LAYER", 10)
    yield Room(_STORE, budget=8)
    assert not caplog.get_records("call")


def weights(page):
    snapshots = page.timeline.settle() if page.timeline else ()
    return [each.record.state.parameters.tobytes() for each in snapshots]


def hear(visitor, name, value=None):
    """Only that, so that the run stays where the command leaves it."""
    visitor.room.waited += 2
    visitor.write(json.dumps([name, value, 0]).encode())
    scheduler = visitor.room.scheduler
    scheduler._hear(scheduler._present[visitor.number])


def test_undo_after_any_command_gives_back_the_same_state_and_weights(room, page):
    dice, visitor, undone = random.Random(page), room.visit(page, SMALL[page]).wait(), 0
    for _ in range(60 if page != "results" else 300):  # few of its commands change anything
        for _ in range(dice.randrange(20)):
            room.turn()
        before, weights_before = visitor.page.state, weights(visitor.page)
        hear(visitor, *plausible(dice, visitor.page))
        if (after := visitor.page.state) != before:
            undone, weights_after = undone + 1, weights(visitor.page)
            after = visitor.page.state  # it may have diverged on the way
            hear(visitor, "undo")
            assert (visitor.page.state, weights(visitor.page)) == (before, weights_before)
            hear(visitor, "redo")
            assert (visitor.page.state, weights(visitor.page)) == (after, weights_after)
    assert undone >= 3


def test_a_tabs_state_makes_the_same_workspace_on_another_server(room, page):
    dice, visitor = random.Random(page), room.visit(page, SMALL[page]).wait()
    for _ in range(4):
        for _ in range(8):
            visitor.send(*plausible(dice, visitor.page))
        expected = weights(visitor.page)
        copy = Room(_STORE).scheduler.workspace("copy")
        copy.restore(room.scheduler.workspace(visitor.id).saved())
        assert copy._pages[page].state == visitor.page.state
        assert weights(copy._pages[page]) == expected


def test_no_commands_break_a_page_or_change_anothers_run(room, page):
    dice, other = random.Random(page), room.visit(query=f"{BARS}&seed=5")
    visitor = room.visit(page, SMALL[page])
    for _ in range(15):
        other.send("play")
        for _ in range(6):
            visitor.write(malformed(dice, visitor.page))
            visitor.send(*plausible(dice, visitor.page))
            assert visitor.text("notice") != OUR_FAULT
    steps = other.send("pause").facts["step"]
    alone = Room().visit(query=f"{BARS}&seed=5&step={steps}").wait()
    assert steps > 100
    assert_array_equal(other.weights, alone.weights)


def _places(plain, path=()):
    yield path
    items = (
        plain.items()
        if isinstance(plain, dict)
        else enumerate(plain[:4])
        if isinstance(plain, list)
        else ()
    )
    for key, item in items:
        yield from _places(item, (*path, key))


def test_no_state_from_a_browser_breaks_a_page(room, page):
    dice, visitor = random.Random(page), room.visit(page, SMALL[page])
    for _ in range(30):
        visitor.send(*plausible(dice, visitor.page))
    saved, refused = room.scheduler.workspace(visitor.id).saved(), 0
    visitor.leave()
    for *way, last in dice.choices([*_places(json.loads(saved))][1:], k=40):
        inner = state = json.loads(saved)
        for key in way:
            inner = inner[key]
        inner[last] = dice.choice([*ODD_VALUES, 0, 3, 10**11, 0.5, "../x", "bars"])
        forged = room.visit(page, how="reload", state=json.dumps(state))
        refused += "could not be read" in forged.text("notice")
        forged.leave()
    assert refused
