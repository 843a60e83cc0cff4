"""Every page by keyboard, by thumb and by screen reader, and a short walk through them all."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from explorer.live.screens.catalogue import ROUTES
from tests.browser.driver import launch
from tests.browser.walker import DROP, LINE_IN_VIEW, LOOKS, Walker
from tests.conftest import need
from tests.tables import csv_of, patients

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
VIOLATIONS = """async () => {
  const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
  const { violations } = await axe.run({ runOnly })
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))
}"""
PHONE = {"width": 390, "height": 750}


def lasting_violations(tab):
    """Return what axe-core still finds once a busy machine has had time to build the controls."""
    for _ in range(10):
        if not (violations := tab.page.evaluate(VIOLATIONS)):
            break
        tab.page.wait_for_timeout(1000)
    return violations


def focused(tab):
    return tab.page.locator("#page :focus").last


@pytest.mark.slow
@pytest.mark.parametrize("page", ROUTES)
def test_axe_finds_nothing_on_a_page_or_in_its_drawers(tab, site, page):
    need(AXE.exists(), "axe-core is not installed; run npm install")
    tab.open(f"{site}{ROUTES[page]}{'?question=selectivity' * (page == 'recording')}", steps=0)
    tab.page.evaluate(AXE.read_text())
    drawers = tab.page.evaluate("explorer.parts.drawer?.options ?? []") if page != "learn" else []
    for drawer in "", *drawers:
        tab.page.evaluate("name => explorer.send('drawer', name)", drawer)
        if drawer == "Your data":
            tab.page.evaluate(DROP, "a,b,label\n1,2,x\n3,,y\n")
        tab.page.wait_for_timeout(1500)
        assert lasting_violations(tab) == [], drawer
    tab.page.set_viewport_size(PHONE)
    tab.page.wait_for_timeout(1000)
    assert lasting_violations(tab) == []


def test_space_pauses_and_resumes_and_a_drawer_gives_the_focus_back(tab, site):
    tab.open(f"{site}/?data=digits&n_components=600")
    tab.page.get_by_role("button", name="Pause").focus()
    for label in "Play", "Pause", "Play":
        tab.page.keyboard.press("Space")
        expect(focused(tab)).to_have_text(label)
    expect(focused(tab)).to_have_css("outline-color", "rgb(31, 41, 51)")
    for close in lambda: tab.page.keyboard.press("Escape"), lambda: tab.press("Close"):
        tab.page.get_by_role("button", name="Share").press("Enter")
        expect(tab.page.locator("drawer-heading")).to_be_focused()
        tab.press("Copy link")
        expect(focused(tab)).to_have_text("Copy link")
        close()
        expect(tab.page.locator("drawer-heading")).to_have_count(0)
        expect(focused(tab)).to_have_text("Share")


def test_a_tap_away_from_a_box_takes_the_focus_out_of_it_for_good(tab, site):
    (box := tab.open(site).page.locator(".typed-mu input")).click()
    tab.page.get_by_text("Lower asks for fewer").click()
    tab.train(100)
    expect(box).not_to_be_focused()  # or a phone's keyboard could never be put away


def test_a_plots_text_alternative_holds_the_numbers_that_it_shows(tab, site):
    tab.open(f"{site}/?data=bars&step=80", steps=80)
    words = tab.column("lifetime.left_words", "text") + tab.column("lifetime.right_words", "text")
    spoken = tab.page.get_by_role("img", name="Lifetime histogram").get_attribute("aria-label")
    mean = float(spoken.partition("this run: ")[2].split()[0])
    assert mean == pytest.approx(float(words[0].split()[0]), abs=0.006)


def test_on_a_phone_the_line_comes_to_the_visitor_and_outlasts_a_tap_and_a_reload(tab, site):
    tab.page.set_viewport_size(PHONE)
    tab.open(f"{site}/?data=bars", steps=30)
    step, links = tab.pause(), tab.page.get_by_role("link", name="Undo")
    tab.page.evaluate("Object.defineProperty(document, 'hidden', { value: true })")  # so, unseen
    tab.press("Try it")
    tab.until(lambda: links.evaluate_all(LINE_IN_VIEW) >= 0)
    tab.press("Next prompt")
    tab.until(lambda: "Try" not in tab.text("prompt") and "2 of" in tab.text("prompt"))
    tab.page.wait_for_timeout(1000)
    tab.page.reload()
    tab.until(lambda: links.evaluate_all(LINE_IN_VIEW) >= 0)
    links.nth(links.evaluate_all(LINE_IN_VIEW)).click()
    tab.until(lambda: tab.frame()["step"] == step and "data=bars" in tab.page.url)


def test_a_slow_drag_is_one_change(tab, site):
    tab.open(f"{site}/?data=bars").page.locator(".slider-lam .noUi-handle").hover()
    track = tab.page.locator(".slider-lam .noUi-base").bounding_box()
    tab.page.mouse.down()
    for share in 0.2, 0.4:
        tab.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=3)
        tab.page.wait_for_timeout(1300)
    tab.page.mouse.up()
    tab.until(lambda: tab.frame()["lam"] > 0.2)
    tab.press("Undo")
    tab.until(lambda: tab.frame()["lam"] == 0, 10)


def test_on_a_phone_a_stage_and_a_repair_come_into_view(tab, site):
    tab.page.set_viewport_size(PHONE)
    tab.open(f"{site}/algorithm")
    for _ in range(7):
        tab.press("Next stage")
    expect(tab.page.locator(".lit [role=img]")).to_be_in_viewport(ratio=0.95)
    tab.until(lambda: "7 of 7" in tab.text("story"))
    expect(tab.page.locator('live-text[name="story"]')).to_be_in_viewport()
    tab.press("Draw and repair")
    tab.press("Erase a band")
    expect(tab.page.get_by_text("the reconstruction")).to_be_in_viewport()


def test_on_a_phone_a_tables_enlarged_bars_keep_their_names(tab, site):
    tab.page.set_viewport_size(PHONE)
    table = patients(60).dropna().rename(columns={"ldl": "low_density_lipoprotein_in_mmol_a_litre"})
    tab.open(f"{site}/?data=bars").page.evaluate(DROP, csv_of(table).decode())
    tab.press("Train on this")
    tab.until(lambda: "own=" in tab.page.url)
    for plot in "detail", "filters":
        tab.page.evaluate("plot => explorer.send('enlarge', plot)", plot)
        tab.until(lambda plot=plot: len(tab.column(f"{plot}.names", "text")) > 12)
        tab.until(lambda: tab.page.evaluate(LOOKS) == [], 10)


def test_a_file_can_be_dropped_anywhere(tab, site):
    tab.open(f"{site}/?data=bars").page.evaluate(DROP, "a,b\n1,2\n3,5\n4,1\n")
    tab.until(lambda: "3 examples of 2 features" in tab.text("understood"))


def test_it_starts_with_storage_blocked_and_says_why_it_cannot_in_other_places(tab, site):
    blocked = "Object.defineProperty(window, 'sessionStorage', { get() { throw new Error() } })"
    tab.page.add_init_script(blocked)
    tab.open(f"{site}/?data=bars")

    def as_plain_text(route):
        route.fulfill(response=route.fetch(), content_type="text/plain")

    tab.page.route("**/static/page/*.js", as_plain_text)
    tab.page.reload()
    expect(tab.page.locator("#banner")).to_contain_text("scripts as text/plain")
    tab.page.unroute_all()
    frame = f'<iframe sandbox="allow-scripts" src="{site}/"></iframe>'
    tab.page.evaluate("html => { document.body.innerHTML = html }", frame)
    expect(tab.page.frame_locator("iframe").locator("#banner")).to_contain_text("sandboxed frame")
    tab.errors.clear()


@pytest.mark.slow
def test_a_short_walk_finds_nothing(browser, site):
    cached = launch(browser, is_light=True, has_page_cache=True)
    assert [*Walker(cached, site, seed=0).walk(80)] == []
    cached.close()
