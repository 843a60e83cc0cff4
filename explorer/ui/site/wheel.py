"""The installed program as a wheel, so that whoever has the site's address can install it."""

import base64
import hashlib
import io
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from explorer.live.files.lesson import GLOSSARY
from explorer.shipped import shipped

_PACKAGE = Path(__file__).parents[2]
_CODE = ".py", ".js", ".html", ".css", ".md", ".wasm", ".cu", ".sha256"
_WHEEL = "Wheel-Version: 1.0\nGenerator: rbm-explorer\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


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
