"""A picture has one name: in its frames, in its page's layout and in Export."""

import random
import re

import pytest
from bokeh.document import Document
from bokeh.models import Div, Plot

from explorer.live.files.lesson import read_lesson
from explorer.live.screens.catalogue import ROUTES, SCREENS
from explorer.ui.pages.catalogue import PAGES, first_words
from explorer.ui.pages.learn import learn
from explorer.ui.shell.page import layout
from tests.live.commands import SMALL, plausible
from tests.live.test_properties import room  # noqa: F401

FOR_SCRIPTS = {"address", "drawer", "enlarged", "facts", "leave", "state", "upload"}
# Two are for its script. The others are every page's, and it has no bar for them.
IN_THE_LESSON = {"lesson", "explore-link", "drawer.holder", "redo", "replaced", "undo"}


@pytest.mark.parametrize("page", SCREENS)
def test_a_frame_names_only_parts_that_its_page_has(room, page):  # noqa: F811
    whole = learn() if page == "learn" else layout(PAGES[page](), is_served=True)
    models = whole.get_root(Document()).references()
    names = {model.name for model in models} | FOR_SCRIPTS
    names |= {tag.get("part") for model in models for tag in model.tags if isinstance(tag, dict)}
    html = " ".join(model.text for model in models if isinstance(model, Div))
    html += first_words(page, read_lesson(), ROUTES)
    names |= IN_THE_LESSON if page == "learn" else set()
    names |= {*re.findall('name="(.+?)"', html), *["seek", "seek.marks"] * ("<time-line" in html)}
    plots = {model.name for model in models if isinstance(model, Plot)}

    dice, visitor = random.Random(0), room.visit(page, SMALL[page]).wait()
    if "Your data" in visitor.screen.drawers:
        visitor.do("drawer", "Your data").drop("few.csv", b"a,b,c\n1,2,3\n3,1,0\n2,2,1\n")
    for command in [*(("drawer", name) for name in visitor.screen.drawers), ("drawer", "")]:
        visitor.do(*command)
    for _ in range(40):
        assert {name.partition(":")[0] for name in visitor.screen.exports()} <= plots
        visitor.send(*plausible(dice, visitor.page))
    assert set(visitor.parts) - names == set()
    assert set(visitor.screen.enlargeable) <= plots
