"""What a file settles is read, and what it leaves open is a question that names an option."""

import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

from explorer import load_data
from explorer.cli import main
from explorer.data.errors import DataError, NeedsOption
from tests.data.test_files import upload, written
from tests.data.test_spikes import COUNTS, EVENTS, PADDED, RATE, csv
from tests.data.test_tables import read

# The same three units, as 1 and 2 of channel 1 and as 1 of channel 2
NESTED = pd.DataFrame(
    {
        "Channel": EVENTS.unit.map({3: 1, 7: 1, 12: 2}),
        "Unit": EVENTS.unit.map({3: 1, 7: 2, 12: 1}),
        "Timestamp": EVENTS.time,
    }
)
TRACES = np.random.default_rng(0).exponential(size=(120, 5))


def counts(content, name="a.csv", **options):
    return upload(name, content, bin_width=0.1, **options).examples.tolist()


def test_units_that_start_again_on_each_channel():
    with pytest.raises(NeedsOption, match=r"2 units by 'Unit', but 3 .*`unit=\['Channel', 'Unit'"):
        counts(csv(NESTED))
    for options in {"time": 2, "unit": [0, 1]}, {"unit": ["channel", "unit"]}:
        data = upload("a.csv", csv(NESTED), bin_width=0.1, **options)
        assert (data.examples.tolist(), data.feature_names) == (
            COUNTS.tolist(),
            ("1-1", "1-2", "2-1"),
        )
    assert counts(csv(EVENTS.assign(channel=NESTED.Channel))) == COUNTS.tolist()


def test_the_second_channel_is_noticed_however_late_it_starts():
    rows = [f"{1 + n // 9000},{n % 2},{n % 9000 * 0.37 + n % 7 * 0.04}" for n in range(9010)]
    with pytest.raises(NeedsOption, match="but 4 with 'channel'"):
        read("\n".join(["channel,unit,time", *rows]), bin_width=1)


def test_unnamed_columns_and_rows():
    table = EVENTS.assign(other=np.arange(len(EVENTS)) % 4)
    assert counts(csv(table, header=False), label=1) == COUNTS.tolist()
    rows = np.array([NESTED.Channel, (EVENTS.time * RATE).round(), EVENTS.unit])
    for name, save in ("a.npy", np.save), ("a.txt", np.savetxt):
        with pytest.raises(NeedsOption, match="`unit="):
            counts(written(save, rows), name, sample_rate=RATE)
        assert counts(written(save, rows), name, sample_rate=RATE, unit=2) == COUNTS.tolist()


def test_spikes_on_a_coarse_clock_are_no_table_of_examples():
    random = np.random.default_rng(0)
    pairs = [(u, t / 30) for u in range(40) for t in np.sort(random.choice(300, 30, replace=False))]
    with pytest.raises(NeedsOption, match="bin_width"):
        upload("a.csv", written(np.savetxt, pairs))


def test_a_question_shows_the_first_rows_and_keeps_them_between_processes():
    with pytest.raises(NeedsOption) as caught:
        read("Unit;Time (ms)\n3;1,5\n7;12,25\n3;90\n")
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error).endswith(
        "[0]   [1]\nUnit  Time (ms)\nunit  time\n3     1,5\n7     12,25\n3     90"
    )
    assert error.layout.facts == {"Separator": "semicolon", "Header": "row 1", "Data": "from row 2"}


def test_times_as_clocks_and_in_stated_units():
    deltas = EVENTS.assign(time=pd.to_timedelta(EVENTS.time + 1e-7, unit="s"))
    assert load_data(deltas, bin_width=0.1).examples.tolist() == COUNTS.tolist()
    assert load_data(deltas.set_index("time"), bin_width=0.1).examples.tolist() == COUNTS.tolist()
    milliseconds = EVENTS.assign(time=EVENTS.time * 1000)
    for content, options in [
        (csv(deltas), {}),
        (csv(EVENTS.assign(time=EVENTS.time.map("01:59:{:09.6f}".format))), {}),
        (csv(EVENTS.assign(time=EVENTS.time.map("2:{:09.6f}".format)), header=False), {}),
        (csv(milliseconds).replace(b"unit\n", b"unit\nms,-\n"), {}),
        (csv(milliseconds).replace(b"time", b"onset [ms]"), {"time": 0}),
    ]:
        assert counts(content, **options) == COUNTS.tolist()


def test_milliseconds_that_would_be_days_of_silence_are_a_question():
    with pytest.raises(NeedsOption, match="sample_rate"):
        load_data(EVENTS.assign(time=EVENTS.time * 100_000), bin_width=0.1)


