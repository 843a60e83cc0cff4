"""The Your data drawer."""

from bokeh.models import Column, UIElement
from panel.viewable import Viewable

from explorer.live.screens.components.data_drawer import READ_FIELDS
from explorer.pictures import LIFETIME
from explorer.runs.recipe import SETTINGS
from explorer.ui.style import MUTED, PAPER, live_text, row, text
from explorer.ui.views.bank import bank
from explorer.ui.widgets import (
    IN_A_DRAWER,
    button,
    select,
    tagged,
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
