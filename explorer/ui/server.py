"""The web app: routes, one run for each tab, and who may connect."""

import gc
import ipaddress
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any

import panel as pn
from bokeh.core.property.validation import validate
from bokeh.events import DocumentReady
from bokeh.models import CustomJS
from threadpoolctl import threadpool_limits
from tornado.websocket import WebSocketClosedError

from explorer.engine.backend import select_backend
from explorer.engine.cpu_kernels import compiled_loops
from explorer.live.sources import keep_ready
from explorer.shipped import shipped
from explorer.ui import patches
from explorer.ui.hosts import ServerHost
from explorer.ui.links import Link
from explorer.ui.live_page import LivePage
from explorer.ui.page import ROUTES, Page, Site
from explorer.ui.pages.algorithm import AlgorithmPage
from explorer.ui.pages.compare import ComparePage
from explorer.ui.pages.concepts import ConceptsPage
from explorer.ui.pages.deep import DeepPage
from explorer.ui.pages.explore import ExplorePage
from explorer.ui.pages.results import ResultsPage
from explorer.ui.scripts import script_routes
from explorer.ui.style import FONT, WARNING, label, mailbox

PAGES: tuple[Any, ...] = (
    ExplorePage,
    ConceptsPage,
    AlgorithmPage,
    ComparePage,
    DeepPage,
    ResultsPage,
)
_BROWSER_CODE = files(__package__).joinpath("browser.js").read_text(encoding="utf-8")
_LOGIN_PAGE = str(files(__package__).joinpath("login.html"))
_TEMPLATE = f"""{{% block postamble %}}
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
  #offline {{
    position: fixed; inset: 0 0 auto; padding: 14px; background: {WARNING};
    font: bold 17px {FONT};
  }}
</style>
{{% endblock %}}"""
_SMALL_FILE = "/static/extensions/panel/css/layout.css"  # fetched to see if the server is back
_ARRIVALS = {
    "reload": (
        "The page was reloaded. Your settings are back, "
        "and training has started again from the same seed."
    ),
    "dropped": (
        "The connection dropped and is back. So are your settings; "
        "training has started again from the same seed."
    ),
}
_FULL = (
    "Sorry, this server is full just now. Close any other tabs that you have on it, "
    "and reload in half a minute."
)


class _Visitors:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._live: set[Page] = set()

    def app(self, page_type: Any) -> Callable[[], Any]:
        title = f"{page_type.name.capitalize()} · RBM explorer"

        def visit() -> Any:
            document = pn.state.curdoc
            if issubclass(page_type, LivePage) and len(self._live) >= self._site.limits.visitors:
                return label(f"<h2>{_FULL}</h2>", margin=40)
            with validate(False), document.models.freeze():
                layout = self._open(page_type(self._site, ServerHost(document)), document)
                layout.server_doc(document, title, location=False)
            return None

        return visit

    def _open(self, page: Page, document: Any) -> Any:
        def leave(_context: Any) -> None:
            page.close()
            self._live.discard(page)

        def greeted(attr: str, old: Any, new: Any) -> None:
            page.base_url, arrival = map(str, new)
            if arrival in _ARRIVALS and isinstance(page, LivePage):
                page.tell(f"{_ARRIVALS[arrival]} {page.message}")

        document.on_session_destroyed(leave)
        hello = mailbox("hello")
        hello.on_change("tags", greeted)
        shared = {
            "address": page.address,
            "hello": hello,
            "heartbeat": self._site.prefix + _SMALL_FILE,
        }
        if isinstance(page, LivePage):
            self._live.add(page)
            shared |= {"sent": page.stream.sent, "painted": page.stream.painted}
        document.js_on_event(DocumentReady, CustomJS(args=shared, code=_BROWSER_CODE))
        # Jupyter's login token comes along when Binder opens the app directly.
        arguments = [each for each in pn.state.session_args.items() if each[0] != "token"]
        page.open(Link({name: values[-1].decode(errors="replace") for name, values in arguments}))
        layout = page.layout("100vh", hello)
        document.template = _TEMPLATE
        return layout


def _report(loop: Any, context: dict[str, Any]) -> None:
    if not isinstance(context.get("exception"), WebSocketClosedError):  # a tab closed in mid-frame
        loop.default_exception_handler(context)


def own_names(host: str) -> list[str]:
    """The names under which browsers reach a server that listens on `host`, the best one first."""
    if host not in ("0.0.0.0", "::"):
        return list(
            dict.fromkeys([host, *(["localhost", "127.0.0.1"] if _is_loopback(host) else [])])
        )
    import psutil

    interfaces = psutil.net_if_addrs().values()
    addresses = [
        each.address
        for interface in interfaces
        for each in interface
        if each.family == socket.AF_INET
    ]
    # Containers' bridges are usually 172.x, and no student can reach a link-local address.
    addresses.sort(
        key=lambda address: (_is_loopback(address), address.startswith(("169.254.", "172.")))
    )
    name = socket.gethostname().lower()
    return list(
        dict.fromkeys([*addresses, name, f"{name.removesuffix('.local')}.local", "localhost"])
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def serve(
    site: Site,
    host: str,
    port: int,
    origins: Sequence[str],
    password: str | None,
    open_browser: bool,
) -> None:
    backend = select_backend(site.device)
    # One core trains while another draws pages. The short interval hands the GIL between them.
    threadpool_limits(1)
    sys.setswitchinterval(0.001)
    keep_ready("digits", site.device)
    if backend.name == "NumPy":
        threading.Thread(target=compiled_loops, daemon=True).start()
    pn.extension("filedropper", notifications=False, browser_info=False)
    patches.apply()

    names = own_names(host)
    login = {
        "basic_auth": password,
        "cookie_secret": secrets.token_hex(32),
        "login_template": _LOGIN_PAGE,
    }
    visitors = _Visitors(site)
    server = pn.io.server.get_server(
        {ROUTES[page.name]: visitors.app(page) for page in PAGES},
        title="RBM explorer",
        address=host,
        port=port,
        prefix=site.prefix,
        websocket_origin=[*(f"{name}:{port}" for name in names), *origins],
        static_dirs={"figures": str(shipped("docs/results"))},
        extra_patterns=script_routes(),
        location=False,
        compress_response=True,
        websocket_compression_level=1,
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=20_000,  # also how long a page may take to load
        **(login if password else {}),
    )
    server.io_loop.asyncio_loop.set_exception_handler(_report)
    server.start()
    gc.freeze()  # Bokeh collects garbage after every closed tab; spare it all that is imported
    gc.set_threshold(20_000, 20, 20)  # a new tab makes many objects, and nearly all of them stay
    print(f"RBM explorer is on {backend.name} ({backend.reason}). Ctrl-C stops it.")
    print(f"Open http://{names[0]}:{port}{site.prefix}/", flush=True)
    if others := [name for name in names[1:] if name[0].isdigit() and not _is_loopback(name)]:
        print(f"On its other networks, this machine is {', '.join(others)}.", flush=True)
    if open_browser:
        local = "localhost" if "localhost" in names else names[0]
        threading.Thread(
            target=webbrowser.open, args=[f"http://{local}:{port}{site.prefix}/"], daemon=True
        ).start()
    server.io_loop.start()
