"""One visitor's faults and floods end with their own workspace."""

import itertools
import json

import pytest

import explorer
from explorer.engine.devices import is_device_lost
from explorer.live.screens.catalogue import SCREENS
from explorer.live.screens.concepts import ConceptsScreen
from explorer.live.screens.explore import ExploreScreen
from explorer.live.workspace import OUR_FAULT
from explorer.runs.run import Run
from tests.live.commands import SMALL
from tests.live.conftest import BARS, Room


def test_a_flood_of_slow_commands_takes_only_its_share(monkeypatch):
    room = Room(budget=10**9)
    students = [room.visit(query=f"{BARS}&seed={seed}") for seed in range(3)]
    painter = room.visit("concepts")
    monkeypatch.setattr(
        ConceptsScreen, "_keep", lambda *_: setattr(room, "waited", room.waited + 0.02)
    )
    room.waited += 3  # nobody is favoured any more
    for _ in range(2000):
        painter.write(json.dumps(["grid.stroke", [[0, 0], [9, 9]], 0]).encode())
    start, steps, seen = room.clock(), room.steps_computed, [room.clock()]
    while room.clock() < start + 2:
        frames = len(students[0].frames)
        room.until(lambda frames=frames: len(students[0].frames) > frames)
        seen.append(room.clock())
    assert 0.65 < 0.001 * (room.steps_computed - steps) / (room.clock() - start) < 0.85
    assert max(later - earlier for earlier, later in itertools.pairwise(seen)) < 0.2


def test_a_device_that_draws_slowly_still_spends_most_of_its_time_learning(monkeypatch):
    room, pictures = Room(budget=10**9), ExploreScreen.pictures

    def slowly(*given):
        room.waited += 0.09
        return pictures(*given)

    monkeypatch.setattr(ExploreScreen, "pictures", slowly)
    room.visit(query=BARS)
    start, steps = room.clock(), room.steps_computed
    room.until(lambda: room.clock() > start + 1.5)
    assert 0.001 * (room.steps_computed - steps) / (room.clock() - start) > 0.6


@pytest.mark.parametrize("page", sorted(set(SCREENS) - {"recording", "learn"}))
def test_every_page_opens_with_fewer_units_under_a_low_limit(caplog, page):
    visitor = Room(weights=90_000).visit(page)
    if timeline := visitor.page.timeline:
        visitor.room.until(lambda: visitor.facts["step"] > 0)
        assert timeline.recipes[0].n_components == 90_000 // 784
    assert visitor.text("notice") == "" and not caplog.records


@pytest.mark.parametrize(
    "steps", [{"gibbs_steps": 5000, "temperatures": 1000}, {"gibbs_steps": 9999}]
)
def test_a_model_file_has_the_pages_bounds(room, tmp_path, steps):
    model = explorer.SparseRBM(2, batch_size=1, **steps).advance(explorer.load_data("bars"), 0)
    explorer.save(model, tmp_path / "slow.rbm")
    visitor = room.visit(query=BARS).wait().do("drawer", "Your data")
    visitor.drop("slow.rbm", (tmp_path / "slow.rbm").read_bytes())
    assert "hold up everyone" in visitor.text("understood") and visitor.value("gibbs_steps") == 1


def test_a_tabs_state_has_them_too(room):
    state = json.loads(room.visit(query=BARS).wait().do("lam", 0.1).value("state"))
    state["pages"]["explore"][1]["plan"]["runs"][0]["changes"][0][1] = {"gibbs_steps": 9999}
    forged = room.visit(how="reload", state=json.dumps(state)).wait()
    assert "hold up everyone" in forged.text("notice") and forged.facts["status"] == "stopped"


def test_a_page_that_cannot_be_drawn_says_so_and_the_others_go_on(monkeypatch, caplog):
    room = Room()
    other, broken = room.visit("compare", "data=bars&runs=1"), room.visit(query=BARS)
    monkeypatch.setattr(ExploreScreen, "pictures", lambda *_: 1 / 0)
    room.idle()
    assert broken.text("notice") == OUR_FAULT and other.facts["step"] == 200
    assert 0 < len(caplog.records) < 5


