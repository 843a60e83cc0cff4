"""What each page shows after commands, used out of order."""

import io
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import explorer
from explorer.figures.rendering import figure_of
from explorer.live.links import Link, recipe_values
from explorer.live.screens import map as map_screen
from explorer.pictures.bank import orientations
from explorer.runs.families import FAMILIES
from explorer.runs.families.rbm import Recipe


def table(visitor, plot):
    if visitor.parts["drawer.holder"]["shows"] != "Export":
        visitor.do("drawer", "Export")
    visitor.send(
        "plot",
        next((name for name, title in visitor.options("plot").items() if title == plot), plot),
    )
    return pd.read_csv(io.BytesIO(visitor.download("export", "csv")))


def picture(visitor, name):
    [image] = visitor.column(f"{name}.images", "image")
    return np.frombuffer(image.content, np.uint8).reshape(image.shape)


def test_a_link_round_trips_and_names_its_bad_values():
    recipe = Recipe().replace(
        mu=0.013, persistent=True, visible="gaussian", weight_decay=0.11, seed=9
    )
    assert Link(recipe_values(recipe, Recipe())).recipe(Recipe()) == recipe
    link = Link({"mu": "9", "PHI": "0,25", "lam": "nan", "bias": "Sparsity", "colour": "red"})
    assert link.recipe(Recipe()) == Recipe(phi=0.25, bias="sparsity")
    assert all(
        each in link.report() for each in ("mu must be", "lam must be", "no setting 'colour'")
    )


@pytest.mark.parametrize(
    "given",
    [
        {"visible": "gaussian"},
        {"scaling": "standardise"},
        {"visible": "gaussian", "scaling": "none"},
    ],
    ids=str,
)
def test_a_link_chooses_units_and_scaling_as_python_does_and_keeps_them(room, given):
    model = explorer.SparseRBM(2, n_iter=0, **given).fit(explorer.load_data("bars"))
    linked = room.visit(query=f"data=bars&{urlencode(given)}")
    by_controls = room.visit(query="data=bars")
    for name, value in given.items():
        by_controls.send(name, value)
    for visitor in linked, room.visit(query=linked.query), by_controls:
        chosen = [visitor.value(name) for name in ("visible", "scaling", "learning_rate")]
        assert chosen == [model.visible_, model.scaling_, model.learning_rate_]
        assert visitor.text("notice") == ""


def test_a_link_whose_units_cannot_take_its_scaling_says_so(room):
    visitor = room.visit(query="data=bars&mu=0.2&visible=bernoulli&scaling=whiten")
    assert "need values from 0 to 1" in visitor.text("notice")
    assert (visitor.value("scaling"), visitor.value("mu")) == ("none", 0.2)


def test_a_size_that_is_refused_leaves_the_rest_of_a_link(room):
    visitor = room.visit(query="mu=0.02&seed=7&n_components=1024&batch_size=1000")
    assert (visitor.value("mu"), visitor.value("seed"), visitor.value("batch_size")) == (
        0.02,
        7,
        100,
    )
    assert "batch_size=1000 was refused" in visitor.text("notice")
    assert "hold up everyone" in visitor.do("gibbs_steps", 25).text("notice")
    assert visitor.value("gibbs_steps") == 1


def test_a_link_cannot_name_a_file_on_the_server(room):
    notice = room.visit(query=f"data={__file__}&token=jupyters&<img>=1").text("notice")
    assert "data must be one of digits" in notice and "token" not in notice and "<img" not in notice


def test_a_shared_link_has_what_is_hidden_and_how_a_change_acts_but_no_workspace(room):
    visitor = room.visit(query="data=bars&hide=controls").do("change", "restarts")
    link = visitor.do("drawer", "Share").parts["link"]["query"]
    assert {("hide", "controls"), ("change", "restarts")} <= set(parse_qsl(link))
    assert visitor.id not in link and not visitor.parts["hideable.mu"]["visible"]
    assert room.visit(query=link).value("change") == "restarts"


def test_the_boxes_show_the_unit_or_example_that_was_clicked(room):
    visitor = room.visit().do("filters", [29 * 2.5, 5])
    assert (visitor.value("unit"), visitor.value("example")) == (2, None)
    assert "Unit 0" in visitor.do("unit", 0).text("detail.title")
    assert "(9)" in visitor.do("raster", [99.5, 110]).text("detail.title")
    assert visitor.value("unit") is None
    assert f"Example {visitor.value('example')}<" in visitor.text("detail.title")
    assert "from 0 to 143" in visitor.do("unit", 144).text("notice")


