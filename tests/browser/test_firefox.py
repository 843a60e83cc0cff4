"""Every page in Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi."""

import asyncio
import itertools
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from tornado.websocket import websocket_connect

from explorer.live.screens.catalogue import ROUTES
from tests.browser.driver import free_port, running
from tests.conftest import need

# Whatever Firefox would fetch for itself goes to a closed port on this machine.
PREFERENCES = {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
}
HELPERS = """
const within = (root) => [...root.querySelectorAll("*")].flatMap(
  (each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])])
const all = (selector) => within(document).filter((each) => each.matches(selector))
const shades = (canvas) => new Set(new Uint32Array(
  canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size
const isReady = window.explorer?.isBuilt && !document.getElementById("page").inert
const isDrawn = () => all("canvas").some((each) => each.width * each.height && shades(each) > 20)
"""


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers, self.errors = socket, itertools.count(), []

    async def call(self, method, **parameters):
        number = next(self._numbers)
        await self._socket.write_message(
            json.dumps({"id": number, "method": method, "params": parameters})
        )
        while (reply := json.loads(await self._socket.read_message())).get("id") != number:
            if reply.get("params", {}).get("level") == "error":
                self.errors.append(reply["params"]["text"])
        return reply["result"]

    async def until(self, expression):
        """Gives the expression's value once the page is ready and the value is true."""
        code = (
            f"(() => {{ {HELPERS}; return JSON.stringify(isReady && ({expression}) || null) }})()"
        )
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            reply = await self.call(
                "script.evaluate", expression=code, target=self.tab, awaitPromise=False
            )
            if value := json.loads(reply["result"]["value"]):
                return value
            await asyncio.sleep(0.1)
        raise AssertionError(expression)


async def visit_every_page(port, site, by_menu):
    firefox = Firefox(await websocket_connect(f"ws://127.0.0.1:{port}/session"))
    await firefox.call("session.new", capabilities={})
    await firefox.call("session.subscribe", events=["log.entryAdded"])
    firefox.tab = {"context": (await firefox.call("browsingContext.create", type="tab"))["context"]}
    await firefox.call(
        "browsingContext.setViewport", viewport={"width": 1366, "height": 650}, **firefox.tab
    )
    for number, (name, route) in enumerate(sorted(ROUTES.items(), key=lambda each: each[1] == "/")):
        if by_menu and number:  # the static site then keeps its Python
            link = f"all('nav a').find((each) => each.text.toLowerCase() == '{name}')"
            await firefox.until(f"{link}.click() ?? true")
            await firefox.until(f"document.title.toLowerCase().startsWith('{name}')")
        else:
            url = site + route
            await firefox.call("browsingContext.navigate", url=url, wait="complete", **firefox.tab)
        if not (by_menu and name == "recording"):
            await firefox.until("all('summary').length > 10" if name == "results" else "isDrawn()")

    await firefox.until("explorer.parts.facts?.step > 0")  # or a change would be no steering
    x, y = await firefox.until(
        "all('.noUi-base').map((each) => each.getBoundingClientRect())"
        ".map(({x, y}) => [x + 8, y + 4])[1]"
    )
    click = [{"type": "pointerMove", "x": int(x), "y": int(y)}]
    click += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
    mouse = {"type": "pointer", "id": "mouse", "actions": click}
    await firefox.call("input.performActions", actions=[mouse], **firefox.tab)
    await firefox.until("explorer.parts.facts?.phi < 0.2 && location.search.includes('phi=0.')")
    await firefox.call("browsingContext.reload", wait="complete", **firefox.tab)
    await firefox.until("explorer.parts.facts?.steered_at > 0")
    return firefox.errors


def errors_in_firefox(site, tmp_path, by_menu=False):
    firefox = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox is not on PATH")
    port, closed = free_port(), free_port()
    preferences = {
        **PREFERENCES,
        "network.proxy.http_port": closed,
        "network.proxy.ssl_port": closed,
    }
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in preferences.items())
    (tmp_path / "user.js").write_text("\n".join(lines))
    command = [firefox, "--headless", "--profile", tmp_path, f"--remote-debugging-port={port}"]
    with (
        running(command, port, env={**os.environ, "HOME": str(tmp_path)}),
        ThreadPoolExecutor(1) as thread,
    ):
        # Playwright has this thread's event loop.
        return thread.submit(asyncio.run, visit_every_page(port, site, by_menu)).result()


@pytest.mark.slow
def test_every_page_draws_and_a_slider_steers(site, tmp_path):
    assert errors_in_firefox(site, tmp_path) == []
