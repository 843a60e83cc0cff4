"""The site's Python: Pyodide, bytecode that is compiled ahead, and a wheel to install.

Bytecode suits only the Python that made it, so Node runs the site's own Pyodide for that.
"""

import base64
import hashlib
import io
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path

import platformdirs
import pooch

from explorer.atomic import write_atomically
from explorer.errors import UserError
from explorer.live.files.lesson import GLOSSARY
from explorer.shipped import shipped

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
_SCRIPT = Path(__file__).parents[1] / "static" / "site" / "precompile.js"
_LEAST_NODE = 20
_PACKAGE = Path(__file__).parents[2]
_CODE = ".py", ".js", ".html", ".css", ".md", ".wasm", ".cu", ".sha256"
_WHEEL = "Wheel-Version: 1.0\nGenerator: rbm-explorer\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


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


def usable_node() -> str | None:
    """Return the path of a Node that can run Pyodide, if one is installed."""
    if not (node := shutil.which("node")):
        return None
    asked = subprocess.run([node, "-p", "parseInt(process.versions.node)"], capture_output=True)
    return node if not asked.returncode and int(asked.stdout) >= _LEAST_NODE else None


def start_up_bytecode(node: str, runtime: Mapping[str, bytes], packages: bytes) -> dict[str, bytes]:
    """Return the .pyc file of each module that the site imports as it starts, by its path.

    `packages` is a zip file of NumPy and our own source.
    """
    files = {**runtime, "packages.zip": packages, "precompile.mjs": _SCRIPT.read_bytes()}
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        subprocess.run([node, "precompile.mjs"], cwd=folder, check=True)
        with zipfile.ZipFile(Path(folder, "compiled.zip")) as compiled:
            return {name: compiled.read(name) for name in compiled.namelist()}


def with_bytecode(sources: Mapping[str, bytes], bytecode: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files, with each source that has been compiled replaced by its bytecode."""
    files = {}
    for name, content in sources.items():
        compiled = bytecode.get(f"{name}c")
        files[f"{name}c" if compiled else name] = compiled or content
    return files


def own_wheel() -> tuple[str, bytes]:
    """Return the file name and the content of a wheel of the code that is running."""
    installed = distribution("rbm-explorer")
    inner = {path: path.relative_to(_PACKAGE) for path in _PACKAGE.rglob("[!.]*.*")}
    paths = {
        f"explorer/{name.as_posix()}": path
        for path, name in inner.items()
        if path.suffix in _CODE or (name.parts[0] == "_shipped" and path.suffix == ".ipynb")
    }
    # A checkout's notebooks are left out, because `lab` saves their user's own work in them.
    for path in GLOSSARY, *shipped("docs").glob("results/*/*.*"):
        paths[f"explorer/_shipped/docs/{path.relative_to(shipped('docs')).as_posix()}"] = path
    files = {name: path.read_bytes() for name, path in sorted(paths.items())}

    stem = f"rbm_explorer-{installed.version}"
    for name in "METADATA", "entry_points.txt":
        files[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{stem}.dist-info/WHEEL"] = _WHEEL.encode()
    listing = [f"{name},sha256={_digest(each)},{len(each)}" for name, each in files.items()]
    record = f"{stem}.dist-info/RECORD"
    files[record] = "\n".join([*listing, f"{record},,\n"]).encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as wheel:
        for name, content in files.items():  # with no dates, so that builds repeat
            wheel.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return f"{stem}-py3-none-any.whl", buffer.getvalue()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
