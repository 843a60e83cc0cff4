"""A visitor's own files, and the errands that read them."""

import io
import time
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest

import explorer
from explorer.errors import UserError
from explorer.live.errands import Errand, ProcessErrands
from tests.live.conftest import Room

MARKUP = "<img src=x onerror=alert(1)>"


def csv(seed=0, width=6):
    counts = np.random.default_rng(seed).poisson(2, (120, width))
    return pd.DataFrame(counts, columns=[MARKUP, *"abcdefgh"][:width]).to_csv(index=False).encode()


def with_drawer(room, **arrival):
    return room.visit(query="data=bars&phi=0", **arrival).do("drawer", "Your data")


def test_options_belong_to_their_file(room):
    visitor = with_drawer(room).drop("gap.csv", b"a,b,c\n1,2,3\n4,,6\n5,1,0\n")
    assert "gap.csv, row 3, column 2" in visitor.text("understood")
    visitor.do("read.ignore", "b").do("read.scaling", "range").do("read.transpose", "columns")
    assert "2 examples of 3 features" in visitor.text("understood")
    visitor.do("drawer", "").do("drawer", "Your data")
    assert (visitor.value("read.ignore"), visitor.value("read.scaling")) == ("b", "range")
    assert "Image shape cannot be" in visitor.do("read.image_shape", "big").text("understood")
    visitor.drop("counts.csv", csv())
    assert (visitor.value("read.ignore"), visitor.value("read.scaling")) == ("", "standardise")
    assert "120 examples of 6" in visitor.text("understood") and "<img" not in visitor.text(
        "understood"
    )


def test_a_file_that_is_too_large_is_refused_before_it_is_sent_and_replaces_the_last(room):
    visitor = with_drawer(room).drop("counts.csv", csv())
    visitor.do("upload", [["big.npy", 126_000_000]])
    assert "126.0 MB is too large" in visitor.text("understood")
    assert visitor.parts["use-upload"]["disabled"] and not visitor.parts["upload"]["accepts"]
    assert [file.name for file in room.site.root.glob("workspaces/*/[!.]*")] == ["state"]


def test_too_many_features_are_refused_from_the_shape(room):
    np.savez_compressed(buffer := io.BytesIO(), np.zeros((2, 300_000), np.uint8))
    assert "250,000" in with_drawer(room).drop("wide.npz", buffer.getvalue()).text("understood")


def test_an_upload_outlives_its_page_is_copied_with_it_and_goes_with_its_workspace(room):
    first = with_drawer(room).drop("counts.csv", csv()).do("use-upload")
    assert first.column("filters.names", "text")[:2] == [MARKUP[:13] + "…", "a"]
    weights, copy = first.weights, room.visit(copy_of=first.id, is_returning=True)
    first.leave()
    room.worker.close(first.id)
    np.testing.assert_array_equal(copy.do("data", "bars").do("data", "your data").weights, weights)
    assert "Drop it again" in room.visit(query=copy.parts["address"]["query"]).text("notice")
    copy.leave()
    room.worker.close(copy.id)
    assert {f.name.split("-")[0] for f in room.site.root.glob("cache/*")} <= {"bars", "digits"}


def test_a_model_opens_after_its_data_and_other_data_gets_a_warning(room, tmp_path, monkeypatch):
    owner = with_drawer(room).drop("counts.csv", csv()).do("use-upload")
    model = owner.download("take-home", ".rbm")
    visitor = with_drawer(room).drop("mine.rbm", model)
    assert "Drop the model&#x27;s data first" in visitor.text("understood")
    notice = visitor.drop("counts.csv", csv()).drop("mine.rbm", model).text("notice")
    assert "Opened mine.rbm at step 200, on counts.csv" in notice and "other data" not in notice
    np.testing.assert_array_equal(
        visitor.do("lam", 0.1).do("play").weights, owner.do("lam", 0.1).weights
    )

    monkeypatch.chdir(tmp_path)
    (tmp_path / "counts.csv").write_bytes(csv())
    (tmp_path / "mine.rbm").write_bytes(model)
    exec(visitor.do("drawer", "Export").value("script.text"), {})
    np.testing.assert_array_equal(
        explorer.load("replayed.rbm").components_, visitor.screen.snapshots[0].filters
    )

    visitor = with_drawer(room).drop("other.csv", csv(seed=1)).drop("mine.rbm", model)
    assert "trained on other data" in visitor.text("notice")
    assert "damaged" in with_drawer(room).drop("broken.rbm", b"PK").text("understood")


def test_data_that_cannot_be_scaled_leaves_the_run_as_it_was(room):
    visitor = (
        with_drawer(room).drop("flat.csv", b"a,b\n" + b"1,1\n" * 30).do("read.scaling", "whiten")
    )
    assert "whiten" in visitor.do("use-upload").text("notice")
    assert (visitor.value("data"), visitor.facts["step"]) == ("bars", 200)


def test_spike_times_ask_for_a_bin_width(room):
    random = np.random.default_rng(0)
    spikes = pd.DataFrame(
        {"time": np.sort(random.random(900) * 30), "unit": random.integers(5, size=900)}
    )
    visitor = with_drawer(room).drop("spikes.csv", spikes.to_csv(index=False).encode())
    assert "bin" in visitor.text("understood") and visitor.parts["use-upload"]["disabled"]
    assert "300 bins of 100 ms, 5 units" in visitor.do("read.bin_width", "0,1").text("understood")


class Recorded:
    """Errands that never end."""

    def __init__(self):
        self.started = []

    def start(self, errand):
        self.started.append(errand)
        return errand

    def poll(self):
        return None


def test_a_visitor_has_one_read_which_a_new_option_or_leaving_cancels(tmp_path):
    room = Room(tmp_path, errands=(errands := Recorded()))
    visitor = room.visit()

    def reads():
        return [each.is_done for each in errands.started if each.what.startswith("Reading")]

    visitor.send("upload", [["counts.csv", len(csv())]])
    visitor.send("upload.piece", csv())
    room.until(reads)
    visitor.send("read.header", "no")
    room.until(lambda: reads() == [True, False])
    visitor.leave()
    assert reads() == [True, True]


def test_an_errand_is_ended_when_it_is_slow_greedy_or_cancelled():
    def finish(errand):
        while not errand.is_done:
            errands.poll()
            time.sleep(0.02)
        return errand.result()

    errands, before = ProcessErrands(), set(psutil.Process().children())
    slow = errands.start(Errand("Sleeping", partial(time.sleep, 99), seconds=1))
    greedy = errands.start(Errand("Eating", partial(time.sleep, 99), memory=10**6))
    with pytest.raises(UserError, match="Sleeping took more than 1 seconds"):
        finish(slow)
    with pytest.raises(UserError, match="Eating needed more than 1 MB"):
        finish(greedy)
    with pytest.raises(RuntimeError, match=r"(?s)Traceback.*ValueError"):
        finish(errands.start(Errand("Failing", partial(int, "x"))))
    errands.start(
        Errand("Forgotten", partial(time.sleep, 99), wanted_until=time.perf_counter() + 0.2)
    )
    while errands.poll():
        time.sleep(0.02)
    left = set(psutil.Process().children()) - before
    assert [each for each in left if "resource_tracker" not in " ".join(each.cmdline())] == []
