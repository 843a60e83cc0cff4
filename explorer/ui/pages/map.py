"""The Map page: a grid of small runs over two settings."""

from explorer.live.frames.pages.map import BELOW, CELL_WIDTH, LEFT, SIDE
from explorer.live.presets import BUILT_IN
from explorer.pictures import INK
from explorer.ui.shell.page import Page, progress
from explorer.ui.style import card, grid, live_text, panel_card, row, text
from explorer.ui.views.canvas import Canvas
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
    canvas = Canvas("map", keep_aspect=True, is_tapped=True)
    canvas.set_extent(LEFT + SIDE * CELL_WIDTH, SIDE + BELOW)
    canvas.plot.styles = {**canvas.plot.styles, "font-size": "clamp(7px, 1.8vw, 1.1em)"}
    canvas.boxes("cells", "colour")
    canvas.images()
    canvas.words("figures", colour=INK, text_font_style="bold")
    canvas.words("notes", colour=INK)
    canvas.words("ticks")
    canvas.words("titles", colour=INK, text_font_style="bold", text_font_size="1.3em")
    cards = grid(
        controls,
        card("map", live_text("map.title"), canvas.plot),
        wide="'controls map' minmax(0, 1fr) / 20em minmax(0, 1fr)",
        tablet="'map' 56vw 'controls' 330px / minmax(0, 1fr)",
        phone="'map' 64vw 'controls' 330px / minmax(0, 1fr)",
    )
    return Page("map", _GUIDE, [progress()], [cards])
