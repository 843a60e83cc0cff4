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


def test_periods_are_dragged_out_and_then_tested(visitor):
    visitor.do("question", "reactivation")
    assert (visitor.value("find"), visitor.value("test")) == ("0 to 50", "1050 to 1100")
    assert "<b>1 of 2</b>" in visitor.text("report")
    written = table(visitor, "reactivation").query("reactivated")
    assert written.members.tolist() == ["; ".join(NAMES[:4])]
    assert visitor.column("reactivation.called", "right") == pytest.approx(written.strength, 1e-3)

    visitor.do("periods.stroke", [[1100.01, 0.5], [1070, 0.1], [1049.98, 0.4]])
    visitor.do("periods.stroke", [[0, 0.5], [50, 0.5]])
    assert "press <b>Run</b>" in visitor.text("report") and not visitor.screen.exports()
    assert visitor.column("reactivation.called", "right") == []
    assert visitor.column("periods.find", "left") == [1050]
    assert "<b>1 of 1</b>" in visitor.do("test-periods").text("report")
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
    for words in "<b>8 assemblies</b>", "<b>8 of 8</b> planted", "shared rate":
        assert words in visitor.text("report")
    counts = explorer.load_data("session").examples
    shown = picture(visitor.do("seek", 1234), "own")
    np.testing.assert_array_equal(shown < 255, counts[1234:1634].T > 0)
