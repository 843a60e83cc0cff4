"""Classes on one server. Exits non-zero on a missed target.

The students speak the pages' real protocol, and ask for frames as a browser does. All traffic
stays on loopback. Name cases to run only those:
lesson, unruly, heavy, link, hundred, browsers, closed.
"""

import asyncio
import gzip
import itertools
import json
import random
import re
import sys
import time
from contextlib import contextmanager, suppress
from urllib.parse import urljoin

import numpy as np
from machine import machine_rate
from measuring import PeakMemory, Targets, cpu_seconds, family, memory_of
from painting import WatchedTab
from playwright.sync_api import sync_playwright
from tornado.httpclient import AsyncHTTPClient

from explorer.studies.provenance import describe_machine
from tests.browser.driver import COMMAND, launch, serving
from tests.client import Client

CLASS, LESSON, MOVE_EVERY = 30, 30, 5
ROUNDS, ROUND = 3, 20
IDLE = 3  # seconds for a workspace to expire, in place of ten minutes
LONGEST_JOIN = 13  # seconds
HEAVY = "data=bars&n_components=1024&batch_size=500&gibbs_steps=20"
clock = time.perf_counter


class Student(Client):
    async def join(self, query):
        """As a browser with nothing in its cache."""
        fetch = AsyncHTTPClient(max_clients=100).fetch
        packed = {"decompress_response": False, "headers": {"Accept-Encoding": "gzip"}}
        page = gzip.decompress((await fetch(f"{self.url}/?{query}", **packed)).body).decode()
        for script in re.findall(r'(?:<script src|"modulepreload" href)="([^"]+)"', page):
            await fetch(urljoin(self.url, script), **packed)
        await self.open(query=query)
        await self.until(lambda: "filters.images" in self.parts)
        self.pictured_at, self.moves = clock(), []
        return self

    async def move_sliders(self, end):
        await asyncio.sleep(random.uniform(0, MOVE_EVERY))
        for phi in random.sample([n / 100 for n in range(20, 90) if n != 50], 60):
            if clock() > end:
                return
            self.moves.append((clock(), phi))
            self.send("phi", phi)
            await asyncio.sleep(min(random.uniform(0.5, 1.5) * MOVE_EVERY, end + 1 - clock()))

    def delays(self):
        """From each move to a frame that has learnt with it. One unanswered counts until now."""
        for at, phi in self.moves:
            effects = (f for f in self.frames if f["at"] > at and f["phi"] == phi)
            yield next((f["at"] for f in effects if f["step"] > f["steered_at"]), clock()) - at


@contextmanager
def fresh_server(targets, *flags):
    with serving(f"--max-idle={IDLE}", *flags, command=COMMAND) as server:
        yield server
        if errors := server.log().count("Traceback"):
            targets.at_most("Errors in the server's log", errors, 0)
            print(server.log()[:3000])


async def joined(server, count, own_seeds=True, first_seed=1):
    queries = (f"seed={first_seed + n * own_seeds}" for n in range(count))
    return await asyncio.gather(*(Student(server.url).join(query) for query in queries))


async def steering(students, seconds):
    """Gives each student's frames a second and steps a second, and the traffic in Mbit/s."""
    start, before = clock(), sum(each.bytes for each in students)
    moving = asyncio.gather(*(each.move_sliders(start + seconds) for each in students))
    await asyncio.sleep(seconds)
    megabits = 8e-6 * (sum(each.bytes for each in students) - before) / seconds
    await moving
    during = [[f for f in each.frames if start < f["at"] < start + seconds] for each in students]
    steps = [(f[-1]["step"] - f[0]["step"]) / (f[-1]["at"] - f[0]["at"]) for f in during]
    return np.array([len(frames) / seconds for frames in during]), np.array(steps), megabits


def slow_slider(students):
    return np.percentile([delay for each in students for delay in each.delays()], 95)


