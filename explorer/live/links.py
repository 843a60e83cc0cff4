"""Settings to and from a link's query. A bad value is named, and the rest still apply."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

from explorer.runs.defaults import CHOSEN_FROM_DATA, AnyRecipe
from explorer.runs.families import ANY_SETTINGS, DEFAULT_FAMILY
from explorer.runs.recipe import BaseRecipe, SettingError


class Link:
    """The values in a link's query, which a page reads one by one.

    Reading a value uses it up. A bad value is noted in `problems`, and raises no error.
    """

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        self._unread = {name.lower(): str(value) for name, value in (values or {}).items()}
        self.problems: list[str] = []
        self.notes: list[str] = []

    @classmethod
    def parsed(cls, query: str) -> Self:
        """Return the link for a URL's query string, leaving out any login token."""
        # Jupyter's login token comes along when Binder opens the app directly.
        return cls({name: value for name, value in parse_qsl(query) if name != "token"})

    def __contains__(self, name: str) -> bool:
        """Return whether the link has an unread value of this name."""
        return name in self._unread

    def __bool__(self) -> bool:
        """Return whether the link has any unread values."""
        return bool(self._unread)

    def is_same_as(self, query: str) -> bool:
        """Return whether the link's unread values are exactly those of `query`."""
        return self._unread == dict(parse_qsl(query))

    def forget(self) -> None:
        """Discard all the unread values."""
        self._unread = {}

    def choice(self, name: str, choices: Collection[str], default: Any) -> Any:
        """Take the named value if it is among `choices`, or else return `default`.

        A value that is not among the choices is noted as a problem.
        """
        value = self._unread.pop(name, None)
        if value is None or value.lower() in choices:
            return default if value is None else value.lower()
        self.problems.append(f"{name} must be one of {', '.join(choices)}, not {value!r:.40}.")
        return default

    def text(self, name: str) -> str:
        """Take the named value as text, which is empty if the link has no such value."""
        return self._unread.pop(name, "")

    def count(self, name: str, most: int) -> int | None:
        """Take the named value as a whole number up to `most`, or else return None.

        A value that is no such number is noted as a problem.
        """
        text = self.text(name)
        if text.isascii() and text.isdecimal() and len(text) < 12 and int(text) <= most:
            return int(text)
        if text:
            self.problems.append(f"{name} must be a whole number up to {most:,}, not {text!r:.40}.")
        return None

    def words(self, name: str, choices: Collection[str]) -> set[str]:
        """Take the named comma-separated list, and return its words that are among `choices`.

        Any other word is noted as a problem.
        """
        words = set(filter(None, self.text(name).lower().replace(" ", "").split(",")))
        for word in sorted(words - set(choices)):
            self.problems.append(f"{name} takes {', '.join(choices)}, not {word!r:.40}.")
        return words & set(choices)

    def settings(
        self, base: BaseRecipe, names: Collection[str], prefix: str = ""
    ) -> dict[str, Any]:
        """Return the link's valid values for the named settings that `base` has."""
        values, settings = {}, base.settings()
        for name in [name for name in names if prefix + name in self._unread and name in settings]:
            try:
                values[name] = settings[name].parsed(self.text(prefix + name), on_page=True)
            except SettingError as error:
                self.problems.append(f"{prefix}{error}")
        return values

    def recipe(
        self,
        base: AnyRecipe,
        names: Collection[str] = ANY_SETTINGS,
        prefix: str = "",
        check: Callable[[BaseRecipe], object] = lambda recipe: None,
    ) -> AnyRecipe:
        """Return `base` with those of the link's settings that are valid and that pass `check`.

        `check` refuses a recipe by raising a SettingError. A refused setting is noted as a problem.
        """
        changes = self.settings(base, names, prefix)
        try:
            check(base.replace(**changes))
        except SettingError:  # keep as many as pass together, those that shrink the model first
            wanted, changes = changes, {}
            for name in sorted(wanted, key=lambda name: wanted[name] > getattr(base, name)):
                try:
                    check(base.replace(**changes, **{name: wanted[name]}))
                    changes[name] = wanted[name]
                except SettingError as error:
                    self.problems.append(f"{prefix}{name}={wanted[name]} was refused. {error}")
        return base.replace(**changes)

    def report(self) -> str:
        """Return a message for the visitor, with the notes, the problems and any unread names.

        Call this once a page has read all the values that it knows.
        """
        unknown = [f"This page has no setting {name!r:.40}." for name in list(self._unread)[:5]]
        ignored = " ".join(self.problems[:10] + unknown)
        lines = [f"Part of this link was ignored. {ignored} The rest applies."] * bool(ignored)
        return " ".join([*self.notes, *lines])


def recipe_values(
    recipe: BaseRecipe, base: BaseRecipe, always: Collection[str] = (), prefix: str = ""
) -> dict[str, Any]:
    """Return the values that a link needs to turn `base` into `recipe`.

    The settings named in `always` are included even if they do not differ.
    """
    values = {name: getattr(recipe, name) for name in always if name in recipe.settings()}
    values |= recipe.differences(base)
    if values.keys() & CHOSEN_FROM_DATA:  # given alone, either would choose the other again
        both = (name for name in CHOSEN_FROM_DATA if name in recipe.settings())
        values |= {name: getattr(recipe, name) for name in both}
    if "visible" in values:
        values["learning_rate"] = recipe.learning_rate
    return {prefix + name: value for name, value in values.items()}


def family_values(family: str, usual: str = DEFAULT_FAMILY, prefix: str = "") -> dict[str, Any]:
    """Return the value by which a link names a family, or no values for the usual family."""
    return {} if family == usual else {f"{prefix}family": family}


def query(values: Mapping[str, Any]) -> str:
    """Return the values as a URL's query string, with commas left readable."""
    return urlencode(values, safe=",")


def is_same_subject(one: str, other: str) -> bool:
    """Return whether two queries name the same data and the same family."""
    first, second = dict(parse_qsl(one)), dict(parse_qsl(other))
    return all(first.get(name) == second.get(name) for name in ("data", "own", "family"))
