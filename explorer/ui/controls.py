"""Widgets, derived from the table of settings."""

import math as maths
from collections.abc import Callable
from typing import Any

import panel as pn

from explorer.recipe import SETTINGS, SettingError
from explorer.ui.settings import Settings
from explorer.ui.style import MUTED, label, math, row

SLIDERS = {  # what it is called, its formula, and its meaning
    "mu": (
        "target activity",
        "<i>p</i> = rank<sup>1/μ − 1</sup>",
        "Lower asks for fewer active units.",
    ),
    "phi": (
        "bias strength",
        "<i>s</i> = φ<i>p</i> + (1 − φ)<i>h</i>",
        "How far targets replace the response.",
    ),
    "lam": (
        "L1 cost",
        "<i>s</i> ← <i>s</i> − λ<i>h</i>(1 − <i>h</i>)",
        "The SR-DBN's λ, not Goh's Eq. 7.",
    ),
}
_Scale = Callable[[float], float]
_SCALES: dict[str, tuple[_Scale, _Scale]] = {  # from and to a position
    "mu": (lambda position: float(f"{10**position:.2g}"), maths.log10),
    "phi": (lambda position: round(position, 2), float),
    # The useful values are small.
    "lam": (lambda position: float(f"{position**2:.2g}"), maths.sqrt),
}
_LOOK: dict[str, Any] = {
    "sizing_mode": "stretch_width",
    "margin": (2, 0),
    "styles": {"min-width": "0"},
    "stylesheets": [".bk-input { font-size: inherit; }"],
}
# For a row that wraps. With a width in pixels, Panel would keep the row as wide as all its fields.
IN_A_DRAWER: dict[str, Any] = {
    "sizing_mode": None,
    "width": None,
    "margin": 0,
    "align": "end",
    "styles": {"width": "12em"},
    "stylesheets": _LOOK["stylesheets"],
}


def button(
    name: str, action: Callable[[], object], primary: bool = False, ems: float = 0, **options: Any
) -> Any:
    """`ems` keeps the width of a button whose label changes."""
    options = {"margin": 0, "align": "center", **options}
    if ems:
        options["stylesheets"] = [f".bk-btn {{ min-width: {ems}em; }}"]
    widget = pn.widgets.Button(label=name, color="primary" if primary else "default", **options)
    widget.on_click(lambda _: action())
    return widget


def select(
    name: str, options: Any, action: Callable[[Any], object] | None = None, **more: Any
) -> Any:
    widget = pn.widgets.Select(label=name, options=options, **{**_LOOK, **more})
    if action:
        widget.param.watch(lambda event: action(event.new), "value")
    return widget


def toggle(options: Any, action: Callable[[Any], object], **more: Any) -> Any:
    widget = pn.widgets.RadioButtonGroup(
        options=options, **{"margin": 0, "align": "center", **more}
    )
    widget.param.watch(lambda event: action(event.new), "value")
    return widget


def counter(name: str, action: Callable[[int], object], end: int | None = None, **more: Any) -> Any:
    widget = pn.widgets.IntInput(label=name, value=0, start=0, end=end, **{**_LOOK, **more})
    widget.param.watch(lambda event: event.new is None or action(event.new), "value")
    return widget


class Binder:
    """Keeps widgets and settings in step, until `release`. A refused value is told and undone."""

    def __init__(self, tell: Callable[[str], object]) -> None:
        self._tell = tell
        self._watchers: list[tuple[Settings, Any]] = []

    def release(self) -> None:
        for settings, watcher in self._watchers:
            settings.param.unwatch(watcher)
        self._watchers = []

    def _bind(
        self,
        widget: Any,
        settings: Settings,
        name: str,
        to_setting: Callable[[Any], Any] = lambda value: value,
        to_widget: Callable[[Any], Any] = lambda value: value,
    ) -> Any:
        def show(*_: Any) -> None:
            if to_setting(widget.value) != getattr(settings, name):
                widget.value = to_widget(getattr(settings, name))

        def write(event: Any) -> None:
            if event.new is not None and event.new != to_widget(getattr(settings, name)):
                try:
                    setattr(settings, name, to_setting(event.new))
                except SettingError as error:
                    self._tell(str(error))
            show()

        show()
        widget.param.watch(write, "value")
        self._watchers.append((settings, settings.param.watch(show, name)))
        return widget

    def field(self, settings: Settings, name: str, **options: Any) -> Any:
        setting = SETTINGS[name]
        options = {"label": setting.label, **_LOOK, **options}
        if setting.choices:
            widget = pn.widgets.Select(options=list(setting.choices), **options)
        elif setting.bounds is None:
            widget = pn.widgets.Checkbox(**options)
        elif isinstance(setting.default, int):
            widget = pn.widgets.IntInput(**options)
        else:
            widget = pn.widgets.FloatInput(
                step=10 ** maths.floor(maths.log10(setting.default or 0.1) - 0.5), **options
            )
        return self._bind(widget, settings, name)

    def slider(self, settings: Settings, name: str) -> pn.Column:
        """A slider with typed entry, its formula and its meaning."""
        setting, (title, formula, meaning) = SETTINGS[name], SLIDERS[name]
        to_setting, to_position = _SCALES[name]
        low, high = map(to_position, setting.page_bounds or (0, 1))
        step = (high - low) / 100
        slider = pn.widgets.FloatSlider(
            label=f"{setting.label}  {title}", start=low, end=high, step=step,
            show_value=False, bar_color=MUTED,
            css_classes=[f"slider-{name}"], sizing_mode="stretch_width", margin=(0, 6, 0, 4),
            stylesheets=[".bk-slider-title { font-weight: bold; }"],
        )  # fmt: skip
        typed = self.field(
            settings, name, label="", width=90, sizing_mode=None, css_classes=[f"typed-{name}"]
        )
        return pn.Column(
            row(self._bind(slider, settings, name, to_setting, to_position), typed),
            label(f"{math(formula)}<br><small>{meaning}</small>"),
            sizing_mode="stretch_width",
            margin=(5, 0),
        )
