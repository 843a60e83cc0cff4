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
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):  # another process has just removed it
                yield path, path.stat()


def _remove(paths: Iterator[Path]) -> None:
    for path in list(paths):
        with suppress(OSError):
            path.unlink()


class Scratch:
    def __init__(self, root: Path, limit: int) -> None:
        self.root, self.limit = root, limit
        self._cache, self._workspaces = root / "cache", root / "workspaces"
        self._written = 0

    def has(self, key: Key) -> bool:
        return self._path(key).exists()

    def read(self, key: Key) -> Any:
        try:
            if key.eviction_priority == SCALED_PRIORITY:  # large, so all workers map the one copy
                return joblib.load(self._path(key), mmap_mode="c")
            return pickle.loads(self._path(key).read_bytes())
        except OSError:
            return None

    def write(self, key: Key, value: object, size: int = 0) -> None:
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
        with self._refusing_a_full_disk(), self._path(key).open("r+b") as stream:
            stream.seek(start)
            stream.write(piece)

    def content(self, key: Key) -> bytes:
        return self._path(key).read_bytes()

    def remove(self, owner: str, id: str, detail_start: str) -> None:
        _remove((self._workspaces / owner).glob(f"*{id}-{detail_start}*"))

    def keep_only(self, owner: str, ids: Collection[str]) -> None:
        folder = self._workspaces / owner
        for id in {path.name.lstrip(".").partition("-")[0] for path in folder.glob("*")} - set(ids):
            _remove(folder.glob(f"*{id}-*"))
            _remove(self._cache.glob(f"{id}-*"))
        if not ids:
            shutil.rmtree(folder, ignore_errors=True)

    def share(self, owner: str, heir: str) -> None:
        # A finished file is replaced and never edited, so the two can have the same one.
        unfinished = shutil.ignore_patterns(".*", "*-upload.*", "*-room.*")
        with suppress(OSError):
            shutil.copytree(
                self._workspaces / owner, self._workspaces / heir, False, unfinished, os.link
            )

    def owned_bytes(self, owner: str = "") -> int:
        """Of one workspace, or of all. A file that several have is counted once."""
        return sum({s.st_ino: s.st_size for _, s in _files(self._workspaces / owner)}.values())

    def tidy(self, coming: int = 0) -> None:
        """Thin the cache out until all is within the limit, with `coming` bytes more."""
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
        _remove(self._cache.glob(f"*.[0-{SCALED_PRIORITY - 1}]"))

    def folder(self, name: str) -> Path:
        """Made again if need be: a system clears temporary folders that have lain idle."""
        self.root.mkdir(0o700, exist_ok=True)
        if hasattr(os, "getuid") and self.root.lstat().st_uid != os.getuid():
            raise SystemExit(f"Another user has taken {self.root}.")
        (folder := self.root / name).mkdir(parents=True, exist_ok=True)
        return folder

    def _path(self, key: Key) -> Path:
        folder = self._workspaces / key.owner if key.owner else self._cache
        return folder / f"{key.id}-{key.detail}.{key.eviction_priority}"

    def _dump(self, key: Key, value: object) -> None:
        self.folder(f"workspaces/{key.owner}" if key.owner else "cache")
        with replacing(self._path(key)) as draft:
            if key.eviction_priority == SCALED_PRIORITY:
                joblib.dump(value, draft)
            else:
                draft.write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    @contextmanager
    def _refusing_a_full_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.forget_runs()  # so that trying again may work
            raise UserError(_FULL) from error
