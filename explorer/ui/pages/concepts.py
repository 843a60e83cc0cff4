"""The Concepts page: the paper's Figure 2, by hand."""

from explorer.live.screens.concepts import GRIDS, INKS
from explorer.markup import fraction, math
from explorer.pictures.toy_grid import LARGE_TOY_GRID, TARGET_CURVE, TOY_GRID
from explorer.runs.families.rbm import Recipe
from explorer.ui.shell.page import Page
from explorer.ui.style import DOCK, card, grid, live_text, panel_card, row, text
from explorer.ui.views.plot import Canvas
from explorer.ui.widgets import button, counter, hideable, select, slider, toggle

_WIDE = """'controls grid first second' minmax(0, 1.25fr)
    'controls grid worked curve' minmax(0, 1fr)
    / 20em minmax(0, 1.5fr) repeat(2, minmax(0, 1fr))"""
_TABLET = (
    "'controls grid' 430px 'worked curve' 260px 'first second' 360px / repeat(2, minmax(0, 1fr))"
)
_PHONE = f"""'grid' 360px 'worked' 190px 'curve' 220px 'first' 360px 'second' 360px
    'controls' {DOCK} / minmax(0, 1fr)"""
_GUIDE = (
    "Click or paint the grid. A row's ratio says how selective that unit is, and a column's how "
    "sparse that example's code is. Lower is more so. Can you lower one and not the other?"
)
_TIES = (
    "Ranking looks only at the order, and gives every cell a target, even a silent one. Equal "
    "cells share their targets. That is why ranking an ideal grid raises its ratios."
)


def concepts() -> Page:
    controls = panel_card(
        "controls",
        hideable("grid", select("Grid", "preset", {title: name for name, title in GRIDS.items()})),
        row(text("Paint with"), toggle("ink", list(INKS)), margin_top="8px"),
        row(
            counter("Unit (row)", "unit"),
            counter("Example (column)", "example"),
        ),
        button("Flip that cell", "flip", margin=(4, 0, 12, 0), sizing_mode="stretch_width"),
        hideable("mu", slider(Recipe.settings()["mu"])),
        text(f"<small>{_TIES}</small>"),
        is_docked=True,
    )
    equation = math(f"<i>a</i> = {fraction('(mean of <i>x</i>)²', 'mean of <i>x</i>²')}")
    cards = grid(
        controls,
        Canvas("grid", LARGE_TOY_GRID).send_taps().add_brush().in_card(),
        Canvas("first", TOY_GRID).in_card(),
        Canvas("second", TOY_GRID).in_card(),
        card(
            "worked",
            text(f"<p><b>Activity ratio</b> <small>(Eq. 12)</small><br>{equation}</p>"),
            live_text("worked"),
        ),
        Canvas("curve", TARGET_CURVE).in_card(),
        wide=_WIDE,
        tablet=_TABLET,
        phone=_PHONE,
    )
    return Page("concepts", _GUIDE, [], [cards])
