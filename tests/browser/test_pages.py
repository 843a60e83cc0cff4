import numpy as np
import pytest

from explorer.lessons.prompts import PROMPTS
from explorer.live.screens.catalogue import ROUTES
from explorer.runs.families import FAMILIES
from explorer.ui.pages.catalogue import PAGES

STATIC = ("concepts", "recording", "results")


def opened(tab, site, name, query=""):
    return tab.open(f"{site}{ROUTES[name]}{query}", steps=name not in STATIC)


def check_prompts_by_keyboard(tab, name):
    try_it, next_prompt = (
        tab.page.get_by_role("button", name=each) for each in ("Try it", "Next prompt")
    )
    box = try_it.bounding_box()
    assert box["y"] + box["height"] <= 650  # the page fits a projector
    for prompt in PROMPTS.get(name) or FAMILIES["rbm"].prompts:
        tab.until(lambda prompt=prompt: prompt.question in tab.text("prompt"))
        try_it.press("Enter")
        wanted = [f"{control}={value}" for control, value in prompt.controls.items()]
        tab.until(lambda wanted=wanted: all(each in tab.page.url for each in wanted))
        tab.until(lambda prompt=prompt: prompt.outcome in tab.text("prompt"))
        tab.page.keyboard.press("Tab")
        assert next_prompt.evaluate("button => button.matches(':focus')")
        tab.page.keyboard.press("Enter")


# Whatever can be seen must be inside the window, clear of the others, and large enough to use.
FAULTS = """() => {
  const within = (root) => [...root.querySelectorAll("*")].flatMap(
    (each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])])
  const parts = ".bk-input, .bk-btn, .noUi-base, .bk-slider-title, .bk-clearfix, .bk-Plot"
  const around = (each) => each ? [each, ...around(each.parentNode ?? each.host)] : []
  const outer = (each, test) => around(each).slice(1)
    .find((it) => it instanceof Element && test(getComputedStyle(it)))
  const layer = (each) => outer(each, (style) => style.position == "sticky")
  const shown = (each) => {  // a card scrolls what does not fit in it
    const box = each.getBoundingClientRect()
    const card = outer(each, (style) => style.borderRadius == "6px")?.getBoundingClientRect() ?? box
    const top = Math.max(box.top, card.top), bottom = Math.min(box.bottom, card.bottom)
    return new DOMRect(box.left, top, box.width, Math.max(0, bottom - top))
  }
  const seen = within(document).filter((each) => each.matches(parts) && each.checkVisibility())
    .map((each) => [each, shown(each)]).filter(([, box]) => box.width * box.height)
  const name = (each) => `${each.className}: ${each.textContent.slice(0, 30)}`
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3
  return seen.flatMap(([each, box], at) => [
    box.right > innerWidth + 1 && `outside: ${name(each)}`,
    each.matches(".noUi-base") && box.width < 110 && "a short slider",
    each.matches("select") && each.selectedIndex < 0 && `blank: ${name(each)}`,
    each.matches("select") && box.width < 60 && `narrow: ${name(each)}`,
    ...seen.slice(0, at).filter(([other]) => layer(other) == layer(each))
      .map(([other, its]) => overlap(box, its) && `${name(each)} / ${name(other)}`),
  ]).filter(Boolean)
}"""


@pytest.mark.parametrize("name", PAGES)
def test_the_prompts_work_and_nothing_overlaps_or_is_cut_off_at_any_width(tab, site, name):
    opened(tab, site, name)
    if name in (*PROMPTS, "explore"):
        check_prompts_by_keyboard(tab, name)
    tab.page.evaluate("explorer.parts.play && explorer.send('pause')")
    for width in 1366, 768, 390:
        tab.page.set_viewport_size({"width": width, "height": 650})
        if width == 768:
            tab.press("More settings…" if name == "explore" else "Share")
            tab.page.get_by_role("button", name="Close", exact=True).wait_for()
        tab.page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        assert tab.page.evaluate(FAULTS) == [], width
    assert tab.page.get_by_role("navigation").bounding_box()["height"] < 90


def test_a_cell_of_the_map_opens_its_run_and_back_returns_to_the_map(tab, site):
    opened(tab, site, "map").tap("map", 1.1 + 2 * 1.5, 3.5)
    tab.until(lambda: (tab.frame().get("mu"), tab.frame().get("phi")) == (0.02, 0.1))
    tab.until(lambda: "16 of 16 recovered" in tab.text("filters.title"))
    tab.page.go_back()
    tab.until(lambda: "of 25 runs" in tab.text("progress"))


def test_concepts_by_click_brush_and_keyboard(tab, site):
    opened(tab, site, "concepts", "?grid=empty").until(lambda: "has no ratio" in tab.text("worked"))
    tab.page.wait_for_timeout(500)
    tab.tap("grid", 2.5, 3.5)
    tab.until(lambda: tab.column("grid.lifetime", "text")[3] == ".10")
    tab.drag("grid", (0.1, 7.5), (4.5, 7.5))
    tab.until(lambda: tab.column("grid.lifetime", "text")[7] == ".50")
    tab.page.get_by_label("Unit (row)").press("ArrowUp")
    tab.until(lambda: "Unit 4" in tab.text("worked"))
    tab.page.get_by_role("button", name="Flip that cell").press("Space")
    tab.until(lambda: "(3 / 10)²" in tab.text("worked") and "= 0.30" in tab.text("worked"))
    before = tab.image("second.images")
    tab.page.locator(".slider-mu .noUi-handle").press("PageDown")
    tab.until(lambda: tab.image("second.images").sum() > before.sum())
    tab.page.reload()
    tab.until(lambda: (tab.column("grid.population", "text") or "---")[2] == ".30")


