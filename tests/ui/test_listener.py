"""Where `select` takes only so many sockets, as on Windows, no more are ever watched."""

import asyncio
import selectors
import socket

from tornado import netutil
from tornado.web import Application, RequestHandler

from explorer.cli import main
from explorer.ui.hosts import connections

CLIENTS, MOST = 40, 8


class Hello(RequestHandler):
    def get(self):
        self.write("hello")


def test_connections_past_the_limit_wait_and_are_then_served(monkeypatch):
    monkeypatch.setattr(connections, "MOST_SOCKETS", MOST)
    monkeypatch.setattr(connections, "IDLE_SECONDS_IF_SCARCE", 0.05)
    selector, watched = selectors.SelectSelector(), []

    def visit(address):
        """The clients stay off the server's event loop, and keep their connections open."""
        clients = [socket.create_connection(address, timeout=30) for _ in range(CLIENTS)]
        for client in clients:
            client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        replies = [client.recv(12) for client in clients]
        for client in clients:
            client.close()
        return replies

    def select(timeout, select=selector.select):
        watched.append(len(selector.get_map()))
        return select(timeout)

    async def serve():
        [listening] = netutil.bind_sockets(0, "127.0.0.1")
        server = connections.listen(Application([("/", Hello)]), [listening])
        replies = await asyncio.to_thread(visit, listening.getsockname())
        server.stop()
        await server.close_all_connections()
        return replies

    monkeypatch.setattr(selector, "select", select)
    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(selector)) as runner:
        assert runner.run(serve()) == [b"HTTP/1.1 200"] * CLIENTS
    assert max(watched) <= MOST + 2  # with the listening socket, and the loop's own


def test_more_visitors_than_there_are_sockets_are_refused(monkeypatch, capsys):
    monkeypatch.setattr(connections, "MOST_SOCKETS", 500)
    assert main(["serve", "--no-browser", "--max-visitors=401"]) == 1
    assert "--max-visitors can be 400 at most" in capsys.readouterr().err
