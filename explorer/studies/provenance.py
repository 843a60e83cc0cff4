"""Names the code that makes a result, so that a result is never credited to other code."""

import hashlib
from importlib.metadata import version
from pathlib import Path

_NO_BEARING = {"cli", "figures", "lessons", "live", "ui"}  # on any number that a job gives
_LIBRARIES = "numba", "numpy", "scikit-image", "scikit-learn", "scipy"


def code_digest(package: Path) -> str:
    """Of the source in `package` and the numerical libraries' versions.

    Our own version number will not do: a researcher edits the rule without changing it.
    """
    digest = hashlib.sha256(" ".join(version(name) for name in _LIBRARIES).encode())
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.*")):
        path = package / name
        is_hidden = "/." in f"/{name}"  # editors keep their locks and copies so
        if (
            path.suffix in (".py", ".cu")
            and name.split("/")[0] not in _NO_BEARING
            and not is_hidden
        ):
            digest.update(name.encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:24]


# Taken on import, so that it describes the code in memory even if the files are edited later.
CODE = code_digest(Path(__file__).parents[1])