@pytest.mark.parametrize("title", ["time,unit\n", "time (ms),unit\n", "when,who\n", ""])
@pytest.mark.parametrize("bad", ["#DIV/0!,cell a", "#VALUE!,cell 3", "oops,cell 3", ",cell 3"])
@pytest.mark.parametrize("place", [0, 1, 100, 155])
def test_a_bad_row_is_named_wherever_it_is(title, bad, place):
    rows = [f"{time:.5f},cell {unit}" for time, unit in EVENTS.itertuples(index=False)]
    rows.insert(place, bad)
    with pytest.raises(DataError, match=rf"row {place + 1 + bool(title)}\b"):
        read(title + "\n".join(rows), bin_width=0.1)


@pytest.mark.parametrize("bad", ["oops", "NA"])
@pytest.mark.parametrize("place", [0, 150])
def test_a_word_among_units_numbers_is_no_unit(bad, place):
    table = EVENTS.astype(object)
    table.loc[place, "unit"] = bad
    with pytest.raises(DataError, match=rf"row {place + 2}, column \[1\] .*{bad}"):
        counts(csv(table))


def test_words_under_the_header_are_units_or_an_error():
    with pytest.raises(DataError, match=r"row 2, column \[0\] \('a'\): 'lost'"):
        read("a,b\nlost,lost\n1,2\n3,5\n")
    with pytest.raises(NeedsOption, match=r"row 2: 'weight' .*`skip_rows=1`"):
        read("Day 3\nweight\n5\n2\n")
    assert read("Day 3\nweight\n5\n2\n", skip_rows=1).feature_names == ("weight",)


def test_the_separator_can_be_given():
    assert read("1,5 2\n4,5 1\n", separator=" ").examples.tolist() == [[1.5, 2], [4.5, 1]]


