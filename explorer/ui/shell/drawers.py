"""The drawers that several pages have: Your data, Share and Export."""

from collections.abc import Sequence

import panel as pn
from bokeh.models import Column, UIElement
from panel.viewable import Viewable

from explorer.live.screens.components.data_drawer import READ_FIELDS
from explorer.live.screens.components.drawers import FORMATS
from explorer.pictures.bank import BANK
from explorer.pictures.colours import LIFETIME, PAPER, SOFT_INK
from explorer.runs.families import ANY_SETTINGS
from explorer.ui.style import live_text, row, text
from explorer.ui.views.plot import Canvas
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
  border: 2px dashed {SOFT_INK}; border-radius: 6px;
}}
label {{ color: {LIFETIME}; text-decoration: underline; cursor: pointer; }}
label:focus-within {{ outline: 2px solid; }}
input {{ width: 0; opacity: 0; }}"""
_REPORT_CSS = """
.warning { white-space: pre-wrap; overflow-wrap: anywhere; }
ul { display: flex; flex-wrap: wrap; gap: 1px 1.5em; margin: 2px 0; padding: 0; list-style: none; }
li { overflow-wrap: anywhere; }
command-link a {
  display: inline-block; margin: 0 6px 6px 0; padding: 4px 10px; border: 1px solid;
  border-radius: 4px; text-decoration: none;
}"""
_COLUMNS_CSS = f"""
:host, .bk-clearfix {{ min-width: 0; max-width: 100%; }}
live-text > div {{ overflow-x: auto; contain: inline-size; }}
table {{ border-collapse: collapse; margin: 4px 0; }}
td {{ padding: 0 1em 0 0; white-space: nowrap; }} select {{ font: inherit; width: 8em; }}
.aside {{ color: {SOFT_INK}; font-style: italic; }}"""
_EXAMPLES = {  # what an empty field shows
    "label": "automatic, or none",
    "ignore": "name, name",
    "categories": "name, name",
    "image_shape": "28x28, or none",
    "bin_width": "0.025, or none",
    "time": "automatic, or none",
    "unit": "name, name",
    "trial": "name, or none",
    "stimulus": "name",
}


def data_drawer(kinds: str, action: str, has_scaling: bool = True) -> list[Viewable | UIElement]:
    fields: list[Viewable] = [
        select(each.label, f"read.{name}", list(each.menu), **IN_A_DRAWER)
        if each.menu
        else typed(each.label, f"read.{name}", _EXAMPLES.get(name, "automatic"), **IN_A_DRAWER)
        for name, each in READ_FIELDS.items()
    ]
    for setting in (ANY_SETTINGS["scaling"], ANY_SETTINGS["visible"]) if has_scaling else ():
        menu = select(setting.label, f"read.{setting.name}", setting.choices, **IN_A_DRAWER)
        fields.append(tagged(menu, f"read.{setting.name}.box"))
    # Above all that a read changes. Leaving a field starts one, and would move it from the click.
    use = button(action, "use-upload", primary=True)
    report = live_text("understood", css=_REPORT_CSS, styles={"flex": "1 1 20em"})
    size = {"width": "300px", "max-width": "100%", "height": "130px", "flex": "none"}
    examples = Column(
        Canvas("preview", BANK).plot, name="preview.box", sizing_mode=None, styles=size
    )
    return [
        text(f"{kinds} It is kept for you alone, and removed with your run."),
        row(text("<drop-zone></drop-zone>", _DROP_ZONE_CSS), use),
        row(report, examples, flex_wrap="wrap"),
        live_text("read.columns", css=_COLUMNS_CSS),
        tagged(row(*fields, flex_wrap="wrap"), "read.fields"),
    ]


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
