"""A visitor's own files, and the tasks that read them."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.live.host import InlineTasks
from explorer.live.protocol import unpack
from explorer.live.serving.scratch import Scratch
from tests.live.conftest import BARS, Room

MARKUP = "<img src=x onerror=alert(1)>"


def csv(seed=0, width=6):
    counts = np.random.default_rng(seed).poisson(2, (120, width))
    return pd.DataFrame(counts, columns=[MARKUP, *"abcdefgh"][:width]).to_csv(index=False).encode()


@pytest.fixture
def room(tmp_path_factory, caplog):
    yield Room(Scratch(tmp_path_factory.mktemp("scratch"), 10**9))
    assert not caplog.get_records("call")


def with_drawer(room, **arrival):
    return room.visit(query="data=bars&phi=0", **arrival).do("drawer", "Your data")


def test_options_belong_to_their_file(room):
    visitor = with_drawer(room).drop("gap.csv", b"a,b,c\n1,2,3\n4,,6\n5,1,0\n")
    assert "gap.csv, row 3, column [1]" in visitor.text("understood")
    visitor.do("read.ignore", "b").do("read.scaling", "range").do("read.transpose", "columns")
    assert "2 examples of 3 features" in visitor.text("understood")
    visitor.do("drawer", "").do("drawer", "Your data")
    assert (visitor.value("read.ignore"), visitor.value("read.scaling")) == ("b", "range")
    assert "“Image shape” must be" in visitor.do("read.image_shape", "big").text("understood")
    visitor.drop("counts.csv", csv())
    assert (visitor.value("read.ignore"), visitor.value("read.scaling")) == ("", "standardise")
    assert "120 examples of 6" in visitor.text("understood") and "<img" not in visitor.text(
        "understood"
    )


def test_a_file_that_is_too_large_is_refused_before_it_is_sent_and_replaces_the_last(room):
    visitor = with_drawer(room).drop("counts.csv", csv())
    visitor.do("upload", [["big.npy", 126_000_000]])
    assert "126.0 MB is too large" in visitor.text("understood")
    assert not visitor.parts["read.fields"]["visible"] and not visitor.parts["upload"]["accepts"]
    assert not list(room.store.root.glob("workspaces/*/*"))


def test_too_many_features_are_refused_from_the_shape(room):
    np.savez_compressed(buffer := io.BytesIO(), np.zeros((2, 300_000), np.uint8))
    assert "250,000" in with_drawer(room).drop("wide.npz", buffer.getvalue()).text("understood")


def test_an_upload_outlives_its_page_is_copied_with_it_and_goes_with_its_workspace(room):
    first = with_drawer(room).drop("counts.csv", csv()).do("use-upload")
    assert first.column("filters.names", "text")[:2] == ["<img…ror=alert(1)>", "a"]
    own = first.value("data")
    weights, copy = first.weights, room.visit(copy_of=first.id, how="reload")
    first.leave()
    room.scheduler.close(first.id)
    np.testing.assert_array_equal(copy.do("data", "bars").do("data", own).weights, weights)
    assert "Drop it again" in room.visit(query=copy.parts["address"]["query"]).text("notice")
    copy.leave()
    room.scheduler.close(copy.id)
    assert {f.name.split("-")[0] for f in room.store.root.glob("cache/*")} <= {"bars", "digits"}


def test_a_model_opens_after_its_data_and_other_data_gets_a_warning(room, tmp_path, monkeypatch):
    owner = with_drawer(room).drop("counts.csv", csv()).do("use-upload")
    model = owner.download("take-home", ".rbm")
    visitor = with_drawer(room).drop("mine.rbm", model)
    assert "trained on counts.csv" in visitor.text("understood")
    notice = visitor.drop("counts.csv", csv()).text("notice")
    assert "Opened mine.rbm at step 200, on counts.csv" in notice and "other data" not in notice
    np.testing.assert_array_equal(
        visitor.do("lam", 0.1).do("play").weights, owner.do("lam", 0.1).weights
    )

    monkeypatch.chdir(tmp_path)
    (tmp_path / "counts.csv").write_bytes(csv())
    (tmp_path / "mine.rbm").write_bytes(model)
    exec(visitor.do("drawer", "Export").value("script.text"), {})
    np.testing.assert_array_equal(
        explorer.load("replayed.rbm").components_, visitor.page.timeline.snapshots[0].filters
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
    assert "bin" in visitor.text("understood")
    assert "300 bins of 100 ms, 5 units" in visitor.do("read.bin_width", "0,1").text("understood")


def roles(visitor):
    return re.findall('value="([a-z ]+)" selected', visitor.text("read.columns"))


def test_each_columns_role_is_a_menu(room):
    content = b"patient_id,Time,a,kind,label\n9,0,5,1,x\n4,1,3,2,y\n7,2,1,1,x\n"
    visitor = with_drawer(room).drop("a.csv", content)
    assert roles(visitor) == ["row names", "left out", "feature", "feature", "label"]
    assert "<b>Separator</b> comma" in visitor.text("understood")
    for position, role, expected in [
        (1, "feature", "left out, feature, feature, feature, label"),
        (3, "label", "left out, feature, feature, label, category"),
        (4, "left out", "left out, feature, feature, label, left out"),
        (2, "left out", "left out, feature, left out, label, left out"),
        (0, "feature", "feature, feature, left out, label, left out"),
        (2, "feature", "feature, feature, feature, label, left out"),
        (0, "row names", "row names, left out, feature, label, left out"),  # an index, times too
    ]:
        assert ", ".join(roles(visitor.do("read.role", [position, role]))) == expected
    assert "3 examples of 1 feature, 2 classes" in visitor.text("understood")
    assert visitor.value("read.label") == "kind"


def test_a_question_is_answered_in_the_menus(room):
    content = b"Channel,Unit,trial,Timestamp\n1,1,1,.01\n1,2,1,.12\n2,1,2,.51\n1,1,2,.55\n"
    visitor = with_drawer(room).drop("a.csv", content)
    assert "“Trial column” to trial" in visitor.text("understood")
    assert "has not been read" in visitor.do("use-upload").text("notice")
    visitor.do("read.role", [2, "left out"]).do("read.bin_width", "0.1")
    assert "“Unit columns” to Channel, Unit" in visitor.text("understood")
    assert "6 bins of 100 ms, 3 units" in visitor.do("read.role", [0, "unit"]).text("understood")
    assert "1-1, 1-2, 2-1" in visitor.text("understood")
    assert "2 examples of 3 features" in visitor.do("read.role", [2, "trial"]).text("understood")
    assert roles(visitor.do("read.role", [1, "left out"])) == ["unit", "left out", "trial", "time"]
    assert roles(visitor.do("read.role", [0, "feature"]))[0] == "feature"
    assert "30000 or 30" in visitor.do("read.sample_rate", "30,000").text("understood")


def test_activity_ratios_are_of_all_the_rows(room):
    rows = b"0,0\n" * 6000 + b"2,2\n" * 2000
    said = with_drawer(room).drop("late.csv", rows).text("understood")
    assert "lifetime 0.25 ± 0.00, population 1.00 ± 0.00" in said


class HeldTasks:
    """They end only when a test lets them."""

    def __init__(self):
        self.started = []

    def start(self, task, host):
        self.started.append((task, host))
        if not task.what.startswith(("Reading", "Making")):
            self.finish(task.what)

    def finish(self, what):
        for task, host in self.started:
            if task.what.startswith(what) and not task.is_done:
                InlineTasks().start(task, host)

    def reads(self):
        return [task.is_done for task, _ in self.started if task.what.startswith("Reading")]

    def poll(self):
        return None


def send_file(visitor, name, content):
    visitor.send("upload", [[name, len(content)]]).send("upload.piece", content)


def test_a_visitor_has_one_read_which_a_new_option_or_leaving_cancels():
    visitor = with_drawer(room := Room(tasks=(tasks := HeldTasks())))
    send_file(visitor, "counts.csv", csv())
    room.until(tasks.reads)
    visitor.send("read.header", "no")
    room.until(lambda: tasks.reads() == [True, False])
    visitor.leave()
    assert tasks.reads() == [True, True]


def test_a_model_that_is_dropped_while_its_data_is_read_opens_when_the_read_ends(room):
    owner = with_drawer(room).drop("counts.csv", csv()).do("use-upload")
    visitor = with_drawer(other := Room(tasks=(tasks := HeldTasks())))
    send_file(visitor, "counts.csv", csv())
    send_file(visitor, "mine.rbm", owner.download("take-home", ".rbm"))
    assert visitor.text("understood") == "Reading…"
    other.until(lambda: tasks.finish("Reading") or "Opened mine.rbm" in visitor.text("notice"))
    np.testing.assert_array_equal(visitor.weights, owner.weights)
    assert visitor.do("play").text("notice") == ""


def test_a_click_on_train_while_the_file_is_read_again_is_not_lost():
    visitor = with_drawer(room := Room(tasks=(tasks := HeldTasks())))
    send_file(visitor, "counts.csv", csv())
    visitor.send("read.ignore", "b").send("use-upload")
    room.until(lambda: tasks.finish("Reading") or "own=counts.csv" in visitor.query)
    assert len(visitor.wait().column("filters.names", "text")) == 5


def test_a_refused_model_leaves_the_upload_usable(room):
    visitor = with_drawer(room).drop("counts.csv", csv()).drop("broken.rbm", b"PK")
    assert "damaged" in visitor.text("understood") and "120 examples" in visitor.text("understood")
    assert "own=counts.csv" in visitor.do("use-upload").query


def test_an_export_outlasts_a_change_of_page():
    room = Room(tasks=(tasks := HeldTasks()))
    visitor = room.visit(query=BARS).wait().send("take-home", ".rbm").go("concepts")
    tasks.finish("Making")
    assert list(visitor.wait().files) == ["model.rbm"]


def test_each_upload_is_listed_under_its_own_name_on_every_page(room):
    visitor = with_drawer(room).drop("counts.csv", csv()).do("use-upload")
    weights, first = visitor.weights, visitor.value("data")
    visitor = visitor.go("recording", "data=assemblies").send("drawer", "Your data")
    send_file(visitor, "counts.csv", csv(seed=1))
    visitor = visitor.send("use-upload").wait().go().wait()
    assert list(visitor.options("data").values())[-2:] == ["counts.csv", "counts.csv (2)"]
    np.testing.assert_array_equal(visitor.do("data", "bars").do("data", first).weights, weights)


def test_after_a_restart_an_upload_is_asked_for_by_name_and_its_run_goes_on(room):
    before = with_drawer(room).drop("counts.csv", csv()).do("read.ignore", "b").do("use-upload")
    before.do("lam", 0.1)
    after = Room().visit(query=before.query, how="reload", state=before.value("state")).wait()
    assert "needs counts.csv" in after.text("notice")
    after.do("drawer", "Your data").drop("counts.csv", csv())
    assert (after.text("notice"), after.facts["step"]) == ("", 400)
    np.testing.assert_array_equal(after.weights, before.weights)


@pytest.mark.parametrize("is_ticked", [False, True])
def test_the_page_to_take_home_holds_own_examples_only_if_they_are_asked_for(room, is_ticked):
    table = pd.read_csv(io.BytesIO(csv())).assign(label=["ill", "well"] * 60)
    visitor = with_drawer(room).drop("counts.csv", table.to_csv(index=False).encode())
    visitor.do("use-upload").do("example", 3)
    if is_ticked:
        visitor.do("own-examples", True)
    frames = unpack(visitor.download("take-home", ".html"))["frames"]
    shown = {word for frame in frames for word in frame["detail.headings"]["data"]["text"]}
    assert shown == ({"example", "reconstruction"} if is_ticked else {"weights"})
    assert ("well" in str(frames)) == is_ticked
