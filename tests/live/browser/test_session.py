"""The browser's host, on this Python. tests/scripts/core.test.js runs it under Pyodide."""

import json
from functools import cache

import numpy as np
import pytest

from explorer.engine.backend import FORMULAS
from explorer.engine.rbm.training import Trainer
from explorer.figures.tables import TABLES
from explorer.live.browser.prepared import packed, unpacked
from explorer.live.browser.session import BrowserSession
from explorer.live.files.installed import InstalledFiles
from explorer.live.files.printing import PLATES
from explorer.live.history.sources import NAMED_SETS
from explorer.live.protocol import unpack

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


def test_png_is_left_to_the_page_and_print_to_the_installed_program():
    tab = Tab({}, query="data=bars", budget=20).send("drawer", "Export").send("plot", "raster")
    assert tab.send("export", "png").parts["picture"]["plots"] == ["raster"]
    for command in ("export", "pdf"), ("export", "svg"), ("take-home", ".gif"):
        assert "rbm-explorer serve" in tab.send(*command).parts["notice"]["html"]
    assert list(tab.send("export", "csv").files) == ["raster.csv"]


@pytest.mark.parametrize("page", ["explore", "concepts", "compare"])
def test_each_csv_is_that_of_the_installed_program(page):
    tab = Tab({}, page, 60, query="data=bars" * (page != "concepts")).send("mu", 0.2)
    for printable in tab.session._scheduler.workspace("tab").page.screen.printables().values():
        figure = printable.figure()
        here = tab.session._scheduler.services.host.files.draw(figure, "csv", None)
        assert here == INSTALLED.draw(figure, "csv", None) and here.count(b"\n") > 1


def test_every_figure_but_a_recordings_has_its_table():
    recordings = {kind for kind, draw in PLATES.items() if "recordings" in draw.__module__}
    assert set(PLATES) - recordings - {"answer"} == set(TABLES)
