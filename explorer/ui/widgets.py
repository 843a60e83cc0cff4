"""Panel's widgets, each tagged with the command that it sends and the part that it shows.

`static/page/models.js` reads the tags. No widget has a callback in Python.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import panel as pn
from bokeh.events import ButtonClick
from bokeh.models import CustomJS, CustomJSTickFormatter, Div, UIElement
from panel.viewable import Viewable

from explorer import markup
from explorer.engine.settings import Setting, Slider
from explorer.pictures.colours import LIFETIME, SOFT_INK
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES, FAMILY
from explorer.runs.families.family import Family
from explorer.ui.style import DOCKED_FIRST, PHONE, row, text

W = TypeVar("W", bound=Viewable)

_POSITIONS = {"log": math.log10, "linear": float, "square": math.sqrt}
_WATCHED = {
    "value": "value",
    "slider": "value",
    "flag": "active",
    "toggle": "active",
    "boxes": "active",
}
_FILLING: dict[str, Any] = {
    "sizing_mode": "stretch_width",
    "margin": (2, 0),
    "styles": {"min-width": "0"},
    "stylesheets": [".bk-input { font-size: inherit; text-overflow: ellipsis; }"],
}
# For a row that wraps. With a width in pixels, Panel would keep the row as wide as all its fields.
IN_A_DRAWER: dict[str, Any] = {
    "sizing_mode": None,
    "width": None,
    "margin": 0,
    "align": "end",
    "styles": {"width": "12em"},
}
INLINE: dict[str, Any] = {"sizing_mode": None, "width": None, "margin": 0, "align": "center"}
_SLIDER_CSS = """
.bk-slider-title { font-weight: bold; }
.noUi-touch-area { position: absolute; inset: 50%; width: 28px; height: 28px; margin: -14px; }"""
_NOT_ON_A_PHONE = f"{PHONE} {{ :host {{ display: none !important; }} }}"
_TIMELINE_CSS = f"""
time-line {{ display: block; position: relative; height: 1.7em; }}
input {{ position: absolute; inset: auto 0 0; width: 100%; margin: 0; accent-color: {LIFETIME}; }}
time-line div {{ position: absolute; inset: 0 8px; }}
i {{
  position: absolute; height: 100%; padding-left: 2px; border-left: 1px solid {SOFT_INK};
  font: 0.85em/0.8 sans-serif; color: {SOFT_INK};
}}"""


def tagged(widget: W, part: str, **details: object) -> W:
    """Frames may set the widget's properties, under the name `part`."""
    widget.tags = [*widget.tags, {"part": part, **details}]
    return widget


def named(widget: W, name: str) -> W:
    """Give a widget that shows no label of its own a name for screen readers."""
    widget.tags = [*widget.tags, {"name": name}]
    return widget


def hideable(word: str, widget: W) -> W:
    """A link hides it with `hide=word`."""
    return tagged(widget, f"hideable.{word}")


def holder(
    part: str, choices: Mapping[str, Viewable], first: str = "", **options: Any
) -> pn.Column:
    """Return a place that shows `first`, and then whichever of the `choices` frames name.

    The browser builds a choice only when it is shown.
    """
    for name, choice in choices.items():
        choice.tags = [*choice.tags, {"when": name}]
    return tagged(pn.Column(*choices.values(), margin=0, **options), part, holds=[], first=first)


def wire(root: UIElement) -> None:
    """Make the tagged models of a rendered layout tell the page's script when they are used."""
    changed, clicked = (
        CustomJS(code=f"explorer.{call}(cb_obj)") for call in ("changed", "clicked")
    )
    for model in list(root.select({"type": UIElement})):
        for tag in (each for each in model.tags if isinstance(each, dict)):
            if "kind" in tag:
                model.js_on_change(_WATCHED[tag["kind"]], changed)
            if "sends" in tag:
                model.js_on_event(ButtonClick, clicked)
            if "holds" in tag:
                held = list(model.children)
                first = [each for each in held if {"when": tag["first"]} in each.tags]
                model.update(tags=[{**tag, "holds": held}], children=first)


def button(
    label: str,
    command: str,
    value: object = None,
    primary: bool = False,
    ems: float = 0,
    **options: Any,
) -> pn.widgets.Button:
    """`ems` keeps the width of a button whose label changes."""
    options = {"margin": 0, "align": "center", **options}
    if ems:
        options["stylesheets"] = [f".bk-btn {{ min-width: {ems}em; }}"]
    widget = pn.widgets.Button(label=label, color="primary" if primary else "default", **options)
    return tagged(
        widget, command if value is None else f"{command} {value}", sends=[command, value]
    )


def select(
    label: str, command: str, options: Sequence[str] | Mapping[str, str], **more: Any
) -> pn.widgets.Select:
    """`options` are values, or labels with their values."""
    listed = dict(options) if isinstance(options, Mapping) else list(options)
    widget = pn.widgets.Select(label=label, options=listed, **{**_FILLING, **more})
    return tagged(widget if label else named(widget, command.capitalize()), command, kind="value")


