"""The Map page: a grid of small runs over two settings."""

from explorer.live.presets import BUILT_IN
from explorer.pictures.map import MAP
from explorer.ui.shell.page import Page, progress
from explorer.ui.style import grid, panel_card, row, text
from explorer.ui.views.plot import Canvas
from explorer.ui.widgets import button, family_select, hideable, select

_GUIDE = "Each cell is a run of its own, with six of its filters. Click one to open it in Explore."


def map_page() -> Page:
    controls = panel_card(
        "controls",
        row(
            hideable("data", select("Data", "data", list(BUILT_IN))),
            hideable("family", family_select()),
        ),
        hideable("axes", row(select("Across", "x", []), select("Up", "y", []))),
        hideable("measure", select("Colour by", "measure", [])),
        text("<b>One run</b>", margin=(16, 0, 0, 0)),
        row(select("Column", "column", []), select("Row", "row", [])),
        button("Open in Explore", "open", margin=(4, 0), sizing_mode="stretch_width"),
    )
    canvas = Canvas("map", MAP).send_taps()
    canvas.plot.styles = {**canvas.plot.styles, "font-size": "clamp(7px, 1.8vw, 1.1em)"}
    cards = grid(
        controls,
        canvas.in_card(),
        wide="'controls map' minmax(0, 1fr) / 20em minmax(0, 1fr)",
        tablet="'map' 56vw 'controls' 330px / minmax(0, 1fr)",
        phone="'map' 64vw 'controls' 330px / minmax(0, 1fr)",
    )
    return Page("map", _GUIDE, [progress()], [cards])
