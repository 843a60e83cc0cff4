"""Every plot can be exported, and an export that fails costs nothing else."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from explorer.live.screens.catalogue import SCREENS
from tests.drawn import clipped_texts
from tests.live.conftest import BARS, Room
from tests.live.test_properties import room as quick_room  # noqa: F401

LONG_NAME = rf"$\oops$ {'a long name for a table ' * 6}.csv"
VISITS = [
    *(("explore", f"data={data}") for data in ("digits", "bars", "colour")),
    ("explore", "a table"),
    ("explore", "family=autoencoder&data=photos"),
    ("concepts", ""),
    *(("algorithm", f"part={part}") for part in ("update", "draw", "dream")),
    *(("compare", f"data=bars&preset={preset}") for preset in ("penalties", "autoencoders")),
    ("map", ""),
    ("deep", ""),
    *(
        ("recording", f"question={question}")
        for question in ("assemblies", "reactivation", "selectivity", "population")
    ),
]


def on_a_table(room):
    rows = "\n".join(f"{n % 3},{n % 5},{n % 7}.5" for n in range(60))
    visitor = room.visit(query=BARS).wait().do("drawer", "Your data")
    return visitor.drop(LONG_NAME, f"a,b,c\n{rows}".encode()).do("use-upload")


def check_export(visitor, file_format, saved_figures):
    content = visitor.download("export", file_format)
    if file_format == "csv":
        assert pd.read_csv(io.BytesIO(content)).select_dtypes("number").size
        return
    assert clipped_texts(saved_figures.pop()) == []
    if file_format == "png":
        assert np.asarray(Image.open(io.BytesIO(content)).convert("L")).std() > 5
    elif file_format == "svg":
        assert ElementTree.fromstring(content).tag.endswith("svg")
    else:
        assert content.startswith(b"%PDF") and content.rstrip().endswith(b"%%EOF")


def test_the_visits_cover_every_page_that_has_plots():
    assert {page for page, _ in VISITS} == set(SCREENS) - {
        "results",
        "learn",
    }  # they have no Export


@pytest.mark.slow
@pytest.mark.usefixtures("haste")
@pytest.mark.parametrize(("page", "query"), VISITS)
def test_every_plot_in_every_format(quick_room, page, query, saved_figures):  # noqa: F811
    visitor = on_a_table(quick_room) if query == "a table" else quick_room.visit(page, query).wait()
    if page == "explore":
        visitor.do("step", 100)  # so that the curves have points
    visitor.do("drawer", "Export")
    for _ in ["plain", "pinned"] if page == "explore" else ["plain"]:
        assert visitor.options("plot")
        for plot in visitor.options("plot"):
            for file_format in "pdf", "svg", "png", "csv":
                check_export(visitor.send("plot", plot), file_format, saved_figures)
        if page == "explore":
            visitor.do("pin").do("phi" if "family" not in query else "lam", 0.1).do("step", 50)


@pytest.mark.parametrize("file_format", ["pdf", "svg", "png"])
def test_a_histogram_with_a_legend_names_each_run_whole(room, file_format, saved_figures):
    visitor = on_a_table(room).do("pin")
    visitor.do("drawer", "Export").send("plot", "lifetime").download("export", file_format)
    [figure] = saved_figures
    this_run, pinned = (" ".join(text.get_text().split()) for text in figure.legends[0].get_texts())
    assert this_run == "this run" and r"$\oops$ a long name" in pinned and "step 200" in pinned
    assert clipped_texts(figure) == []


@pytest.mark.parametrize(
    ("broken", "command"),
    [
        ("explorer.live.files.installed.InstalledFiles.draw", ("export", "png")),
        ("explorer.live.files.installed.InstalledFiles.take_home", ("take-home", ".gif")),
        ("explorer.live.screens.components.inspector.describe_run", ("export", "csv")),
    ],
)
def test_an_export_that_fails_says_so_and_the_run_goes_on(broken, command, monkeypatch, caplog):
    monkeypatch.setattr(broken, lambda *_: 1 / 0)
    room = Room(budget=10**9)
    visitor = room.visit(query=BARS).send(*command)
    room.until(lambda: "could not be made" in visitor.text("notice"))
    step = visitor.facts["step"]
    room.until(lambda: visitor.facts["step"] > step + 20)
    assert "Restart" not in visitor.text("notice") and visitor.facts["status"] == "training"
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError]
