import numpy as np
import pandas as pd
import pytest

import explorer
from tests.live.conftest import Room
from tests.live.screens.test_screens import picture, table
from tests.live.test_properties import room as shared_room  # noqa: F401

pytestmark = pytest.mark.usefixtures("haste")
NAMES = [f"cell{unit:02}" for unit in range(20)]


@pytest.fixture(scope="module")
def counts():
    """Two assemblies from 0 s to 50 s, and only the first from 1,050 s to 1,100 s."""
    random = np.random.default_rng(0)
    counts = random.poisson(0.1, (1000, len(NAMES)))
    counts[:, :4] += 2 * (random.random((1000, 1)) < 0.08)
    counts[:500, 4:8] += 2 * (random.random((500, 1)) < 0.08)
    return pd.DataFrame(counts, columns=NAMES)


@pytest.fixture(scope="module")
def visitor(counts):
    times = np.concatenate([np.arange(500), 10_500 + np.arange(500)]) / 10
    content = counts.assign(time=times)[["time", *NAMES]].to_csv(index=False).encode()
    visitor = Room().visit("recording", "question=selectivity&data=assemblies").wait()
    visitor.do("drawer", "Your data").drop("gap.csv", content)
    return visitor.do("read.bin_width", "0.1").do("read.time", "none").do("use-upload")


def test_a_gap_in_time_is_drawn_as_a_gap(visitor, counts):
    visitor.do("question", "assemblies").do("zoom", "0").do("seek", 10_400)
    assert visitor.column("own.images", "x") == [pytest.approx(1040)]
    assert visitor.column("own.images", "dw") == [pytest.approx(40)]
    assert [visitor.column("own.gaps", side) for side in ("left", "right")] == [[1040], [1050]]
    shown = picture(visitor, "own")
    assert (shown[:, :100] == 255).all()
    np.testing.assert_array_equal(shown[:, 100:] < 255, counts[500:800].T > 0)
    visitor.do("zoom", [*visitor.options("zoom")][-1])
    assert visitor.column("activity.gaps", "right") == [pytest.approx(1050, abs=7)]
    assert all(len(table(visitor, plot)) > 1 for plot in visitor.screen.exports())


def test_each_assemblys_number_stands_beside_the_middle_of_its_rows(visitor):
    visitor.do("question", "assemblies")
    assert visitor.column("sorted.words", "y") == pytest.approx([-2 / 20, -6 / 20])
    assert visitor.column("activity.words", "y") == pytest.approx([-1 / 4, -3 / 4])
    assert visitor.column("activity.words", "text") == ["0", "1"]


def test_periods_are_dragged_out_and_then_tested(visitor):
    visitor.do("question", "reactivation")
    assert (visitor.value("find"), visitor.value("test")) == ("0 to 50", "1050 to 1100")
    assert "1 of 2 assemblies is present in rest" in visitor.text("report")
    written = table(visitor, "reactivation").query("reactivated")
    assert written.members.tolist() == ["; ".join(NAMES[:4])]
    assert f"<td>{written.q.iloc[0]:.3f}</td><td>yes</td><td>cell00; cell01" in visitor.text(
        "answer"
    )
    assert visitor.column("reactivation.called", "right") == pytest.approx(written.strength, 1e-3)

    visitor.do("periods.stroke", [[1100.01, 0.5], [1070, 0.1], [1049.98, 0.4]])
    visitor.do("periods.stroke", [[0, 0.5], [50, 0.5]])
    assert "press <b>Run</b>" in visitor.text("report") and not visitor.screen.exports()
    assert visitor.column("reactivation.called", "right") == []
    assert visitor.column("periods.find", "left") == [1050]
    assert "1 of 1 assemblies" in visitor.do("test-periods").text("report")
    assert "find=1050+to+1100&test=0+to+50" in visitor.query

    assert "as in 0 to 300" in visitor.do("test", "soon").text("notice")
    for period, message in ("200 to 900", "no bin from 200"), ("1,000 to 2,000", "two apart"):
        assert message in visitor.do("test", period).do("test-periods").text("report")


def test_the_population_is_scored_and_exported(visitor):
    assert "beats independent units" in visitor.do("question", "population").text("report")
    written = table(visitor, "active_units")
    assert f"{written.rbm[0]:.3f}" in visitor.text("report")
    rates = written.query("measure == 'rate'")
    assert rates.unit.tolist() == NAMES
    assert visitor.column("rates.rbm", "y") == pytest.approx(rates.rbm, abs=1e-4)


