"""The web app: its routes, and its life from start to stop."""

import asyncio
import gzip
import hashlib
import secrets
import signal
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from re import escape

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler, StaticFileHandler, authenticated

from explorer.live import services
from explorer.live.errands import in_another_process
from explorer.live.limits import VisitorLimits
from explorer.live.screens.catalogue import ROUTES
from explorer.live.services import Site
from explorer.live.visitors import Visitors
from explorer.shipped import shipped
from explorer.ui.hosts import documents
from explorer.ui.hosts.access import Door, Guarded, Login, Logout, is_loopback
from explorer.ui.hosts.socket import FrameSocket

EXPIRE_EVERY = 2  # seconds
SILENT_PAGE_SECONDS = 20  # after which the server takes a page to have gone


class _Prepared(Guarded):
    """A page or a script, compressed once for everyone."""

    def initialize(self, packed: bytes, kind: str, etag: str) -> None:
        self._packed, self._kind, self._etag = packed, kind, etag

    def compute_etag(self) -> str:
        return self._etag

    @authenticated
    def get(self) -> None:
        self.set_header("Content-Type", f"text/{self._kind}; charset=utf-8")
        self.set_header("Vary", "Accept-Encoding")
        is_script = self._kind == "javascript"  # whose address changes with its content
        self.set_header("Cache-Control", "max-age=31536000, immutable" if is_script else "no-cache")
        if "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
            self.write(self._packed)
        else:
            self.write(gzip.decompress(self._packed))


class _Figure(Guarded, StaticFileHandler):
    @authenticated
    def prepare(self) -> None:
        pass


class _Moved(RequestHandler):
    """Pages link to each other by relative addresses, so a last slash matters."""

    def initialize(self, path: str) -> None:
        self._path = path

    def get(self) -> None:
        self.redirect(f"{self._path}?{self.request.query}".rstrip("?"))


def _application(door: Door, visitors: Visitors, files: dict[str, bytes]) -> Application:
    routes: list[tuple[str, type[RequestHandler], dict[str, object]]] = [
        ("/ws", FrameSocket, {"visitors": visitors}),
        ("/login", Login, {}),
        ("/logout", Logout, {}),
        ("/figures/(.*)", _Figure, {"path": str(shipped("docs/results"))}),
    ]
    for route, packed in files.items():
        kind = "javascript" if route.endswith(".js") else "html"
        etag = f'"{hashlib.sha256(packed).hexdigest()[:16]}"'
        routes.append((escape(route), _Prepared, {"packed": packed, "kind": kind, "etag": etag}))
    for route in ROUTES.values():
        routes.append(("" if route == "/" else f"{route}/", _Moved, {"path": door.prefix + route}))
    return Application(
        [(escape(door.prefix) + route or "$^", kind, given) for route, kind, given in routes],
        door=door,
        cookie_secret=secrets.token_hex(32),
        login_url=f"{door.prefix}/login",
        websocket_ping_interval=SILENT_PAGE_SECONDS,
        log_function=lambda handler: None,
    )


def serve(
    door: Door, limits: VisitorLimits, device: str, workers: int | None, open_browser: bool
) -> None:
    with tempfile.TemporaryDirectory(prefix="rbm-explorer-", ignore_cleanup_errors=True) as root:
        site = Site(Path(root), limits, device, services.STEP_BUDGET, documents.player)
        asyncio.run(_serve(door, site, workers, open_browser))


async def _serve(door: Door, site: Site, workers: int | None, open_browser: bool) -> None:
    sockets, stopping = bind_sockets(door.port, door.host), asyncio.Event()
    with suppress(NotImplementedError):  # on Windows, Ctrl-C cancels this task
        for each in signal.SIGINT, signal.SIGTERM:
            asyncio.get_running_loop().add_signal_handler(each, stopping.set)
    visitors = Visitors(site)
    try:
        building = asyncio.to_thread(in_another_process, documents.served_files)
        (count, ready), files = await asyncio.gather(visitors.start(workers), building)
        HTTPServer(_application(door, visitors, files), max_body_size=10**5).add_sockets(sockets)
        print(
            f"RBM explorer has {count} worker{'s' * (count > 1)} on {ready.backend} "
            f"({ready.reason}). Ctrl-C stops it."
        )
        _announce(door, open_browser)
        while not stopping.is_set():
            await visitors.expire()
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), EXPIRE_EVERY)
    finally:
        visitors.stop()


def _announce(door: Door, open_browser: bool) -> None:
    first, *others = door.names
    print(f"Open http://{first}:{door.port}{door.prefix}/", flush=True)
    if others := [name for name in others if name[0].isdigit() and not is_loopback(name)]:
        print(f"On its other networks, this machine is {', '.join(others)}.", flush=True)
    if open_browser:
        address = f"http://{'localhost' if 'localhost' in door.names else first}:{door.port}"
        threading.Thread(
            target=webbrowser.open, args=[f"{address}{door.prefix}/"], daemon=True
        ).start()
