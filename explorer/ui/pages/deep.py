"""The Deep page: a stack's layers side by side."""

from bokeh.models import Column, Plot

from explorer.live.screens.deep import DATA, DEPTH, LAYERS
from explorer.pictures.bank import BANK
from explorer.pictures.detail import UNIT_PARTS
from explorer.pictures.raster import RASTER
from explorer.runs.families.rbm import Recipe
from explorer.ui.shell.page import Page, play_buttons, progress
from explorer.ui.style import DOCK, card, grid, live_text, panel_card, row
from explorer.ui.views.plot import Canvas
from explorer.ui.widgets import counter, hideable, select, slider

_WIDE = """'controls features0 features1 features2' minmax(0, 1.6fr)
    'controls raster0 raster1 raster2' minmax(0, 1fr)
    / 21em repeat(3, minmax(0, 1fr))"""
_TABLET = """'controls controls' 430px 'features0 raster0' 320px
    'features1 raster1' 320px 'features2 raster2' 320px / repeat(2, minmax(0, 1fr))"""
_PHONE = f"""'features0' 370px 'raster0' 200px 'features1' 370px 'raster1' 200px
    'features2' 370px 'raster2' 200px 'controls' {DOCK} / minmax(0, 1fr)"""
_GUIDE = (
    "Each layer learns from the code of the one before. All units are drawn as pixels: "
    "click a deep one to see its parts."
)


def deep() -> Page:
    parts = Canvas("parts", UNIT_PARTS)
    parts.plot.styles = {"min-height": "130px"}
    controls = panel_card(
        "controls",
        hideable("data", select("Data", "data", list(DATA))),
        hideable("lam", slider(Recipe.settings()["lam"])),
        row(select("Layer", "layer", LAYERS), counter("Unit", "unit")),
        live_text("parts.title"),
        parts.plot,
        is_docked=True,
    )
    cards = []
    for d in range(DEPTH):
        features = Canvas(f"features{d}", BANK).send_taps(reveals="parts")
        code = Canvas(f"raster{d}", RASTER).send_taps(reveals="parts")
        cards.append(card(f"features{d}", live_text(f"title{d}"), _when_reached(d, features.plot)))
        cards.append(card(f"raster{d}", live_text(f"rate{d}"), _when_reached(d, code.plot)))
    body = grid(controls, *cards, wide=_WIDE, tablet=_TABLET, phone=_PHONE)
    return Page("deep", _GUIDE, [*play_buttons(), progress()], [body])


def _when_reached(depth: int, plot: Plot) -> Column:
    return Column(
        plot, name=f"layer{depth}", sizing_mode="stretch_both", styles={"min-height": "0"}
    )
