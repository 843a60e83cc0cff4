"""The browser's host, on this Python. tests/scripts/core.test.js runs it under Pyodide."""

import json
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest

from explorer.engine.backend import FORMULAS
from explorer.engine.rbm.training import Trainer
from explorer.live.browser.files import packed, unpacked
from explorer.live.browser.session import BrowserSession
from explorer.live.files.installed import InstalledFiles
from explorer.live.protocol import unpack
from explorer.live.references import NAMED_SETS

INSTALLED = InstalledFiles(bytes)


@cache
def prepared(id):
    return packed(INSTALLED.named_set(*NAMED_SETS[id]))


class Tab:
    def __init__(self, slots, page="explore", budget=300, **hello):
        self.slots, self.parts, self.files = slots, {}, {}
        kept = [each for each in slots.values() if each]
        self.session = BrowserSession(
            FORMULAS, prepared, self._show, kept, slots.__setitem__, budget
        )
        self.session.arrive(0, json.dumps({"page": page, **hello}))
        self.send("resume")

    def _show(self, number, message):
        if "file" in (message := unpack(message)):
            self.files[message["file"]] = self.files.get(message["file"], b"") + message["piece"]
        else:
            self.parts |= message["parts"]
            self.session.hear(b'["next", null, 0]')

    def send(self, name, value=None):
        self.session.hear(json.dumps([name, value, 1]).encode())
        while self.session.turn() is not None:
            pass
        return self


def test_prepared_data_keeps_every_bit(digits):
    again = unpacked(prepared("digits"))
    assert again.examples.tobytes() == digits.examples.tobytes()
    assert np.array_equal(again.labels, digits.labels) and again.source == "digits"


def test_a_reload_goes_on_from_a_keyframe(monkeypatch):
    before, steps, update = Tab({}, query="data=bars", budget=620), [], Trainer._update
    monkeypatch.setattr(Trainer, "_update", lambda *given: steps.append(update(*given)))
    after = Tab(before.slots, how="reload", state=before.parts["state"]["value"])
    assert after.parts["filters.images"] == before.parts["filters.images"]
    assert len(steps) == 620 - 500


def test_a_reload_keeps_a_change_from_the_first_frame_that_shows_it(monkeypatch):
    # No timer may save the change, however slow this machine is.
    monkeypatch.setattr("explorer.live.connection.STATE_INTERVALS", (1000, 1000))
    before = Tab({}, query="data=bars&phi=0.5", budget=2000)
    before.session.hear(b'["play", null, 2]')
    before.session.hear(b'["phi", 0.1, 3]')
    while before.parts["facts"]["phi"] != 0.1:
        before.session.turn()
    assert before.parts["facts"]["status"] == "training"

    after = Tab(before.slots, how="reload", state=before.parts["state"]["value"])
    assert (after.parts["facts"]["phi"], after.parts["facts"]["steered_at"]) == (0.1, 2000)


def test_the_browser_exports_svg_and_csv_and_leaves_the_rest_to_the_installed_program():
    tab = Tab({}, query="data=bars", budget=20).send("drawer", "Export").send("plot", "raster")
    for command in ("export", "pdf"), ("take-home", ".gif"):
        assert "installed program" in tab.send(*command).parts["notice"]["html"]
    assert list(tab.send("export", "csv").send("export", "svg").files) == [
        "raster.csv",
        "raster.svg",
    ]


@pytest.mark.parametrize("page", ["explore", "concepts", "compare"])
def test_each_export_has_its_texts_and_the_numbers_of_the_installed_program(page):
    tab = Tab({}, page, 60, query="data=bars" * (page != "concepts")).send("mu", 0.2)
    files = tab.session._scheduler.services.host.files
    for picture in tab.session._scheduler.workspace("tab").page.screen.exports().values():
        here = files.draw(picture, "csv", None)
        assert here == INSTALLED.draw(picture, "csv", None) and here.count(b"\n") > 1

        svg, printed = ElementTree.fromstring(files.draw(picture, "svg", None)), picture.for_print()
        written = " ".join(" ".join(svg.itertext()).split())
        axes = filter(None, [printed.design.x, printed.design.y])
        labels = [axis.full_label or axis.label for axis in axes]
        for text in [*printed.title_lines(), *printed.legend().values(), *labels]:
            assert text in written


def test_a_reload_keeps_a_finished_map(monkeypatch):
    monkeypatch.setattr("explorer.live.screens.map.STEPS", 5)
    before = Tab({}, "map")
    monkeypatch.delattr(Trainer, "_update")
    after = Tab(before.slots, "map", how="reload", state=before.parts["state"]["value"])
    assert after.parts["map.images"] == before.parts["map.images"]


def test_dropped_files_are_kept_in_a_form_that_names_no_class_of_ours():
    before, table = Tab({}, query="data=bars", budget=20), b"a,b,c\n1,2,3\n3,1,0\n2,2,1\n"
    before.send("upload", [["few.csv", len(table)]])
    before.session.hear(b'["upload.piece", null, 1]\n' + table)
    before.send("use-upload")
    dropped = {name: kept for name, kept in before.slots.items() if name.startswith("dropped")}
    assert dropped and not any(b"explorer" in kept for kept in dropped.values())
    after = Tab(dropped, how="reload", state=before.parts["state"]["value"])
    assert after.parts["filters.bars"] == before.parts["filters.bars"]
