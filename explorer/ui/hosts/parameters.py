"""The settings of a run as typed, bounded parameters, from which Panel can make widgets."""

from typing import Any

import param

from explorer.engine.settings import Setting
from explorer.runs.families import ANY_SETTINGS


class _Checked:
    """Refuses what the pages refuse, in the same words."""

    __slots__ = ()
    name: str | None

    def _validate(self, value: object) -> None:
        if self.name is not None:
            ANY_SETTINGS[self.name].checked(value, on_page=True)


class _Number(_Checked, param.Number):
    pass


class _Integer(_Checked, param.Integer):
    pass


class _Boolean(_Checked, param.Boolean):
    pass


class _Selector(_Checked, param.Selector):
    pass


def _parameter(setting: Setting) -> object:
    about: dict[str, Any] = {
        "default": setting.default,
        "doc": setting.help,
        "label": setting.label,
    }
    if setting.choices:
        return _Selector(objects=list(setting.choices), **about)
    if not (bounds := setting.page_bounds or setting.bounds):
        return _Boolean(**about)
    if isinstance(setting.default, int):
        return _Integer(bounds=bounds, **about)
    return _Number(bounds=bounds, step=min(0.01, bounds[0] or setting.default or 1), **about)


Settings: Any = type(
    "Settings",
    (param.Parameterized,),
    {name: _parameter(setting) for name, setting in ANY_SETTINGS.items()},
)
