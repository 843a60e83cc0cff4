"""The server as a process: its descriptors, and the signals that end it."""

import asyncio
import os
import signal
import socket
import sys
from unittest.mock import Mock

import psutil
import pytest

from explorer.live.serving import admission
from tests.browser.driver import THRIFTY_COMMAND, serving
from tests.client import Client

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="reads another process's limits"),
]


def started_after(code):
    """The server's command, in a process that has run `code`."""
    *python, program = THRIFTY_COMMAND
    return [*python, f"import resource, signal\n{code}\n{program}"]


@pytest.fixture(scope="module")
def server():
    setting = """
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1000))
signal.signal(signal.SIGHUP, signal.SIG_IGN)
from explorer.ui.hosts import server; server.IDLE_CONNECTION_SECONDS = 1"""
    with serving("--workers=1", command=started_after(setting)) as server:
        yield server


def test_the_limit_on_descriptors_is_raised(server):
    assert server.process.rlimit(psutil.RLIMIT_NOFILE) == (1000, 1000)


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"GET /login HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\npass",
    ],
    ids=["nothing", "a request", "half a request"],
)
def test_an_idle_connection_is_closed(server, sent):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(sent)
        with connection.makefile("rb") as reply:
            assert reply.read().startswith(b"HTTP/1.1 200") == sent.startswith(b"GET")


def test_a_quiet_page_outlasts_the_idle_limit_and_a_hang_up_under_nohup(server):
    async def visit():
        client = await Client(server.url).open(page="results")
        server.process.send_signal(signal.SIGHUP)
        await asyncio.sleep(1.5)
        assert not client.listening.done()

    asyncio.run(visit())


@pytest.mark.parametrize("name", ["SIGHUP", "SIGQUIT"])
def test_a_terminals_signal_leaves_no_upload(name, tmp_path):
    async def upload(url):
        client = await Client(url).open(query="data=bars")
        client.send("drawer", "Your data")
        client.send("upload", [["a.csv", 12]])
        client.send("upload.piece", b"1,2\n3,4\n5,1\n")
        await client.until(lambda: "3 examples" in client.text("understood"))

    setting = f"""
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.{name}, signal.SIG_DFL)"""
    options = {"env": {**os.environ, "TMPDIR": str(tmp_path)}, "start_new_session": True}
    with serving("--workers=1", command=started_after(setting), **options) as server:
        asyncio.run(upload(server.url))
        assert any(each.is_file() for each in tmp_path.glob("rbm-explorer-*/**/*"))
        os.killpg(server.process.pid, getattr(signal, name))  # a terminal signals the workers too
        status = server.process.wait(30)
        assert (status, list(tmp_path.glob("rbm-explorer-*"))) == (0, [])
        assert "Traceback" not in server.log()


def test_a_worker_that_dies_as_the_server_stops_is_not_replaced(monkeypatch):
    """A signal to the whole group does both at once. A new worker would keep it from exiting."""
    workers = []

    def start(config, on_message, on_death):
        on_message(admission.Ready("NumPy", ""))
        workers.append(Mock(die=on_death))
        return workers[-1]

    async def serve():
        door = admission.Admission(Mock())
        await door.start(1)
        workers[0].die()
        await asyncio.sleep(0)
        workers[1].die()
        door.stop()
        await asyncio.sleep(0)

    monkeypatch.setattr(admission, "WorkerProcess", start)
    asyncio.run(serve())
    assert [worker.stop.called for worker in workers] == [False, True]
