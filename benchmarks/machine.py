"""The machine's rate: the steps a second of one bare training process on each core, added up."""

import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import joblib
from threadpoolctl import threadpool_limits

from explorer import load_data
from explorer.engine.devices import select_backend
from explorer.live.presets import BUILT_IN, live_recipe
from explorer.runs.run import Run
from explorer.runs.training_data import TrainingData


def _bare_rate(name, recipes, steps, together):
    data = BUILT_IN[name]
    ready = TrainingData.of(load_data(name), live_recipe(data), select_backend("cpu"))
    Run(live_recipe(data), ready).step(60)
    with threadpool_limits(1):
        together.wait()
        start = time.perf_counter()
        for recipe in recipes:
            Run(recipe, ready).step(steps)
        return len(recipes) * steps / (time.perf_counter() - start)


def thread_rate(name="digits", steps=1500):
    """Of one thread, with the other cores idle."""
    return _bare_rate(name, [live_recipe(BUILT_IN[name])], steps, threading.Barrier(1))


def machine_rate(name="digits", recipes=None, steps=3000):
    cores, spawn = joblib.cpu_count(), multiprocessing.get_context("spawn")
    recipes = recipes or [live_recipe(BUILT_IN[name])]
    with spawn.Manager() as manager, ProcessPoolExecutor(cores, spawn) as pool:
        together = manager.Barrier(cores)
        runs = [pool.submit(_bare_rate, name, recipes, steps, together) for _ in range(cores)]
        return sum(run.result() for run in runs)
