"""Pyodide, and NumPy's wheel for it. Wherever a file comes from, it must have its checksum."""

import hashlib
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import platformdirs
import pooch

from explorer.atomic import write_atomically
from explorer.errors import UserError

PYODIDE, NUMPY = "314.0.8", "2.6.0rc1"  # package.json and the Makefile name the same two
PYODIDE_URL = f"https://cdn.jsdelivr.net/npm/pyodide@{PYODIDE}/"
_PLATFORM = "pyemscripten_2026_0_wasm32"
WHEEL = f"numpy-{NUMPY}-cp314-cp314-{_PLATFORM}.whl"
CHECKSUMS = {
    "pyodide.mjs": "1bb8cc14f9405aaa7cd4e00c12edd0a8539de9cc026618d6ee5a9663f367dc70",
    "pyodide.asm.mjs": "22514b8be6980e28a02c8b1d6387ce8dfe666fc4edf8d547cff5dce29ff4d972",
    "pyodide.asm.wasm": "e14d49ceca9b4a0e274ea918f3a898de2d3880b6e5573a6cfe1a2267ecc70329",
    "python_stdlib.zip": "2bd3394a145bfbbe5bbc9d9d6ab9136abbb986c6fef6c142b3a2962227aa5c28",
    "pyodide-lock.json": "5dc2fc119108bc148c7457dc86e7675b5c87e1cafd420b9c34c1eaef7b36c010",
    WHEEL: "e716de8a724cf127b8a0accf200d13cc1f985021dfa99894085ea60c16755da8",
}
_PIP = ["download", "--quiet", "--no-deps", "--only-binary", ":all:", f"numpy=={NUMPY}"]
_PIP += ["--platform", _PLATFORM, "--python-version", "3.14"]


def runtime_files(folders: Sequence[Path]) -> dict[str, bytes]:
    """From `folders` if there are any. Otherwise from the user's cache, which is filled once."""
    cache = platformdirs.user_cache_path("rbm-explorer") / f"pyodide-{PYODIDE}"
    files = {}
    for name in CHECKSUMS:
        places = (folder.expanduser() / name for folder in folders or [cache])
        if path := next((each for each in places if each.is_file()), None):
            files[name] = _checked(name, path.read_bytes(), str(path))
        elif folders:
            raise UserError(f"{name} is not in {' or '.join(map(str, folders))}. {_way_to(name)}")
        else:
            print(f"Fetching {name} into {cache}", flush=True)
            files[name] = _checked(name, _downloaded(name), f"The {name} that was fetched")
            cache.mkdir(parents=True, exist_ok=True)
            write_atomically(cache / name, files[name])
    return files


def _checked(name: str, content: bytes, what: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != CHECKSUMS[name]:
        raise UserError(
            f"{what} has another checksum than the pinned one: it is damaged, or of another "
            f"version. {_way_to(name)}"
        )
    return content


def _downloaded(name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        try:
            if name == WHEEL:  # through pip, which knows the user's index and proxy
                subprocess.run([sys.executable, "-m", "pip", *_PIP, "--dest", folder], check=True)
            else:
                pooch.HTTPDownloader()(PYODIDE_URL + name, Path(folder, name), None)
            return Path(folder, name).read_bytes()
        except (OSError, subprocess.CalledProcessError) as error:
            raise UserError(
                f"{name} could not be fetched ({error}). {_way_to(name)} "
                "Then name the folder or folders with --runtime."
            ) from error


def _way_to(name: str) -> str:
    command = f"pip {' '.join(_PIP)}" if name == WHEEL else f"npm install pyodide@{PYODIDE}"
    return f"This command gets it: {command}."
