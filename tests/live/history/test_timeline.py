"""Runs that outlive their pages, are shared, and go back in time."""

import logging

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import explorer
from explorer.data.preprocessing import propose
from explorer.live import connection
from explorer.live.presets import BUILT_IN
from explorer.live.references import NAMED_SETS
from explorer.live.screens.page import Page
from explorer.live.serving.scratch import Scratch
from explorer.live.workspace import OUR_FAULT
from tests.live.conftest import BARS, Room


def by_estimator(*legs):
    """The oracle: an estimator that is given each (settings, steps) in turn."""
    bars = explorer.load_data("bars")
    model = explorer.SparseRBM(24, phi=0, weight_decay=1e-3, holdout=0.1, random_state=0)
    for settings, steps in legs:
        model.set_params(**settings).advance(bars, steps)
    parts = model.components_.T.ravel(), model.intercept_hidden_, model.intercept_visible_
    return np.concatenate(parts)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_catalogue_describes_the_built_in_data(name):
    data = BUILT_IN[name]
    dataset = explorer.load_data(NAMED_SETS[name][0], **NAMED_SETS[name][1])
    assert (data.n_features, data.has_truth) == (
        dataset.examples.shape[1],
        dataset.truth is not None,
    )
    assert data.facts.are_patches == dataset.are_patches
    assert propose(data.facts) == propose(dataset)


def test_a_run_comes_back_after_a_reload_and_a_visit_to_another_page(room):
    first = room.visit(query=BARS).wait().do("pin").do("lam", 0.1).do("step", 7)
    query, pinned = first.parts["address"]["query"], first.parts["lifetime.outline1"]
    first.leave()
    room.visit("concepts", id=first.id).leave()
    for arrival in {}, {"query": query}, {"query": "mu=0.3", "how": "reload"}:
        again = room.visit(id=first.id, **arrival).wait()
        assert (again.facts["step"], again.facts["status"]) == (407, "paused")
        assert again.parts["lifetime.outline1"] == pinned and again.text("notice") == ""
        assert_array_equal(again.weights, by_estimator(({}, 200), ({"lam": 0.1}, 207)))
        again.leave()
    assert room.steps_computed == 407
    assert room.visit(id=first.id, query=f"{BARS}&seed=3").wait().facts["step"] == 200


def test_a_copy_goes_on_by_itself(room):
    original = room.visit(query=BARS).wait()
    copy = room.visit(copy_of=original.id, how="reload").wait().do("lam", 0.2)
    assert (original.facts["step"], original.facts["lam"], copy.text("notice")) == (200, 0, "")
    assert_array_equal(copy.weights, by_estimator(({}, 200), ({"lam": 0.2}, 200)))


def test_another_worker_carries_on_from_the_tabs_state_and_the_keyframes(room):
    lost = room.visit(query=BARS).wait().do("lam", 0.1)
    successor = Room(room.store)
    found = successor.visit(id=lost.id, how="reload", state=lost.value("state")).wait()
    assert_array_equal(found.weights, lost.weights)
    assert successor.steps_computed < 50 and found.text("notice") == ""


def test_a_class_shares_one_run_and_each_can_pause_or_steer_alone(room):
    students = [room.visit(query=BARS) for _ in range(10)]
    students[0].send("pause")
    room.idle()
    assert students[0].facts["step"] < 200 and students[1].facts["step"] == 200
    assert room.steps_computed < 300
    students[1].do("lam", 0.1)
    assert_array_equal(students[1].weights, by_estimator(({}, 200), ({"lam": 0.1}, 200)))
    assert_array_equal(students[2].weights, by_estimator(({}, 200)))


def test_latecomers_follow_the_keyframes_from_the_start(room):
    room.visit(query=BARS).wait().leave()
    late = [room.visit(query=BARS) for _ in range(2)]
    room.idle()
    assert late[1].frames[0]["facts"]["step"] < 200 == late[1].facts["step"]
    assert room.steps_computed < 300


def test_every_step_has_exactly_the_weights_that_the_run_had(room):
    visitor = room.visit(query=BARS).wait().do("lam", 0.1).do("phi", 0.3).do("play")
    legs = [({}, 200), ({"lam": 0.1}, 200), ({"phi": 0.3}, 400)]
    for step, expected in {
        799: [*legs[:2], ({"phi": 0.3}, 399)],
        0: [({}, 0)],
        201: [legs[0], ({"lam": 0.1}, 1)],
        137: [({}, 137)],
        800: legs,
    }.items():
        before = room.steps_computed
        assert_array_equal(visitor.do("seek", step).weights, by_estimator(*expected))
        assert room.steps_computed - before < 250
        assert visitor.value("lam") == (0.1 if step >= 200 else 0)
    assert visitor.parts["seek.marks"]["marks"] == [[200, "λ"], [400, "φ"]]
    assert "from 0 to 800, not 801" in visitor.do("seek", 801).text("notice")
    assert_array_equal(
        visitor.do("seek", 350).do("play").weights, by_estimator(*legs[:2], ({"phi": 0.3}, 150))
    )


