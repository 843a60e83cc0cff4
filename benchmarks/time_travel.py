"""The timeline, the map and the files to take home. Exits non-zero on a missed target."""

import asyncio
import os
import random
import sys
import tempfile
import time
import timeit
from pathlib import Path

from machine import machine_rate
from measuring import Targets

import explorer
from explorer.live.presets import BUILT_IN, live_recipe
from explorer.live.screens.map import STEPS
from explorer.runs.families import FAMILIES
from explorer.studies.provenance import describe_machine
from tests.browser.driver import COMMAND, serving
from tests.client import Client

LAST_STEP, SEEKS = 20_000, 40
clock = time.perf_counter


async def timeline(server, folder, targets):
    client = await Client(server.url).open()
    await client.until(lambda: client.facts["status"] == "resting", 300)
    first, last = client.frames[5], client.frames[-1]
    step_seconds = (last["at"] - first["at"]) / (last["step"] - first["step"])
    kept = sum(file.stat().st_size for file in Path(folder).glob("*/cache/*.[0-8]"))
    painted, exact = [], []
    for step in random.sample(range(LAST_STEP), SEEKS):
        await asyncio.sleep(0.1)
        start, seen = clock(), len(client.frames)
        await client.do("seek", step)
        await client.until(lambda step=step: client.facts["step"] == step)
        painted.append(client.frames[seen]["at"] - start)
        exact.append(client.frames[-1]["at"] - start)
    targets.at_most(
        f"Seek to the nearest keyframe's frame, worst of {SEEKS}, ms", 1000 * max(painted), 100
    )
    targets.note(
        "Seek to the exact step's frame, mean, in training steps", sum(exact) / SEEKS / step_seconds
    )
    targets.at_most("The same, worst", max(exact) / step_seconds, 250)
    targets.at_most("Keyframes of that run, on disk, MB", kept / 1e6, 30)
    client.leave()


async def the_map(server, targets):
    bars = BUILT_IN["bars"]
    axes = FAMILIES["rbm"].map_axes
    recipes = [live_recipe(bars, mu=mu, phi=phi) for mu in axes["mu"] for phi in axes["phi"]]
    cost = len(recipes) * STEPS / machine_rate("bars", recipes, STEPS)
    start = clock()
    clients = await asyncio.gather(*(Client(server.url).open("map") for _ in range(30)))
    for client in clients:
        await client.until(lambda client=client: client.facts["status"] == "finished")
        client.leave()
    targets.at_most("The default map, for 30 at once, s", (seconds := clock() - start), 20)
    targets.at_most("The same, ÷ its runs' cost at the machine's rate", seconds / cost, 1.5)


def files(folder, targets):
    view = explorer.Explorer(budget=0)
    view.step(LAST_STEP)
    for name, most in ("run.html", 5), ("run.gif", 2):
        view.export(path := Path(folder, name))
        targets.at_most(f"{name} of the default run, MB", path.stat().st_size / 1e6, most)
    view.close()


def many_changes(targets):
    def change():
        view.phi = 0.4 if view.phi == 0.5 else 0.5
        view.step(1)

    view, costs = explorer.Explorer("bars", budget=0), []
    for count in 10, 540:
        timeit.timeit(change, number=count)
        steering = min(timeit.repeat(change, number=5, repeat=10)) / 5
        costs.append(
            (steering, min(timeit.repeat(view.script, number=1)) / view.script().count("\n"))
        )
    view.close()
    targets.note("A change and one step on bars, after 10 changes, ms", 1000 * costs[0][0])
    targets.at_most("The same after 600, as a multiple", costs[1][0] / costs[0][0], 1.3)
    targets.at_most(
        "A line of Copy as Python after 600, as a multiple", costs[1][1] / costs[0][1], 1.3
    )


def main():
    print(describe_machine())
    random.seed(0)
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        with serving(command=COMMAND, env={**os.environ, "TMPDIR": folder}) as server:
            asyncio.run(timeline(server, folder, targets))
            asyncio.run(the_map(server, targets))
        files(folder, targets)
    many_changes(targets)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
