"""The pages, with an autoencoder."""

import re
from pathlib import Path

import numpy as np
import pytest

import explorer
from tests.live.conftest import Room
from tests.live.screens.test_screens import table

SMALL = "data=bars&family=autoencoder&mu=0.1"


def test_choosing_a_model_keeps_the_moved_sliders_and_can_be_undone(room):
    visitor = room.visit(query="data=bars&mu=0.1").wait()
    rbm = visitor.weights.copy()
    visitor.do("family", "autoencoder")
    assert "family=autoencoder" in visitor.query
    assert (visitor.value("mu"), visitor.value("phi")) == (0.1, 0.2)
    assert visitor.parts["family.holder"] == {"shows": "autoencoder"}
    assert "There is no setting" in visitor.do("momentum", 0.3).text("notice")
    assert visitor.do("undo").value("family") == "rbm"
    np.testing.assert_array_equal(visitor.weights, rbm)
    assert "Bias domain must be" in visitor.do("bias", "none").text("notice")


def test_the_page_asks_and_offers_only_what_the_autoencoder_has(room):
    visitor = room.visit(query=f"{SMALL}&bias=sparsity").wait()
    assert "(1 of 3)" in visitor.text("prompt") and "φ needs the bias" in visitor.text("status")
    visitor.do("drawer", "Your data").drop("few.csv", b"a,b,c\n1,2,3\n3,1,0\n2,2,1\n")
    assert not visitor.parts["read.visible.box"]["visible"]
    assert "visible" not in visitor.text("understood")
    assert visitor.do("family", "rbm").parts["read.visible.box"]["visible"]


def test_a_steered_run_is_replayed_saved_and_opened_exactly(room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visitor = room.visit(query=f"{SMALL}&bias=sparsity").wait().do("bias", "both")
    last, end = visitor.weights.copy(), visitor.facts["step"]
    np.testing.assert_array_equal(visitor.do("seek", 30).do("seek", end).weights, last)

    content = visitor.do("drawer", "Export").download("take-home", ".rbm")
    exec(visitor.value("script.text"), {})
    replayed = explorer.load("replayed.rbm")
    np.testing.assert_array_equal(replayed._record.state.parameters, last)
    np.testing.assert_allclose(
        table(visitor, "Filters").iloc[:, 1:], replayed.components_, atol=1e-5
    )
    for plot in visitor.options("plot"):
        assert len(table(visitor, plot)) > 1

    other = room.visit(query="data=bars").wait().drop("model.rbm", content)
    assert (other.value("family"), other.value("mu")) == ("autoencoder", 0.1)


def test_compare_counts_the_units_that_top_k_loses():
    visitor = Room(budget=100).visit("compare", "preset=autoencoders").wait()
    titles = [visitor.text(f"{letter}.title") for letter in "abcd"]
    assert ["Autoencoder" in title for title in titles] == [True, True, True, False]
    assert "RBM" in titles[3]
    top_k, both = (re.search(r"(\d+)\D+dead", visitor.text(f"{x}.figures")) for x in "ac")
    assert int(top_k[1]) > 100 and (not both or int(both[1]) < 25)


def test_a_map_of_autoencoders_opens_its_run(room, monkeypatch):
    monkeypatch.setattr("explorer.live.screens.map.STEPS", 10)
    visitor = room.visit("map", "family=autoencoder").wait()
    assert (visitor.value("x"), visitor.value("y")) == ("mu", "lam")
    assert "25 of 25" in visitor.text("progress")


@pytest.mark.parametrize("pattern", [r"""[=!]= ["']autoencoder\b""", r"isinstance\(.*Autoencoder"])
def test_nothing_asks_whether_it_has_an_autoencoder(pattern):
    sources = Path(explorer.__file__).parent.rglob("*.py")
    assert [path for path in sources if re.search(pattern, path.read_text(encoding="utf-8"))] == []
