"""A tab's store, with a copy in the browser of what a reload must not lose."""

import pickle
from collections.abc import Callable, Iterable

from explorer.live.store import Key, MemoryStore
from explorer.runs.record import Record

_DROPPED = ("dataset", "record")  # the details of keys that hold a visitor's data and models


class KeptStore(MemoryStore):
    def __init__(
        self, limit: int, kept: Iterable[bytes], keep: Callable[[str, bytes | None], object]
    ) -> None:
        """`keep` fills or empties a named slot. `kept` is what the slots held at the last load."""
        super().__init__(limit)
        self._keep = keep
        self._latest: Key | None = None  # the keyframe that was last written or read
        self._turns: dict[str, int] = {}
        for content in kept:
            super().write(*pickle.loads(content))

    def read(self, key: Key) -> object:
        self._note(key, value := super().read(key))
        return value

    def write(self, key: Key, value: object, size: int = 0) -> None:
        super().write(key, value, size)
        self._note(key, value)
        if key.owner and key.detail in _DROPPED:
            self._keep(repr(key), pickle.dumps((key, value, size)))

    def keep_keyframe(self, page: str) -> None:
        """So that a reload need not train from step 0.

        A page has two slots, because the newer keyframe may be ahead of the tab's saved state.
        """
        key, self._latest = self._latest, None
        if key and self.has(key):
            self._turns[page] = turn = 1 - self._turns.get(page, 0)
            entry = key, self._values[key], self._sizes[key]
            self._keep(f"{page} {turn}", pickle.dumps(entry))

    def _note(self, key: Key, value: object) -> None:
        if isinstance(value, tuple) and isinstance(value[0], Record):
            self._latest = key

    def _drop(self, keys: list[Key]) -> None:
        super()._drop(keys)
        for key in keys:
            if key.owner and key.detail in _DROPPED:
                self._keep(repr(key), None)
