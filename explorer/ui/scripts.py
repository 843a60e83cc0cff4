"""Serves Bokeh's and Panel's large scripts, compressed once instead of once for each visitor."""

import gzip
from functools import cache
from pathlib import Path
from typing import Any

from bokeh.settings import settings
from panel.io.resources import DIST_DIR
from tornado.web import RequestHandler

_SCRIPTS = {
    **{
        f"js/bokeh{part}.min.js": settings.bokehjs_path() / "js" / f"bokeh{part}.min.js"
        for part in ("", "-gl", "-tables", "-widgets")
    },
    "extensions/panel/panel.min.js": DIST_DIR / "panel.min.js",
}


@cache
def _compressed(path: Path) -> bytes:
    return gzip.compress(path.read_bytes(), 6)


class _Script(RequestHandler):
    def initialize(self, path: Path) -> None:
        self._path = path

    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        if self.get_query_argument("v", ""):  # the address changes with the file
            self.set_header("Cache-Control", "max-age=31536000, immutable")
        if "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
            self.write(_compressed(self._path))
        else:
            self.write(self._path.read_bytes())


def script_routes() -> list[tuple[Any, ...]]:
    for path in _SCRIPTS.values():
        _compressed(path)
    return [(f"/static/{name}", _Script, {"path": path}) for name, path in _SCRIPTS.items()]
