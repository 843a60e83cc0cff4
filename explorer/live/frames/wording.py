"""Messages are written for Python's users. On a page they name its fields instead."""

import re

from explorer.data import options
from explorer.runs.families import ANY_SETTINGS

_NAMES = "|".join(ANY_SETTINGS)
_SYMBOLS = "|".join(
    name for name in ANY_SETTINGS if "_" in name or name in ("mu", "phi", "lam", "eta")
)
_ASSIGNED = re.compile(rf"(?<!['\w])({_NAMES})='?([\w.-]*\w)'?")
_NAMED = re.compile(rf"(?<!['\w.])({_SYMBOLS})(?!['\w]|\.\w)|^({_NAMES})(?= must be)")
_PHRASES = {"not None.": "not empty.", " (n_iter, or more steps)": "", " (n_iter)": ""}
_FLAGS = {"True": "on", "False": "off"}


def for_page(message: str) -> str:
    message = options.for_page(message)
    for phrase, instead in _PHRASES.items():
        message = message.replace(phrase, instead)
    message = _ASSIGNED.sub(
        lambda m: f"{ANY_SETTINGS[m[1]].label}: {_FLAGS.get(m[2], m[2])}", message
    )
    return _NAMED.sub(lambda m: ANY_SETTINGS[m[0]].label, message)