def test_all_that_is_exported_together_is_of_the_step_that_is_shown(room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visitor = room.visit().wait()
    visitor.send("lam", 0.1)
    room.until(lambda: visitor.page.timeline.step > 210)
    step = visitor.do("drawer", "Export").facts["step"]
    for change in {}, {"mu": 0.2}:
        visitor.do("settings", change)
        (tmp_path / "model.rbm").write_bytes(visitor.download("take-home", ".rbm"))
        exec(visitor.value("script.text"), {})
        saved, replayed = explorer.load("model.rbm"), explorer.load("replayed.rbm")
        assert saved.n_steps_ == step < 400 and saved.mu == replayed.mu == change.get("mu", 0.05)
        np.testing.assert_array_equal(saved.components_, replayed.components_)
    np.testing.assert_allclose(table(visitor, "Filters").iloc[:, 1:], saved.components_, atol=1e-5)

    raster, histogram = table(visitor, "Raster"), table(visitor, "Population histogram")
    both = raster.merge(histogram, on="example")
    np.testing.assert_array_equal(both.population_ratio_x, both.population_ratio_y)
    visitor.do("raster", [100 * 30.5 / 80, 110])
    assert set(raster.example[raster.column == 30]) == {visitor.value("example")}
    assert visitor.do("drawer", "").facts["step"] > step


def test_each_plot_is_exported_in_each_format(room):
    visitor = room.visit(query="data=bars").wait().do("drawer", "Export")
    for plot in visitor.options("plot"):
        assert len(table(visitor, plot)) > 1
    assert visitor.download("export", "pdf").startswith(b"%PDF")
    assert b"<svg" in visitor.download("export", "svg")
    assert Image.open(io.BytesIO(visitor.download("export", "png"))).width >= 1500
    gif = Image.open(io.BytesIO(visitor.do("seek", 120).download("take-home", ".gif")))
    assert gif.n_frames > 15


def test_both_ratio_curves_can_be_seen_where_they_are_equal(room):
    visitor = room.visit().wait()
    _, below, above = figure_of(visitor.screen.exports()["curves"]).axes[0].lines
    assert below.get_linewidth() >= 2 * above.get_linewidth()


def test_a_useless_model_is_explained(room):
    assert "λ is too large" in room.visit(query="data=bars&phi=0&lam=2").wait().text("status")
    still = (
        room.visit(query="data=bars&phi=0&weight_decay=1&momentum=0&batch_size=1000")
        .wait()
        .do("play")
    )
    assert "the same code" in still.text("status")
    fallen = room.visit(query="data=bars&schedule=linear&schedule_steps=100").wait()
    assert "fell to 0 at step 100" in fallen.text("status")


def test_orientations_are_those_of_the_stripes():
    down, right = np.indices((14, 14))
    gratings = np.cos(0.7 * np.array([right, right + down, down, down - right]))
    np.testing.assert_allclose(orientations(gratings), [1, 1j, -1, -1j], atol=0.1)


def test_patches_are_shown_in_colour_by_orientation_and_with_a_gabor(room):
    visitor = room.visit(query="data=colour").wait()
    assert picture(visitor, "filters").shape == (90, 90, 3)
    assert "R²" in visitor.column("detail.headings", "text")[1]
    before = picture(visitor, "filters")
    assert not np.array_equal(picture(visitor.do("view", "orientations"), "filters"), before)
    assert visitor.parts["topography.slider"]["visible"]
    assert table(visitor, "Filters").shape == (100, 193)


def test_a_quick_stroke_is_unbroken_and_a_painting_outlasts_a_preset(room):
    visitor = room.visit("concepts", "grid=empty").do("grid.stroke", [[0.5, 7.5], [9.5, 7.5]])
    assert visitor.column("grid.lifetime", "text")[7] == "1"
    painting = visitor.parts["grid.images"]
    assert visitor.do("preset", "c").parts["grid.images"] != painting
    assert visitor.do("preset", "own").parts["grid.images"] == painting
    assert (
        room.visit("concepts", visitor.parts["address"]["query"]).parts["grid.images"] == painting
    )
    assert all(len(table(visitor, plot)) > 1 for plot in visitor.screen.exports())


def test_the_algorithm_page_out_of_order(room):
    usual = room.visit("algorithm", "part=draw").wait()
    visitor = room.visit("algorithm", "phi=0&lam=1&part=draw").wait()  # prompt 3, reloaded
    np.testing.assert_array_equal(picture(visitor, "repaired"), picture(usual, "repaired"))

    visitor.send("slow")
    room.until(lambda: "2 of 7" in visitor.text("story"))
    assert visitor.parts["s.card"]["css_classes"] == ["faded"]
    assert visitor.do("part", "draw").value("part") == "draw"
    visitor.do("next-stage").do("try-it")
    assert visitor.parts["s.card"]["css_classes"] == []
    np.testing.assert_array_equal(picture(visitor, "s")[:, :, 0], picture(visitor, "h_pos"))
    assert all(len(table(visitor, plot)) > 1 for plot in visitor.screen.exports())

    visitor.do("settings", {"mu": 0.001, "phi": 1, "lam": 2}).do("play").do("part", "draw")
    assert "Repairs blur" in visitor.text("fault")
    assert visitor.do("restart").text("fault") == ""


def test_dreams_wander_and_stay_sharp_for_a_thousand_sweeps(room, monkeypatch):
    monkeypatch.setattr("explorer.live.screens.components.dreams.MOST_SWEEPS", 1000)
    visitor = room.visit("algorithm", "part=dream").wait()
    assert "after 1,000 sweeps" in visitor.text("chains.title")
    dreams, digits = table(visitor, "Dreams").iloc[:, 1:].to_numpy(), explorer.load_data("digits")
    likeness = np.corrcoef(dreams, digits.examples[:2000])[: len(dreams), len(dreams) :]
    assert np.median(likeness.max(axis=1)) > 0.75
    assert len(set(digits.labels[likeness.argmax(axis=1)])) >= 5
    assert np.median(dreams.max(axis=1)) > 0.99
    assert visitor.do("part", "update").facts["phi"] == 0.2


def test_compare_keeps_its_runs_in_step_out_of_order(room):
    visitor = room.visit("compare", "data=bars").do("edit", 3).do("phi", 0)
    assert "d.phi=0" in visitor.parts["address"]["query"]
    assert visitor.parts["a.lifetime.bars"] == visitor.parts["d.lifetime.bars"]
    visitor.do("seek", 70)
    assert [each.step for each in visitor.page.timeline.snapshots] == [70] * 4
    assert all(len(table(visitor, plot)) > 1 for plot in visitor.screen.exports())
    assert visitor.do("edit", 2).do("runs", "2").text("edit.title") == "<b>Run 2</b>"
    assert not visitor.parts["c.card"]["visible"] and "recovered" in visitor.text("b.figures")
    visitor.do("pause").do("mu", 0.1).do("data", "digits")
    assert visitor.do("pause").do("try-it").facts["step"] == 200


def test_deep_learns_layer_by_layer_and_its_boxes_follow_a_click(room, monkeypatch):
    for module in "history.learners", "screens.deep":
        monkeypatch.setattr(f"explorer.live.{module}.STEPS_A_LAYER", 100)
    visitor = room.visit("deep").do("pause")
    assert "waits" in visitor.text("title2")
    assert list(visitor.do("drawer", "Export").options("plot")) == ["features0", "raster0"]
    visitor.do("play").do("features2", [29 * 1.5, 29 * 1.5])
    assert (visitor.value("layer"), visitor.value("unit")) == ("3", 7)
    assert len(visitor.column("features1.marks", "left")) == 6
    left, width = (np.array(visitor.column("parts.images", name))[:4] for name in ("x", "dw"))
    assert (left[:-1] + width[:-1] < left[1:]).all()  # no part covers its neighbour
    assert all(len(table(visitor, plot)) > 1 for plot in visitor.screen.exports())
    top = visitor.parts["features2.images"]
    visitor.page.timeline.go_to(130)  # a stack, too, goes on from a keyframe exactly
    assert visitor.do("play").parts["features2.images"] == top


def test_a_map_is_trained_once_and_a_cell_opens_the_same_run(room, monkeypatch):
    monkeypatch.setattr(map_screen, "STEPS", 40)
    monkeypatch.setitem(FAMILIES["rbm"].map_axes, "lam", (0.0, 0.1, 0.3, 1.0, 2.0))
    visitor = room.visit("map", "y=lam&measure=reconstruction_error").wait()
    runs = table(visitor, "Map")
    assert len(runs) == 25 and set(runs.status) == {"ok"}
    left, right = (np.array(visitor.column("map.cells", side)) for side in ("left", "right"))
    np.testing.assert_allclose((left + right) / 2, 2.1 + 2 * (np.arange(25) % 5), atol=0.01)
    lightness = np.array([sum(bytes.fromhex(c[1:])) for c in visitor.column("map.cells", "colour")])
    assert np.corrcoef(lightness, runs.reconstruction_error)[0, 1] < -0.99
    link = visitor.do("map", [1.1 + 2 * 2.5, 3.5]).parts["leave"]["for"]
    assert "mu=0.05&phi=0.5&lam=0.1" in link
    [snapshot] = room.visit(query=link[3:]).wait().page.timeline.snapshots
    cell = runs[(runs.mu == 0.05) & (runs.lam == 0.1)].iloc[0]
    assert cell.lifetime == pytest.approx(snapshot.activity.summary()["lifetime"], rel=1e-4)

    monkeypatch.setattr("explorer.live.history.maps.Run", None)  # nothing more may be trained
    assert room.visit("map", "x=lam&y=mu").wait().facts["status"] == "finished"


def test_a_diverged_cell_says_so_and_a_bad_axis_is_named(room, monkeypatch):
    monkeypatch.setattr(map_screen, "STEPS", 2)
    monkeypatch.setattr("explorer.engine.trainer.WEIGHT_LIMIT", 1e-9)
    visitor = room.visit("map", "x=eta").wait()
    assert visitor.column("map.notes", "text") == ["diverged"] * 25
    assert "x must be one of mu, phi, lam, not &#x27;eta" in visitor.text("notice")
    assert set(table(visitor, "Map").status) == {"diverged"}
