import io

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from explorer.pictures.colours import LIFETIME, POPULATION


def test_each_slider_moves_the_histograms(tab, site):
    tab.open(site).check_sliders()
    tab.until(lambda: "λ" in "".join(tab.column("curves.words", "text")))


def test_each_histogram_paints_its_own_ratios_in_its_own_card(tab, site):
    tab.open(f"{site}/?bias=sparsity&phi=1&mu=0.1&step=200", steps=200).press("Export")
    for kind, colour in ("lifetime", LIFETIME), ("population", POPULATION):
        tab.page.get_by_label("Plot").select_option(f"{kind.capitalize()} histogram")
        ratios = pd.read_csv(io.BytesIO(tab.download("CSV")))[f"{kind}_ratio"]
        edges = np.geomspace(0.002, 1, 61)  # 500 examples allow no ratio below 0.002
        shares, centres = np.histogram(ratios.dropna(), edges)[0] / len(ratios), edges[:-1] * 1.053
        heights, level = shares / shares.max(), -0.3 * shares.max()
        screen = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
        for centre, height in zip(centres, heights, strict=True):
            is_painted = screen.getpixel(tab.point(kind, centre, level)) == ImageColor.getrgb(
                colour
            )
            assert is_painted == (height > 0.3) or abs(height - 0.3) < 0.05
        title = tab.page.locator(f'live-text[name="{kind}.title"] b').bounding_box()
        assert abs(title["x"] - tab.point(kind, edges[0], 0)[0]) < 30


def test_pause_step_restart_and_typed_entry(tab, site):
    tab.open(f"{site}/?gibbs_steps=25&batch_size=200").press("Pause")  # slow, so it is not at rest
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
    outline = tab.until(lambda: tab.column("lifetime.outline1", "y"))
    tab.page.get_by_label("Preset").select_option("Plain RBM")
    tab.until(lambda: tab.histogram_mean("lifetime") > 0.2)
    assert np.argmax(tab.column("lifetime.outline1", "y")) == np.argmax(outline)


def test_a_link_sets_names_and_hides(tab, site):
    tab.open(f"{site}/?mu=9&phi=0.2&seed=4&<img src=x onerror=alert(1)>=1&hide=lam,more")
    assert (tab.frame()["mu"], tab.frame()["phi"]) == (0.05, 0.2)
    assert "".join(tab.page.get_by_role("status").all_inner_texts()).count("mu must be") == 1
    assert not tab.page.locator("img").count()
    assert not tab.page.locator(".slider-lam").is_visible()
    tab.press("Share")
    link = tab.until(tab.page.locator("textarea").input_value)
    assert link == f"{site}/?data=digits&mu=0.05&phi=0.2&lam=0.0&seed=4&hide=lam,more"


def test_the_tooltip_of_a_slider_gives_its_value(tab, site):
    tab.open(f"{site}/?mu=0.01")
    assert tab.page.locator(".slider-mu .noUi-tooltip").text_content() == "0.01"


def test_the_scrubber_goes_back_by_mouse_and_keys_and_a_change_there_branches(tab, site):
    end = tab.open(site, steps=400).pause()
    last, scrubber = tab.image("filters.images"), tab.page.get_by_label("Step", exact=True)
    scrubber.click(position={"x": 300, "y": 8})
    tab.until(lambda: tab.frame()["step"] < end / 3 and tab.frame()["status"] == "paused")
    step = tab.frame()["step"]
    scrubber.press("Shift+ArrowRight")
    tab.until(lambda: tab.frame()["step"] == step + 1)
    scrubber.press("ArrowLeft")
    tab.until(lambda: 0 < tab.frame()["step"] < step - 1)
    tab.slide("phi", 0)
    tab.until(
        lambda: tab.column("lifetime.outline1", "y") and tab.page.locator("time-line i").count()
    )
    tab.press("Bring back the other future")
    tab.until(lambda: (tab.frame()["step"], tab.frame()["phi"]) == (end, 0.5))
    assert np.array_equal(tab.image("filters.images"), last)


def test_one_click_copies_the_present_script(tab, site):
    tab.page.context.grant_permissions(["clipboard-read"])
    tab.open(site, steps=20).press("Export")
    for mu in 0.2, 0.3:
        tab.type(tab.page.locator(".typed-mu input"), mu)
        tab.until(lambda mu=mu: tab.frame()["mu"] == mu)
        tab.press("Copy as Python")
        tab.until(lambda mu=mu: f"(mu={mu})" in tab.page.evaluate("navigator.clipboard.readText()"))
    assert Image.open(io.BytesIO(tab.download("PNG"))).width >= 1500


def test_a_run_taken_home_plays_from_disk_with_no_network(tab, site, tmp_path):
    tab.open(site, steps=100).type(tab.page.locator(".typed-phi input"), 0.2)
    tab.train(100)
    tab.press("Export")
    tab.until(lambda: tab.frame()["status"] == "paused")
    step, last = tab.frame()["step"], tab.image("filters.images")
    (file := tmp_path / "run.html").write_bytes(tab.download("Page to take home"))
    assert file.stat().st_size < 5_000_000

    tab.page.context.set_offline(True)
    requests = []
    tab.page.on("request", lambda request: requests.append(request.url))
    tab.open(file.as_uri(), steps=step)
    assert np.array_equal(tab.image("filters.images"), last) and "φ 0.2" in tab.text("changes")
    tab.page.get_by_label("Step", exact=True).press("ArrowLeft")
    tab.until(lambda: tab.frame()["step"] < step)
    tab.page.get_by_label("Step", exact=True).press("Home")
    tab.until(lambda: tab.frame()["step"] == 0)
    tab.press("Play")
    tab.until(lambda: tab.frame()["step"] > 5)
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [file.as_uri()]
