"""The drawers that several pages have: Share and Export."""

from collections.abc import Sequence

import panel as pn
from bokeh.models import UIElement
from panel.viewable import Viewable

from explorer.live.screens.components.drawers import FORMATS
from explorer.pictures.colours import SOFT_INK
from explorer.ui.style import live_text, row, text
from explorer.ui.widgets import (
    button,
    check_boxes,
    copying,
    select,
    text_box,
)


def share_drawer(hideable: Sequence[str]) -> list[Viewable | UIElement]:
    box = text_box("link", "The link", rows=2)
    copy = pn.widgets.Button(label="Copy link", color="primary", margin=0, align="center")
    hide = check_boxes("hide", hideable)
    note = "The link holds the settings and the seed, but no uploaded data or trained weights."
    return [
        row(copying(copy, box), box),
        row(text("Hide in the link:", sizing_mode=None), hide),
        text(f"<small>{note}</small>"),
    ]


def export_drawer(*more: Viewable) -> list[Viewable | UIElement]:
    plot = select(
        "Plot", "plot", [], width=None, sizing_mode=None, margin=0, styles={"max-width": "100%"}
    )
    formats = (button(each.upper(), "export", each, align="end") for each in FORMATS)
    note = live_text("export.note", margin=(4, 0, 0, 0), styles={"color": SOFT_INK})
    return [row(plot, *formats, *more, flex_wrap="wrap"), note]
