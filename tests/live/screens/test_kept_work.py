"""Nothing is replaced without a word and a way back, and every text follows from the state."""

import json
from html import unescape

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from explorer.live.screens import algorithm
from explorer.live.screens import map as map_screen
from explorer.live.screens.results import PAPERS
from explorer.shipped import shipped
from tests.live.conftest import BARS, Room
from tests.live.screens.test_screens import picture, table


@pytest.fixture
def steered(room):
    """A run with a change and a branch."""
    visitor = room.visit(query=BARS).wait().do("lam", 0.1).do("seek", 300).do("lam", 0.2)
    assert visitor.read_line().startswith("Went another way from step 300.")
    return visitor


@pytest.mark.parametrize(
    ("command", "data"),
    [
        (("try-it",), "digits"),
        (("restart",), "bars"),
        (("preset", "Plain RBM"), "bars"),
        (("data", "digits"), "digits"),
        (("n_components", 23), "bars"),
    ],
)
def test_a_replaced_run_is_named_and_comes_back_with_its_branches(steered, command, data):
    weights = steered.weights
    assert steered.send(*command).text("replaced").startswith(f"Started a new run on {data}.")
    assert_array_equal(steered.do("undo").weights, weights)
    assert steered.text("replaced") == "" and steered.do("other-future").facts["step"] == 400


def test_a_drag_is_undone_at_once(room):
    visitor = room.visit(query=BARS).wait()
    for lam in 0.1, 0.2, 0.3:
        visitor.send("lam", lam)
    assert visitor.wait().do("undo").value("lam") == 0 and visitor.parts["undo"]["disabled"]
    assert visitor.do("redo").value("lam") == 0.3


def test_back_and_forward_go_to_what_each_address_showed(steered):
    first, weights = steered.query, steered.weights
    later = steered.go(query=f"{BARS}&seed=3").wait().do("lam", 0.05)
    later_weights = later.weights
    assert not np.array_equal(later_weights, weights)
    back = later.go(query=first, how="back_forward").wait()
    assert back.query == first
    assert_array_equal(back.weights, weights)
    assert_array_equal(back.go(query=later.query, how="back_forward").weights, later_weights)


@pytest.mark.parametrize("query", ["hide=mu", f"{BARS}&lam=0.2&hide=mu", "enlarge=raster&hide=mu"])
def test_a_link_that_changes_only_the_look_keeps_the_run(steered, query):
    again = steered.go(query=query).wait()
    assert (again.facts["step"], again.text("replaced")) == (500, "")
    assert not again.parts["hideable.mu"]["visible"]


def test_after_a_restart_of_the_server_every_page_is_replayed_with_a_progress_bar(steered):
    weights, tab = steered.weights, steered.go("concepts").do("flip")
    tab = Room().visit("concepts", how="reload", state=tab.value("state"))
    assert tab.value("preset") == "own"
    tab = tab.go().wait()
    assert any("<progress" in each.get("progress", {}).get("html", "") for each in tab.frames)
    assert_array_equal(tab.weights, weights)


def test_a_branch_leaves_the_visitors_own_pin_which_says_what_it_shows(room):
    visitor = room.visit(query=f"{BARS}&seed=4").wait().do("seek", 90).do("pin").do("lam", 0.3)
    label = "RBM on bars, step 90, μ 0.05, φ 0.0, λ 0.0, Seed 4"
    assert label in visitor.text("pin.note")
    assert set(table(visitor, "Lifetime histogram").run) == {"this run", f"pinned: {label}"}


def test_a_painting_that_a_preset_replaces_comes_back(room):
    visitor = room.visit("concepts", "grid=empty").do("grid.stroke", [[0.5, 7.5], [9.5, 7.5]])
    painting = visitor.parts["grid.images"]
    assert "place of your own" in visitor.do("preset", "c").do("flip").text("replaced")
    assert visitor.do("undo").do("preset", "own").parts["grid.images"] == painting


def test_compare_keeps_edits_calls_them_custom_and_tells_its_runs_apart(room):
    visitor = room.visit("compare", "data=bars&preset=penalties").send("edit", 2)
    visitor.send("settings", {"penalty": "lee", "eta": 10})
    titles = [visitor.text(f"{letter}.title") for letter in "bc"]
    assert titles == ["<b>2. Lee</b><br>μ 0.06, η 10", "<b>3. Lee</b><br>μ 0.07, η 10"]
    assert visitor.value("preset") == "Custom"
    assert visitor.send("runs", "2").value("preset") == "penalties"
    assert visitor.send("runs", "4").text("c.title") == titles[1]