async def rate_while_paused(students):
    await asyncio.gather(*(each.do("pause") for each in students))
    rate = await asyncio.to_thread(machine_rate)
    await asyncio.gather(*(each.do("play") for each in students))
    return rate


async def lesson(targets):
    with fresh_server(targets) as server, PeakMemory(server.process, 1) as memory:
        start, students = clock(), await joined(server, CLASS)
        last_picture = max(each.pictured_at for each in students) - start
        # A shared machine's speed drifts, so its rate is measured on each side of each round.
        rates, rounds = [await rate_while_paused(students)], []
        for _ in range(ROUNDS):
            # With its own seed, every step of a run is really computed.
            rounds.append(await steering(students, ROUND))
            rates.append(await rate_while_paused(students))
        slider = slow_slider(students)
        for student in students:
            student.is_painting = False
        await asyncio.sleep(4)
        before, cpu = memory_of(server.process), cpu_seconds(server.process)
        await asyncio.sleep(15)
        grown, spent = memory_of(server.process) - before, cpu_seconds(server.process) - cpu
    frames, steps, megabits = map(np.array, zip(*rounds, strict=True))
    shares = steps.sum(axis=1) / np.convolve(rates, [0.5, 0.5], "valid")
    targets.note("The machine's rate, steps/s", np.mean(rates))
    targets.at_most("30 join: seconds until everyone has a picture", last_picture, LONGEST_JOIN)
    targets.at_least("30 steer: all runs' steps, as a share of that rate", shares.mean(), 0.6)
    targets.note("The same, in the worst round", shares.min())
    targets.note("The same, in the best round", shares.max())
    targets.note("30 steer: steps/s, slowest run", steps.mean(axis=0).min())
    targets.at_least("30 steer: frames/s, slowest student", frames.mean(axis=0).min(), 4)
    targets.at_most("30 steer: slider to frame, 95th percentile, s", slider, 1)
    targets.at_most("30 steer: traffic in all, Mbit/s", megabits.max(), 40)
    targets.at_most("30 steer: peak memory of all processes, MB", memory.peak / 1e6, 1000)
    targets.at_most("30 stall: growth in 15 s, MB", grown / 1e6, 2)
    targets.at_most("30 stall: CPU, % of a core", 100 * spent / 15, 5)


async def misbehave(client, end):
    """As fast as the server will take them: slow commands, malformed ones and stray pieces."""
    stroke = [[0, 0], [9, 9]] * 50
    messages = [json.dumps(["grid.stroke", stroke, 0]).encode()] * 20
    messages += [b'["mu", %b, 0]' % (b"[" * 500 + b"]" * 500), b'["export", "png", 0]']
    messages += [b'["upload.piece", null, 0]\n' + bytes(200_000)]
    with suppress(TimeoutError):
        async with asyncio.timeout(end - clock()):
            for message in itertools.cycle(messages):
                await client.socket.write_message(message, binary=True)
                await asyncio.sleep(0)
    client.leave()


async def unruly(targets):
    """Rounds with a thirtieth student alternate with rounds where that one misbehaves."""
    with fresh_server(targets) as server, PeakMemory(server.process, 1) as memory:
        others, steps, waits = await joined(server, CLASS - 1), {False: [], True: []}, []
        for is_unruly in (False, True) * 2:
            start, last = clock(), Student(server.url)
            if is_unruly:
                own = misbehave(await last.open("concepts"), start + ROUND)
            else:
                own = (await last.join("seed=99")).move_sliders(start + ROUND)
            (_, made, _), _ = await asyncio.gather(steering(others, ROUND), own)
            last.leave()
            steps[is_unruly].append(made.sum())
            for each in others if is_unruly else ():
                times = [frame["at"] for frame in each.frames if frame["at"] > start]
                waits.append(np.diff([start, *times, clock()]).max())
    kept = sum(steps[True]) / sum(steps[False])
    targets.at_least("One misbehaves: share of their steps that the others keep", kept, 0.8)
    targets.at_most("One misbehaves: the others' longest wait for a frame, s", max(waits), 1)
    targets.at_most("One misbehaves: peak memory of all processes, MB", memory.peak / 1e6, 1000)


