"""The Concepts page: the paper's Figure 2, by hand."""

from explorer.live.screens.concepts import GRIDS, INKS
from explorer.markup import fraction, math
from explorer.ui.shell.page import Page
from explorer.ui.style import DOCK, card, grid, live_text, panel_card, row, text
from explorer.ui.views.canvas import Canvas
from explorer.ui.views.toy_grid import toy_grid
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
    "Equal values share their targets, so ranking cannot choose between identical rows or columns."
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
        hideable("mu", slider("mu")),
        text(f"<small>{_TIES}</small>"),
        is_docked=True,
    )
    titles = {
        "grid": "<b>Activations</b> <small>units (rows) × examples (columns)</small>",
        "first": "<b>Pass 1</b> <small>ranks within each column</small>",
        "second": "<b>Pass 2</b> <small>then within each row, giving P</small>",
    }
    equation = math(f"<i>a</i> = {fraction('(mean of <i>x</i>)²', 'mean of <i>x</i>²')}")
    cards = grid(
        controls,
        *(
            card(name, text(title), toy_grid(name, name == "grid").plot)
            for name, title in titles.items()
        ),
        card("worked", text(f"<p><b>Eq. 12</b> &nbsp; {equation}</p>"), live_text("worked")),
        card("curve", live_text("curve.title"), _target_curve().plot),
        wide=_WIDE,
        tablet=_TABLET,
        phone=_PHONE,
    )
    return Page("concepts", _GUIDE, [], [cards])


def _target_curve() -> Canvas:
    curve = Canvas("curve")
    curve.plot.y_range.update(start=-0.04, end=1.05)
    curve.plot.x_range.update(start=-0.02, end=1.02)
    curve.add_axis("below", "rank")
    curve.add_axis("left", "target p")
    curve.line("line")
    curve.bars("targets", "#9AA5B1", 0, step=0.03)
    return curve