def test_a_refusal_goes_when_the_settings_move_on_and_an_answer_stays(room):
    visitor = room.visit("concepts").do("try-it")
    assert "What to see" in visitor.text("prompt")
    assert visitor.do("mu", 2).text("notice") == "μ must be a number from 0.001 to 0.5, not 2."
    assert visitor.do("mu", 0.3).text("notice") == ""
    assert visitor.text("prompt").startswith("<b>With the prompt's settings.</b> Selective only")


def test_messages_name_the_pages_fields(room):
    visitor = room.visit(query=BARS)
    message = "Hidden units must be a whole number from 2 to 1,024, not empty."
    assert visitor.send("n_components", None).text("notice") == message
    refusal = unescape(
        visitor.send("settings", {"visible": "bernoulli", "scaling": "whiten"}).text("notice")
    )
    assert "Scaling: whiten" in refusal and "=" not in refusal


def test_a_cell_of_the_map_opens_paused_at_its_step_whatever_was_there(room, monkeypatch):
    monkeypatch.setattr(map_screen, "STEPS", 40)
    visitor = room.visit(query="data=bars&mu=0.3&phi=0.1").wait().do("mu", 0.02).go("map").wait()
    opened = visitor.go(query=visitor.do("row", "1").do("open").parts["leave"]["for"][3:]).wait()
    assert (opened.facts["step"], opened.facts["status"]) == (40, "paused")
    assert opened.parts["seek.marks"]["marks"] == [] and "new run" in opened.text("replaced")


def test_deep_keeps_the_last_lambdas_figures_and_export_leaves_it_playing(room, monkeypatch):
    for module in "history.learners", "screens.deep":
        monkeypatch.setattr(f"explorer.live.{module}.STEPS_A_LAYER", 20)
    visitor = room.visit("deep").wait()
    figures = visitor.text("rate2").partition("<br>")[0]
    visitor.do("drawer", "Export").do("drawer", "").do("lam", 0.4)
    assert visitor.facts["step"] == 60 and f"At λ 0.1: {figures}" in visitor.text("rate2")


def test_a_hidden_play_button_shows_while_the_run_is_paused(room):
    visitor = room.visit(query=f"{BARS}&hide=play&change=restarts").wait()
    assert visitor.do("seek", 20).parts["hideable.play-button"]["visible"]
    assert not visitor.do("play").parts["hideable.play-button"]["visible"]
    assert visitor.go(query=f"{BARS}&seed=1").value("change") == "continues"


def test_two_close_changes_are_two_lines_on_the_curve(room):
    visitor = room.visit(query=BARS).wait().do("pause").do("lam", 0.1).do("step", 30).do("mu", 0.1)
    assert visitor.column("curves.changes", "left") == [200, 230]


def test_algorithm_keeps_its_sliders_and_exports_what_it_shows(room, monkeypatch):
    monkeypatch.setattr(algorithm, "WARM_UP_STEPS", 50)
    visitor = room.visit("algorithm").wait().do("phi", 0.7).do("restart")
    assert (visitor.value("phi"), visitor.facts["step"]) == (0.7, 50)
    visitor.do("part", "draw").do("Erase a band")
    assert not visitor.parts["hideable.prompts"]["visible"] and "φ" not in visitor.text("guide")
    drawn, repaired = table(visitor, "Drawn and repaired").iloc[:2, 1:].to_numpy()
    for name, exported in ("sketch", drawn), ("repaired", repaired):
        np.testing.assert_allclose(picture(visitor, name).ravel(), 254 * exported, atol=1)


@pytest.mark.parametrize("paper", PAPERS.values())
def test_results_marks_each_part_that_failed_of_a_claim_that_partly_holds(room, paper):
    card = json.loads((shipped("docs/results") / paper / "scorecard.json").read_bytes())
    failed = sum(claim["holds"].count(False) for claim in card["claims"] if any(claim["holds"]))
    report = room.visit("results", f"paper={paper}").text("report")
    assert report.count("<mark><b>✗") == failed
    assert report.count("<dt>Why</dt>") == sum(bool(claim["cause"]) for claim in card["claims"])


