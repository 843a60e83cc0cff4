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
    return room.visit(query=BARS).wait().do("lam", 0.1).do("seek", 300).do("lam", 0.2)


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
