"""Live runs, their shared worker and their streams, without a browser."""

import subprocess
import sys
import threading
import time
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

import explorer
from explorer.live import scheduler
from explorer.live.runs import LiveRuns
from explorer.live.sources import built_in, source_for
from explorer.recipe import Recipe
from explorer.ui import streaming
from explorer.ui.limits import VisitorLimits
from explorer.ui.links import Link, recipe_values


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def start(bars):
    dataset, tasks = explorer.load_data(bars), []

    def started(*recipes, budget=10**9, needs_viewer=False):
        tasks.append(task := LiveRuns(budget, needs_viewer))
        task.start(source_for(dataset, recipes[0], "cpu"), recipes)
        return task

    yield started
    for task in tasks:
        task.close()


@pytest.fixture
def view(bars):
    view = explorer.Explorer(bars, n_components=8, budget=120)
    yield view
    view.close()


def replayed(script, tmp_path, monkeypatch, **names):
    monkeypatch.chdir(tmp_path)
    exec(script, names)
    return explorer.load("replayed.rbm")


def test_it_rests_after_its_budget_and_a_slider_wakes_it(view):
    until(lambda: view.steps == 120)
    time.sleep(0.05)
    assert view.steps == 120
    view.mu = 0.2
    until(lambda: view.steps == 240)
    assert view.model.mu == 0.2
    assert view.activations.shape == (20, 8)


def test_a_slider_does_not_undo_a_pause(view):
    view.step(3)
    before = view.steps
    view.phi = 0.1
    time.sleep(0.05)
    assert view.steps == before


def test_the_script_replays_a_run_steered_at_arbitrary_moments(view, bars, tmp_path, monkeypatch):
    for name, value in [
        ("mu", 0.2),
        ("lam", 0.1),
        ("batch_size", 30),
        ("persistent", True),
        ("mu", 0.05),
    ]:
        before = view.steps
        setattr(view, name, value)
        until(lambda before=before: view.steps > before)
    view.step(7)
    model = replayed(view.script(), tmp_path, monkeypatch, examples=bars)
    assert "set_params(lam=0.1" in view.script()
    np.testing.assert_array_equal(model.components_, view.model.components_)


def test_names_stay_text_in_a_script(tmp_path, monkeypatch):
    name = "x'); raise SystemExit #\nμ"
    path = tmp_path / 'it\'s "a" file.csv'
    path.write_text(f'a,b,"{name}"\n0,1,5\n1,0,6\n1,1,5\n', encoding="utf-8")
    view = explorer.Explorer(explorer.load_data(path, label=name), budget=5)
    view.step(2)
    np.testing.assert_array_equal(
        replayed(view.script(), tmp_path, monkeypatch).components_, view.model.components_
    )
    view.close()


def test_a_bad_value_is_refused_and_changes_nothing(view):
    with pytest.raises(ValueError, match=r"mu must be a number from 0\.001 to 0\.5"):
        view.mu = 3
    assert view.mu == view.model.mu == 0.05


def test_a_setting_that_rebuilds_the_model_restarts_it(view):
    view.step(10)
    view.visible = "gaussian"
    assert (view.steps, view.learning_rate) == (0, 0.01)


def test_closing_ends_the_worker_and_keeps_the_model(view):
    view.step(5)
    view.close()
    until(lambda: not any(thread.name == "rbm-trainer" for thread in threading.enumerate()))
    assert view.model.n_steps_ >= 5


def test_one_runs_divergence_leaves_the_others_training(start):
    wild, tame = start(Recipe(visible="gaussian", learning_rate=10)), start(Recipe())
    until(lambda: wild._status == "stopped")
    before = tame.snapshot().step
    until(lambda: tame.snapshot().step > before)
    assert np.isfinite(wild.snapshot().code).all()
    wild.steer([Recipe(visible="gaussian", learning_rate=0.01)])
    until(lambda: wild.snapshot().step > 100)


def test_runs_in_lockstep_learn_what_each_would_alone(start):
    together, alone = start(Recipe(phi=0), Recipe(), budget=77), start(Recipe(), budget=77)
    until(lambda: together.snapshot().step == alone.snapshot().step == 77)
    plain, biased = together.submit(together._snapshots).result()
    assert plain.step == biased.step == 77
    np.testing.assert_array_equal(biased.filters, alone.snapshot().filters)


def test_visitors_share_one_copy_of_the_data():
    assert source_for(built_in("digits"), Recipe(), "cpu") is source_for(
        built_in("digits"), Recipe(seed=4), "cpu"
    )


