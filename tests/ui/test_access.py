"""Which addresses a real server answers to. Every connection goes to its loopback port."""

import http.client
import socket
from contextlib import closing

import pytest
from tornado.httputil import HTTPHeaders, HTTPServerRequest, RequestStartLine

from explorer.cli import main
from explorer.ui.hosts import access
from explorer.ui.hosts.server import _announce
from tests.browser.driver import free_port, serving

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
PREFIX = "/cours/%C3%A9t%C3%A9"


@pytest.fixture(scope="module")
def server():
    origins = "secure.test:443", "Class.Test", "https://alias.test:8443/", "bücher.test"
    flags = "--workers=1", "--prefix=cours/été", *(f"--origin={each}" for each in origins)
    with serving(*flags) as server:
        yield server
        assert "Traceback" not in server.log()


def ask(port, path, headers, method="GET"):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode(errors="replace")


@pytest.mark.parametrize(
    "path", ["/", "", "/map/", "/login", "/logout", "/figures/goh2010/figure-4.csv", "/none", "/ws"]
)
def test_a_foreign_host_is_refused_everywhere_and_told_why(server, path):
    host = f"elsewhere.test:{server.port}"
    headers = {"Host": host, "Origin": f"http://{host}", **(UPGRADE if path == "/ws" else {})}
    for method in "GET", "POST":
        status, text = ask(server.port, PREFIX + path, headers, method)
        assert status == 403 and f"--origin {host}" in text


@pytest.mark.parametrize(
    ("host", "origin", "is_rightful"),
    [
        ("secure.test", "https://secure.test", True),
        ("127.0.0.1:{port}", "https://secure.test", True),  # a proxy that names the server
        ("127.0.0.1:{port}", "http://secure.test", False),
        ("CLASS.test", "http://class.test", True),
        ("127.0.0.1:{port}", "https://class.test", True),
        ("class.test", "http://class.test:8080", False),
        ("alias.test", "https://alias.test:8443", True),
        ("xn--bcher-kva.test", "http://xn--bcher-kva.test", True),
        ("localhost:9000", "http://localhost:9000", True),  # an SSH tunnel
        ("[::1]:9000", "http://[::1]:9000", True),
        ("localhost:{port}", "http://localhost:9000", False),  # another program's page
        ("localhost.elsewhere.test", "http://localhost.elsewhere.test", False),
        ("192.0.2.7:{port}", "http://192.0.2.7:{port}", False),
        ("localhost:{port}", "null", False),
        ("localhost:{port}", "http://localhost:port", False),
        ("localhost:99999", "http://localhost:99999", False),
    ],
)
def test_a_socket_opens_for_rightful_origins_only(server, host, origin, is_rightful):
    host, origin = host.format(port=server.port), origin.format(port=server.port)
    opening, _ = ask(server.port, f"{PREFIX}/ws", {"Host": host, "Origin": origin, **UPGRADE})
    status, text = ask(server.port, f"{PREFIX}/", {"Host": host, "X-Page-Origin": origin})
    assert (opening, status) == ((101, 200) if is_rightful else (403, 403))
    # Newer Tornado skips `check_origin` when Origin is Host, unless this header makes it doubt.
    doubted = {"Host": host, "Origin": origin, "Sec-Fetch-Site": "same-site", **UPGRADE}
    assert ask(server.port, f"{PREFIX}/ws", doubted)[0] == opening
    assert is_rightful or "start it with --origin" in text


def test_on_every_interface_any_number_leads_here_but_not_any_name():
    def refusal(host):
        line, headers = RequestStartLine("GET", "/", "HTTP/1.1"), HTTPHeaders({"Host": host})
        return access.Door("0.0.0.0", 5006).refusal(
            HTTPServerRequest(start_line=line, headers=headers)
        )

    assert refusal("192.0.2.7:8080") is refusal(socket.gethostname().upper()) is None
    assert refusal("elsewhere.test:5006")


def test_ipv6_loopback_is_announced_and_allowed(capsys):
    door = access.Door("::1", 5006)
    _announce(door, open_browser=False)
    assert capsys.readouterr().out == "Open http://[::1]:5006/\n"
    assert door.allows("http://[::1]:5006") and not door.allows("http://[::1]:5007")


@pytest.mark.parametrize(
    "flag", ["--origin=a.test:port", "--origin=", "--origin=*.test", "--unix-socket=notes.txt"]
)
def test_a_bad_address_is_refused_by_name(flag, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["serve", "--no-browser", f"--port={free_port()}", flag]) != 0
    assert f"{flag.partition('=')[0]} takes" in capsys.readouterr().err
    assert (tmp_path / "notes.txt").read_text() == "mine"
