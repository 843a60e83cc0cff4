"""Each step of our lesson does what its words say, when the visitor does what they ask."""

import numpy as np
import pytest

from explorer.live.files.lesson import read_lesson
from explorer.live.screens.learn import PICTURES
from explorer.studies.gabor import fit_gabor
from tests.live.conftest import Room

STEPS = read_lesson().steps


def show(visitor, step):
    return visitor.do("lesson", [step.id, step.run, list(step.shown), step.goes_on])


def snapshot(visitor):
    return visitor.screen.timeline.snapshots[0]


def middle_of_image(visitor, plot, number):
    """Where to click the image of that number, with y running down."""
    x, y, width, height = (
        visitor.column(f"{plot}.images", c)[number] for c in ("x", "y", "dw", "dh")
    )
    return [x + width / 2, -y - height / 2]


def drawn(visitor, plot, number):
    image = visitor.column(f"{plot}.images", "image")[number]
    return np.frombuffer(image.content, np.uint8) / 255


def change_from_switching_off(visitor, plot, parts):
    """The mean change in the drawn sum. Its images are the example, the sum, and two for a part."""
    before = drawn(visitor, plot, 1)
    for part in range(parts):
        visitor.do(plot, middle_of_image(visitor, plot, 2 + 2 * part))
    return abs(drawn(visitor, plot, 1) - before).mean()


def active_units(snapshot):
    return (snapshot.model.on(snapshot.code) > 0.5).sum(axis=1).mean()


def pixels(visitor):
    visitor.do("pixels", [14.5 / 28, 14.5 / 28])
    written = visitor.column("pixels.on_dark", "text") + visitor.column("pixels.on_light", "text")
    window = snapshot(visitor).source.examples[0].reshape(28, 28)[12:17, 12:17]
    np.testing.assert_allclose(sorted(map(float, written)), np.sort(window, axis=None), atol=0.051)


def filters(visitor):
    now = snapshot(visitor)
    assert (now.code.shape[1], now.record.recipe.batch_size) == (144, 100)
    visitor.do("filters", [29 * 3 + 5, 5])
    strongest = now.source.examples[now.code[:, 3].argmax()]
    np.testing.assert_array_equal(visitor.screen.picture("unit").vectors[1], strongest)


def network(visitor):
    first = drawn(visitor, "network", 1) < 0.5
    now = snapshot(visitor.do("example"))
    inputs = now.source.examples[1] @ now.rbm.weights + now.rbm.hidden_bias
    np.testing.assert_allclose(
        1 - drawn(visitor, "network", 1), 1 / (1 + np.exp(-inputs)), atol=0.04
    )
    assert (first != (inputs > 0)).sum() > 10
    assert np.corrcoef(drawn(visitor, "network", 0), drawn(visitor, "network", 2))[0, 1] > 0.85


def plain_parts(visitor):
    assert 24 < active_units(snapshot(visitor)) < 60
    assert 0 < change_from_switching_off(visitor, "parts", 1) < 0.02


def sparse_parts(visitor):
    sparse, plain = visitor.screen.timeline.snapshots
    assert active_units(sparse) < 12 < active_units(plain) / 2
    shown = visitor.screen.picture("parts")
    inputs = sparse.rbm.visible_bias + sparse.code[0, shown.parts] @ sparse.filters[shown.parts]
    np.testing.assert_allclose(drawn(visitor, "parts", 1), 1 / (1 + np.exp(-inputs)), atol=0.04)
    changes = [change_from_switching_off(visitor, plot, 3) for plot in ("parts", "plain-parts")]
    assert changes[0] > changes[1] > 0


def selective(visitor):
    uneven = snapshot(visitor).activity.lifetime
    assert np.nanmax(uneven) > 5 * np.nanmin(uneven)
    assert np.nanstd(snapshot(visitor.do("bias", "both")).activity.lifetime) < np.nanstd(uneven) / 2


def targets(visitor):
    curve, before = visitor.column("targets.line", "y"), active_units(snapshot(visitor))
    visitor.do("mu", 0.03)
    assert sum(visitor.column("targets.line", "y")) < sum(curve) / 2
    assert active_units(snapshot(visitor)) < before / 2


