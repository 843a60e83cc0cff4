"""The temporary folder that a server's processes share.

`cache/` holds what can be made again: scaled data, keyframes and a map's cells. `workspaces/`
holds what cannot: each visitor's state and uploads.
"""

import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

TIDY_EVERY = 0.05  # of the limit, in bytes written by one process
TIDY_TO = 0.8


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write, which then becomes `target`. No other process sees half a file."""
    draft = target.with_name(f".{os.getpid()}-{target.name}")
    try:
        yield draft
        with suppress(PermissionError):  # Windows: another process has its own copy open
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _sizes(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):  # another process has just removed it
                yield path, path.stat()


class Store:
    def __init__(self, root: Path, limit: int) -> None:
        self.root, self.limit = root, limit
        self._cache, self._workspaces = root / "cache", root / "workspaces"
        self._written = 0
        for folder in self._cache, self._workspaces:
            folder.mkdir(exist_ok=True)

    def folder(self, workspace: str) -> Path:
        return self._workspaces / workspace

    def path(self, name: str, worth: int) -> Path:
        """A cached file. `name` starts with its data's id. Those of least worth go first."""
        return self._cache / f"{name}.{worth}"

    def read(self, path: Path) -> Any:
        """What `write` put there, or None."""
        try:
            return pickle.loads(path.read_bytes())
        except OSError:
            return None

    def write(self, path: Path, value: object) -> None:
        content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with suppress(OSError), replacing(path) as draft:  # a full disk only costs time
            draft.write_bytes(content)
        self._written += len(content)
        if self._written > TIDY_EVERY * self.limit:
            self.tidy()

    def workspace_bytes(self, workspace: str = "") -> int:
        """Of one workspace, or of all."""
        return sum(stat.st_size for _, stat in _sizes(self._workspaces / workspace))

    def tidy(self) -> None:
        """Thin the cache out until all is within the limit."""
        self._written = 0
        cached = [each for each in _sizes(self._cache) if not each[0].name.startswith(".")]
        size = self.workspace_bytes() + sum(stat.st_size for _, stat in cached)
        if size <= self.limit:
            return
        cached.sort(key=lambda each: (int(each[0].suffix[1:]), each[1].st_mtime))
        for path, stat in cached:
            if size <= TIDY_TO * self.limit:
                break
            with suppress(OSError):
                path.unlink()
            size -= stat.st_size

    def forget(self, pattern: str) -> None:
        for path in self._cache.glob(pattern):
            with suppress(OSError):
                path.unlink()

    def copy_workspace(self, original: str, copy: str) -> None:
        # A finished file is replaced and never edited, so the two can share it.
        unfinished = shutil.ignore_patterns(".*")
        shutil.copytree(self.folder(original), self.folder(copy), False, unfinished, os.link)

    def remove_upload(self, file: Path) -> None:
        """With all that was computed from it."""
        self.forget(f"{file.stem}-*")
        with suppress(OSError):
            file.unlink()

    def remove_workspace(self, workspace: str) -> None:
        for upload in self.folder(workspace).glob("*.dataset"):
            self.remove_upload(upload)
        shutil.rmtree(self.folder(workspace), ignore_errors=True)
