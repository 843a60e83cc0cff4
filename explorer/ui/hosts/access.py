"""Who may come in: the server's names, the origins of its pages, and the class password."""

import hmac
import ipaddress
import socket
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import urlsplit

import psutil
from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

EVERY_INTERFACE = "0.0.0.0", "::"
_COOKIE = "rbm-explorer"
_USUAL_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    name: str
    port: int | None  # None is the usual port of HTTP or of HTTPS

    @classmethod
    def parsed(cls, text: str) -> Self:
        """From NAME, NAME:PORT or a URL, spelt as a browser would send it. Raises ValueError."""
        url = urlsplit(text if "//" in text else f"//{text}")
        if not url.hostname or "*" in url.hostname:
            raise ValueError(f"{text!r} names no one machine")
        return cls(url.hostname.encode("idna").decode().removesuffix("."), url.port)


@dataclass(frozen=True)
class Door:
    host: str
    port: int
    prefix: str = ""
    origins: tuple[Address, ...] | None = ()  # besides this machine's own names; None allows any
    password: str | None = None
    unix_socket: Path | None = None  # in place of the host and port

    @property
    def names(self) -> list[str]:
        return own_names(self.host)

    def refusal(self, request: HTTPServerRequest) -> str | None:
        """Why the request may not come in, in words for a visitor."""
        if not self._answers_to(request.host):
            return _refusal(request.host)
        # A page whose WebSocket has failed asks with this header whether its origin is the cause.
        origin = request.headers.get("X-Page-Origin")
        if origin and not self.seen_by(request).allows(origin):
            return _refusal(origin)
        return None

    def seen_by(self, request: HTTPServerRequest) -> Self:
        """With the address that the request came to, whose port a tunnel may have changed."""
        if self.origins is None or not self._answers_to(request.host):
            return self
        return replace(self, origins=(*self.origins, Address.parsed(request.host)))

    def allows(self, origin: str) -> bool:
        """Whether a page from `origin` may open a WebSocket."""
        if self.origins is None:
            return True
        try:
            name, port = Address.parsed(origin)
            usual = _USUAL_PORTS[urlsplit(origin).scheme]
        except (ValueError, KeyError):
            return False
        allowed = [*self.origins, *(Address(each, self.port) for each in self.names)]
        return (name, port or usual) in [(each.name, each.port or usual) for each in allowed]

    def _answers_to(self, host: str) -> bool:
        """A stranger can point a name of theirs at this machine, and so share a page's origin."""
        if self.origins is None:
            return True
        try:
            name = Address.parsed(host).name
        except ValueError:
            return False
        # Nobody can do that with a number, and a router or a container may give this machine any.
        if is_loopback(name) or (self.host in EVERY_INTERFACE and _is_number(name)):
            return True
        return name in (*(each.name for each in self.origins), *self.names)


def _refusal(address: str) -> str:
    return (
        f"This server was not started for pages at {address}. Open the address that it printed, "
        f"or ask whoever runs it to start it with --origin {address}"
    )


def own_names(host: str) -> list[str]:
    """The names under which browsers reach a server that listens on `host`, the best one first."""
    if host not in EVERY_INTERFACE:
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
    return ipaddress.ip_address(host).is_loopback if _is_number(host) else host == "localhost"


def _is_number(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class Refused(RequestHandler):
    def initialize(self, why: str) -> None:
        self._why = why

    def prepare(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(self._why)


class Guarded(RequestHandler):
    """`current_user` is true for whoever has given the password, or for all if there is none."""

    @property
    def door(self) -> Door:
        return self.settings["door"].seen_by(self.request)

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
