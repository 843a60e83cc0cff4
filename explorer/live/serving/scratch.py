"""A server's store: the temporary folder that its processes share.

`cache/` holds what can be made again: scaled data, keyframes and a map's cells. `workspaces/`
holds each visitor's uploads, for which room is reserved before they are written.
"""

import os
import pickle
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import joblib
from filelock import FileLock

from explorer.atomic import replacing
from explorer.errors import UserError
from explorer.live.references import SCALED_PRIORITY
from explorer.live.store import Key

TIDY_EVERY = 0.05  # of the limit, in bytes written by one process
TIDY_TO = 0.8
UPLOADS_SHARE = 0.75  # of the limit, for all visitors together
OWN_SHARE = 2 / 3  # of what the others have left of that, for one visitor
_FULL = "Sorry, this server's disk is full. Try again later, or use less data."


def _files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Yield the path and the `stat` of each file under a folder, at any depth."""
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):  # another process has just removed it
                yield path, path.stat()


def _remove(paths: Iterator[Path]) -> None:
    """Delete the files, ignoring any that are gone or cannot be deleted."""
    for path in list(paths):
        with suppress(OSError):
            path.unlink()


class Scratch:
    """A `Store` that keeps each value as a file under `root`, within `limit` bytes in all."""

    def __init__(self, root: Path, limit: int) -> None:
        self.root, self.limit = root, limit
        self._cache, self._workspaces = root / "cache", root / "workspaces"
        self._written = 0

    def has(self, key: Key) -> bool:
        return self._path(key).exists()

    def read(self, key: Key) -> Any:
        """Return the value stored under the key, or None if its file cannot be read."""
        try:
            if key.eviction_priority == SCALED_PRIORITY:  # large, so all workers map the one copy
                return joblib.load(self._path(key), mmap_mode="c")
            return pickle.loads(self._path(key).read_bytes())
        except OSError:
            return None

    def write(self, key: Key, value: object, size: int = 0) -> None:
        """Store a value of roughly `size` bytes, thinning the cache now and then.

        With no room, a key that has an owner raises a UserError, and any other is not stored.
        """
        if key.owner:
            self.reserve(room := key._replace(detail=f"{key.detail}-room"), size)
            try:
                with self._refusing_a_full_disk():
                    self._dump(key, value)
            finally:
                self._path(room).unlink(missing_ok=True)
            return
        self._written += size
        if self._written > TIDY_EVERY * self.limit:
            self.tidy(size)
        with suppress(OSError):  # it can be made again, so a full disk only costs time
            self._dump(key, value)

    def reserve(self, key: Key, size: int) -> None:
        """Make an empty file of `size` bytes for the key.

        Raises a UserError if that would pass the owner's share of the limit, or the disk is full.
        """
        with self._refusing_a_full_disk(), FileLock(self.folder("") / "lock"):
            own = self.owned_bytes(key.owner)
            left = UPLOADS_SHARE * self.limit - self.owned_bytes() + own
            if own + size > OWN_SHARE * left:
                raise UserError(
                    f"Sorry, this server has no room for {size / 1e6:,.1f} MB more of your data "
                    "just now. Use a part of it, or try later."
                )
            self.folder(f"workspaces/{key.owner}")
            with self._path(key).open("wb") as stream:
                stream.truncate(size)
        self.tidy()

    def fill(self, key: Key, start: int, piece: bytes) -> None:
        """Write a piece of bytes at offset `start` in the file that `reserve` made."""
        with self._refusing_a_full_disk(), self._path(key).open("r+b") as stream:
            stream.seek(start)
            stream.write(piece)

    def content(self, key: Key) -> bytes:
        """Return the raw bytes of the key's file."""
        return self._path(key).read_bytes()

    def remove(self, owner: str, id: str, detail_start: str) -> None:
        """Delete the owner's files that have this id and a detail starting `detail_start`."""
        _remove((self._workspaces / owner).glob(f"*{id}-{detail_start}*"))

    def keep_only(self, owner: str, ids: Collection[str]) -> None:
        """Delete the owner's files whose id is not in `ids`, and the cache's files of those ids."""
        folder = self._workspaces / owner
        for id in {path.name.lstrip(".").partition("-")[0] for path in folder.glob("*")} - set(ids):
            _remove(folder.glob(f"*{id}-*"))
            _remove(self._cache.glob(f"{id}-*"))
        if not ids:
            shutil.rmtree(folder, ignore_errors=True)

    def share(self, owner: str, heir: str) -> None:
        """Give the workspace `heir` hard links to all of the finished files that `owner` has."""
        # A finished file is replaced and never edited, so the two can have the same one.
        unfinished = shutil.ignore_patterns(".*", "*-upload.*", "*-room.*")
        with suppress(OSError):
            shutil.copytree(
                self._workspaces / owner, self._workspaces / heir, False, unfinished, os.link
            )

    def owned_bytes(self, owner: str = "") -> int:
        """Return the bytes that one workspace owns or, with no `owner`, that all of them own.

        A file that several workspaces share is counted once.
        """
        return sum({s.st_ino: s.st_size for _, s in _files(self._workspaces / owner)}.values())

    def tidy(self, coming: int = 0) -> None:
        """Evict cached files if the store, with `coming` bytes more, would pass its limit.

        The lowest eviction priority goes first, and within a priority the oldest file.
        """
        self._written = 0
        cached = [each for each in _files(self._cache) if not each[0].name.startswith(".")]
        size = coming + self.owned_bytes() + sum(stat.st_size for _, stat in cached)
        if size <= self.limit:
            return
        for path, stat in sorted(cached, key=lambda f: (int(f[0].suffix[1:]), f[1].st_mtime)):
            if size <= TIDY_TO * self.limit:
                break
            _remove(iter([path]))
            size -= stat.st_size

    def forget_runs(self) -> None:
        """Delete the cached keyframes and maps' cells, but keep the scaled data."""
        _remove(self._cache.glob(f"*.[0-{SCALED_PRIORITY - 1}]"))

    def folder(self, name: str) -> Path:
        """Return the named folder under the root, making both if need be.

        A system clears temporary folders that have lain idle. Raises SystemExit if another user
        owns the root.
        """
        self.root.mkdir(0o700, exist_ok=True)
        if hasattr(os, "getuid") and self.root.lstat().st_uid != os.getuid():
            raise SystemExit(f"Another user has taken {self.root}.")
        (folder := self.root / name).mkdir(parents=True, exist_ok=True)
        return folder

    def _path(self, key: Key) -> Path:
        """Return the path of a key's file, whose suffix is its eviction priority."""
        folder = self._workspaces / key.owner if key.owner else self._cache
        return folder / f"{key.id}-{key.detail}.{key.eviction_priority}"

    def _dump(self, key: Key, value: object) -> None:
        """Write a value to the key's file, replacing any earlier file atomically."""
        self.folder(f"workspaces/{key.owner}" if key.owner else "cache")
        with replacing(self._path(key)) as draft:
            if key.eviction_priority == SCALED_PRIORITY:
                joblib.dump(value, draft)
            else:
                draft.write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    @contextmanager
    def _refusing_a_full_disk(self) -> Iterator[None]:
        """Turn an OSError in the block into a "disk is full" UserError, and delete cached runs."""
        try:
            yield
        except OSError as error:
            self.forget_runs()  # so that trying again may work
            raise UserError(_FULL) from error
