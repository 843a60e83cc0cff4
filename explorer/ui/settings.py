"""The table of settings as observable state."""

from dataclasses import asdict
from typing import Any

import param

from explorer.recipe import SETTINGS, Recipe, Setting


class _SettingParameter(param.Parameter):
    def _validate(self, value: Any) -> None:
        if self.name is not None:
            SETTINGS[self.name].checked(value, on_page=True)


def _parameter(setting: Setting) -> Any:
    return _SettingParameter(default=setting.default, doc=setting.help, label=setting.label)


_Parameters: Any = type(
    "_Parameters", (param.Parameterized,), {n: _parameter(s) for n, s in SETTINGS.items()}
)


class Settings(_Parameters):
    """One attribute for each setting. Widgets, links and notebook cells all write here."""

    @classmethod
    def of(cls, recipe: Recipe) -> "Settings":
        return cls(**asdict(recipe))


def recipe_of(settings: Settings) -> Recipe:
    return Recipe(**{name: getattr(settings, name) for name in SETTINGS})
