"""Who may come in: the server's names, the origins of its pages, and the class password."""

import hmac
import ipaddress
import socket
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from bokeh.server.util import check_allowlist, create_hosts_allowlist
from tornado.web import RequestHandler

_COOKIE = "rbm-explorer"


@dataclass(frozen=True)
class Door:
    host: str
    port: int
    prefix: str = ""
    origins: tuple[str, ...] = ()  # besides this machine's own names
    password: str | None = None

    @cached_property
    def names(self) -> list[str]:
        return own_names(self.host)

    def allows(self, origin: str) -> bool:
        own = [f"{name}:{self.port}" for name in self.names if ":" not in name]
        allowed = create_hosts_allowlist([*own, *self.origins], self.port)
        return check_allowlist(urlsplit(origin).netloc.lower(), allowed)


def own_names(host: str) -> list[str]:
    """The names under which browsers reach a server that listens on `host`, the best one first."""
    if host not in ("0.0.0.0", "::"):
        aliases = ["localhost", "127.0.0.1"] if is_loopback(host) else []
        return list(dict.fromkeys([host, *aliases]))
    interfaces = psutil.net_if_addrs().values()
    addresses = [a.address for each in interfaces for a in each if a.family == socket.AF_INET]
    # Containers' bridges are usually 172.x, and no student can reach a link-local address.
    addresses.sort(key=lambda each: (is_loopback(each), each.startswith(("169.254.", "172."))))
    name = socket.gethostname().lower()
    names = [*addresses, name, f"{name.removesuffix('.local')}.local", "localhost"]
    return list(dict.fromkeys(names))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guarded(RequestHandler):
    """`current_user` is true for whoever has given the password, or for all if there is none."""

    @property
    def door(self) -> Door:
        return self.settings["door"]

    @property
    def cookie_name(self) -> str:
        return f"{_COOKIE}-{self.door.port}"  # a browser sends one port's cookies to all

    def get_current_user(self) -> bool:
        return not self.door.password or bool(self.get_signed_cookie(self.cookie_name))


class Login(Guarded):
    def get(self) -> None:
        self._form(is_wrong=False)

    def post(self) -> None:
        given = self.get_body_argument("password", "", strip=False)
        if not hmac.compare_digest(given.encode(), (self.door.password or given).encode()):
            self._form(is_wrong=True)
            return
        home = f"{self.door.prefix}/"
        self.set_signed_cookie(self.cookie_name, "in", path=home, httponly=True, samesite="Lax")
        wanted = urlsplit(self.get_query_argument("next", home))
        page = wanted.path.removeprefix(home)
        self.redirect(f"{home}{page if page.isalpha() else ''}?{wanted.query}")

    def _form(self, is_wrong: bool) -> None:
        self.render(str(Path(__file__).parents[1] / "static" / "login.html"), is_wrong=is_wrong)


class Logout(Guarded):
    def get(self) -> None:
        self.clear_cookie(self.cookie_name, path=f"{self.door.prefix}/")
        self.redirect(f"{self.door.prefix}/")
