"""Reserves a place for long work's results before it starts, and writes them there together."""

import glob
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from explorer.atomic import write_atomically
from explorer.errors import UserError

_STAGE = ".new-results"  # the folder in which they are gathered
_ORDER = ".order.json"  # written there last, when all of them are safe


@contextmanager
def reserved(target: Path) -> Iterator[None]:
    """Check that the file `target` can be written, and keep other commands off it meanwhile.

    The system frees the lock when its process ends, however that happens.
    """
    lock_file = target.with_name(f".{target.name}.lock")
    lock = FileLock(lock_file, blocking=False)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        longest_name = f".{target.name}.checkpoint.draft."  # with its random end
        with tempfile.NamedTemporaryFile(prefix=longest_name, dir=target.parent) as probe:
            probe.write(b"room")
        lock.acquire()
    except Timeout as error:
        raise UserError(
            f"Another run is writing {target}. Wait for it to end, or choose another output."
        ) from error
    except OSError as error:
        raise UserError(
            f"{target} cannot be written ({error.strerror}). Choose another output."
        ) from error
    try:
        for name in glob.escape(target.name), f"{glob.escape(target.name)}.checkpoint":
            for draft in target.parent.glob(f".{name}.{'[0-9a-f]' * 8}.part"):
                draft.unlink()  # its writer was killed
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file, and removes it on release
            lock_file.unlink()
        lock.release()


@contextmanager
def reserved_folder(folder: Path, last_file: str) -> Iterator[None]:
    """Keep other commands off the folder, and settle what a killed one left there.

    `last_file` is the one that marks the results as finished. If the block fails, any folders that
    were made for it are removed.
    """
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        with reserved(folder / last_file):
            _settle(folder)
            yield
    except BaseException:
        for each in missing:
            with suppress(OSError):  # it is not empty
                each.rmdir()
        raise


def write_together(folder: Path, files: Mapping[str, bytes], outdated: Iterable[str] = ()) -> None:
    """Put all of `files` in a reserved folder, or none, and remove the `outdated` ones.

    Earlier results stay until every new file is safely on the disk. The last of `files` is then
    the first to go and the last to come, so a folder that has it is never a mixture of two runs.
    """
    stage = folder / _STAGE
    stage.mkdir()
    try:
        for name, content in files.items():
            write_atomically(stage / name, content)
        order = {"new": [*files], "outdated": [name for name in outdated if name not in files]}
        write_atomically(stage / _ORDER, json.dumps(order).encode())
    finally:
        _settle(folder)


def _settle(folder: Path) -> None:
    """Move staged results into the folder if all of them were written, and else discard them."""
    if not (stage := folder / _STAGE).exists():
        return
    if (stage / _ORDER).exists():
        order = json.loads((stage / _ORDER).read_bytes())
        # The folder may have come from someone else, so no name may lead out of it.
        new, outdated = ([Path(name).name for name in order[key]] for key in ("new", "outdated"))
        unmoved = [name for name in new if (stage / name).exists()]
        for name in reversed(outdated + unmoved):
            (folder / name).unlink(missing_ok=True)
        for name in unmoved:
            (stage / name).replace(folder / name)
    shutil.rmtree(stage)
