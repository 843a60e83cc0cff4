"""Thirty students join one server at once and move sliders. Exits non-zero on a missed target.

Two are Chromium pages. The rest speak Bokeh's websocket protocol, and acknowledge frames as a
browser does. All traffic stays on loopback.
"""

import asyncio
import json
import multiprocessing
import random
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil
from measuring import PeakMemory, Targets
from painting import WatchedTab
from playwright.sync_api import sync_playwright
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

from explorer.studies.hardware import describe_machine
from tests.browser.driver import COMMAND, launch, serving

STUDENTS, BROWSERS = 30, 2
JOINING, LESSON = 20, 30  # seconds
MOVE_EVERY = 5


def models_in(value):
    if isinstance(value, dict):
        if value.get("type") == "object" and "id" in value:
            yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from models_in(each)


class Student:
    def __init__(self):
        self.frames, self.delays, self.is_reading, self._move = [], [], True, None

    async def join(self, url, fetch_scripts=False):
        client = AsyncHTTPClient(max_clients=100)
        page = (await client.fetch(url, request_timeout=60)).body.decode()
        for script in re.findall(r'<script[^>]* src="([^"]+)"', page) if fetch_scripts else ():
            packed = {"decompress_response": False, "headers": {"Accept-Encoding": "gzip"}}
            await client.fetch(f"{url}/{script.lstrip('/')}", request_timeout=60, **packed)
        token = re.search(r'"token":\s*"([^"]+)"', page)[1]
        request = HTTPRequest(f"ws{url[4:]}/ws", headers={"Origin": url}, request_timeout=60)
        self.socket = await websocket_connect(
            request, compression_options={}, subprotocols=["bokeh", token]
        )
        await self._receive()
        self._send("PULL-DOC-REQ", {})
        while "doc" not in (content := await self._receive()):
            pass
        self.ids = {}
        for model in models_in(content["doc"]):
            attributes = model.get("attributes", {})
            self.ids |= dict.fromkeys(
                [attributes.get("name"), *attributes.get("css_classes", [])], model["id"]
            )
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self._send(
            "PATCH-DOC",
            {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready}]},
        )
        self._set("painted", "tags", [2])
        self.listening = asyncio.create_task(self._listen())
        return self

    def _send(self, kind, content):
        for part in {"msgid": str(random.random()), "msgtype": kind}, {}, content:
            self.socket.write_message(json.dumps(part))

    def _set(self, name, attribute, value):
        change = {
            "kind": "ModelChanged",
            "model": {"id": self.ids[name]},
            "attr": attribute,
            "new": value,
        }
        self._send("PATCH-DOC", {"events": [change]})

    async def _receive(self):
        header, _, content = [json.loads(await self.socket.read_message()) for _ in range(3)]
        for _ in range(2 * header.get("num_buffers", 0)):
            await self.socket.read_message()
        return content

    async def _listen(self):
        while self.is_reading:
            for event in (await self._receive()).get("events", []):
                if event.get("model", {}).get("id") == self.ids["sent"]:
                    self._painted(*event["new"])

    def _painted(self, number, frame=None):
        self._set("painted", "tags", [number])
        if frame:
            frame = {**dict(frame["entries"]), "at": time.time()}
            self.frames.append(frame)
            if self._move and frame["phi"] == self._move[0] and frame["step"] > frame["steered_at"]:
                self.delays.append(frame["at"] - self._move[1])
                self._move = None

    async def move_sliders(self, end):
        for phi in random.sample([n / 100 for n in range(20, 90) if n != 50], 40):
            await asyncio.sleep(random.uniform(0.5, 1.5) * MOVE_EVERY)
            if self._move:  # never answered
                self.delays.append(time.time() - self._move[1])
            if time.time() > end:
                return
            self._move = phi, time.time()
            self._set("slider-phi", "value", phi)

    def leave(self):
        self.listening.cancel()
        self.socket.close()


def browser_student(url, start):
    with sync_playwright() as playwright:
        tab = WatchedTab(launch(playwright))
        time.sleep(max(start - time.time(), 0))
        tab.open(url)
        delays = []
        while time.time() < start + JOINING + LESSON:
            tab.page.wait_for_timeout(1000 * MOVE_EVERY)
            delays.append(tab.nudge("phi", "ArrowLeft"))
        origin = tab.page.evaluate("performance.timeOrigin / 1000")
        return [{**frame, "at": origin + frame["at"]} for frame in tab.frames_since(0)], delays