def test_ignore_leaves_out_units():
    for content in csv(EVENTS), csv(EVENTS.assign(amp=1.5)), csv(EVENTS, header=False):
        assert counts(content, ignore=[7]) == COUNTS[:, [0, 2]].tolist()
    table = NESTED.drop(columns="Channel").assign(Unit=EVENTS.unit // 6, amp=0.5)
    assert counts(csv(table), ignore=["amp", 1]) == COUNTS[:, [0, 2]].tolist()
    with pytest.raises(NeedsOption, match=r"`ignore=\['amp'\]` or `ignore=\['unit 2'\]`"):
        counts(csv(table), ignore=[2])
    assert counts(csv(table), ignore=["unit 2"]) == COUNTS[:, :2].tolist()
    assert load_data(PADDED.T, bin_width=0.1, ignore=[1]).feature_names == ("0", "2")
    assert load_data(PADDED, bin_width=0.1, ignore=["unit 1"]).feature_names == ("0", "2")
    with pytest.raises(NeedsOption, match="also a unit's id"):
        load_data(PADDED, bin_width=0.1, ignore=[1])


def test_a_long_row_of_spikes_below_the_sampled_ones():
    random = np.random.default_rng(0)
    trains = [np.sort(random.uniform(0, 2, n)) for n in [*random.integers(150, 200, 90), 300]]
    data = read("\n".join(",".join(map(str, train)) for train in trains), bin_width=2)
    assert data.examples.tolist() == [list(map(len, trains))]


def test_traces_with_a_frame_time_are_as_they_are():
    data = upload("a.npy", written(np.save, TRACES), bin_width=0.05)
    assert (data.examples.tolist(), data.bin_width) == (TRACES.tolist(), 0.05)
    mixed = EVENTS.assign(amp=TRACES.ravel()[:155]).sample(frac=1, random_state=0).to_numpy()
    with pytest.raises(NeedsOption, match="`time=` and `unit=`"):
        load_data(mixed, bin_width=0.1)
    assert load_data(mixed, bin_width=0.1, time=False).examples.shape == (155, 3)
    assert load_data(mixed, bin_width=0.1, time=0, unit=1).examples.tolist() == COUNTS.tolist()


def test_rejected_cells_are_left_out():
    data = read(
        " ,C0,C1,C2\nTime(s)/Cell Status, accepted, rejected, undecided\n0,1,2,3\n.05,4,5,6\n"
    )
    assert (data.examples.tolist(), data.feature_names) == ([[1, 3], [4, 6]], ("C0", "C2"))


def test_ids_are_not_features():
    text = "lipid,patient_id,SampleID,ID 7,class_id\n1.5,901,14,3,0\n2.5,377,12,4,1\n"
    assert (read(text).feature_names, read(text).labels.tolist()) == (("lipid", "ID 7"), [0, 1])
    assert len(read(text, index=False).feature_names) == 4


def test_a_column_of_classes_is_never_trained_on(digits):
    pixels, classes = digits.examples[:40] * 255 // 1, digits.labels[:40]
    for columns, at in (
        ([classes, pixels], 0),
        ([pixels, classes], 784),
        ([TRACES[:40], classes], 5),
    ):
        content = written(np.savetxt, np.column_stack(columns), delimiter=",")
        with pytest.raises(NeedsOption, match=f"`label={at}`"):
            upload("a.csv", content)
        assert upload("a.csv", content, label=at).labels.tolist() == classes.tolist()
        assert upload("a.csv", content, label=False).labels is None
    one_class = np.column_stack([np.zeros(70), digits.examples[:70] * 255 // 1])
    with pytest.raises(NeedsOption, match="`label=0`"):
        upload("sorted.csv", written(np.savetxt, one_class, fmt="%d"))
    assert load_data(np.random.default_rng(0).poisson(2, (300, 101))).examples.shape == (300, 101)


@pytest.mark.parametrize("title", ["label,pixels,use\n", ""])
def test_pixels_in_one_cell(title):
    rows = (f"{n % 3},{' '.join(['0', str(n)] * 72)},train" for n in range(30))
    with pytest.raises(DataError, match=r"in each cell of '(pixels|column \[1\])'"):
        read(title + "\n".join(rows))


def test_a_file_of_few_long_rows_is_asked_about():
    content = written(np.save, np.random.default_rng(0).poisson(1, (20, 3000)))
    with pytest.raises(NeedsOption, match="`transpose=True`"):
        upload("a.npy", content)
    assert [len(upload("a.npy", content, transpose=t).examples) for t in (True, False)] == [
        3000,
        20,
    ]


def test_two_sheets_of_data_are_a_question():
    book = openpyxl.Workbook()
    for number, sheet in enumerate([book.active, book.create_sheet("Day 2")]):
        sheet.append([5, number])
        sheet.append([3, 1])
    with pytest.raises(NeedsOption, match=r"'Day 2'.*`key=`"):
        upload("a.xlsx", written(book.save))
    assert upload("a.xlsx", written(book.save), key="Day 2").examples.tolist() == [[5, 1], [3, 1]]


@pytest.mark.parametrize("turned", [False, True])
def test_one_hot_labels(turned):
    classes = np.arange(120) % 10
    hot = np.eye(10, dtype="u1")[classes]
    content = written(savemat, {"train_x": TRACES, "train_y": hot.T if turned else hot})
    for options in {"label": "train_y"}, {"key": "train_x"}:
        assert upload("a.mat", content, **options).labels.tolist() == classes.tolist()


TRIALS = pd.DataFrame(
    [
        (10, 90, "b", 0.1),
        (10, 90, "b", 0.7),
        (2, 22.5, "a", 0.2),
        (2, 22.5, "b", -0.1),
        (3, 90, "c", 0.9),
    ],
    columns=["trial", "angle", "unit", "time"],
)


def test_one_row_for_each_trial():
    vectors = written(np.savez, **{k: np.array(v.tolist()) for k, v in TRIALS.items()})
    for load in (
        lambda **options: upload("a.csv", csv(TRIALS), **options),
        lambda **options: upload("a.npz", vectors, **options),
        lambda **options: load_data(TRIALS, **options),
    ):
        data = load(trial="trial", stimulus="angle")
        assert data.examples.tolist() == [[1, 1, 0], [0, 0, 1], [0, 2, 0]]
        assert (data.labels.tolist(), data.bin_width) == ([22.5, 90, 90], None)
        assert (data.example_names, data.feature_names) == (("2", "3", "10"), ("a", "b", "c"))
        part = load(trial="trial", start=0, stop=0.7, ignore=["c"])
        assert (part.examples.tolist(), part.labels) == ([[1, 0], [0, 0], [0, 1]], None)
        with pytest.raises(DataError, match="clear `bin_width`"):
            load(trial="trial", bin_width=0.1)
        with pytest.raises(NeedsOption, match="`trial='trial'`"):
            load(bin_width=0.1)


def test_trials_that_are_numbered_afresh_for_each_stimulus():
    data = load_data(TRIALS.assign(trial=[1, 1, 1, 1, 2]), stimulus="angle")
    assert data.examples.tolist() == [[1, 1, 0], [0, 2, 0], [0, 0, 1]]
    assert data.labels.tolist() == [22.5, 90, 90]


@pytest.mark.parametrize("option", ["time", "unit", "trial", "stimulus", "label", "ignore"])
def test_an_option_that_names_nothing_is_refused(option):
    for data in "bars", load_data(TRACES), np.ones((4, 6, 6)), TRACES:
        with pytest.raises(DataError):
            load_data(data, **{option: "x"})


def test_inspect_shows_the_whole_layout(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_bytes(b"Rat 4\n" + csv(NESTED, sep=";", decimal=","))
    assert main(["inspect", str(path), "--bin-width", "0.1"]) == 1
    assert "Set --unit Channel --unit Unit if" in capsys.readouterr().err
    assert main(["inspect", str(path), "--bin-width", "0.1", "--unit", "0", "--unit", "1"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    for fact in (
        "Separator: semicolon Header: row 2 Data: from row 3 Decimal mark: comma",
        "Unit of time: seconds",
        "Channel Unit Timestamp unit unit time",
    ):
        assert fact in shown