def test_a_change_in_the_past_branches_and_the_other_future_comes_back(room):
    visitor = room.visit(query=BARS).wait()
    old_future, bars = visitor.weights, visitor.parts["lifetime.bars"]["data"]
    visitor.do("seek", 60).do("lam", 0.3)
    assert_array_equal(branch := visitor.weights, by_estimator(({}, 60), ({"lam": 0.3}, 200)))
    lefts, heights = (np.array(visitor.column("lifetime.outline1", c))[1:-1:2] for c in "xy")
    assert lefts[heights > 0].tolist() == bars["left"]
    assert heights[heights > 0].tolist() == bars["top"]
    assert_array_equal(visitor.do("other-future").weights, old_future)
    assert (visitor.value("lam"), visitor.facts["step"]) == (0, 200)
    assert_array_equal(visitor.do("other-future").weights, branch)


def test_keyframes_thin_out_under_the_limit_and_the_past_stays_exact(tmp_path):
    room = Room(Scratch(tmp_path, 2_500_000), budget=2000)  # of which the scaled bars take 1
    visitor = room.visit(query=f"{BARS}&n_components=200").wait()
    kept = {int(file.stem.split("-")[-1]) for file in tmp_path.glob("cache/*.[0-8]")}
    assert 2000 in kept and 50 not in kept
    assert sum(file.stat().st_size for file in tmp_path.glob("cache/*")) < 2.5e6
    assert_array_equal(visitor.do("seek", 77).weights, by_estimator(({"n_components": 200}, 77)))


def test_a_tab_that_stops_painting_gets_no_more_frames_and_no_cpu():
    visitor = Room(budget=10**9).visit(query=BARS)
    visitor.is_painting = False
    assert len(visitor.wait().frames) == 1 + connection.IN_FLIGHT
    step, visitor.is_painting = visitor.facts["step"], True
    visitor.write(b'["next", null, 0]')
    visitor.room.until(lambda: visitor.facts["step"] > step + 50)


def test_a_frame_holds_only_what_has_changed(room):
    visitor = room.visit(query=BARS).wait().do("unit", 3)
    assert "detail.images" in visitor.frames[-1] and "raster.images" not in visitor.frames[-1]


def test_time_is_shared_evenly_with_more_for_whoever_has_just_steered(monkeypatch):
    room, spent = Room(budget=10**9), {}
    visitors = [room.visit(query=f"{BARS}&seed={seed}") for seed in range(3)]
    costs = {each.page: cost for each, cost in zip(visitors, (0.002, 0.02, 0.002), strict=True)}

    def work(page, seconds, is_crowded):
        spent[page] += costs[page] * bool(seconds)
        room.waited += costs[page] * bool(seconds)

    def shares(seconds):
        end = room.clock() + seconds
        spent.update(dict.fromkeys(costs, 0))
        while room.clock() < end:
            room.turn()
        return [each / sum(spent.values()) for each in spent.values()]

    monkeypatch.setattr(Page, "work", work)
    shares(2.5)
    assert shares(2) == pytest.approx([1 / 3] * 3, abs=0.03)
    visitors[0].send("lam", 0.1)
    assert shares(1.5) == pytest.approx([6 / 8, 1 / 8, 1 / 8], abs=0.04)


def test_divergence_is_explained_stops_nobody_else_and_can_be_mended(room):
    wild, tame = (
        room.visit(query="data=bars&visible=gaussian&scaling=none&learning_rate=9"),
        room.visit(query=BARS),
    )
    assert "Lower the learning rate" in wild.wait().text("notice")
    assert (wild.facts["status"], tame.facts["step"]) == ("stopped", 200)
    assert np.isfinite(wild.weights).all()
    assert wild.do("learning_rate", 0.01).facts["status"] == "resting" and wild.text("notice") == ""


def test_our_own_error_is_logged_and_is_not_called_the_users(monkeypatch, caplog):
    visitor = Room().visit(query=BARS).wait()
    assert "from 0.001 to 0.5" in visitor.do("mu", 7).text("notice") and not caplog.records
    with monkeypatch.context() as broken, caplog.at_level(logging.ERROR):
        broken.setattr("explorer.runs.run.Run.step", lambda *_: np.zeros(2) + np.zeros(3))
        assert visitor.do("play").text("notice").replace("&#x27;", "'") == OUR_FAULT
    assert "Traceback" in caplog.text and "broadcast" in caplog.text
    assert visitor.do("play").facts["step"] == 400
