"""Makes sure, before long work starts, that its results will have somewhere to go."""

import glob
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from explorer.errors import UserError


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
