"""The web app: its routes, and its life from start to stop."""

import asyncio
import gzip
import hashlib
import itertools
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from re import escape
from typing import Any

from tornado import netutil
from tornado.httputil import HTTPServerRequest
from tornado.web import Application, RequestHandler, StaticFileHandler, authenticated

from explorer.live import host
from explorer.live.files.installed import InstalledFiles
from explorer.live.files.lesson import Lesson
from explorer.live.limits import VisitorLimits
from explorer.live.screens.catalogue import ROUTES
from explorer.live.serving.admission import Admission
from explorer.live.serving.config import ServerConfig
from explorer.live.serving.processes import in_another_process
from explorer.shipped import shipped
from explorer.ui.hosts import documents
from explorer.ui.hosts.access import (
    EVERY_INTERFACE,
    Door,
    Guarded,
    Login,
    Logout,
    Refused,
    is_loopback,
)
from explorer.ui.hosts.connections import FrameSocket, check_room_for, listen

EXPIRE_EVERY = 2  # seconds
LOOKS_FOR_STOP = 40  # times in between
DESCRIPTORS = 10_240  # the most that every macOS grants
SILENT_PAGE_SECONDS = 20  # after which the server takes a page to have gone
_KINDS = {
    ".js": "text/javascript; charset=utf-8",
    ".txt": "text/plain; charset=utf-8",
    ".svg": "image/svg+xml",
    ".whl": "application/octet-stream",
    ".bin": "application/octet-stream",
}
_Route = tuple[str, type[RequestHandler], dict[str, object]]


class _Prepared(Guarded):
    """A page, a script or a file of the site's, compressed once for everyone."""

    def initialize(self, packed: bytes, kind: str, etag: str, is_hashed: bool) -> None:
        self._packed, self._kind, self._etag, self._is_hashed = packed, kind, etag, is_hashed

    def compute_etag(self) -> str:
        return self._etag

    @authenticated
    def get(self) -> None:
        self.set_header("Content-Type", self._kind)
        self.set_header("Vary", "Accept-Encoding")
        for_ever = "max-age=31536000, immutable"  # its address changes with its content
        self.set_header("Cache-Control", for_ever if self._is_hashed else "no-cache")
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


class _GuardedApplication(Application):
    """Asks the door before any route, so that no handler can forget to."""

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> Any:
        if why := self.settings["door"].refusal(request):
            return self.get_handler_delegate(request, Refused, {"why": why})
        return super().find_handler(request, **kwargs)


def _application(door: Door, files: dict[str, bytes], *own: _Route) -> Application:
    """`files` are compressed. The routes in `own` come before all others."""
    routes: list[_Route] = [
        *own,
        ("/login", Login, {}),
        ("/logout", Logout, {}),
        ("/figures/(.*)", _Figure, {"path": str(shipped("docs/results"))}),
    ]
    for route, packed in files.items():
        given: dict[str, object] = {
            "packed": packed,
            "kind": _KINDS.get(Path(route).suffix, "text/html; charset=utf-8"),
            "etag": f'"{hashlib.sha256(packed).hexdigest()[:16]}"',
            "is_hashed": route.startswith("/static/"),
        }
        routes.append((escape(route), _Prepared, given))
    for route in ROUTES.values():
        # Relative, for a proxy that takes its own prefix off.
        moved, path = ("", f"{door.prefix}/") if route == "/" else (f"{route}/", f"..{route}")
        routes.append((moved, _Moved, {"path": path}))
    return _GuardedApplication(
        [(escape(door.prefix) + route or "$^", kind, given) for route, kind, given in routes],
        door=door,
        cookie_secret=secrets.token_hex(32),
        login_url=f"{door.prefix}/login",
        websocket_ping_interval=SILENT_PAGE_SECONDS,
        log_function=lambda handler: None,
    )


