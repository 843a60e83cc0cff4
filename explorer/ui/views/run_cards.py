"""The plots of one run, for the Explore page and for a run that is taken home."""

import panel as pn
from panel.viewable import Viewable

from explorer.markup import coloured
from explorer.pictures import LIFETIME, POPULATION
from explorer.ui.style import DOCK, RULE, card, grid, live_text, row, text
from explorer.ui.views.bank import bank
from explorer.ui.views.curves import LEGEND, curves
from explorer.ui.views.histogram import histogram
from explorer.ui.views.raster import raster

_WIDE = """'controls filters raster raster raster' minmax(0, 1.55fr)
    'controls detail lifetime population curves' minmax(0, 1fr)
    / 20em minmax(0, 1.4fr) repeat(3, minmax(0, 1fr))"""
_TABLET = """'controls filters' 340px 'controls detail' 190px 'raster raster' 300px
    'lifetime population' 180px 'curves curves' 180px / repeat(2, minmax(0, 1fr))"""
_PHONE = f"""'filters filters' 350px 'detail detail' 160px 'raster raster' 280px
    'lifetime population' 180px 'curves curves' 180px 'controls controls' {DOCK}
    / repeat(2, minmax(0, 1fr))"""


def run_cards(controls: Viewable, is_tapped: bool) -> pn.Column:
    (detail := bank("detail")).boxes("frames", None, RULE)
    filters, code = bank("filters", is_tapped), raster("raster", is_tapped)
    for canvas in filters, code:
        canvas.reveal_on_tap("detail")
    return grid(
        controls,
        card("filters", live_text("filters.title", "<b>Filters</b>"), filters.plot),
        card(
            "raster",
            live_text("raster.title", "<b>Activations</b>"),
            code.plot,
        ),
        card("detail", live_text("detail.title"), detail.plot),
        card(
            "lifetime",
            text(f"{coloured('Lifetime ratio', LIFETIME)} of units"),
            histogram("lifetime").plot,
        ),
        card(
            "population",
            text(f"{coloured('Population ratio', POPULATION)} of examples"),
            histogram("population").plot,
        ),
        card("curves", text(LEGEND), curves().plot),
        wide=_WIDE,
        tablet=_TABLET,
        phone=_PHONE,
    )


def status() -> Viewable:
    own_height = {"min-height": "1.45em", "flex": "1 1 30em"}
    pinned = live_text("pin.note", sizing_mode=None, styles={"max-width": "100%"})
    return row(
        live_text("status", styles=own_height),
        pinned,
        padding="2px 8px 0",
        flex_wrap="wrap",
        gap="0 12px",
    )
