"""A class on one server: origins, a password, limits, a dropped connection and a real proxy."""

import shutil
import socket

from tests.browser.driver import Tab, free_port, running, serving
from tests.conftest import need

NGINX = """
daemon off; pid {folder}/pid; error_log stderr; master_process off;
events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    location /rbm/ {{
      proxy_pass http://127.0.0.1:{app};
      proxy_http_version 1.1;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection "upgrade";
      proxy_set_header Host $http_host;
      proxy_buffering off;
    }}
  }}
}}"""


def handshake(port, origin):
    headers = (
        f"GET /ws HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nOrigin: {origin}\r\nUpgrade: "
        "websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", port), 30) as connection:
        connection.sendall(headers.encode())
        return int(connection.recv(100).split()[1])


def test_it_listens_on_loopback_and_refuses_other_origins(_server):
    listening = {
        each.laddr.ip for each in _server.process.net_connections() if each.status == "LISTEN"
    }
    assert listening <= {"127.0.0.1", "::1"}
    assert handshake(_server.port, _server.url) == 101
    assert handshake(_server.port, "http://elsewhere.invalid") == 403
    assert handshake(_server.port, "http://127.0.0.1:1") == 403


def test_a_full_server_is_polite_and_a_closed_tab_frees_its_place(browser, tab):
    with serving("--max-visitors=1") as server:
        first = Tab(browser).open(server.url)
        tab.page.goto(server.url)
        tab.page.get_by_text("this server is full").wait_for()
        first.page.close()

        def is_let_in():
            tab.page.reload()
            tab.page.wait_for_timeout(2500)
            return not tab.page.get_by_text("this server is full").count()

        tab.until(is_let_in)
        tab.train(10)


def test_behind_nginx_with_a_prefix_a_password_and_a_dropped_connection(tab, tmp_path):
    nginx = need(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx is not installed")
    port = free_port()
    with serving("--prefix=rbm", f"--origin=127.0.0.1:{port}", "--password=sparse") as server:
        (tmp_path / "nginx.conf").write_text(
            NGINX.format(folder=tmp_path, port=port, app=server.port)
        )
        command = [nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"]
        with running(command, port) as proxy:
            tab.page.goto(f"{proxy.url}/rbm/?phi=0.3")
            tab.type(tab.page.get_by_label("Class password"), "dense")
            tab.page.get_by_role("alert").wait_for()
            tab.type(tab.page.get_by_label("Class password"), "sparse")
            tab.until(lambda: tab.frame().get("phi") == 0.3)
            tab.page.get_by_role("link", name="Results").click()
            tab.until(
                lambda: tab.page.locator("figure img").first.evaluate(
                    "image => (image.scrollIntoView(), image.naturalWidth)"
                )
            )
            tab.page.get_by_role("link", name="Explore", exact=True).click()
            tab.until(lambda: tab.frame()["step"] > 0)
            tab.type(tab.page.locator(".typed-mu input"), 0.2)
            tab.until(lambda: "mu=0.2" in tab.page.url)
        tab.page.get_by_text("The connection was lost").wait_for()
        with running(command, port):
            tab.page.get_by_text("The connection dropped and is back").wait_for()
            tab.until(lambda: tab.frame().get("mu") == 0.2)
