"""Where weights and uploads are kept. A server's store is on disk: see `serving/scratch.py`."""

from collections.abc import Collection
from typing import Any, NamedTuple, Protocol


class Key(NamedTuple):
    """The name of one value in a store.

    With an `owner`, a key names something of that workspace's own, which stays until removed.
    Anything else can be made again, and goes when room is short, lowest `eviction_priority` first.
    """

    id: str  # of the data or file that it belongs to
    detail: str
    eviction_priority: int = 0
    owner: str = ""


class Store(Protocol):
    """A key-value store for uploads, scaled data, keyframes and other results."""

    def has(self, key: Key) -> bool: ...

    def read(self, key: Key) -> Any:
        """Return the value stored under the key, or None if there is none."""

    def write(self, key: Key, value: object, size: int = 0) -> None:
        """Store a value of roughly `size` bytes under the key.

        Raises a UserError if the key has an owner and there is no room.
        """

    def reserve(self, key: Key, size: int) -> None:
        """Make room for an owner's bytes that come in pieces, or raise a UserError."""

    def fill(self, key: Key, start: int, piece: bytes) -> None:
        """Write a piece of bytes at offset `start` in the room that `reserve` made."""

    def content(self, key: Key) -> bytes:
        """Return the bytes that `fill` has written under the key."""

    def remove(self, owner: str, id: str, detail_start: str) -> None:
        """Remove the owner's values that have this id and a detail starting `detail_start`."""

    def keep_only(self, owner: str, ids: Collection[str]) -> None:
        """Remove the owner's values whose id is not in `ids`, with all computed from them."""

    def share(self, owner: str, heir: str) -> None:
        """Give the workspace `heir` all the values that the workspace `owner` has."""


class MemoryStore:
    """A `Store` in memory, for a host that has one visitor.

    `limit` is in bytes, and counts only the values that can be made again.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._values: dict[Key, Any] = {}
        self._sizes: dict[Key, int] = {}

    def has(self, key: Key) -> bool:
        return key in self._values

    def read(self, key: Key) -> Any:
        return self._values.get(key)

    def write(self, key: Key, value: object, size: int = 0) -> None:
        """Store a value, then evict values with no owner until those fit the limit."""
        self._values[key] = value
        if not key.owner:
            self._sizes[key] = size
        while sum(self._sizes.values()) > self._limit:
            self._drop([min(self._sizes, key=lambda each: each.eviction_priority)])

    def reserve(self, key: Key, size: int) -> None:
        """Make an empty buffer of `size` bytes under the key."""
        self._values[key] = bytearray(size)

    def fill(self, key: Key, start: int, piece: bytes) -> None:
        """Write a piece of bytes at offset `start` in the key's buffer."""
        self._values[key][start : start + len(piece)] = piece

    def content(self, key: Key) -> bytes:
        """Return a copy of the bytes in the key's buffer."""
        return bytes(self._values[key])

    def remove(self, owner: str, id: str, detail_start: str) -> None:
        """Remove the owner's values that have this id and a detail starting `detail_start`."""
        own = (key for key in self._values if (key.owner, key.id) == (owner, id))
        self._drop([key for key in own if key.detail.startswith(detail_start)])

    def keep_only(self, owner: str, ids: Collection[str]) -> None:
        """Remove the owner's values whose id is not in `ids`, with all computed from them."""
        gone = {key.id for key in self._values if key.owner == owner} - set(ids)
        self._drop([key for key in self._values if key.id in gone and key.owner in ("", owner)])

    def share(self, owner: str, heir: str) -> None:
        """Give the workspace `heir` all the values that the workspace `owner` has."""
        own = {key: value for key, value in self._values.items() if key.owner == owner}
        self._values |= {key._replace(owner=heir): value for key, value in own.items()}

    def _drop(self, keys: list[Key]) -> None:
        """Remove the values stored under these keys."""
        for key in keys:
            del self._values[key]
            self._sizes.pop(key, None)
