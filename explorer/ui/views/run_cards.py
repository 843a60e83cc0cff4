"""The plots of one run, for the Explore page and for a run that is taken home."""

import panel as pn
from panel.viewable import Viewable

from explorer.live.frames.run_plots import RUN_PLOTS
from explorer.ui.style import DOCK, grid, live_text, row
from explorer.ui.views.plot import Canvas

TAPPED = ("filters", "raster")  # a click on these chooses what the plot "detail" shows


def run_cards(controls: Viewable, is_tapped: bool) -> pn.Column:
    canvases = {name: Canvas(name, plot.design) for name, plot in RUN_PLOTS.items()}
    for name in TAPPED if is_tapped else ():
        canvases[name].send_taps(reveals="detail")
    small = [name for name in RUN_PLOTS if name not in (*TAPPED, "detail")]
    # On a narrow screen the small plots go two to a row, and an odd one has its own.
    pairs = " ".join(
        f"'{small[first]} {small[min(first + 1, len(small) - 1)]}' 180px"
        for first in range(0, len(small), 2)
    )
    return grid(
        controls,
        *(canvas.in_card() for canvas in canvases.values()),
        wide=f"""'controls filters {"raster " * len(small)}' minmax(0, 1.55fr)
            'controls detail {" ".join(small)}' minmax(0, 1fr)
            / 20em minmax(0, 1.4fr) repeat({len(small)}, minmax(0, 1fr))""",
        tablet=f"""'controls filters' 340px 'controls detail' 190px 'raster raster' 300px {pairs}
            / repeat(2, minmax(0, 1fr))""",
        phone=f"""'filters filters' 350px 'detail detail' 160px 'raster raster' 280px {pairs}
            'controls controls' {DOCK} / repeat(2, minmax(0, 1fr))""",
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
