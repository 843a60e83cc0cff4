"""A tab's store, with a copy in the browser of what a reload must not lose."""

import io
import pickle
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

from explorer.data.dataset import Dataset
from explorer.data.layout import Layout
from explorer.data.options import ReadOptions
from explorer.live.store import Key, MemoryStore
from explorer.pictures.map import Cell
from explorer.runs import model_file
from explorer.runs.record import Record

_DROPPED = ("dataset", "record")  # the details of keys that hold a visitor's data and models


class KeptStore(MemoryStore):
    """A `MemoryStore` that copies uploads, maps' cells and keyframes to the browser's storage."""

    def __init__(
        self, limit: int, kept: Iterable[bytes], keep: Callable[[str, bytes | None], object]
    ) -> None:
        """Make a store that starts with `kept`, which is what the slots held at the last load.

        `keep` fills a named slot of the browser's storage, or empties the slot if given None.
        """
        super().__init__(limit)
        self._keep = keep
        self._latest: Key | None = None  # the keyframe that was last written or read
        self._turns: dict[str, int] = {}
        for content in kept:
            key, value, size = pickle.loads(content)
            super().write(key := Key(*key), _thawed(key, value), size)

    def read(self, key: Key) -> object:
        """Return the stored value or None, and note the key if the value is a keyframe."""
        self._note(key, value := super().read(key))
        return value

    def write(self, key: Key, value: object, size: int = 0) -> None:
        """Store a value, with a copy in the browser if it is dropped data, a model or a cell."""
        super().write(key, value, size)
        self._note(key, value)
        if key.owner and key.detail in _DROPPED:
            self._keep(_slot(key), pickle.dumps((tuple(key), _frozen(value), size)))
        elif isinstance(value, Cell):
            self._keep(_slot(key), pickle.dumps((key, value, size)))

    def keep_keyframe(self, page: str) -> None:
        """Copy the last used keyframe to the browser, so a reload need not train from step 0.

        A page has two slots, because the newer keyframe may be ahead of the tab's saved state.
        """
        key, self._latest = self._latest, None
        if key and self.has(key):
            self._turns[page] = turn = 1 - self._turns.get(page, 0)
            entry = key, self._values[key], self._sizes[key]
            self._keep(f"{page} {turn}", pickle.dumps(entry))

    def _note(self, key: Key, value: object) -> None:
        """Remember the key as the latest keyframe's, if the value is a keyframe."""
        if isinstance(value, tuple) and isinstance(value[0], Record):
            self._latest = key

    def _drop(self, keys: list[Key]) -> None:
        """Remove the keys' values, with the browser's copies of any uploads and maps' cells."""
        for key in keys:
            if (key.owner and key.detail in _DROPPED) or isinstance(self._values[key], Cell):
                self._keep(_slot(key), None)
        super()._drop(keys)


def _slot(key: Key) -> str:
    """Return the name of a key's slot. `static/site/kept.js` tells dropped files by its start."""
    return f"{'dropped' if key.owner else 'map'} {key.id} {key.detail}"


def _frozen(dropped: object) -> object:
    """Return a dropped model or data set in a form that names no class, for later code to read."""
    if isinstance(dropped, Record):
        return model_file.to_bytes(model_file.SavedModel.of(dropped))
    assert isinstance(dropped, Dataset)
    return vars(dropped) | {"layout": None, "options": dropped.options.chosen()}


def _thawed(key: Key, value: Any) -> object:
    """Return what `_frozen` was given. Anything that was not dropped is kept as it is."""
    if not key.owner:
        return value
    if key.detail == "record":
        return model_file.read(io.BytesIO(value), "The model").layers[0]
    known = {each.name: value[each.name] for each in fields(Dataset) if each.name in value}
    known["layout"], known["options"] = Layout(), ReadOptions.from_json(value["options"])
    return Dataset(**known)