def loopback_bytes():
    return max(
        each.bytes_sent
        for name, each in psutil.net_io_counters(True).items()
        if name.lower().startswith("lo")
    )


async def lesson(server, targets):
    async def attend():
        student = await Student().join(server.url, fetch_scripts=True)
        await student.move_sliders(end)
        return student

    start = time.time() + 6  # once the browsers are up
    begin, end = start + JOINING, start + JOINING + LESSON
    with ProcessPoolExecutor(BROWSERS, multiprocessing.get_context("spawn")) as pool:
        browsers = [
            asyncio.wrap_future(pool.submit(browser_student, server.url, start))
            for _ in range(BROWSERS)
        ]
        await asyncio.sleep(start - time.time())
        attending = asyncio.gather(*(attend() for _ in range(STUDENTS - BROWSERS)))
        await asyncio.sleep(begin - time.time())
        before = loopback_bytes()
        await asyncio.sleep(LESSON)
        megabits = 8e-6 * (loopback_bytes() - before) / LESSON
        students = await attending
        records = [
            *((each.frames, each.delays) for each in students),
            *await asyncio.gather(*browsers),
        ]

    during = [[frame for frame in frames if begin < frame["at"] < end] for frames, _ in records]
    speeds = [(frames[-1]["step"] - frames[0]["step"]) / LESSON for frames in during]
    targets.at_most(
        "Seconds until everyone has a picture",
        max(frames[0]["at"] for frames, _ in records) - start,
        15,
    )
    targets.at_least("Frames a second, slowest student", min(map(len, during)) / LESSON, 3)
    targets.note("Frames a second, median student", np.median(list(map(len, during))) / LESSON)
    targets.at_least("Steps a second, slowest run", min(speeds), 1)
    targets.note("Steps a second, all runs", sum(speeds))
    delays = np.concatenate([each for _, each in records])
    targets.at_most(
        f"Slider to paint, 95th percentile of {len(delays)}, seconds", np.percentile(delays, 95), 1
    )
    targets.at_most("Traffic in all, Mbit/s", megabits, 40)
    return students


async def stalling(server, students, targets):
    for student in students:
        student.is_reading = False
    await asyncio.sleep(28)  # long enough for the browsers' sessions to end
    memory, cpu = server.process.memory_info().rss, sum(server.process.cpu_times()[:2])
    await asyncio.sleep(15)
    grown = (server.process.memory_info().rss - memory) / 1e6
    targets.at_most(f"Growth with {len(students)} stalled tabs in 15 s, MB", grown, 2)
    targets.at_most(
        "CPU with them, % of a core", 100 * (sum(server.process.cpu_times()[:2]) - cpu) / 15, 5
    )
    for student in students:
        student.leave()


async def churn(server, threads, targets):
    async def glance():
        student = await Student().join(server.url)
        while not student.frames:
            await asyncio.sleep(0.05)
        student.leave()

    memory = []
    for _ in range(8):
        await asyncio.wait_for(asyncio.gather(*(glance() for _ in range(25))), 60)
        await asyncio.sleep(25)  # until their sessions have ended
        memory.append(server.process.memory_info().rss / 1e6)
    await asyncio.sleep(5)
    targets.at_most("Extra threads after 200 tabs", server.process.num_threads() - threads, 0)
    targets.at_most("Memory growth over the last 100 of them, MB", memory[-1] - memory[3], 20)


async def main():
    print(describe_machine())
    random.seed(0)
    targets = Targets()
    with serving(command=COMMAND) as server, PeakMemory(server.process, 0.2) as memory:
        await asyncio.sleep(3)
        threads = server.process.num_threads()
        students = await lesson(server, targets)
        if "--lesson-only" not in sys.argv:
            await stalling(server, students, targets)
            await churn(server, threads, targets)
        for student in students:
            student.leave()
        targets.at_most("Server's peak memory, MB", memory.peak / 1e6, 1000)
        targets.at_most("Errors in the server's log", server.log().count("Traceback"), 0)
        print(server.log()[:3000])
    return targets.report()


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
