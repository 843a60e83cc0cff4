"""Load, train, export a figure, run the copied script, get the same weights."""

import subprocess
import sys

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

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
    return folder / "photos", "60 images of 32×32, 10 classes"


def spike_counts(folder, digits):
    counts = pd.DataFrame(
        np.random.default_rng(0).poisson(2, (200, 12)), columns=[MARKUP, *"abcdefghijk"]
    )
    counts.to_excel(folder / "spikes.xlsx", startrow=2)
    return folder / "spikes.xlsx", "Raw activity ratios"


def drop(tab, path, kind=0):
    """`kind` is 1 for a folder."""
    if not tab.page.locator("drop-zone").count():
        tab.press("Your data")
    tab.page.locator("drop-zone input").nth(kind).set_input_files(path)


def test_from_files_to_a_model_and_a_script(tab, site, tmp_path, digits):
    folder, understood = photo_folder(tmp_path, digits)
    drop(tab.open(site), folder, kind=1)
    tab.until(lambda: understood in tab.text("understood"))
    path, understood = spike_counts(tmp_path, digits)
    drop(tab, path)
    tab.until(lambda: understood in tab.text("understood"))
    assert MARKUP in tab.text("understood") and not tab.page.locator("img").count()
    tab.type(tab.page.get_by_label("Leave out"), "k")
    tab.until(lambda: "200 examples of 11 features" in tab.text("understood"))
    tab.press("Train on this")
    tab.until(lambda: "own=" in tab.page.url and tab.column("filters.names", "text"))
    tab.slide("mu", 0.8)
    tab.until(lambda: tab.frame()["mu"] > 0.1)

    tab.press("Export")
    (tmp_path / "downloaded.rbm").write_bytes(tab.download("Download model"))
    tab.press("Copy as Python")
    subprocess.run(
        [sys.executable, "-c", tab.page.locator("textarea").input_value()], cwd=tmp_path, check=True
    )
    replayed, downloaded = (
        explorer.load(tmp_path / f"{n}.rbm") for n in ("replayed", "downloaded")
    )
    np.testing.assert_array_equal(replayed.components_, downloaded.components_)

    page = tab.download("Page to take home")
    (tmp_path / "run.html").write_bytes(page)
    tab.open((tmp_path / "run.html").as_uri())
    assert tab.column("filters.names", "text")[0] == "<img…ror=alert(1)>"
    assert not tab.page.locator("img").count()


def test_a_file_in_many_pieces_arrives_whole_and_a_larger_one_is_refused_in_sight(
    tab, site, tmp_path
):
    values = np.zeros((400, 500))
    values[-1, -1] = 77
    np.save(tmp_path / "pieces.npy", values)
    drop(tab.open(site), tmp_path / "pieces.npy")
    tab.until(lambda: "0 to 77" in tab.text("understood"))
    (tmp_path / "large.npy").write_bytes(bytes(2_500_000))
    drop(tab, tmp_path / "large.npy")
    expect(tab.page.get_by_text("2.5 MB is too large")).to_be_in_viewport(ratio=1)


def test_a_role_is_chosen_in_its_menu_and_the_first_click_after_typing_trains(tab, site, tmp_path):
    random = np.random.default_rng(0)
    spikes = pd.DataFrame(random.integers(1, 3, (400, 2)), columns=["Channel", "Unit"])
    spikes.assign(Timestamp=random.uniform(0, 20, 400)).to_csv(tmp_path / "rat.csv", index=False)
    drop(tab.open(site), tmp_path / "rat.csv")
    tab.until(lambda: "“Bin width, s” to 0.025" in tab.text("understood"))
    tab.type(tab.page.get_by_label("Bin width"), "0.1")
    tab.until(lambda: "2 units by 'Unit', but 4" in tab.text("understood"))
    (menu := tab.page.get_by_label("Role of Channel")).focus()
    menu.select_option("unit")
    tab.until(lambda: "200 bins of 100 ms, 4 units" in tab.text("understood"))
    expect(menu).to_be_focused()
    expect(tab.page.get_by_label("Unit columns")).to_have_value("Channel, Unit")

    tab.page.get_by_label("Leave out").fill("1-1")
    tab.page.get_by_role("button", name="Train on this").click(delay=400)
    tab.until(lambda: "own=" in tab.page.url)
    tab.until(lambda: tab.column("filters.names", "text") == ["1-2", "2-1", "2-2"])
