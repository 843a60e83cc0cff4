"""The lesson and the glossary, as a stranger uses them."""

import pytest

from explorer.live.files.lesson import read_lesson
from tests.browser.driver import serving
from tests.browser.test_pages import FAULTS

STEPS = read_lesson().steps


def at(tab, step):
    tab.page.get_by_role("heading", name=step.title).wait_for()
    tab.page.locator("lesson-steps[data-live]").wait_for(state="attached")
    tab.until(lambda: tab.text(f"{step.shown[0]}.title"))


@pytest.mark.parametrize("width", [1366, 390])
def test_a_stranger_goes_from_explore_through_every_step_and_back(tab, site, width):
    tab.page.set_viewport_size({"width": width, "height": 650})
    tab.page.goto(site)
    assert "restricted Boltzmann machine" in tab.page.inner_text("#introduction")
    tab.page.get_by_role("link", name="Take the lesson").click()
    for step in STEPS:
        at(tab, step)
        assert tab.page.evaluate(FAULTS) == [], step.id
        if width == 1366:
            article = tab.page.locator("article:visible")
            assert article.evaluate("each => each.scrollHeight <= each.clientHeight"), step.id
        if step != STEPS[-1]:
            tab.page.get_by_role("link", name="Next").click()
    tab.page.go_back()
    at(tab, STEPS[-2])
    tab.slide("phi", 0.5)
    tab.until(lambda: tab.frame()["phi"] > 0.4)
    tab.page.reload()
    at(tab, STEPS[-2])
    phi = tab.until(lambda: tab.frame()["phi"] > 0.4 and tab.frame()["phi"])
    tab.page.get_by_role("link", name="Open this run in Explore").click()
    tab.until(lambda: "autoencoder" in tab.page.url and tab.frame()["phi"] == phi)
    assert "sparse autoencoder" in tab.page.inner_text("#introduction")


def test_a_terms_meaning_is_one_click_away(tab, site):
    tab.open(f"{site}/concepts", steps=0).page.get_by_role("link", name="Glossary").click()
    assert "Lifetime ratio: This is" in tab.page.get_by_role("dialog").inner_text()
    tab.page.keyboard.press("Escape")
    tab.page.get_by_role("dialog").wait_for(state="hidden")
    tab.page.goto(f"{site}/learn#{STEPS[1].id}")
    tab.page.get_by_role("link", name="restricted Boltzmann machine").click()
    assert tab.page.locator(".asked").inner_text().startswith("RBM")
    assert tab.page.url.endswith(STEPS[1].id)


@pytest.mark.slow
def test_a_lecturers_own_lesson_is_served(tab, tmp_path):
    text = "## <b>Bars</b>\n```explorer\ndata: bars\nmu: 0.1\nshow: raster, mu\n```\n"
    (path := tmp_path / "mine.md").write_text(text)
    with serving("--workers=1", f"--lesson={path}") as server:
        tab.open(f"{server.url}/learn")
        assert tab.page.inner_text("h1") == "<b>Bars</b>" and tab.frame()["mu"] == 0.1
        assert tab.image("raster.images").std() > 0
