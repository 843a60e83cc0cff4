"""The Recording page: a spike recording's sparseness and its cell assemblies."""

from bokeh.models import BasicTickFormatter, Column

from explorer.live.screens.recording import PLANTED
from explorer.markup import coloured
from explorer.pictures import HIGHLIGHT, INK
from explorer.ui.shell.data_drawer import data_drawer
from explorer.ui.shell.page import Page, timeline
from explorer.ui.style import card, grid, live_text, panel_card, row, text
from explorer.ui.views.canvas import Canvas
from explorer.ui.views.histogram import KINDS, histogram
from explorer.ui.widgets import hideable, select

_GUIDE = (
    "The same spikes twice: in the file's order, and sorted by assembly. "
    "Drag the line at the bottom to move through time."
)
_KINDS = (
    "Spike times (a table of times and units, NWB, MATLAB, or a phy folder or its zip), "
    "or counts as bins × units."
)
_LEGEND = (
    f"<small>In the histograms, bars are the recording and the {coloured('green line', HIGHLIGHT)} "
    "is an RBM's code. Dashed lines are the same with each unit shifted in time, which leaves a "
    "unit's own ratio as it was.</small>"
)


def recording() -> Page:
    controls = panel_card(
        "controls",
        row(hideable("data", select("Data", "data", [PLANTED.id])), select("Window", "zoom", [])),
        live_text("report", margin=(8, 0, 0, 0)),
        text(_LEGEND),
    )
    by_assembly = text("<b>Sorted by assembly</b> <small>units in none are black</small>")
    cards = grid(
        controls,
        card("own", live_text("own.title", "<b>Recording</b>"), _raster("own", has_axis=True).plot),
        card("sorted", by_assembly, _raster("sorted").plot),
        card(
            "activity",
            text("<b>Each assembly's activity</b>"),
            _raster("activity", has_axis=True).plot,
        ),
        *map(_sparseness, KINDS),
        card("patterns", live_text("patterns.title", "<b>Patterns</b>"), _raster("patterns").plot),
        wide="""'controls own lifetime' minmax(0, 1fr)
            'controls sorted population' minmax(0, 1.15fr)
            'controls activity patterns' minmax(0, 1fr) / 20em minmax(0, 2.6fr) minmax(0, 1fr)""",
        tablet="""'controls patterns' 280px 'lifetime population' 180px 'own own' 240px
            'sorted sorted' 260px 'activity activity' 190px / repeat(2, minmax(0, 1fr))""",
        phone="""'controls controls' 300px 'lifetime population' 180px 'patterns patterns' 160px
            'own own' 220px 'sorted sorted' 240px 'activity activity' 190px
            / repeat(2, minmax(0, 1fr))""",
    )
    drawer = data_drawer(_KINDS, "Find its assemblies", has_scaling=False)
    return Page("recording", _GUIDE, [], [cards, timeline()], {"Your data": drawer})


def _raster(name: str, has_axis: bool = False) -> Canvas:
    canvas = Canvas(name)
    if has_axis:
        canvas.add_axis("below", formatter=BasicTickFormatter(use_scientific=False))
    canvas.plot.update(min_border_left=4, min_border_right=16, min_border_top=2)
    canvas.images()
    canvas.words(text_font_size="0.85em")
    return canvas


def _sparseness(kind: str) -> Column:
    canvas = histogram(kind)
    canvas.line("shifted_recording", INK, 1.2, line_dash="dashed")
    canvas.line("model", HIGHLIGHT, 2)
    canvas.line("shifted_model", HIGHLIGHT, 1.2, line_dash="dashed")
    return card(kind, text(coloured(f"{kind.capitalize()} ratio", KINDS[kind][0])), canvas.plot)