def test_algorithm_redraws_s_and_then_repairs_a_digit(tab, site):
    opened(tab, site, "algorithm").until(lambda: tab.frame()["status"] == "resting")
    step, v_neg = tab.frame()["step"], tab.image("v_neg.images")
    assert not np.array_equal(tab.image("s.images"), tab.image("h_pos.images"))
    tab.slide("phi", 0)
    tab.until(lambda: np.array_equal(tab.image("s.images"), tab.image("h_pos.images")))
    tab.slide("lam", 0.7)
    tab.until(lambda: tab.image("s.images").sum() > tab.image("h_pos.images").sum())
    np.testing.assert_array_equal(tab.image("v_neg.images"), v_neg)
    for stage in [*range(1, 8), 1]:
        tab.press("Next stage")
        tab.until(lambda stage=stage: f"{stage} of 7" in tab.text("story"))
    tab.until(lambda: tab.frame()["step"] == step + 1)

    tab.press("Draw and repair")
    tab.press("Clear")
    tab.until(lambda: not tab.image("sketch.images").any())
    tab.drag("sketch", (16, 5), (12, 23))
    tab.until(lambda: tab.image("repaired.images").max() > 200)
    tab.press("Erase a band")
    tab.until(lambda: tab.image("sketch.images").reshape(28, 28)[14].std() == 0)
    assert tab.image("repaired.images").reshape(28, 28)[14].max() > 100


def test_compare_opens_on_the_papers_argument_and_a_column_can_be_edited(tab, site):
    opened(tab, site, "compare").train(150)
    for letter, name in zip("abcd", ["Plain", "Selectivity", "Sparsity", "Both"], strict=True):
        assert name in tab.text(f"{letter}.title")
    assert tab.histogram_mean("a.lifetime") > 2 * tab.histogram_mean("d.lifetime")
    tab.press("Edit")
    tab.type(tab.page.locator(".typed-phi input"), 0)
    tab.until(
        lambda: "d.phi=0" in tab.page.url and tab.frame()["phi"] == 0 and tab.frame()["step"] > 50
    )
    tab.press("Pause")
    tab.until(lambda: tab.frame()["status"] == "paused")
    assert tab.column("a.lifetime.bars", "top") == tab.column("d.lifetime.bars", "top") != []


def test_a_plot_is_drawn_to_fit_when_a_text_beside_it_gains_or_loses_a_line(tab, site):
    opened(tab, site, "compare").pause()
    heights = set()
    for lines in "one", "one<br>two", "":
        tab.page.locator('live-text[name="a.figures"]').evaluate(
            "(text, lines) => { text.innerHTML = lines }", lines
        )
        heights.add(room := tab.read("a.lifetime", "Bokeh.index.find_one(m).el.offsetHeight"))
        tab.until(lambda room=room: abs(tab.read("a.lifetime", "m.outer_height") - room) < 2, 10)
    assert len(heights) == 3


def test_deep_explains_a_unit(tab, site):
    opened(tab, site, "deep")
    assert "waits" in tab.text("title2")
    tab.tap("features0", 29 * 1.5, 29 * 1.5)
    tab.until(lambda: "Layer 1, unit 13" in tab.text("parts.title"))
    assert tab.page.get_by_label("Unit", exact=True).input_value() == "13"


@pytest.mark.parametrize("paper", ["goh2010", "sr-dbn"])
def test_results_shows_verdicts_and_figures(tab, site, paper):
    opened(tab, site, "results", f"?paper={paper}")
    claims = tab.page.locator("summary").filter(has_text="reproduced")
    assert claims.count() >= 8 and not tab.page.locator("dd:visible").count()
    claims.first.click()
    tab.page.get_by_text("The test").first.wait_for()
    figure = tab.page.locator("figure img").last
    figure.scroll_into_view_if_needed()
    bottom = "each => each.getBoundingClientRect().bottom"
    card = "each => each.getRootNode().host.getBoundingClientRect().bottom"
    assert figure.evaluate(bottom) < figure.evaluate(card)
    tab.until(lambda: figure.evaluate("image => image.naturalWidth > 500"))


def test_a_period_is_dragged_out_on_the_recordings_time_axis(tab, site):
    opened(tab, site, "recording", "?question=reactivation&find=0+to+1")  # too short to search
    tab.until(lambda: "at least 200 bins" in tab.text("report"))
    for name, period, hesitation in ("find", (50, 250), 0), ("test", (450, 550), 0.5):
        tab.drag("periods", (period[0], 0.5), (period[1], 0.5), hesitation)
        tab.until(lambda: tab.frame()["status"] == "finished")
        edges = [tab.column(f"periods.{name}", side)[0] for side in ("left", "right")]
        assert edges == pytest.approx(period, abs=10)
    assert tab.column("periods.gaps", "right") == [pytest.approx(400, abs=2)]
