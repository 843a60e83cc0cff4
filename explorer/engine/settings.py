"""How a setting is declared and checked. A recipe's fields are such declarations."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from explorer.errors import UserError


class SettingError(UserError):
    """A setting has a value that it cannot take."""


class Slider(NamedTuple):
    """How a page shows a setting that is dragged."""

    title: str
    scale: Literal["linear", "log", "square"] = "linear"
    formula: str = ""  # as HTML
    meaning: str = ""


@dataclass(frozen=True)
class Setting:
    name: str
    default: Any
    label: str
    help: str
    live: bool = True  # whether a change applies to a running model, or needs a new one
    bounds: tuple[float, float] | None = None
    page_bounds: tuple[float, float] | None = None  # the narrower range that pages offer
    choices: tuple[str, ...] = ()
    slider: Slider | None = None
    menu_names: Mapping[str, str] = field(default_factory=dict)  # of choices that pages rename

    @property
    def symbol(self) -> str:
        """The label's last word, such as ε for "Learning rate ε"."""
        return self.label.split()[-1]

    def shown(self, value: object) -> str:
        """Return a value as a page writes it."""
        return self.menu_names.get(str(value), str(value))

    def checked(self, value: Any, on_page: bool = False) -> Any:
        """`value` as a plain Python value, or a SettingError that says what is allowed."""
        is_flag = isinstance(value, bool | np.bool_)
        if self.choices:
            if isinstance(value, str) and value in self.choices:
                return str(value)
            allowed = f"one of {', '.join(self.choices)}"
        elif self.bounds is None:
            if is_flag:
                return bool(value)
            allowed = "true or false"
        else:
            low, high = (on_page and self.page_bounds) or self.bounds
            is_whole = isinstance(self.default, int)
            kind: Any = Integral if is_whole else Real
            if isinstance(value, kind) and not is_flag and low <= value <= high:
                return type(self.default)(value)
            allowed = f"a {'whole ' * is_whole}number from {low:,.10g} to {high:,.10g}"
        raise SettingError(f"{self.name} must be {allowed}, not {value!r:.40}.")

    def parsed(self, text: str, on_page: bool = False) -> Any:
        """A value from the text of a link or a flag."""
        word = text.strip().lower()
        value: Any = word
        if self.bounds:
            try:
                value = type(self.default)(
                    word.replace(",", ".") if isinstance(self.default, float) else word
                )
            except ValueError:
                value = text
        elif not self.choices:
            value = {"true": True, "1": True, "false": False, "0": False}.get(word, text)
        return self.checked(value, on_page)


def setting(default: Any, label: str, help: str, **details: Any) -> Any:
    """A dataclass field that declares a setting of its name. `details` are those of `Setting`."""
    return field(default=default, metadata={"label": label, "help": help, **details})