def after_restart(visitor, **arrival):
    arrival = {"query": visitor.query, "how": "reload", **arrival}
    return Room().visit(visitor.screen.name, state=visitor.value("state"), **arrival).wait()


def test_undo_redo_and_the_unseen_line_outlive_the_server(steered):
    weights = steered.weights
    again = after_restart(steered.do("try-it").do("next-prompt"))
    assert again.text("replaced").startswith("Started a new run on digits.")
    assert_array_equal(again.do("replaced.undo").weights, weights)
    assert after_restart(again).do("redo").value("data") == "digits"


def test_a_line_goes_with_the_first_change_after_it_has_been_seen(steered):
    assert steered.do("restart").do("unit", 2).read_line()
    assert after_restart(steered).text("replaced") == steered.do("unit", 3).text("replaced") == ""


def test_back_and_forward_outlive_the_server_and_say_what_they_did(steered):
    first, weights = steered.do("pause").query, steered.weights
    later = steered.go(query=f"{BARS}&seed=3").wait().do("seek", 50).do("lam", 0.3).do("pause")
    later.read_line()
    back = after_restart(later, query=first, how="back_forward")
    assert_array_equal(back.weights, weights)
    assert back.read_line().startswith("Brought back an earlier run on bars.")
    forward = back.go(query=later.query, how="back_forward").wait()
    assert forward.text("replaced").startswith("Brought back") and forward.value("lam") == 0.3


def test_too_long_a_history_loses_its_oldest_part_and_says_so(steered, monkeypatch):
    monkeypatch.setattr("explorer.live.workspace._MOST_HISTORY", 4000)
    for seed in range(1, 12):
        steered.do("seed", seed)
    again = after_restart(steered)
    assert "too little room" in again.text("notice") and again.do("undo").value("seed") == 10


def test_a_state_that_is_too_large_is_saved_without_its_branches(steered, monkeypatch):
    present = json.loads(steered.value("state")) | {"extras": None}
    monkeypatch.setattr("explorer.live.workspace._MOST_PRESENT", len(json.dumps(present)) - 300)
    again = after_restart(steered.do("unit", 1))
    assert_array_equal(again.weights, steered.weights)
    assert "too little room" in again.text("notice") and not again.parts["other-future"]["visible"]


def test_undoing_what_is_only_looked_at_leaves_the_run_alone(room):
    visitor = room.visit(query=BARS).send("unit", 5).wait()
    assert (visitor.send("undo").value("unit"), visitor.value("seek")) == (0, 200)


def test_a_held_slider_makes_one_change_however_slowly_it_moves(room):
    visitor = room.visit(query=BARS).wait().do("hold", True).do("lam", 0.1).do("lam", 0.2)
    visitor.do("hold", False).send("hold", True).send("lam", 0.3)
    assert [visitor.do("undo").value("lam") for _ in range(2)] == [0.2, 0]


def test_a_run_that_export_holds_is_still_held_after_a_restart(room):
    visitor = room.visit(query=BARS).send("drawer", "Export").wait()
    assert after_restart(visitor).facts["step"] == visitor.facts["step"] < 200


def test_a_link_that_replaces_a_painting_says_so(room):
    visitor = room.visit("concepts", "grid=empty").do("flip")
    other = visitor.go("concepts", f"grid=own&cells={'-'.join(['50'] * 100)}")
    assert "place of your own" in other.text("replaced")


def test_advice_waits_for_new_settings_to_be_tried(room):
    query = "family=autoencoder&n_components=256&mu=0.004&bias=sparsity&learning_rate=0.02"
    visitor = room.visit(query=query).wait().do("pause")
    assert "Restart" in visitor.text("status")
    assert "Press Play" in visitor.do("bias", "both").text("status")


def test_a_standing_notice_can_be_dismissed(room):
    visitor = room.visit(query=BARS).wait()
    visitor.page.timeline.stop("It diverged.")
    assert visitor.do("drawer", "Share").text("notice") == "It diverged."
    assert not visitor.do("dismiss").parts["notice.bar"]["visible"]


def test_a_plot_whose_run_has_gone_is_no_longer_enlarged(room):
    visitor = room.visit("compare", "data=bars&enlarge=d.filters").send("runs", "2")
    assert visitor.value("enlarged") == "" and visitor.send("undo").value("enlarged") == "d.filters"
