"""What only a browser shows of work that is kept, of true texts, and of reading from afar."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driver import THRIFTY_COMMAND, free_port, running

BARS = "/?data=bars"


def steered(tab, site):
    tab.open(site + BARS, steps=30).type(tab.page.locator(".typed-lam input"), 0.25)
    tab.until(lambda: "lam=0.25" in tab.page.url)
    tab.train(30)
    return tab.pause(), tab.image("filters.images")


def test_undo_the_wheel_and_the_back_button_keep_a_run(tab, site):
    step, filters = steered(tab, site)
    tab.press("Try it")
    tab.until(lambda: "What to see" in tab.text("prompt"))
    assert tab.text("replaced") == "Started a new run on digits. Undo"
    tab.page.get_by_role("link", name="Undo").click()
    tab.until(lambda: tab.frame()["step"] == step and "Predict" in tab.text("prompt"))
    tab.page.keyboard.press("Control+Shift+Z")
    tab.until(lambda: "data=digits" in tab.page.url)
    tab.page.keyboard.press("Control+z")
    tab.until(lambda: "data=bars" in tab.page.url and tab.frame()["step"] == step)

    tab.press("More settings…")
    (units := tab.page.get_by_label("Hidden units")).click()
    tab.page.mouse.wheel(0, 120)
    tab.type(tab.page.get_by_label("Show unit"), 99)
    tab.until(lambda: "from 0 to 23, not 99" in tab.text("notice"))
    assert (units.input_value(), tab.frame()["step"]) == ("24", step)

    tab.open(f"{site}{BARS}&seed=5").page.go_back()
    tab.until(lambda: (tab.frame()["step"], tab.frame()["lam"]) == (step, 0.25))
    assert np.array_equal(tab.image("filters.images"), filters) and tab.text("notice") == ""
    tab.page.go_forward()
    tab.until(lambda: "seed=5" in tab.page.url and tab.frame()["lam"] == 0)


@pytest.mark.slow
def test_a_run_outlives_its_server_while_the_tab_is_on_another_page(tab):
    port = free_port()
    command = [*THRIFTY_COMMAND, "serve", "--no-browser", f"--port={port}", "--workers=1"]
    with running(command, port) as server:
        step, filters = steered(tab, server.url)
        tab.follow("Concepts")
        tab.until(lambda: tab.text("worked"))
    tab.page.locator("#page[inert]").wait_for()
    with running(command, port):
        tab.page.locator("#page:not([inert])").wait_for(timeout=90_000)
        tab.follow("Explore")
        tab.until(lambda: tab.frame()["step"] == step)
        assert np.array_equal(tab.image("filters.images"), filters)


def test_a_plot_fills_the_window_and_a_phone_keeps_the_sliders_with_the_picture(tab, site):
    def height(plot):
        return tab.read(plot, "Bokeh.index.find_one(m).el.offsetHeight && m.inner_height")

    tab.open(f"{site}/?enlarge=lifetime").until(lambda: height("lifetime") > 350)
    assert height("filters") == 0
    tab.slide("mu", 0.95)
    tab.until(lambda: tab.histogram_mean("lifetime") > 0.3)
    tab.page.keyboard.press("Escape")
    tab.page.get_by_label("Enlarge filters").click()
    tab.until(lambda: height("filters") > 400 and "enlarge=filters" in tab.page.url)
    tab.press("Shrink")

    tab.page.set_viewport_size({"width": 390, "height": 750})
    tab.pause()
    tab.page.get_by_text("Activations").evaluate("title => title.scrollIntoView()")
    tab.tap("raster", 50, 100 * 5.5 / 36)
    tab.until(lambda: "Unit 5" in tab.text("detail.title"))
    in_view = [tab.page.locator(f".slider-{name} .noUi-base") for name in ("mu", "phi", "lam")]
    in_view += [tab.page.locator(f'live-text[name="{n}"]') for n in ("progress", "detail.title")]
    for each in *in_view, tab.page.get_by_role("button", name="Play"):
        expect(each).to_be_in_viewport(ratio=0.99)
