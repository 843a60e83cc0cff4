"""Where weights and uploads are kept. A server's store is on disk: see `serving/scratch.py`."""

from collections.abc import Collection
from typing import Any, NamedTuple, Protocol


class Key(NamedTuple):
    """With an `owner`, it names something of that workspace's own, which stays until removed.

    Anything else can be made again, and goes when room is short, lowest `eviction_priority` first.
    """

    id: str  # of the data or file that it belongs to
    detail: str
    eviction_priority: int = 0
    owner: str = ""


class Store(Protocol):
    def has(self, key: Key) -> bool: ...

    def read(self, key: Key) -> Any:
        """What was written, or None."""

    def write(self, key: Key, value: object, size: int = 0) -> None:
        """`size` is roughly its bytes. With no room for what has an owner, it raises UserError."""

    def reserve(self, key: Key, size: int) -> None:
        """Make room for an owner's bytes that come in pieces, or raise a UserError."""

    def fill(self, key: Key, start: int, piece: bytes) -> None: ...

    def content(self, key: Key) -> bytes:
        """The bytes that were filled in."""

    def remove(self, owner: str, id: str, detail_start: str) -> None: ...

    def keep_only(self, owner: str, ids: Collection[str]) -> None:
        """Remove the owner's other things, with all that was computed from them."""

    def share(self, owner: str, heir: str) -> None:
        """Let `heir` have all that `owner` has."""


class MemoryStore:
    """For a host that has one visitor. `limit` is in bytes, of what can be made again."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._values: dict[Key, Any] = {}
        self._sizes: dict[Key, int] = {}

    def has(self, key: Key) -> bool:
        return key in self._values

    def read(self, key: Key) -> Any:
        return self._values.get(key)

    def write(self, key: Key, value: object, size: int = 0) -> None:
        self._values[key] = value
        if not key.owner:
            self._sizes[key] = size
        while sum(self._sizes.values()) > self._limit:
            self._drop([min(self._sizes, key=lambda each: each.eviction_priority)])

    def reserve(self, key: Key, size: int) -> None:
        self._values[key] = bytearray(size)

    def fill(self, key: Key, start: int, piece: bytes) -> None:
        self._values[key][start : start + len(piece)] = piece

    def content(self, key: Key) -> bytes:
        return bytes(self._values[key])

    def remove(self, owner: str, id: str, detail_start: str) -> None:
        own = (key for key in self._values if (key.owner, key.id) == (owner, id))
        self._drop([key for key in own if key.detail.startswith(detail_start)])

    def keep_only(self, owner: str, ids: Collection[str]) -> None:
        gone = {key.id for key in self._values if key.owner == owner} - set(ids)
        self._drop([key for key in self._values if key.id in gone and key.owner in ("", owner)])

    def share(self, owner: str, heir: str) -> None:
        own = {key: value for key, value in self._values.items() if key.owner == owner}
        self._values |= {key._replace(owner=heir): value for key, value in own.items()}

    def _drop(self, keys: list[Key]) -> None:
        for key in keys:
            del self._values[key]
            self._sizes.pop(key, None)
