import io

import numpy as np
import pandas as pd
from PIL import Image

from tests.browser.driver import Tab


def test_each_slider_moves_the_histograms(tab, site):
    tab.open(site).check_sliders()
    tab.until(lambda: "λ" in "".join(tab.column("curves.words", "text")))


def test_pause_step_restart_and_typed_entry(tab, site):
    tab.open(site, steps=50).press("Pause")
    tab.until(lambda: tab.frame()["status"] == "paused")
    step = tab.frame()["step"]
    tab.press("Step")
    tab.until(lambda: tab.frame()["step"] == step + 1)
    mu = tab.page.locator(".typed-mu input")
    tab.type(mu, 0.0123)
    tab.until(lambda: tab.frame()["mu"] == 0.0123 and "mu=0.0123" in tab.page.url)
    assert tab.frame()["step"] == step + 1
    tab.type(mu, 7)
    tab.until(lambda: "0.001 to 0.5" in tab.text("notice") and mu.input_value() == "0.0123")
    tab.press("restarts")
    tab.slide("phi", 0.9)
    tab.until(lambda: tab.frame()["step"] == 0)


def test_clicks_choose_a_unit_or_an_example_and_a_pin_outlines_the_run(tab, site):
    tab.open(site, steps=200).tap("filters", 29 * 2.5, 29 * 1.5)
    tab.until(lambda: "Unit 14" in tab.text("detail.title"))
    tab.tap("raster", 50, 100 * 5.5 / 36)
    tab.until(lambda: "Unit 5" in tab.text("detail.title"))
    for point in [tab.point("raster", x, 110) for x in (0.5, 99.5)]:  # as quick as a double click
        tab.page.mouse.click(*point)
    tab.until(lambda: "(9)" in tab.text("detail.title"))
    assert tab.column("detail.headings", "text") == ["example", "reconstruction", "code"]
    tab.press("Sampled")
    tab.until(lambda: len(set(tab.image("raster.images"))) == 2)
    tab.press("Pin")
    outline = tab.until(lambda: tab.column("lifetime.pinned", "y"))
    tab.page.get_by_label("Preset").select_option("Plain RBM")
    tab.until(lambda: tab.histogram_mean("lifetime") > 0.2)
    assert np.argmax(tab.column("lifetime.pinned", "y")) == np.argmax(outline)


def test_a_link_sets_names_and_hides(tab, site):
    tab.open(f"{site}/?mu=9&phi=0.2&seed=4&<img src=x onerror=alert(1)>=1&hide=lam,more")
    assert (tab.frame()["mu"], tab.frame()["phi"]) == (0.05, 0.2)
    assert tab.page.get_by_role("status").inner_text().count("mu must be") == 1
    assert not tab.page.locator("img").count()
    assert not tab.page.locator(".slider-lam").is_visible()
    tab.press("Share")
    link = tab.page.locator("textarea").input_value()
    assert link == f"{site}/?data=digits&mu=0.05&phi=0.2&lam=0.0&seed=4&hide=lam,more"


def test_a_link_cannot_name_a_file_on_the_server(tab, site, tmp_path):
    (tmp_path / "secret.csv").write_text("1,2\n3,4\n")
    tab.open(f"{site}/?data={tmp_path / 'secret.csv'}&token=jupyters")
    assert "token" not in tab.text("notice")
    assert "data must be one of digits, photos" in tab.text("notice")


def test_divergence_is_explained_and_another_tab_trains_on(browser, tab, site):
    other = Tab(browser).open(site)
    tab.page.goto(f"{site}/?data=photos&learning_rate=9")
    tab.until(lambda: "Lower the learning rate" in tab.text("notice"))
    other.train(50)
    other.page.close()
    tab.press("More settings…")
    tab.type(tab.page.get_by_label("Learning rate"), 0.01)
    tab.train(100)
    assert "Lower" not in tab.text("notice")


def test_silence_is_explained(tab, site):
    tab.open(f"{site}/?phi=0&lam=2")
    tab.until(lambda: "λ is too large" in tab.text("status"))
    assert "silent" in tab.column("lifetime.words", "text")[0]


def test_exports_hold_what_is_plotted(tab, site):
    tab.open(site, steps=200).press("Pause")
    tab.until(lambda: tab.frame()["status"] == "paused")
    tab.press("Export")
    assert Image.open(io.BytesIO(tab.download("PNG"))).width >= 1500
    assert tab.download("PDF").startswith(b"%PDF")
    assert b"<svg" in tab.download("SVG")
    tab.page.get_by_label("Plot").select_option("Lifetime histogram")
    ratios = pd.read_csv(io.BytesIO(tab.download("CSV"))).lifetime_ratio
    assert len(ratios) == 144
    assert abs(ratios.mean() - tab.histogram_mean("lifetime")) < 0.01


def test_a_refresh_brings_the_settings_back_and_says_so(tab, site):
    tab.open(site).type(tab.page.locator(".typed-lam input"), 0.25)
    tab.until(lambda: "lam=0.25" in tab.page.url)
    tab.page.reload()
    tab.until(lambda: "reloaded" in tab.text("notice") and tab.frame().get("lam") == 0.25)
