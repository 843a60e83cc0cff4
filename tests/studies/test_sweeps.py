import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.datasets import load_wine

import explorer
from explorer.errors import UserError
from explorer.figures.drawing import Plate
from explorer.outputs import reserved
from explorer.studies import jobs
from explorer.studies.jobs import Runner
from explorer.studies.provenance import code_digest

QUIET = {"progress": False, "n_components": 8, "n_iter": 20}
NO_DATA = SimpleNamespace(fingerprint="")


def test_a_sweep_is_tidy_and_records_divergence(bars, tmp_path):
    grid = {"mu": [0.05, 0.4], "learning_rate": [0.02, 50]}
    table = explorer.sweep(
        bars, grid, seeds=2, out=tmp_path, visible="gaussian", workers=1, **QUIET
    )
    assert table.groupby(["model", "status"]).size().to_dict() == {
        ("plain", "diverged"): 2, ("plain", "ok"): 2, ("swept", "diverged"): 4, ("swept", "ok"): 4,
    }  # fmt: skip
    activity = table.query("model == 'swept'").groupby("mu").mean_activity.mean()
    assert activity[0.05] < activity[0.4]
    assert len(pd.read_csv(tmp_path / "sweep.csv")) == 12
    assert (tmp_path / "sweep.pdf").read_bytes().startswith(b"%PDF")


def test_a_sweep_resumes_and_never_replaces_another_sweeps_table(
    bars, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(Plate, "save", lambda *_: None)  # drawing takes most of the time

    def sweep(data, *mus):
        return explorer.sweep(data, {"mu": mus}, seeds=1, out=tmp_path, workers=1, **QUIET)

    first, wider = sweep(bars, 0.1), sweep(bars, 0.1, 0.2)
    assert wider.seconds.isin(first.seconds).tolist() == [True, False, True]
    assert not (tmp_path / "earlier-1").exists()

    before = (tmp_path / "sweep.csv").read_bytes()
    assert not sweep(1 - bars, 0.1, 0.2).seconds.isin(wider.seconds).any()
    sweep(1 - bars, 0.3)
    assert (tmp_path / "earlier-1/sweep.csv").read_bytes() == before
    assert pd.read_csv(tmp_path / "earlier-2/sweep.csv").mu[1] == 0.2
    assert pd.read_csv(tmp_path / "sweep.csv").mu[0] == 0.3
    assert "earlier-2" in caplog.text


def test_a_rate_falls_over_each_runs_length_and_a_useless_run_says_why(bars):
    grid = {"batch_size": [10, 50], "lam": [50]}
    table = explorer.sweep(bars, grid, seeds=1, schedule="linear", phi=0, workers=1, **QUIET)
    assert table.schedule_steps.tolist() == [20 * 16, 20 * 4] * 2
    assert table.message.str.contains("silent. Lower lam").fillna(False).tolist() == [1, 1, 0, 0]


def test_a_default_sweep_of_a_small_table_reaches_the_mu_that_was_asked_for():
    grid = {"mu": [0.02, 0.01]}
    table = explorer.sweep(load_wine().data, grid, seeds=1, workers=1, progress=False)
    assert table.model.tolist() == ["swept", "swept", "plain"]
    assert table.batch_size.tolist() == [100, 200, 100]
    assert (table.steps == 2000).all()
    assert "message" not in table
    assert table.mean_activity[1] < table.mean_activity[0] < 0.04


def test_the_units_and_the_rate_follow_a_swept_scaling(bars):
    grid = {"scaling": ["range", "standardise"]}
    table = explorer.sweep(9 * bars, grid, seeds=1, workers=1, **QUIET)
    assert table.visible.tolist() == ["bernoulli", "gaussian"] * 2
    assert table.learning_rate.tolist() == [0.1, 0.01] * 2


def test_a_bad_grid_or_folder_is_refused_before_any_run(bars, tmp_path, monkeypatch):
    monkeypatch.delattr(Runner, "run")
    with pytest.raises(UserError, match="mu must be"):
        explorer.sweep(bars, {"mu": [0.1, 7]})
    with reserved(tmp_path / "sweep.csv"), pytest.raises(UserError, match="Another run is"):
        explorer.sweep(bars, {"mu": [0.1]}, out=tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="cannot be written"):
        explorer.sweep(bars, {"mu": [0.1]}, out=tmp_path / "file")


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b.replace(b"\7" * 8, b"x" * 8), None],
    ids=["empty", "truncated", "altered", "other code"],
)
def test_only_a_whole_run_of_the_same_code_is_remembered(damage, tmp_path, monkeypatch, caplog):
    calls = []

    def work(data, job):
        calls.append(job)
        return {"call": len(calls), "array": np.full(8, 7, np.uint8)}

    def call_behind_the_result():
        runner = Runner(tmp_path, workers=1, progress=False)
        return runner.run("", work, NO_DATA, [{}])[0]["call"]

    assert [call_behind_the_result(), call_behind_the_result()] == [1, 1]
    [file] = tmp_path.iterdir()
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        monkeypatch.setattr(jobs, "CODE", "edited")
    assert [call_behind_the_result(), call_behind_the_result()] == [2, 2]
    assert caplog.text.count("will be made again") == 1


