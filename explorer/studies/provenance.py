"""Names the code that makes a result, so that a result is never credited to other code."""

import hashlib
import subprocess
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

# On any number that a job gives. The papers' protocols only choose jobs and judge their results.
_NO_BEARING = "cli/", "figures/", "lessons/", "live/", "pictures/", "studies/papers/", "ui/"
_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = "numba", "numpy", "scikit-image", "scikit-learn", "scipy"


def source_digest(
    package: Path,
    suffixes: Collection[str],
    libraries: Collection[str],
    left_out: tuple[str, ...] = (),
) -> str:
    """Our own version number will not do: a researcher edits the code without changing it."""
    digest = hashlib.sha256(" ".join(version(name) for name in libraries).encode())
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.*")):
        path = package / name
        is_hidden = "/." in f"/{name}"  # editors keep their locks and copies so
        if path.suffix in suffixes and not name.startswith(left_out) and not is_hidden:
            digest.update(name.encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:24]


def code_digest(package: Path) -> str:
    """Of all that bears on a job's numbers."""
    return source_digest(package, (".py", ".cu"), _LIBRARIES, _NO_BEARING)


def commit(package: Path = _PACKAGE) -> str | None:
    """The commit whose code runs the jobs. None outside a checkout, or if that code was edited."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(
            ["git", *arguments], cwd=package, stderr=subprocess.DEVNULL, text=True
        ).strip()

    try:
        git("ls-files", "--error-unmatch", "__init__.py")  # or the checkout is another project's
        edited = git("status", "--porcelain", ".", *(f":!{name}" for name in _NO_BEARING))
        return None if edited else git("rev-parse", "--short", "HEAD")
    except (OSError, subprocess.CalledProcessError):
        return None


# Taken on import, so that it describes the code in memory even if the files are edited later.
CODE = code_digest(_PACKAGE)