def serve(
    door: Door,
    limits: VisitorLimits,
    device: str,
    workers: int | None,
    lesson: Lesson,
    open_browser: bool,
    should_stop: Callable[[], bool],
) -> None:
    check_room_for(limits.visitors)
    _raise_descriptor_limit()
    with (
        _listening(door) as sockets,
        tempfile.TemporaryDirectory(prefix="rbm-explorer-", ignore_cleanup_errors=True) as root,
    ):
        files = InstalledFiles(documents.player)
        config = ServerConfig(Path(root), limits, device, host.STEP_BUDGET, files)
        asyncio.run(_serve(door, sockets, config, workers, lesson, open_browser, should_stop))


def serve_site(
    door: Door, site: dict[str, bytes], open_browser: bool, should_stop: Callable[[], bool]
) -> None:
    """Only hands out the static site's files. Each visitor's browser does the rest."""
    files = {
        f"/{name}": gzip.compress(content, 0 if name.endswith((".bin", ".whl")) else 6, mtime=0)
        for name, content in site.items()
        if not name.startswith("figures/") and not name.endswith("/index.html")
    }
    files["/"] = files["/index.html"]
    # So that links which were made for the usual server work too.
    moved: list[_Route] = [(r, _Moved, {"path": f".{r}.html"}) for r in ROUTES.values() if r != "/"]

    async def hand_out(sockets: list[socket.socket]) -> None:
        listen(_application(door, files, *moved), sockets)
        print("RBM explorer trains in each visitor's browser. Ctrl-C stops it.")
        _announce(door, open_browser)
        while not should_stop():
            await asyncio.sleep(EXPIRE_EVERY / LOOKS_FOR_STOP)

    _raise_descriptor_limit()
    with _listening(door) as sockets:
        asyncio.run(hand_out(sockets))


def _raise_descriptor_limit() -> None:
    """A tab holds up to seven, and macOS starts a process with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(DESCRIPTORS, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(ValueError, OSError):  # a small class can do without
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@contextmanager
def _listening(door: Door) -> Iterator[list[socket.socket]]:
    if not door.unix_socket:
        # Tornado takes "::" for IPv6 alone, and the addresses that are announced are IPv4.
        yield netutil.bind_sockets(door.port, None if door.host == "::" else door.host)
        return
    listener = netutil.bind_unix_socket(str(door.unix_socket), mode=0o600)
    try:
        yield [listener]
    finally:
        door.unix_socket.unlink(missing_ok=True)


async def _serve(
    door: Door,
    sockets: list[socket.socket],
    config: ServerConfig,
    workers: int | None,
    lesson: Lesson,
    open_browser: bool,
    should_stop: Callable[[], bool],
) -> None:
    admission = Admission(config)
    try:
        building = asyncio.to_thread(in_another_process, partial(documents.served_files, lesson))
        (count, ready), files = await asyncio.gather(admission.start(workers), building)
        listen(_application(door, files, ("/ws", FrameSocket, {"admission": admission})), sockets)
        print(
            f"RBM explorer has {count} worker{'s' * (count > 1)} on {ready.backend} "
            f"({ready.reason}). Ctrl-C stops it."
        )
        _announce(door, open_browser)
        for look in itertools.count():
            if should_stop():
                break
            if look % LOOKS_FOR_STOP == 0:
                await admission.expire()
            await asyncio.sleep(EXPIRE_EVERY / LOOKS_FOR_STOP)
    finally:
        admission.stop()


def _announce(door: Door, open_browser: bool) -> None:
    def url(name: str) -> str:
        return f"http://{f'[{name}]' if ':' in name else name}:{door.port}{door.prefix}/"

    if door.unix_socket:
        print(f"Listening on {door.unix_socket}", flush=True)
        return
    first, *others = door.names
    print(f"Open {url(first)}", flush=True)
    if others := [name for name in others if name[0].isdigit() and not is_loopback(name)]:
        print(f"On its other networks, this machine is {', '.join(others)}.", flush=True)
    if open_browser:
        address = url("localhost" if door.host in EVERY_INTERFACE else first)
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