def test_the_cpu_is_shared_evenly_with_more_for_whoever_moved_a_slider(monkeypatch):
    class Clock:
        now = 100.0

        def monotonic(self):
            return self.now

        thread_time = monotonic

    class Task:
        def __init__(self, step_seconds):
            self.step_seconds, self.seconds, self.touched_at, self.is_ready = (
                step_seconds,
                0,
                0,
                True,
            )

        is_undrawn = False

        def obey(self):
            pass

        def overdue(self, _):
            return None

        def wants_to_train(self):
            return self.is_ready

        def train(self, _):
            self.seconds += self.step_seconds
            clock.now += self.step_seconds

    def shares(seconds):
        end = clock.now + seconds
        for task in tasks:
            task.seconds = 0
        while clock.now < end:
            worker._turn()
        return [task.seconds / seconds for task in tasks]

    monkeypatch.setattr(scheduler, "time", clock := Clock())
    worker, tasks = scheduler.Scheduler(), [Task(0.002), Task(0.02), Task(0.002)]
    worker._used = dict.fromkeys(tasks, 0.0)
    tasks[2].is_ready = False
    assert shares(5) == pytest.approx([0.5, 0.5, 0], abs=0.02)
    tasks[2].is_ready = True
    assert shares(3) == pytest.approx([1 / 3] * 3, abs=0.02)
    tasks[0].touched_at = clock.now
    assert shares(1.5) == pytest.approx([6 / 8, 1 / 8, 1 / 8], abs=0.03)


def test_frames_wait_for_room_and_the_most_overdue_goes_first():
    def task(late, is_undrawn=False):
        return Mock(is_undrawn=is_undrawn, **{"overdue.return_value": late})

    tasks = [task(None, is_undrawn=True), task(0.1), task(0.5), task(-0.1)]
    scheduler.Scheduler()._publish_due(tasks)
    assert [each.publish_news.called for each in tasks] == [False, False, True, False]


class Host:
    is_closed = False

    def call_soon(self, callback):
        callback()

    def call_later(self, seconds, callback):
        self.later = callback


def test_a_tab_that_stops_painting_gets_two_frames_and_no_cpu(start, monkeypatch):
    monkeypatch.setattr(streaming, "STALLED_AFTER", 0)
    task, frames, host = start(Recipe(), needs_viewer=True), [], Host()
    stream = streaming.Stream(task, host, lambda frame, _: frames.append(frame))
    time.sleep(0.1)
    assert (frames, task.snapshot().step) == ([], 0)

    stream.painted.tags = stream.sent.tags[:1]
    until(lambda: not stream.is_watching and len(frames) == 2)
    stalled_at = task.snapshot().step
    time.sleep(0.3)
    assert (len(frames), task.snapshot().step) == (2, stalled_at)

    last = stream.sent.tags[0]
    host.later()  # the acknowledgements were lost, so a probe asks again
    assert stream.sent.tags[0] == last + 1
    stream.painted.tags = stream.sent.tags[:1]
    until(lambda: len(frames) == 4 and frames[-1].snapshots[0].step > stalled_at)


def test_a_link_round_trips_and_names_its_bad_values():
    recipe = Recipe().but(mu=0.013, persistent=True, visible="gaussian", learning_rate=0.1, seed=9)
    assert Link(recipe_values(recipe, Recipe())).recipe(Recipe()) == recipe
    link = Link({"mu": "9", "PHI": "0,25", "lam": "nan", "bias": "Sparsity", "colour": "red"})
    assert link.recipe(Recipe()) == Recipe(phi=0.25, bias="sparsity")
    assert [complaint.split()[0] for complaint in link.complaints()] == ["mu", "lam", "This"]


def test_a_server_refuses_a_step_that_would_hold_up_the_class():
    largest = Recipe(n_components=1024)
    VisitorLimits().check(784, largest)
    for width, recipe in (784, replace(largest, gibbs_steps=25)), (10_000, largest):
        with pytest.raises(ValueError, match=r"fewer (hidden )?units"):
            VisitorLimits().check(width, recipe)


def test_the_patches_change_no_model_of_a_page():
    script = """
import asyncio, sys
from bokeh.document import Document
from explorer.ui import hosts, patches, server
if sys.argv[1:]:
    patches.apply()
async def main():
    page, document = server.ConceptsPage(server.Site(), hosts.NotebookHost()), Document()
    page.open(server.Link())
    page.layout("1px").server_doc(document)
    for model in sorted(document.models, key=lambda model: model.id):
        print(type(model).__name__, sorted(model.properties_with_values(include_defaults=False)))
asyncio.run(main())
"""
    plain, patched = (
        subprocess.check_output([sys.executable, "-c", script, *flag], text=True).splitlines()
        for flag in ([], ["patched"])
    )
    assert len(plain) > 100
    assert sorted(patched) == sorted(plain)