def toggle(
    command: str, options: Sequence[str] | Mapping[str, str], **more: Any
) -> pn.widgets.RadioButtonGroup:
    values = list(options.values() if isinstance(options, Mapping) else options)
    widget = pn.widgets.RadioButtonGroup(
        options=list(options), **{"margin": 0, "align": "center", **more}
    )
    return tagged(widget, command, kind="toggle", values=values)


def check_boxes(command: str, words: Sequence[str]) -> pn.widgets.CheckBoxGroup:
    wrapping = ".bk-input-group { flex-wrap: wrap; }"
    widget = pn.widgets.CheckBoxGroup(
        options=list(words),
        inline=True,
        align="center",
        sizing_mode="stretch_width",
        stylesheets=[wrapping],
    )
    return tagged(widget, command, kind="boxes", values=list(words))


def counter(label: str, command: str, **more: Any) -> pn.widgets.IntInput:
    """With no bounds, or Panel would drop a number that is out of range without a word."""
    widget = pn.widgets.IntInput(label=label, value=0, **{**_FILLING, **more})
    return tagged(widget, command, kind="value")


def tick_box(label: str, command: str, **options: Any) -> pn.widgets.Checkbox:
    widget = pn.widgets.Checkbox(label=label, **options)
    return named(tagged(widget, command, kind="flag"), label)  # Bokeh ties no label to the box


def typed(label: str, command: str, placeholder: str, **more: Any) -> pn.widgets.TextInput:
    widget = pn.widgets.TextInput(label=label, placeholder=placeholder, **{**_FILLING, **more})
    return tagged(widget, command, kind="value")


def field(setting: Setting, **options: Any) -> Viewable:
    """Return the box, menu or tick box for a setting."""
    name = setting.name
    options = {"label": setting.label, "value": setting.default, **_FILLING, **options}
    if setting.choices:
        widget = pn.widgets.Select(
            options={setting.shown(each): each for each in setting.choices}, **options
        )
    elif setting.bounds is None:
        return tick_box(command=name, **options)
    elif isinstance(setting.default, int):
        widget = pn.widgets.IntInput(**options)
    else:
        step = 10 ** math.floor(math.log10(setting.default or 0.1) - 0.5)
        widget = pn.widgets.FloatInput(step=step, **options)
    return tagged(widget, name, kind="value")


def family_select(**options: Any) -> pn.widgets.Select:
    titles = {each.title[0].upper() + each.title[1:]: name for name, each in FAMILIES.items()}
    return select(FAMILY.label, FAMILY.name, titles, **options)


def by_family(controls: Callable[[Family[Any]], Viewable], **options: Any) -> pn.Column:
    """Return a place that shows the `controls` of whichever family the page has."""
    choices = {name: controls(family) for name, family in FAMILIES.items()}
    return holder(
        "family.holder", choices, DEFAULT_FAMILY, **{"sizing_mode": "stretch_width", **options}
    )


def bare_slider(setting: Setting, label: str, scale: str = "linear") -> pn.Row:
    """Return a slider with typed entry."""
    name = setting.name
    low, high = map(_POSITIONS[scale], setting.page_bounds or setting.bounds or (0, 1))
    handle = pn.widgets.FloatSlider(
        label=label,
        start=low,
        end=high,
        step=1 if isinstance(setting.default, int) else (high - low) / 100,
        value=_POSITIONS[scale](setting.default),
        format=CustomJSTickFormatter(code=f"return `${{explorer.scales.{scale}[0](tick)}}`"),
        show_value=False,
        bar_color=SOFT_INK,
        css_classes=[f"slider-{name}"],
        sizing_mode="stretch_width",
        margin=(0, 6, 0, 4),
        stylesheets=[_SLIDER_CSS],
    )
    box = field(setting, label="", width=90, sizing_mode=None, css_classes=[f"typed-{name}"])
    tagged(handle, name, kind="slider", scale=scale)
    return row(named(handle, label), named(box, f"Value of {setting.label}"))


def slider(setting: Setting) -> pn.Column:
    """Return a setting's slider, above its formula and its meaning."""
    title, scale, formula, meaning = setting.slider or Slider("")
    return pn.Column(
        bare_slider(setting, f"{setting.label}  {title}", scale),
        text(markup.slider_note(formula, meaning), _NOT_ON_A_PHONE),
        sizing_mode="stretch_width",
        margin=(1, 0),
        styles={"flex": "none"},
        css_classes=[DOCKED_FIRST],
    )


def scrubber() -> Div:
    return text("<time-line></time-line>", _TIMELINE_CSS)


def copying(button: pn.widgets.Button, box: pn.widgets.TextAreaInput) -> pn.widgets.Button:
    """Make `button` copy what is in `box`."""
    button.js_on_click(args={"box": box}, code="explorer.copy(box.value)")
    return button


def text_box(part: str, name: str, rows: int) -> pn.widgets.TextAreaInput:
    css = "textarea.bk-input { font-family: monospace; }"
    box = pn.widgets.TextAreaInput(
        rows=rows, max_length=10**7, sizing_mode="stretch_width", margin=(4, 0), stylesheets=[css]
    )
    return named(tagged(box, part), name)
