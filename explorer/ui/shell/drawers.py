"""The drawers that several pages have: Share, Export and Your data."""

from collections.abc import Sequence

import panel as pn
from bokeh.models import Column, UIElement
from panel.viewable import Viewable

from explorer.live.screens.components.data_drawer import READ_FIELDS
from explorer.live.screens.components.drawers import FORMATS
from explorer.pictures import LIFETIME
from explorer.runs.recipe import SETTINGS
from explorer.ui.style import MUTED, PAPER, live_text, row, text
from explorer.ui.views.bank import bank
from explorer.ui.widgets import (
    IN_A_DRAWER,
    button,
    check_boxes,
    copying,
    select,
    tagged,
    text_box,
    typed,
)

_DROP_ZONE_CSS = f"""
drop-zone {{
  display: block; margin: 4px 0; padding: 1em; text-align: center; background: {PAPER};
  border: 2px dashed {MUTED}; border-radius: 6px;
}}
label {{ color: {LIFETIME}; text-decoration: underline; cursor: pointer; }}
label:focus-within {{ outline: 2px solid; }}
input {{ width: 0; opacity: 0; }}"""


def share_drawer(hideable: Sequence[str]) -> list[Viewable | UIElement]:
    box = text_box("link", rows=2)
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
    note = live_text("export.note", margin=(4, 0, 0, 0), styles={"color": MUTED})
    return [row(plot, *formats, *more, flex_wrap="wrap"), note]


def data_drawer(kinds: str, action: str, has_scaling: bool = True) -> list[Viewable | UIElement]:
    fields: list[Viewable] = [
        select(each.label, f"read.{name}", list(each.menu), **IN_A_DRAWER)
        if each.menu
        else typed(each.label, f"read.{name}", "automatic", **IN_A_DRAWER)
        for name, each in READ_FIELDS.items()
    ]
    for setting in (SETTINGS["scaling"], SETTINGS["visible"]) if has_scaling else ():
        fields.append(select(setting.label, f"read.{setting.name}", setting.choices, **IN_A_DRAWER))
    use = button(action, "use-upload", primary=True, align="end")
    size = {"width": "380px", "max-width": "100%", "height": "180px", "flex": "none"}
    examples = Column(bank("preview").plot, name="preview.box", sizing_mode=None, styles=size)
    return [
        text(f"{kinds} It is kept for you alone, and removed with your run."),
        text("<drop-zone></drop-zone>", _DROP_ZONE_CSS),
        row(live_text("understood", styles={"flex": "1 1 20em"}), examples, flex_wrap="wrap"),
        tagged(row(*fields, use, flex_wrap="wrap"), "read.fields"),
    ]