def test_after_an_error_of_cudas_own_the_worker_ends(monkeypatch):
    lost = type(
        "CUDARuntimeError", (RuntimeError,), {"__module__": "cupy_backends.cuda.api.runtime"}
    )
    full = type("OutOfMemoryError", (MemoryError,), {"__module__": "cupy.cuda.memory"})
    room = Room(is_fatal=is_device_lost)
    visitor = room.visit(query=BARS).wait()

    def fail_with(error):
        def step(*_):
            raise error

        monkeypatch.setattr("explorer.runs.run.Run.step", step)
        return visitor.do("play")

    assert fail_with(full()).text("notice") == OUR_FAULT
    with pytest.raises(lost):
        fail_with(lost())


def beside_a_slow_run(monkeypatch, step_seconds):
    room, step = Room(budget=10**9), Run.step

    def slowly(run, count):
        room.waited += count * step_seconds * (run.recipe.seed == 1)
        step(run, count)

    monkeypatch.setattr(Run, "step", slowly)
    student, heavy = (room.visit(query=f"{BARS}&seed={seed}") for seed in (0, 1))
    room.until(lambda: room.clock() > 3)  # nobody is favoured any more
    return room, student, heavy


@pytest.mark.parametrize("step_seconds", [0.03, 0.3, 1])
def test_a_run_with_slow_steps_takes_only_its_share(monkeypatch, step_seconds):
    room, student, heavy = beside_a_slow_run(monkeypatch, step_seconds)
    start, frames = room.clock(), len(student.frames)
    before = student.facts["step"], heavy.facts["step"]
    room.until(lambda: room.clock() > start + 6)
    assert 0.001 * (student.facts["step"] - before[0]) / 6 > 0.42
    assert 0.35 < step_seconds * (heavy.facts["step"] - before[1]) / 6 < 0.56
    assert (len(student.frames) - frames) / 6 > 5


def test_dragging_a_slider_of_a_slow_run_earns_it_no_larger_share(monkeypatch):
    room, student, heavy = beside_a_slow_run(monkeypatch, 0.3)
    start, before = room.clock(), student.facts["step"]
    for phi in range(1, 9):
        heavy.send("phi", phi / 10)
    assert 0.001 * (student.facts["step"] - before) / (room.clock() - start) > 0.4


def far_on(room, page, **place):
    """A tab that comes back with a state in which these steps are far on."""
    visitor = room.visit(page, SMALL[page])
    state = json.loads(room.scheduler.workspace(visitor.leave().id).saved())
    state["pages"][page][1] |= place
    return room.visit(page, how="reload", state=json.dumps(state))


@pytest.mark.parametrize("page", ["explore", "compare", "algorithm"])
def test_a_step_that_cannot_be_reached_is_refused_after_a_short_search(room, page, monkeypatch):
    reads, read = itertools.count(), room.store.read

    def counted(key):
        assert next(reads) < 2000
        return read(key)

    monkeypatch.setattr(room.store, "read", counted)
    forged = far_on(room, page, step=10**11, end=10**11, rest_at=10**11).wait()
    assert "too far on to be replayed. Press Restart." in forged.text("notice")
    assert forged.send("restart").text("notice") == "" and forged.page.timeline.step < 1000


def test_a_tabs_state_cannot_ask_for_more_than_the_budget(room):
    assert 200 <= far_on(room, "explore", rest_at=10**11).wait().facts["step"] < 250


def test_a_latecomer_who_aims_far_ahead_still_uses_the_keyframes_that_there_are():
    room = Room(budget=1000)
    room.visit(query=BARS).wait().leave()
    late = room.visit(query=f"{BARS}&step=100000")
    room.until(lambda: late.facts["step"] > 1000)
    assert room.steps_computed <= late.page.timeline.checkpoint.step