def test_the_codes_digest_follows_the_engine_and_not_the_pages(tmp_path):
    digests = []
    for name, text in [
        ("engine/rule.py", b"a\n"),
        ("engine/rule.py", b"a\r\n"),
        ("ui/page.py", b"a"),
        ("engine/rule.py", b"b\n"),
        ("engine/kernels.cu", b"a"),
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text)
        digests.append(code_digest(tmp_path))
    assert [digests.index(each) for each in digests] == [0, 0, 0, 3, 4]


NEVER_ENDS = """
import time, types
from explorer.studies.jobs import Runner

def work(data, job):
    print("working", flush=True)
    time.sleep(100)

Runner(workers=2, progress=False).run("", work, types.SimpleNamespace(fingerprint=""), [{}])
"""


def test_workers_busy_or_idle_end_when_their_parent_is_killed():
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", NEVER_ENDS], **streams) as parent:
        assert parent.stdout.readline().strip() == b"working"
        children = psutil.Process(parent.pid).children()
        parent.kill()
        try:
            parent.communicate(timeout=60)  # the pipe closes once every child has ended
        except subprocess.TimeoutExpired:
            for child in children:
                child.kill()
            raise
    assert len(children) >= 2


class CountsItsArrivals(SimpleNamespace):
    def __reduce__(self):
        return arrive, (vars(self),)


def arrive(state):
    with Path(state["folder"], "arrivals").open("a") as log:
        print(os.getpid(), file=log)
    return CountsItsArrivals(**state)


def kills_its_worker_once(data, job):
    time.sleep(0.05)
    if job["number"] == 5 and not (marker := Path(data.folder, "killed")).exists():
        marker.write_text(str(os.getpid()))
        os._exit(1)
    return {"square": job["number"] ** 2}


@pytest.mark.slow
def test_a_cluster_gets_the_data_once_a_worker_and_survives_a_death(bars, tmp_path):
    from distributed import LocalCluster

    data = CountsItsArrivals(folder=str(tmp_path), fingerprint="")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        runner = Runner(scheduler=cluster.scheduler_address, progress=False)
        results = runner.run("", kills_its_worker_once, data, [{"number": n} for n in range(20)])
        remote = explorer.sweep(
            bars, {"lam": [0.1]}, seeds=1, scheduler=cluster.scheduler_address, **QUIET
        )
    assert [result["square"] for result in results] == [n**2 for n in range(20)]
    arrivals = (tmp_path / "arrivals").read_text().split()
    assert (tmp_path / "killed").read_text() in arrivals
    assert len(arrivals) == len(set(arrivals))
    local = explorer.sweep(bars, {"lam": [0.1]}, seeds=1, workers=1, **QUIET)
    np.testing.assert_allclose(remote.lifetime, local.lifetime, atol=1e-4)
