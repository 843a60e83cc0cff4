"""Tasks in processes of their own."""

import time
from dataclasses import replace

import psutil
import pytest

from explorer.errors import UserError
from explorer.live.files.installed import InstalledFiles
from explorer.live.limits import VisitorLimits
from explorer.live.serving.background import BackgroundTasks, next_to_run
from explorer.live.serving.config import ServerConfig
from explorer.live.serving.processes import ONE_THREAD
from explorer.live.tasks import Task


def sleep(host):
    time.sleep(99)


def fail(host):
    int("x")


def started(waiting):
    running = []
    while task := next_to_run([each for each in waiting if each not in running], running):
        running.append(task)
    return [task.what for task in running]


def test_exports_never_take_the_place_of_an_upload_and_a_visitor_has_one_at_a_time():
    exports = [Task(f"{owner}{n}", sleep, owner, is_long=True) for owner in "abc" for n in range(3)]
    assert started([*exports, Task("read", sleep, "d")]) == ["a0", "b0", "read"]
    scalings = [Task(f"a scales {n}", sleep, "a") for n in range(3)]
    assert started([*exports[:3], *scalings, Task("read", sleep, "d")]) == [
        "a0",
        "read",
        "a scales 0",
    ]


def test_a_task_is_ended_when_it_is_slow_greedy_or_forgotten(tmp_path, monkeypatch):
    def finish(tasks, task):
        tasks.start(task, None)
        while not task.is_done:
            tasks.poll()
            time.sleep(0.02)
        return task.result()

    for name in ONE_THREAD:  # so that they are put back afterwards
        monkeypatch.setenv(name, "1")
    config = ServerConfig(tmp_path, VisitorLimits(), "cpu", 0, InstalledFiles(bytes))
    tasks, before = BackgroundTasks(config), set(psutil.Process().children())
    with pytest.raises(RuntimeError, match=r"(?s)Traceback.*ValueError"):
        finish(tasks, Task("Failing", fail, "a"))
    with pytest.raises(UserError, match=r"Sleeping took more than 0\.2 seconds"):
        finish(tasks, Task("Sleeping", sleep, "a", seconds=0.2))
    with pytest.raises(UserError, match="cancelled"):
        finish(tasks, Task("Forgotten", sleep, "a", wanted_until=time.perf_counter() + 0.2))
    small = BackgroundTasks(replace(config, limits=VisitorLimits(upload_mb=-33)))
    with pytest.raises(UserError, match="Eating needed more than 5 MB"):
        finish(small, Task("Eating", sleep, "a"))
    left = set(psutil.Process().children()) - before
    assert [each for each in left if "resource_tracker" not in " ".join(each.cmdline())] == []
