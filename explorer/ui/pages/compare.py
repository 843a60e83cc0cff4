"""The Compare page: up to four runs side by side."""

from typing import Any

import panel as pn

from explorer.live.presets import BUILT_IN, COMPARISONS, CUSTOM
from explorer.live.screens.compare import COUNTS, LETTERS
from explorer.pictures.bank import BANK
from explorer.pictures.histogram import KINDS, histogram_design
from explorer.runs.families.family import Family
from explorer.ui.shell.page import Page, Pieces, play_buttons, progress, timeline
from explorer.ui.style import OWN_HEIGHT, enlargeable, grid, live_text, panel_card, row, text
from explorer.ui.views.plot import Canvas
from explorer.ui.widgets import (
    IN_A_DRAWER,
    INLINE,
    button,
    by_family,
    family_select,
    field,
    hideable,
    select,
    slider,
    tagged,
)

_GUIDE = (
    "Same seed, same batches, same axes. Compare how wide the histograms are, "
    "not only where they sit."
)


def compare() -> Page:
    choices = {
        "preset": {title: name for name, (title, _) in COMPARISONS.items()} | {CUSTOM: CUSTOM},
        "data": {name: name for name in BUILT_IN},
        "runs": {f"{count} run{'s' * (count != '1')}": count for count in COUNTS},
    }
    selects = [
        hideable("preset", select("", name, each, **INLINE)) for name, each in choices.items()
    ]
    cards = grid(
        *map(_column, range(len(LETTERS))),
        wide="minmax(0, 1fr) / none; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr)",
        tablet="480px / repeat(2, minmax(0, 1fr)); grid-auto-flow: row; grid-auto-rows: 480px",
        phone="480px / minmax(0, 1fr)",
    )
    tools = [*selects, *play_buttons(), progress()]
    return Page("compare", _GUIDE, tools, [cards, timeline()], {"Edit": _editor()})


def _column(place: int) -> pn.Column:
    letter = LETTERS[place]
    # Room for two lines, so that the plots of all columns are level.
    title = live_text(f"{letter}.title", styles={"min-height": "2.9em"})
    column = panel_card(
        "auto",
        row(title, hideable("edit", button("Edit", "edit", place))),
        enlargeable(Canvas(f"{letter}.filters", BANK).plot),
        *(
            enlargeable(Canvas(f"{letter}.{kind}", histogram_design(kind), has_heading=False).plot)
            for kind in KINDS
        ),
        live_text(f"{letter}.figures"),
    )
    return tagged(column, f"{letter}.card")


def _editor() -> Pieces:
    return [by_family(_settings, styles=OWN_HEIGHT)]


def _settings(family: Family[Any]) -> pn.Column:
    settings = [family.settings[name] for name in family.regularisers]
    sliders = [slider(each) for each in settings if each.slider]
    for each in sliders:
        each.styles = {"flex": "1 1 18em"}
    others = [field(each, **IN_A_DRAWER) for each in settings if not each.slider]
    words = "<small>A change starts every run again, so that they stay comparable.</small>"
    note = text(words, styles={"flex": "1 1 16em"}, align="end")
    title = live_text("edit.title", sizing_mode=None, styles={"order": "-2"})
    return pn.Column(
        row(title, *sliders, gap="0 20px", flex_wrap="wrap"),
        row(family_select(**IN_A_DRAWER), *others, note, flex_wrap="wrap"),
        sizing_mode="stretch_width",
        margin=0,
        styles=OWN_HEIGHT,
    )
