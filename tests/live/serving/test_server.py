"""A real server and its worker processes, with visitors who have no browser."""

import asyncio
import http.client
import os
from contextlib import closing

import psutil
import pytest
from tornado.httpclient import HTTPClientError

from tests.browser.driver import serving
from tests.client import Client

pytestmark = pytest.mark.slow
BARS = "data=bars&phi=0"


def workers_of(server):
    return [each for each in server.process.children() if "spawn_main" in " ".join(each.cmdline())]


def ask(server, path, body=None):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST" if body else "GET", path, body, form)
        return connection.getresponse()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("temporary")
    flags = "--workers=1", "--max-visitors=2", "--max-idle=4", "--prefix=rbm", "--password=sparse"
    with serving(*flags, env={**os.environ, "TMPDIR": str(folder)}) as server:
        cookie = ask(server, "/rbm/login", "password=sparse").getheader("Set-Cookie")
        server.signed_in, server.folder = (
            {"Cookie": cookie.split(";")[0], "Origin": server.url},
            folder,
        )
        yield server


async def visit(server, client=None, **how):
    return await (client or Client(f"{server.url}/rbm")).open(headers=server.signed_in, **how)


def test_the_socket_has_the_pages_prefix_origin_check_and_password(server):
    async def status(path, **headers):
        with pytest.raises(HTTPClientError) as refusal:
            await Client(server.url + path).open(headers={**server.signed_in, **headers})
        return refusal.value.code

    assert {c.laddr.ip for c in server.process.net_connections() if c.status == "LISTEN"} <= {
        "127.0.0.1",
        "::1",
    }
    assert asyncio.run(status("")) == 404
    for headers in (
        {"Cookie": ""},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:1"},
    ):
        assert asyncio.run(status("/rbm", **headers)) == 403
    for path in "/rbm/", "/rbm/map", "/rbm/figures/goh2010/figure-4.csv":
        assert ask(server, path).getheader("Location").startswith("/rbm/login?next=")
    assert ask(server, "/rbm?mu=0.1").getheader("Location") == "/rbm/?mu=0.1"
    assert ask(server, "/rbm/login", "password=dense").getheader("Set-Cookie") is None
    assert (
        ask(server, "/rbm/login?next=//elsewhere.invalid", "password=sparse").getheader("Location")
        == "/rbm/?"
    )


def test_places_a_lost_worker_and_expiry(server):
    async def lesson():
        first = await visit(server, query=BARS)
        for page in "concepts", "explore", "results", "explore":  # all in one place
            first.leave()
            await visit(server, first, page=page)
        await first.until(lambda: first.facts["status"] == "resting")
        picture, copy = first.parts["filters.images"], Client(first.url)
        copy.workspace = first.workspace
        await visit(server, copy, is_copy=True, how="reload")
        assert copy.workspace != first.workspace and len(copy.workspace) >= 32
        assert "is full" in (await visit(server)).refusal

        [worker] = workers_of(server)
        assert worker.environ()["VECLIB_MAXIMUM_THREADS"] == "1"  # all that a Mac heeds
        worker.kill()
        await first.listening
        await visit(server, first, how="reload")
        await first.until(lambda: first.facts["status"] == "resting")
        assert first.parts["filters.images"] == picture

        first.leave()
        await first.until(lambda: not list(server.folder.glob("*/cache/*.[0-8]")))
        assert not (await visit(server, query=BARS)).refusal

    asyncio.run(lesson())
    assert "Traceback" not in server.log()


async def uploaded(server):
    while (client := await visit(server, query=BARS)).refusal:  # until earlier places are free
        await asyncio.sleep(0.5)
    client.send("drawer", "Your data")
    client.send("upload", [["a.csv", 16]])
    client.send("upload.piece", b"a,b\n1,2\n3,4\n5,1\n")
    await client.until(lambda: "3 examples" in client.text("understood"))
    return client


def test_a_stuck_worker_is_replaced_and_holds_no_flood_and_crashes_lose_no_upload(server):
    async def resumed(client):
        await client.listening
        await visit(server, client, how="reload")
        await client.until(lambda: client.facts["status"] == "resting")
        return client.text("notice"), client.parts["address"]["query"]

    async def lesson():
        client = await uploaded(server)  # its reader's process lives on
        client.socket.write_message('["mu", %s, 0]' % ("[" * 500 + "]" * 500))
        await client.until(lambda: "not a command" in client.text("notice"))
        await client.do("use-upload")
        await client.until(lambda: "own=" in client.parts["address"]["query"])
        await client.until(lambda: client.facts["status"] == "resting")
        quiet = '<span role="status"></span>'
        expected, [worker] = (quiet, client.parts["address"]["query"]), workers_of(server)

        worker.suspend()
        piece, sent = b'["upload.piece", null, 0]\n' + bytes(200_000), 0
        while sent < 500:
            writing = client.socket.write_message(piece, binary=True)
            if (await asyncio.wait([writing], timeout=1))[1]:
                writing.add_done_callback(lambda ended: ended.exception())
                break
            sent += 1
        assert sent < 100  # the server has stopped reading, and the system's buffers are full
        assert await resumed(client) == expected and not worker.is_running()
        workers_of(server)[0].kill()
        assert await resumed(client) == expected
        client.leave()

    asyncio.run(lesson())


def test_no_process_and_no_upload_outlives_a_killed_server(server):
    asyncio.run(uploaded(server))
    family = server.process.children(recursive=True)
    assert len(family) > len(server.process.children()) and list(server.folder.rglob("*-dataset.*"))
    server.process.kill()
    _, alive = psutil.wait_procs(family, 5)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert list(server.folder.rglob("*-dataset.*")) == []
