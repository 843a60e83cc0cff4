"""What the pages draw and export, against numbers that are worked out here from the weights.

The run is sparse but not selective, so that its lifetime and population ratios differ.
"""

import io
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

import explorer
from explorer.pictures.colours import INK, LIFETIME, POPULATION
from tests.drawn import colours_at, is_painted
from tests.live.conftest import Room
from tests.live.screens.test_screens import picture, table

QUERY = "bias=sparsity&phi=1&mu=0.1&n_components=48"
COLOURS = {"lifetime": LIFETIME, "population": POPULATION}
RATIO_BINS = np.geomspace(0.002, 1, 61)  # 500 examples allow no ratio below 0.002
CENTRES = np.sqrt(RATIO_BINS[:-1] * RATIO_BINS[1:])
kinds = pytest.mark.parametrize("kind", COLOURS)


def worked_out(visitor, data, folder):
    """The held-out examples of the page's model, with their code and Eq. 12's ratios."""
    (folder / "model.rbm").write_bytes(visitor.download("take-home", ".rbm"))
    model, rows = explorer.load(folder / "model.rbm"), np.random.default_rng(0).permutation(5000)
    examples = data.examples[rows[:500]].astype(float)
    code = expit(examples @ model.components_.T + model.intercept_hidden_)
    rebuilt = expit(code @ model.components_ + model.intercept_visible_)
    lifetime, population = (code.mean(axis) ** 2 / (code**2).mean(axis) for axis in (0, 1))
    lifetime[(code.max(axis=0) < 0.05) | (code.min(axis=0) > 0.95)] = np.nan
    population[code.max(axis=1) < 0.05] = np.nan
    in_raster = np.argsort(data.labels[rows[:80]], kind="stable")
    return SimpleNamespace(**locals(), filters=model.components_)


@pytest.fixture(scope="module")
def run(digits, tmp_path_factory):
    """A page that is held at step 200, and pinned at step 50."""
    visitor, folder = Room().visit(query=QUERY).wait(), tmp_path_factory.mktemp("drawn")
    pinned = worked_out(visitor.do("seek", 50).do("pin"), digits, folder)
    run = worked_out(visitor.do("seek", 200).do("drawer", "Export"), digits, folder)
    run.pinned = pinned
    assert abs(shares(run.lifetime) - shares(run.population)).sum() > 0.5
    return run


def shares(ratios):
    return np.histogram(ratios[~np.isnan(ratios)], RATIO_BINS)[0] / len(ratios)


def bar_heights(visitor, plot):
    left, right, top = (visitor.column(f"{plot}.bars", name) for name in ("left", "right", "top"))
    return np.histogram(np.add(left, right) / 2, RATIO_BINS, weights=top)[0]


def exported(visitor, plot, saved_figures):
    visitor.send("plot", plot).download("export", "svg")
    return saved_figures[-1]


@kinds
def test_a_histogram_has_its_own_ratios_and_its_own_pin(run, kind):
    ratios, pinned = getattr(run, kind), shares(getattr(run.pinned, kind))
    tallest = max(shares(ratios).max(), pinned.max())
    assert tallest < run.visitor.parts[f"{kind}.y"]["end"] < 1.2 * tallest
    np.testing.assert_allclose(bar_heights(run.visitor, kind), shares(ratios), atol=1e-5)
    outline = (run.visitor.column(f"{kind}.outline1", name) for name in "xy")
    np.testing.assert_allclose(np.interp(CENTRES, *outline), pinned, atol=1e-5)
    left, right = (run.visitor.column(f"{kind}.{s}_words", "text") for s in ("left", "right"))
    [words] = left + right
    assert words.startswith(f"{np.nanmean(ratios):.2f} ± {np.nanstd(ratios):.2f}")


