"""The Explore page: one run, its sliders and its live plots."""

from typing import Any

import panel as pn
from panel.viewable import Viewable

from explorer.live.presets import BUILT_IN, CUSTOM, PRESETS
from explorer.live.screens.components.inspector import NETWORK, PARTS, STATES
from explorer.live.screens.explore import MODES
from explorer.runs.families.family import Family
from explorer.runs.families.rbm import Recipe
from explorer.ui.shell.drawers import data_drawer, export_drawer
from explorer.ui.shell.page import Page, Pieces, play_buttons, progress, timeline
from explorer.ui.style import DOCKED_FIRST, NOTEBOOK, OWN_HEIGHT, TABLET, panel_card, row, text
from explorer.ui.views.run_cards import run_cards, status
from explorer.ui.widgets import (
    IN_A_DRAWER,
    bare_slider,
    button,
    by_family,
    copying,
    counter,
    family_select,
    field,
    hideable,
    select,
    slider,
    tagged,
    text_box,
    tick_box,
    toggle,
)

_KINDS = (
    "A table (CSV, TSV, xlsx), an array (npy, npz, mat, HDF5, safetensors, IDX), spike times "
    "(also NWB or phy), a folder or zip of images, or a saved .rbm model."
)
# Saves a line, so that the controls fit a projector's height.
_LABEL_BESIDE = """
.bk-input-group { flex-direction: row; align-items: center; gap: 8px; }
.bk-input { font-size: inherit; }
"""


def explore(is_served: bool = True) -> Page:
    more = button(
        "More settings…",
        "drawer",
        "More settings",
        margin=(2, 0, 0, 0),
        sizing_mode="stretch_width",
    )
    # Controls start as the default run has them, since each change lays the page out again.
    topography = bare_slider(Recipe.settings()["topography"], "Topography")
    topography.visible = False
    controls = panel_card(
        "controls",
        hideable("preset", row(select("Preset", "preset", [*PRESETS, CUSTOM]))),
        hideable("preset", row(hideable("family", family_select(stylesheets=[_LABEL_BESIDE])))),
        row(
            hideable("data", select("Data", "data", list(BUILT_IN))),
            by_family(_menus, styles={"flex": "1 1 0", "min-width": "0"}),
        ),
        by_family(_sliders, styles=OWN_HEIGHT, css_classes=[DOCKED_FIRST]),
        hideable("more", row(tagged(topography, "topography.slider"))),
        hideable("more", row(text("A change"), toggle("change", MODES))),
        hideable("more", more),
        is_docked=True,
    )
    tools = (
        button("Pin", "pin"),
        toggle("states", STATES),
        toggle("view", ["filters", NETWORK, PARTS]),
    )
    cards = run_cards(controls, is_tapped=True, tablet_when=TABLET if is_served else NOTEBOOK)
    other_future = button("Bring back the other future", "other-future", visible=False)
    return Page(
        "explore",
        "Drag a slider, and watch the histograms follow. Click a filter, row or column's margin.",
        [*play_buttons(), *tools, progress()],
        [cards, timeline(other_future), status()],
        {
            "Your data": data_drawer(_KINDS, "Train on this") if is_served else [],
            "Export": _export(),
            "More settings": _more(),
        },
    )


def _menus(family: Family[Any]) -> Viewable:
    return row(*(hideable(name, field(family.settings[name])) for name in family.menus))


def _sliders(family: Family[Any]) -> Viewable:
    sliders = (hideable(name, slider(family.settings[name])) for name in family.recipe.sliders())
    return pn.Column(*sliders, sizing_mode="stretch_width", margin=0, styles=OWN_HEIGHT)


def _export() -> Pieces:
    code = text_box("script.text", "The script", rows=8)
    files = {
        "Download model": ".rbm",
        "Table of units": ".csv",
        "Page to take home": ".html",
        "GIF": ".gif",
    }
    buttons = [button(label, "take-home", suffix, align="end") for label, suffix in files.items()]
    copy = copying(button("Copy as Python", "script", align="end"), code)
    examples = tick_box(
        "Put my own examples in that page", "own-examples", align="end", visible=False
    )
    buttons.insert(3, examples)
    return [*export_drawer(*buttons, copy), tagged(row(code), "script.row")]


def _more() -> Pieces:
    meanings = '<live-text name="meanings"></live-text>'
    about = f"<details><summary>What these mean</summary>{meanings}</details>"
    return [
        by_family(_other_settings, styles=OWN_HEIGHT),
        text(about, "summary { padding: 4px 0; cursor: pointer; }"),
    ]


def _other_settings(family: Family[Any]) -> Viewable:
    fields = [
        field(setting, **IN_A_DRAWER)
        for name, setting in family.settings.items()
        if not setting.slider and name not in family.menus
    ]
    choosers = [counter(f"Show {name}", name, **IN_A_DRAWER) for name in ("unit", "example")]
    return row(*fields, *choosers, flex_wrap="wrap")
