"""Tasks in processes of their own."""

import time
from dataclasses import replace

import psutil
import pytest

from explorer.errors import UserError
from explorer.live.files.installed import InstalledFiles
from explorer.live.host import Lane, Task
from explorer.live.limits import VisitorLimits
from explorer.live.serving.background import BackgroundTasks, next_to_run
from explorer.live.serving.config import ServerConfig
from explorer.live.serving.processes import ONE_THREAD


def sleep(host):
    time.sleep(99)


def fail(host):
    int("x")


def started(waiting):
    running = []
    while task := next_to_run([each for each in waiting if each not in running], running):
        running.append(task)
    return [task.what for task in running]


def test_no_task_waits_for_a_longer_kind_and_a_visitor_has_one_of_a_kind_at_a_time():
    def tasks(kind, lane, owners):
        return [Task(f"{owner} {kind}", sleep, owner, lane) for owner in owners]

    waiting = [
        *tasks("analysis", Lane.ANALYSING, "aabc"),
        *tasks("gif", Lane.REPLAYING, "cd"),
        *tasks("csv", Lane.DRAWING, "ae"),
        *tasks("read", Lane.READING, "aaef"),
    ]
    assert started(waiting) == ["a analysis", "b analysis", "c gif", "a csv", "a read", "e read"]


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
    (forgotten := Task("Forgotten", sleep, "a")).wanted_until["a"] = time.perf_counter() + 0.2
    with pytest.raises(UserError, match="cancelled"):
        finish(tasks, forgotten)
    small = BackgroundTasks(replace(config, limits=VisitorLimits(upload_mb=-33)))
    with pytest.raises(UserError, match="Eating needed more than 5 MB"):
        finish(small, Task("Eating", sleep, "a"))
    left = set(psutil.Process().children()) - before
    assert [each for each in left if "resource_tracker" not in " ".join(each.cmdline())] == []
