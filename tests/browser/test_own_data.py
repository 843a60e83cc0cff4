"""Load, train, export a figure, run the copied script, get the same weights."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import explorer

MARKUP = "<img src=x onerror=alert(1)>"


def photo_folder(folder, digits):
    for number in range(60):
        (home := folder / "photos" / f"class {digits.labels[number]}").mkdir(
            parents=True, exist_ok=True
        )
        image = Image.fromarray((255 * digits.examples[number]).astype("u1").reshape(28, 28))
        image.resize((80 + number, 90)).convert("RGB").save(home / f"{number}.jpg")
    (home / ".DS_Store").write_bytes(b"\0")
    return shutil.make_archive(folder / "photos", "zip", folder, "photos"), "60 images of 32×32"


def spike_counts(folder, digits):
    counts = pd.DataFrame(
        np.random.default_rng(0).poisson(2, (200, 12)), columns=[MARKUP, *"abcdefghijk"]
    )
    counts.to_excel(folder / "spikes.xlsx", startrow=2)
    return folder / "spikes.xlsx", "Raw activity ratios"


def labelled_csv(folder, digits):
    pixels = pd.DataFrame((255 * digits.examples[:300]).astype(int)).add_prefix("pixel")
    pixels.assign(Label=[f"{MARKUP}{n}" for n in digits.labels[:300]]).to_csv(
        folder / "my digits.csv", sep=";"
    )
    return folder / "my digits.csv", "300 images of 28×28, 10 classes"


def drop(tab, path):
    if not tab.page.locator("input[type=file]").count():
        tab.press("Your data")
    tab.page.locator("input.filepond--browser").set_input_files(path)


def copied_scripts_model(tab, folder):
    tab.press("Copy as Python")
    script = tab.until(tab.page.locator("textarea").input_value)
    (folder / "downloaded.rbm").write_bytes(tab.download("Download model"))
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    replayed, downloaded = (
        explorer.load(folder / name) for name in ("replayed.rbm", "downloaded.rbm")
    )
    np.testing.assert_array_equal(replayed.components_, downloaded.components_)
    return replayed, script


@pytest.mark.parametrize("make", [photo_folder, spike_counts, labelled_csv])
def test_from_a_file_to_a_figure_and_a_script(tab, site, tmp_path, digits, make):
    path, understood = make(tmp_path, digits)
    drop(tab.open(site), path)
    tab.until(lambda: understood in tab.text("understood"))
    assert not tab.page.locator("img").count()
    tab.press("Train on this")
    tab.until(
        lambda: (
            "own=" in tab.page.url
            and "of 500" not in tab.page.locator("text=held-out").inner_text()
        )
    )
    tab.slide("mu", 0.8)
    tab.until(lambda: tab.frame()["mu"] > 0.1)
    if make is spike_counts:
        assert tab.column("filters.names", "text")[:2] == [MARKUP[:13] + "…", "a"]
    tab.press("Export")
    assert tab.download("PDF").startswith(b"%PDF")
    model, script = copied_scripts_model(tab, tmp_path)
    assert "set_params(mu=" in script
    assert model.n_steps_ > 0


def test_a_saved_model_goes_on_from_its_step(tab, site, tmp_path, digits):
    saved = explorer.SparseRBM(20, mu=0.1, holdout=0.1).advance(digits, 77)
    explorer.save(saved, tmp_path / "mine.rbm")
    drop(tab.open(site), tmp_path / "mine.rbm")
    tab.until(lambda: (tab.frame()["step"], tab.frame()["mu"]) == (77, 0.1))
    tab.press("Play")
    tab.train(20)
    tab.press("Export")
    assert "explorer.load('mine.rbm')" in copied_scripts_model(tab, tmp_path)[1]


def test_a_bad_file_is_explained_can_be_corrected_and_stops_nothing(tab, site, tmp_path):
    (tmp_path / "gap.csv").write_text("a,b,c\n1,2,3\n4,,6\n5,1,0\n")
    drop(tab.open(site), tmp_path / "gap.csv")
    tab.until(lambda: "gap.csv, row 3, column 2" in tab.text("understood"))
    tab.type(tab.page.get_by_label("Leave out columns"), "b")
    tab.until(lambda: "3 examples of 2 features" in tab.text("understood"))
    tab.page.get_by_label("Examples are").select_option("columns")
    tab.until(lambda: "2 examples of 3 features" in tab.text("understood"))

    (tmp_path / "broken.rbm").write_bytes(b"PK")
    drop(tab, tmp_path / "broken.rbm")
    tab.until(lambda: "broken.rbm is damaged" in tab.text("understood"))
    for name in "a.png", "b.png":
        (tmp_path / name).write_bytes(bytes(1_200_000))
    drop(tab, [tmp_path / "a.png", tmp_path / "b.png"])
    tab.until(lambda: "up to 2 MB" in tab.text("understood"))
    assert tab.frame()["status"] != "stopped"


@pytest.mark.parametrize("width", [820, 1366])
def test_every_field_of_a_drawer_is_in_the_window_and_shows_its_value(tab, site, tmp_path, width):
    def check_fields():
        for field in tab.page.locator(".bk-input").filter(visible=True).all():
            box = field.bounding_box()
            assert box["x"] + box["width"] <= width
            assert field.evaluate("field => field.selectedIndex") != -1

    tab.page.set_viewport_size({"width": width, "height": 900})
    tab.open(site).press("Pause")
    tab.press("More settings…")
    tab.page.get_by_label("Show example").wait_for()
    check_fields()
    path, understood = spike_counts(tmp_path, None)
    drop(tab, path)
    tab.page.get_by_text(understood).wait_for()
    check_fields()
