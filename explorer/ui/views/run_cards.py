"""The plots of one run, for the Explore page and for a run that is taken home."""

from collections.abc import Sequence

import panel as pn
from panel.viewable import Viewable

from explorer.live.frames.run_plots import RUN_PLOTS, TAPPED
from explorer.ui.style import DOCK, TABLET, grid, live_text, lone_card, root, row
from explorer.ui.views.plot import Canvas


def run_cards(controls: Viewable, is_tapped: bool, tablet_when: str = TABLET) -> pn.Column:
    canvases = {name: Canvas(name, plot.design) for name, plot in RUN_PLOTS.items()}
    for name in TAPPED if is_tapped else ():
        canvases[name].send_taps(reveals="detail")
    small = [name for name in RUN_PLOTS if name not in (*TAPPED, "detail")]
    beside = "filters", "raster", *small[:2], "detail", *small[2:]
    beside_controls = " ".join(
        f"'controls {pair}' {150 if number else 235}px"
        for number, pair in enumerate(_pairs(beside))
    )
    small_rows = " ".join(f"'{pair}' 180px" for pair in _pairs(small))
    return grid(
        controls,
        *(canvas.in_card() for canvas in canvases.values()),
        wide=f"""'controls filters {"raster " * len(small)}' minmax(0, 1.55fr)
            'controls detail {" ".join(small)}' minmax(0, 1fr)
            / 20em minmax(0, 1.4fr) repeat({len(small)}, minmax(0, 1fr))""",
        tablet=f"{beside_controls} / 20em repeat(2, minmax(0, 1fr))",
        tablet_when=tablet_when,
        phone=f"""'filters filters' 350px 'detail detail' 160px 'raster raster' 280px {small_rows}
            'controls controls' {DOCK} / repeat(2, minmax(0, 1fr))""",
    )


def _pairs(names: Sequence[str]) -> list[str]:
    """Return the rows of a grid that is two plots wide. An odd plot has a row to itself."""
    return [f"{names[at]} {names[min(at + 1, len(names) - 1)]}" for at in range(0, len(names), 2)]


def lone_plot(name: str) -> pn.Column:
    """Return a page that is one of a run's plots."""
    canvas = Canvas(name, RUN_PLOTS[name].design)
    if name in TAPPED:
        canvas.send_taps()
    return root(lone_card(live_text(f"{name}.title"), canvas.plot))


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
