"""Names the code and the machine that make a result, so that none is taken for another's."""

import hashlib
import os
import platform
import subprocess
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

from explorer.engine.devices import select_backend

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


def describe_machine(device: str = "auto") -> str:
    processor = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).is_file():  # Linux keeps the model's name only here
        names = (line for line in info.read_text().splitlines() if line.startswith("model name"))
        processor = next(names, f": {processor}").partition(":")[2].strip()
    backend = select_backend(device)
    blas: dict[str, str] = next(
        (pool for pool in threadpool_info() if pool["user_api"] == "blas"), {}
    )
    library = f", {blas['internal_api']} {blas.get('architecture', '')}".rstrip() if blas else ""
    engine = (
        backend.name + library if backend.name == "NumPy" else f"{backend.name} ({backend.reason})"
    )
    return (
        f"{os.cpu_count()} cores of {processor}, {platform.system()}, "
        f"Python {platform.python_version()}, {engine}"
    )