def test_selectivity_asks_for_labels_and_then_uses_them(visitor):
    report = visitor.do("question", "selectivity").text("report")
    assert "has none" in report and "`" not in report
    trials = "flat,tuned,label\n" + "2,5,a\n2,0,b\n2,0,c\n" * 8
    visitor.do("drawer", "Your data").drop("trials.csv", trials.encode()).do("use-upload")
    assert visitor.parts["tuning.y.ticks"]["tags"] == ["tuned", "flat"]
    assert visitor.column("selectivity.called.dots", "x") == [1]
    assert table(visitor, "tuning").unit.tolist() == ["flat", "tuned"]
    report = visitor.do("question", "assemblies").text("report")
    assert "If its rows are trials" in report and visitor.column("own.images", "image") == []


def test_the_page_opens_on_the_simulated_session(shared_room):  # noqa: F811
    visitor = shared_room.visit("recording").wait()
    for words in "finds 8 assemblies", "8 of 8 planted":
        assert words in visitor.text("report")
    counts = explorer.load_data("session").examples
    shown = picture(visitor.do("seek", 1234), "own")
    np.testing.assert_array_equal(shown < 255, counts[1234:1634].T > 0)


def spike_table():
    """Unit 1 fires while mint is shown, which is in the second half of every ten seconds."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"time": np.sort(random.uniform(0, 100, 4000))})
    table["odour"] = np.where(table.time % 10 < 5, "rose", "mint")
    table["unit"] = random.integers(1, 5, len(table))
    return table.query("unit != 1 or odour == 'mint'")


def with_spikes(room, question, columns=("time", "unit")):
    visitor = room.visit("recording", f"question={question}&find=0+to+1").do("drawer", "Your data")
    visitor.drop("spikes.csv", spike_table()[[*columns]].to_csv(index=False).encode())
    return visitor.do("read.bin_width", "0.1")


def test_the_advice_for_a_column_of_stimuli_works(room):
    visitor = with_spikes(room, "selectivity", ["time", "odour", "unit"]).do("use-upload")
    assert "choose “stimulus” in the menu" in visitor.text("report")
    visitor.do("drawer", "Your data").do("read.label", "odour")
    assert 'sends="read.stimulus" value="odour"' in visitor.text("understood")
    visitor.do("read.label", "").do("read.role", [1, "stimulus"]).do("use-upload")
    assert table(visitor, "tuning").set_index("unit").mean_rose[1] == 0
    assert visitor.parts["tuning.x.ticks"]["tags"] == ["mint", "rose"]


@pytest.mark.parametrize("is_used_first", [False, True])
@pytest.mark.parametrize("header", ["time,x", "Time (ms);Position (cm)", "t,stimulus"])
def test_a_second_table_gives_each_bin_its_place_or_stimulus(room, header, is_used_first):
    visitor, times = with_spikes(room, "selectivity"), np.arange(0, 100, 0.03)
    if is_used_first:
        visitor.do("use-upload").do("drawer", "Your data")
    values = np.where(times % 10 < 5, "a", "b") if "stim" in header else times % 10
    second = pd.DataFrame({0: times * (1000 if "ms" in header else 1), 1: values})
    text = (
        f"{header}\n{second.to_csv(sep=';' if ';' in header else ',', header=False, index=False)}"
    )
    visitor.drop("tracker.csv", text.encode()).do("use-upload")
    curve = table(visitor, "tuning").set_index("unit").filter(like="mean_").loc[1].to_numpy()
    first, second = np.array_split(curve, 2)
    assert first.max() < 0.2 and second.min() > 0.6


def test_periods_outlast_their_file_being_dropped_again(room):
    visitor = with_spikes(room, "reactivation").do("use-upload")
    visitor.do("find", "30 to 60").do("test", "60 to 99").do("before", "0 to 30")
    assert "stronger in rest than before" in visitor.do("test-periods").text("report")
    visitor.do("drawer", "Your data").drop("spikes.csv", spike_table().to_csv().encode())
    visitor.do("read.bin_width", "0.05").do("use-upload")
    assert [visitor.value(name) for name in ("find", "before")] == ["30 to 60", "0 to 30"]
    assert visitor.column("periods.before", "right") == [30]


def test_the_raster_is_drawn_before_the_search_ends(room):
    visitor = with_spikes(room, "selectivity").do("use-upload")
    visitor.frames.clear()
    visitor.do("question", "assemblies")
    drawn = [
        n
        for n, frame in enumerate(visitor.frames)
        if frame.get("own.images", {}).get("data", {}).get("image")
    ]
    said = [n for n, frame in enumerate(visitor.frames) if "finds" in str(frame.get("report"))]
    assert drawn[0] < said[0]
