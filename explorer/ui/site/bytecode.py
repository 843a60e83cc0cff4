"""Compiles the site's Python ahead, which spares each visitor a few seconds at the start.

Bytecode suits only the Python that made it, so Node runs the site's own Pyodide for that.
"""

import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

_SCRIPT = Path(__file__).parents[1] / "static" / "site" / "precompile.js"
_LEAST_NODE = 20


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