async def heavy(targets):
    """A student shares one worker with a run whose single step is about as slow as is allowed."""
    with fresh_server(targets, "--workers=1") as server:
        [student] = await joined(server, 1)
        [alone], [steps_alone], _ = await steering([student], 10)
        await Student(server.url).join(HEAVY)
        [beside], [steps_beside], _ = await steering([student], 10)
    targets.note("Alone on a worker: frames/s", alone)
    targets.at_least("Beside the heaviest run: frames/s", beside, 0.6 * alone)
    targets.at_least(
        "Beside the heaviest run: share of steps kept", steps_beside / steps_alone, 0.4
    )


async def link(targets):
    with fresh_server(targets) as server:
        students = await joined(server, CLASS, own_seeds=False)
        for student in students:
            await student.until(lambda student=student: student.facts["step"] >= 1000)
    waits = [next(f["at"] for f in s.frames if f["step"] >= 1000) - s.pictured_at for s in students]
    targets.at_most("30 on one link: from first picture to step 1,000, worst, s", max(waits), 5)


async def hundred(targets):
    with fresh_server(targets) as server, PeakMemory(server.process, 1) as memory:
        students = await joined(server, 100)
        frames, steps, megabits = await steering(students, LESSON)
        slider = slow_slider(students)
    targets.at_least("100 steer: frames/s, slowest student", frames.min(), 2)
    targets.at_least("100 steer: steps/s, slowest run", steps.min(), 1)
    targets.at_most("100 steer: slider to frame, 95th percentile, s", slider, 1)
    targets.note("100 steer: traffic in all, Mbit/s", megabits)
    targets.at_most("100 steer: peak memory of all processes, MB", memory.peak / 1e6, 2000)


def in_chromium(url):
    with sync_playwright() as playwright:
        (tab := WatchedTab(launch(playwright))).open(url, steps=0)
        start = tab.now()
        tab.page.wait_for_timeout(6000)
        rate = len(tab.frames_since(start)) / (tab.now() - start)
        delays = [tab.nudge("phi", key) for key in ("PageUp", "PageDown") * 5]
        return tab.frames_since(0)[0]["at"], rate, max(delays)


async def browsers(targets):
    with fresh_server(targets) as server:
        busy = asyncio.create_task(steering(await joined(server, CLASS - 1), LESSON))
        first, rate, delay = await asyncio.to_thread(in_chromium, server.url)
        await busy
    targets.at_most("Chromium among 29: seconds to its first picture", first, LONGEST_JOIN)
    targets.at_least("Chromium among 29: painted frames/s", rate, 4)
    targets.at_most("Chromium among 29: slider to painted effect, worst of 10, s", delay, 1)


async def closed(targets):
    def threads():
        return sum(each.num_threads() for each in family(server.process))

    with fresh_server(targets) as server:
        (await Student(server.url).join("")).leave()
        before, memory = threads(), []
        for batch in range(8):
            for student in await joined(server, 25, first_seed=1 + 25 * batch):
                student.leave()
            await asyncio.sleep(IDLE + 3)
            memory.append(memory_of(server.process) / 1e6)
        targets.at_most("200 closed tabs: extra threads", threads() - before, 0)
    targets.at_most("200 closed tabs: growth over the last 100, MB", memory[-1] - memory[3], 20)


def main():
    print(describe_machine())
    random.seed(0)
    targets, cases = (
        Targets(),
        {case.__name__: case for case in (lesson, unruly, heavy, link, hundred, browsers, closed)},
    )
    for name in sys.argv[1:] or cases:
        asyncio.run(cases[name](targets))
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