def phi(visitor):
    plain = np.nanmean(snapshot(visitor).activity.population)
    assert np.nanmean(snapshot(visitor.do("phi", 0.6)).activity.population) < plain / 2


def cost(visitor):
    free, costly = snapshot(visitor), snapshot(visitor.do("lam", 0.8))
    assert active_units(costly) < 0.6 * active_units(free) and costly.error > 1.1 * free.error
    assert visitor.text("status") == ""


def edges(visitor):
    patches = snapshot(visitor.do("play").do("play")).filters[:16].reshape(-1, 14, 14)
    assert np.median([fit_gabor(each).r_squared for each in patches]) > 0.65


def dead_units(visitor):
    assert snapshot(visitor).activity.silent.sum() > 128
    assert snapshot(visitor.do("phi", 0.5)).activity.silent.sum() < 15


def onward(visitor):
    explore = visitor.do("mu", 0.1).go("explore", visitor.parts["explore-link"]["query"]).wait()
    assert (explore.value("mu"), explore.value("phi"), explore.text("notice")) == (0.1, 0.5, "")


CHECKS = pixels, filters, network, plain_parts, sparse_parts, selective, targets, phi, cost
CHECKS += edges, dead_units, onward


@pytest.fixture(scope="module")
def classroom():
    return Room(budget=600)


@pytest.mark.parametrize(
    ("step", "check"), list(zip(STEPS, CHECKS, strict=True)), ids=[each.__name__ for each in CHECKS]
)
def test_what_a_step_says_is_what_happens(classroom, step, check):
    assert len(set(step.shown) - set(PICTURES)) <= 2
    visitor = show(classroom.visit("learn"), step)
    assert visitor.text("notice") == ""
    check(visitor)


def test_the_run_goes_on_until_a_step_needs_another_or_the_visitor_has_moved_it(room):
    visitor = show(room.visit("learn"), STEPS[0])
    first = visitor.facts["step"]
    assert show(visitor, STEPS[1]).facts["step"] > first
    assert show(show(visitor, STEPS[7]).do("phi", 0.7), STEPS[7]).value("phi") == 0.7  # a reload
    assert show(visitor, STEPS[8]).facts["phi"] == 0


def test_explore_shows_the_two_pictures_and_a_link_holds_the_choice(room):
    visitor = room.visit(query="data=bars&view=parts").wait()
    assert "A sum of parts" in visitor.text("filters.title") and "view=parts" in visitor.query
    assert "The network" in visitor.do("view", "network").text("filters.title")
    assert "crossing bars" in visitor.text("introduction")


def test_a_prompt_shows_the_run_that_its_answer_compares_with():
    visitor = Room(budget=300).visit(query="data=bars").wait().do("pin").do("try-it")
    pin = visitor.screen.choices.inspection.pin
    assert "digits" in pin.label and "φ 0.5" in pin.label and visitor.value("phi") == 0
    assert (
        np.nanmean(pin.ratios["lifetime"]) < 0.15 < np.nanmean(snapshot(visitor).activity.lifetime)
    )
    assert "Both move right" in visitor.do("phi", 0.2).text("prompt")
    visitor.do("data", "bars")
    assert visitor.text("pin.note") == "" and "Predict" in visitor.text("prompt")


def test_deeps_prompt_shows_the_rates_that_its_answer_cites(room, monkeypatch):
    for module in "history.learners", "screens.deep":
        monkeypatch.setattr(f"explorer.live.{module}.STEPS_A_LAYER", 20)
    visitor = room.visit("deep", "lam=0.3").do("try-it")
    assert visitor.value("lam") == 0 and "At λ 0.1" in visitor.text("rate2")


def test_algorithm_colours_s_only_where_it_differs_from_h(room):
    def colourfulness(visitor):
        [image] = visitor.column("s.images", "image")
        return np.ptp(np.frombuffer(image.content, np.uint8).reshape(-1, 3), axis=1).max()

    visitor = room.visit("algorithm").wait()
    assert colourfulness(visitor) > 50 and colourfulness(visitor.do("phi", 0)) == 0


@pytest.mark.parametrize("grid", "bcd")
def test_concepts_works_out_two_real_ratios(room, grid):
    assert room.visit("concepts").do("preset", grid).text("worked").count("<i>a</i> =") == 2