@kinds
def test_an_exported_histogram_paints_those_shares_and_lists_those_ratios(run, kind, saved_figures):
    heights, pinned = shares(getattr(run, kind)), shares(getattr(run.pinned, kind))
    [axes] = exported(run.visitor, kind, saved_figures).axes
    margin, colour = 0.02 * axes.get_ylim()[1], COLOURS[kind]
    is_clear = (heights > 2 * margin) & (abs(heights - margin - pinned) > margin / 2)
    assert is_clear.sum() >= 3
    assert is_painted(axes, CENTRES[is_clear], heights[is_clear] - margin, colour).all()
    assert not is_painted(axes, CENTRES, heights + margin, colour).any()
    assert is_painted(axes, CENTRES[pinned > margin], pinned[pinned > margin], INK).all()
    assert kind in axes.get_xlabel() and axes.get_xscale() == "log"

    written = table(run.visitor, kind).groupby("run", sort=False)[f"{kind}_ratio"]
    for (_, ratios), source in zip(written, (run, run.pinned), strict=True):
        np.testing.assert_allclose(ratios, getattr(source, kind), rtol=1e-3)


def test_compared_histograms_share_one_scale(room):
    visitor = room.visit("compare", "data=bars&runs=2").wait()
    by_plot = {
        f"{letter}.{kind}": shares(each[f"{kind}_ratio"].to_numpy())
        for kind in COLOURS
        for letter, (_, each) in zip("ab", table(visitor, f"a.{kind}").groupby("run"), strict=True)
    }
    for plot, heights in by_plot.items():
        tallest = max(by_plot[letter + plot[1:]].max() for letter in "ab")
        np.testing.assert_allclose(bar_heights(visitor, plot), heights, atol=1e-5)
        assert visitor.parts[f"{plot}.y"]["end"] == pytest.approx(1.15 * tallest)


def test_the_raster_has_units_as_rows_and_each_ratio_beside_its_row_or_column(run):
    visitor, code = run.visitor, run.code[run.in_raster, :36]
    np.testing.assert_allclose(1 - picture(visitor, "raster") / 255, code.T, atol=0.04)
    for kind, ratios in (
        ("lifetime", run.lifetime[:36]),
        ("population", run.population[run.in_raster]),
    ):
        at, to = (np.array(visitor.column(f"raster.{kind}", name)) for name in ("at", "to"))
        assert (np.diff(abs(at)) > 0).all()
        assert np.corrcoef(to, np.nan_to_num(ratios))[0, 1] > 0.99


def test_the_exported_raster_is_the_same(run, saved_figures):
    code, (units, columns) = run.code[run.in_raster, :36], np.indices((36, 80)).reshape(2, -1)
    [axes] = exported(run.visitor, "raster", saved_figures).axes
    across, down = (np.arange(80) + 0.5) * 100 / 80, -(np.arange(36) + 0.5) * 100 / 36
    darkness = 1 - colours_at(axes, across[columns], down[units])[:, 0]
    np.testing.assert_allclose(darkness, code[columns, units], atol=0.02)
    # The right margin runs from 101 to 115, and the lower one up from -120 to -102.
    lifetime, population = np.nan_to_num(run.lifetime[:36]), run.population[run.in_raster]
    ends, tops = 101 + 14 * lifetime, -120 + 18 * np.nan_to_num(population)
    assert is_painted(axes, ends - 0.4, down, LIFETIME)[lifetime > 0.06].all()
    assert not is_painted(axes, ends + 0.4, down, LIFETIME).any()
    assert is_painted(axes, across, tops - 0.5, POPULATION)[population > 0.06].all()
    assert not is_painted(axes, across, tops + 0.5, POPULATION).any()

    written = table(run.visitor, "raster")
    np.testing.assert_allclose(written.activation, run.code[written.example, written.unit], 0, 1e-4)
    np.testing.assert_allclose(written.lifetime_ratio, run.lifetime[written.unit], 1e-3)
    np.testing.assert_allclose(written.population_ratio, run.population[written.example], 1e-3)


