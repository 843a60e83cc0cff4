"""Names the code that makes a result, so that a result is never credited to other code."""

import hashlib
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

_NO_BEARING = {"cli", "figures", "lessons", "live", "ui"}  # on any number that a job gives
_LIBRARIES = "numba", "numpy", "scikit-image", "scikit-learn", "scipy"


def source_digest(
    package: Path,
    suffixes: Collection[str],
    libraries: Collection[str],
    left_out: Collection[str] = (),
) -> str:
    """Our own version number will not do: a researcher edits the code without changing it."""
    digest = hashlib.sha256(" ".join(version(name) for name in libraries).encode())
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.*")):
        path = package / name
        is_hidden = "/." in f"/{name}"  # editors keep their locks and copies so
        if path.suffix in suffixes and name.split("/")[0] not in left_out and not is_hidden:
            digest.update(name.encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:24]


def code_digest(package: Path) -> str:
    """Of all that bears on a job's numbers."""
    return source_digest(package, (".py", ".cu"), _LIBRARIES, _NO_BEARING)


# Taken on import, so that it describes the code in memory even if the files are edited later.
CODE = code_digest(Path(__file__).parents[1])
