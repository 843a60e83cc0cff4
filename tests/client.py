"""A visitor who speaks the real protocol without a browser. Benchmarks use this too."""

import asyncio
import json
import time
from contextlib import suppress

from tornado.httpclient import HTTPRequest
from tornado.websocket import WebSocketClosedError, websocket_connect

from explorer.live.protocol import unpack


class Client:
    def __init__(self, url):
        self.url, self.workspace, self.refusal = url, "", None
        self.parts, self.frames, self.bytes = {}, [], 0  # frames: when each came, and its facts
        self.is_painting = True

    async def open(self, page="explore", query="", headers=(), **how):
        state = self.parts.get("state", {}).get("value", "")
        request = HTTPRequest(f"ws{self.url[4:]}/ws", headers={"Origin": self.url, **dict(headers)})
        self.socket, self.sent, self.heard, self.parts = await websocket_connect(request), 0, 0, {}
        self._write(
            "hello",
            {"page": page, "query": query, "workspace": self.workspace, "state": state, **how},
            0,
        )
        self.listening = asyncio.create_task(self._listen(self.socket))
        await self.until(lambda: self.parts or self.refusal)
        return self

    def _write(self, *command):
        self.socket.write_message(json.dumps(command))

    def send(self, name, value=None):
        self.sent += 1
        if isinstance(value, bytes):
            line = json.dumps([name, None, self.sent]).encode()
            self.socket.write_message(line + b"\n" + value, binary=True)
        else:
            self._write(name, value, self.sent)

    async def do(self, name, value=None):
        self.send(name, value)
        await self.until(lambda: self.heard == self.sent)

    async def _listen(self, socket):
        while (message := await socket.read_message()) is not None:
            self.bytes += len(message)
            if isinstance(message, str):
                news = json.loads(message)
                self.workspace, self.refusal = (
                    news.get("workspace", self.workspace),
                    news.get("refusal"),
                )
            elif "parts" in (frame := unpack(message)):
                self.parts |= frame["parts"]
                self.heard = frame["heard"]
                self.frames.append({"at": time.perf_counter(), **self.facts})
                if self.is_painting:
                    with suppress(WebSocketClosedError):
                        self._write("next", None, 0)

    @property
    def facts(self):
        return self.parts.get("facts", {})

    def text(self, name):
        return self.parts.get(name, {}).get("html", "")

    async def until(self, condition, seconds=60):
        deadline = time.perf_counter() + seconds
        while not condition():
            assert time.perf_counter() < deadline, (self.facts, self.text("notice"))
            await asyncio.sleep(0.02)

    def leave(self):
        self.listening.cancel()
        self.socket.close()