def test_the_curves_end_at_the_models_measures_on_the_page_and_in_print(run, saved_figures):
    code = run.code[:100]  # a curve is measured on fewer examples
    is_live, is_answered = (code.max(0) >= 0.05) & (code.min(0) <= 0.95), code.max(1) >= 0.05
    lifetime, population = (code.mean(axis) ** 2 / (code**2).mean(axis) for axis in (0, 1))
    ends = {"lifetime": lifetime[is_live].mean(), "population": population[is_answered].mean()}
    error = np.square(run.examples - run.rebuilt)[:100].mean()
    for name, value in (ends | {"error": error}).items():
        assert run.visitor.column(f"curves.{name}", "x")[-1] == 200
        assert run.visitor.column(f"curves.{name}", "y")[-1] == pytest.approx(value, rel=1e-3)

    [axes] = exported(run.visitor, "curves", saved_figures).axes
    for kind, value in ends.items():
        assert is_painted(axes, [200], [value], COLOURS[kind]).all()
    assert is_painted(axes, [200], [error], INK).all()
    last = table(run.visitor, "curves").iloc[-1]
    assert last[[*ends, "reconstruction_error"]].tolist() == pytest.approx(
        [*ends.values(), error], 1e-3
    )


def test_each_tile_is_its_units_filter_and_a_unit_shows_its_strongest_examples(run):
    tiles = picture(run.visitor, "filters").reshape(7, 29, 7, 29).swapaxes(1, 2)[:, :, :28, :28]
    scaled = run.filters / abs(run.filters).max(axis=1, keepdims=True)
    np.testing.assert_allclose(tiles.reshape(49, -1)[:48] / 127.5 - 1, scaled, atol=0.07)

    unit = int(np.argmin(abs(run.code.max(axis=0) - 0.99)))  # whose strongest responses do not tie
    strongest = run.examples[np.argsort(-run.code[:, unit])[:6]]
    _, tops = run.visitor.do("unit", unit).column("detail.images", "image")
    shown = np.frombuffer(tops.content, np.uint8).reshape(2, 29, 3, 29).swapaxes(1, 2)
    np.testing.assert_allclose(shown[:, :, :28, :28].reshape(6, -1) / 255, strongest, atol=0.03)
    assert f"ratio {run.lifetime[unit]:.2f}" in run.visitor.text("detail.title")
    np.testing.assert_allclose(table(run.visitor, "detail").iloc[1:, 1:], strongest, atol=1e-5)


def test_concepts_gives_each_unit_its_lifetime_ratio_and_each_example_its_population_ratio(room):
    visitor = room.visit("concepts", "grid=d")  # two units answer every example
    assert visitor.column("grid.lifetime", "text") == [*"––1–––1–––"]
    assert visitor.column("grid.population", "text") == [".20"] * 10


def test_a_tables_weights_are_bars_that_point_right_where_they_are_positive(room):
    np.savetxt(file := io.BytesIO(), np.random.default_rng(0).normal(size=(200, 5)), delimiter=",")
    visitor = room.visit(query="data=bars").wait().do("drawer", "Your data")
    visitor.drop("table.csv", file.getvalue()).do("use-upload")
    weights = table(visitor, "filters").iloc[:6, 1:].to_numpy()
    left, right = (visitor.column("filters.bars", side)[-30:] for side in ("left", "right"))
    lengths = np.subtract(right, left).reshape(6, 5)
    scaled = weights / abs(weights).max(axis=1, keepdims=True)
    np.testing.assert_allclose(lengths / abs(lengths).max(), scaled, atol=0.01)


def test_an_autoencoders_raster_is_darker_for_every_larger_response(room, tmp_path):
    visitor = room.visit(query="family=autoencoder&data=bars&mu=0.2").wait()
    (tmp_path / "model.rbm").write_bytes(visitor.download("take-home", ".rbm"))
    examples = explorer.load_data("bars").examples
    held = examples[np.random.default_rng(0).permutation(len(examples))[:80]]
    code = explorer.load(tmp_path / "model.rbm").transform(held)
    darkness = 1 - picture(visitor, "raster") / 255
    np.testing.assert_allclose(darkness, np.sqrt(code.T / code.max()), atol=0.04)


def test_a_plot_with_nothing_to_show_yet_says_so(room):
    assert room.visit(query="data=bars&step=5").wait().column("curves.words", "text") == [
        "No points yet"
    ]
    assert "not begun" in room.visit("deep").send("pause").column("parts.words", "text")[0]
