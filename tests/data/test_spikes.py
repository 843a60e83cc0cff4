"""Spike times from every source, and the traps in binning them."""

import argparse
import shutil
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from explorer import load_data
from explorer.cli import flags
from explorer.data.dataset import DataError, Limits
from explorer.data.errors import NeedsOption
from tests.data.test_files import upload, written
from tests.data.test_variables import cell, matlab73, save_hdf5

RATE, IDS = 30_000, [3, 7, 12]
_random = np.random.default_rng(0)
SAMPLES = [np.sort(_random.choice(np.arange(1, 60_000), n, replace=False)) for n in (40, 90, 25)]
TRAINS = [samples / RATE for samples in SAMPLES]
# The oracle divides whole numbers: 100 ms is 3,000 samples.
COUNTS = np.column_stack([np.bincount(samples // 3000, minlength=20) for samples in SAMPLES])
EVENTS = pd.DataFrame(
    {"time": np.concatenate(TRAINS), "unit": np.repeat(IDS, list(map(len, TRAINS)))}
).sort_values("time", ignore_index=True)
PADDED = np.array([[*train, *[np.nan] * (90 - len(train))] for train in TRAINS])


def nwb(trains, ids, observed=None, **extra):
    def write(stream):
        with h5py.File(stream, "w") as file:
            file["units/id"] = ids
            file["units/spike_times"] = np.concatenate(trains)
            file["units/spike_times_index"] = np.cumsum(list(map(len, trains)), dtype="u1")
            if observed:
                file["units/obs_intervals"] = np.concatenate(observed)
                file["units/obs_intervals_index"] = np.cumsum(list(map(len, observed)))
            for key, value in extra.items():
                file[f"intervals/invalid_times/{key}"] = value
            file.create_dataset("acquisition/raw/data", (10**12, 384), "i2", chunks=(8, 8))

    return written(write)


def csv(frame, **options):
    return frame.to_csv(**{"index": False, **options}).encode()


def structs():
    array = np.empty(3, [("times", object), ("id", object), ("depth", object)])
    for i in range(3):
        array[i] = TRAINS[i], IDS[i], 2.5
    return array


FILES = {
    "table.csv": lambda: csv(EVENTS),
    "unit first.csv": lambda: csv(EVENTS[["unit", "time"]], index=True),
    "by unit.csv": lambda: csv(EVENTS.sort_values(["unit", "time"])),
    "shuffled.csv": lambda: csv(EVENTS.sample(frac=1, random_state=0), sep=";", decimal=","),
    "no header.txt": lambda: written(np.savetxt, EVENTS.to_numpy()),
    "other names.csv": lambda: csv(EVENTS.set_axis(["when", "who"], axis=1)),
    "named units.csv": lambda: csv(EVENTS.assign(unit=EVENTS.unit.map("u{:02}".format))),
    "named units, no header.csv": lambda: csv(
        EVENTS.assign(unit=EVENTS.unit.map("u{:02}".format)), header=False
    ),
    "milliseconds.csv": lambda: csv(
        pd.DataFrame({"Cluster ID": EVENTS.unit, "Spike time (ms)": EVENTS.time * 1000, "amp": 3})
    ),
    "channels.csv": lambda: csv(EVENTS.rename(columns={"unit": "channel"}).assign(amp=2.5)),
    "amplitudes.txt": lambda: written(np.savetxt, EVENTS.assign(amp=2.5).to_numpy()),
    "table.xlsx": lambda: written(EVENTS.to_excel, index=False),
    "columns.csv": lambda: csv(pd.DataFrame(PADDED.T, columns=list("abc"))),
    "rows.csv": lambda: "\n".join(",".join(map(str, train)) for train in TRAINS).encode(),
    "zeros.txt": lambda: written(np.savetxt, np.nan_to_num(PADDED)),
    "pairs.npy": lambda: written(np.save, EVENTS.to_numpy()[:, ::-1]),
    "vectors.npz": lambda: written(np.savez, times=EVENTS.time, clusters=EVENTS.unit),
    "trains.npz": lambda: written(np.savez, *TRAINS),
    "vectors.h5": lambda: written(save_hdf5, {"s/times": EVENTS.time, "s/units": EVENTS.unit}),
    "zeros.mat": lambda: written(savemat, {"S": np.nan_to_num(PADDED)}),
    "nans.mat": lambda: written(savemat, {"S": PADDED.T}),
    "cell.mat": lambda: written(savemat, {"S": cell(TRAINS), "fs": 1}),
    "structs.mat": lambda: written(savemat, {"units": structs()}),
    "nested.mat": lambda: written(
        savemat,
        {
            "s": cell(
                [cell([{"time": t, "range": [0, 2]} for t in TRAINS[:2]]), [], {"time": TRAINS[2]}]
            )
        },
    ),
    "7.3.mat": lambda: matlab73(
        {"spikes": {"times": cell(TRAINS), "ts": cell(SAMPLES), "w": COUNTS}}
    ),
    "units.nwb": lambda: nwb(TRAINS, IDS),
}


@pytest.mark.parametrize("name", FILES)
def test_every_file_gives_the_same_counts_and_asks_for_a_width(name):
    content = FILES[name]()
    data = upload(name, content, bin_width=0.1)
    np.testing.assert_array_equal(data.examples, COUNTS)
    assert (data.bin_width, data.start_time, data.labels) == (0.1, 0, None)
    if name in ("table.csv", "pairs.npy", "vectors.npz", "structs.mat", "units.nwb"):
        assert data.feature_names == ("3", "7", "12")
    with pytest.raises(NeedsOption, match="bin_width"):
        upload(name, content)


class TsGroup(dict):
    time_support = SimpleNamespace(start=[0.0], end=[2.0])


def test_objects_in_memory():
    group = TsGroup({unit: SimpleNamespace(t=t) for unit, t in zip(IDS, TRAINS, strict=True)})
    pairs, rows = EVENTS.to_numpy().tolist(), list(np.nan_to_num(PADDED))
    for spikes in TRAINS, cell(TRAINS), group, EVENTS, dict(EVENTS), PADDED, pairs, rows:
        np.testing.assert_array_equal(load_data(spikes, bin_width=0.1).examples, COUNTS)
        with pytest.raises(NeedsOption):
            load_data(spikes)
    frame = SimpleNamespace(t=5.05 + np.arange(20) / 10, values=COUNTS, columns=IDS, time_support=0)
    data = load_data(frame)
    assert (data.bin_width, data.start_time, data.feature_names[2]) == (0.1, 5, "12")
    np.testing.assert_array_equal(load_data(frame, start=5.5, stop=6).examples, COUNTS[5:10])


def test_what_only_resembles_spike_times_is_a_matrix():
    random = np.random.default_rng(0)
    for matrix in (
        random.poisson(0.05, (300, 2)),
        random.poisson(0.02, (9, 40)),
        random.normal(size=(300, 2)),
        np.column_stack([random.normal(size=300), random.integers(3, size=300)]),
        np.column_stack([np.arange(300) / 10, random.poisson(2, 300)]),
        np.arange(900.0).reshape(30, 30),
        np.eye(30),
        pd.DataFrame({"neuron": [4, 9, 2], "spikes": [50, 20, 70], "width": [0.3, 0.2, 0.5]}),
    ):
        np.testing.assert_array_equal(load_data(matrix).examples, matrix)
    trials = EVENTS.rename(columns={"unit": "label"}).assign(a=1.5, b=2)
    assert load_data(trials).feature_names == ("a", "b")
    assert load_data(EVENTS.to_numpy(), bin_width=False).examples.shape == (155, 2)


def test_a_width_for_counts_says_how_long_a_row_is():
    data = load_data(COUNTS, bin_width=0.025, start=0.1)
    np.testing.assert_array_equal(data.examples, COUNTS[4:])
    np.testing.assert_array_equal(
        load_data(COUNTS / 7 + 0.1, bin_width=0.05).examples, COUNTS / 7 + 0.1
    )
    with pytest.raises(DataError, match=r"already in bins of 0\.025 s"):
        load_data(data, bin_width=0.1)
    with pytest.raises(DataError, match="may not be single spikes"):
        load_data(EVENTS.assign(count=2), bin_width=0.1)


@pytest.mark.parametrize("offset", [0, 4397, 1_700_000_000])
def test_a_spike_on_every_edge_is_one_in_every_bin(offset):
    times = offset + np.arange(5000) * 30 / 30_000
    assert load_data([times], bin_width=0.001).examples.ravel().tolist() == [1] * 5000


def test_a_whole_number_of_bins_is_not_rounded_down():
    assert len(load_data(TRAINS, bin_width=0.02, start=0.4, stop=1.4).examples) == 50


def test_a_partial_bin_is_dropped_and_its_spikes_counted():
    data = load_data([[0.05, 0.15, 0.21, 0.24, 0.3]], bin_width=0.1, stop=0.25)
    assert data.examples.tolist() == [[1], [1]]
    assert "partial bin were dropped: 2" in data.notes[-2] and "dropped: 1" in data.notes[-1]


def test_a_unit_with_no_spikes_keeps_its_column():
    trains = [TRAINS[0], np.empty(0), TRAINS[1]]
    data = upload("a.nwb", nwb(trains, [5, 6, 9]), bin_width=0.1)
    assert (data.feature_names, data.examples.sum(axis=0).tolist()) == (
        ("5", "6", "9"),
        [40, 0, 90],
    )
    for content in written(savemat, {"s": cell(trains)}), matlab73({"s": cell(trains)}):
        assert upload("a.mat", content, bin_width=0.1).examples.sum(axis=0).tolist() == [40, 0, 90]


def test_time_that_was_not_observed_is_not_silence():
    late = load_data([train + 4397 for train in TRAINS], bin_width=0.1)
    np.testing.assert_array_equal(late.examples, COUNTS)
    assert late.start_time == pytest.approx(4397)

    observed = [[[0, 0.5], [1, 2]], [[0.2, 1.8]], [[0, 1], [1, 2]]]
    content = nwb(TRAINS, IDS, observed, start_time=[1.2], stop_time=[1.4])
    data, rows = upload("a.nwb", content, bin_width=0.1), [2, 3, 4, 10, 11, 14, 15, 16, 17]
    np.testing.assert_array_equal(data.examples, COUNTS[rows])
    np.testing.assert_allclose(data.bin_starts, np.array(rows) / 10)
    assert upload("a.nwb", content, bin_width=0.1, ignore=[3, 7]).examples.shape == (18, 1)


def test_narrow_types_lose_nothing():
    samples = np.array([2**31 - 31, 2**31 - 1], "i4")
    data = load_data([samples], bin_width=0.001, sample_rate=RATE)
    assert data.examples.tolist() == [[1], [1]]
    times = (3600 + np.arange(1000) / 1000).astype("f4")
    data = load_data([times], bin_width=0.001)
    assert data.examples.ravel().tolist() == [1] * 1000
    with pytest.raises(DataError, match=r"only exact to 3\.9 ms. Set `bin_width=0\.016`"):
        load_data([times + 40_000], bin_width=0.001)
    assert load_data([times + 40_000], bin_width=0.016).examples.sum() == 1000


def test_samples_are_not_taken_for_seconds():
    with pytest.raises(NeedsOption, match="sample_rate"):
        load_data(SAMPLES, bin_width=0.1)
    np.testing.assert_array_equal(
        load_data(SAMPLES, bin_width=0.1, sample_rate=RATE).examples, COUNTS
    )


@pytest.fixture
def phy(tmp_path):
    folder = tmp_path / "sorted"
    folder.mkdir()
    samples = np.array([-3, *(EVENTS.time * RATE).round(), 59_000], "i8").astype("u8")
    np.save(folder / "spike_times.npy", samples[:, None])
    np.save(folder / "spike_clusters.npy", np.array([3, *EVENTS.unit, 40], "i4"))
    np.save(folder / "spike_templates.npy", np.zeros((len(samples), 1), "u4"))
    (folder / "cluster_group.tsv").write_text("cluster_id\tgroup\n7\tmua\n40\tnoise\n")
    (folder / "drift.png").write_bytes(b"")
    (folder / "params.py").write_bytes(
        b"raise SystemExit\r\ndat_path = 'C:\\Users\\x.bin'\r\nsample_rate = 30000.  # Hz\r\n"
    )
    return folder


def test_a_phy_folder_its_zip_and_its_times(phy):
    archive = shutil.make_archive(phy.parent / "packed", "zip", phy.parent, phy.name)
    for path in phy, archive, phy / "spike_times.npy":
        data = load_data(path, bin_width=0.1)
        np.testing.assert_array_equal(data.examples, COUNTS)
        assert data.feature_names == ("3", "7", "12")
        assert "noise were left out: '40'" in " ".join(data.notes)
        assert "before the first sample were dropped: 1" in " ".join(data.notes)
        with pytest.raises(NeedsOption, match="bin_width"):
            load_data(path)


def test_parts_of_a_phy_folder(phy):
    with pytest.raises(NeedsOption, match="bin_width"):
        upload("spike_times.npy", (phy / "spike_times.npy").read_bytes())
    (phy / "cluster_group.tsv").write_text("group\tcluster_id\nNoise\t40\ngood\t5\n")
    assert load_data(phy, bin_width=0.1).feature_names == ("3", "5", "7", "12")
    (phy / "params.py").write_text("sample_rate = 3 * 10000")
    with pytest.raises(NeedsOption, match="sample_rate"):
        load_data(phy, bin_width=0.1)
    assert load_data(phy, bin_width=0.1, sample_rate=RATE).examples.sum() == 155


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bin_width": 1e-12}, "pass the limit"),
        ({"bin_width": 1e-320}, "pass the limit"),
        ({"bin_width": 0}, "positive number of seconds"),
        ({"bin_width": float("nan")}, "positive number of seconds"),
        ({"bin_width": 0.1, "start": 2, "stop": 1}, "must come after"),
        ({"bin_width": 0.1, "start": 50}, "no spike in a whole bin"),
        ({"bin_width": 25, "stop": 2}, "no spike in a whole bin"),
        ({"bin_width": 0.1, "ignore": [9]}, "has no unit 9"),
    ],
)
def test_impossible_bins_are_explained(options, message):
    with pytest.raises(DataError, match=message):
        load_data(TRAINS, **options)


def test_units_count_as_features():
    with pytest.raises(DataError, match="limit of 2 features"):
        upload("a.csv", csv(EVENTS), Limits(features=2), bin_width=0.1)


def test_the_flags(phy):
    parser = argparse.ArgumentParser()
    flags.add_data(parser)
    words = "--bin-width 0.2 --start 0 --stop 2 --sample-rate 15000 --ignore 7"
    data = flags.data_from(parser.parse_args([str(phy), *words.split()]))
    np.testing.assert_array_equal(data.examples, COUNTS[:10, [0, 2]])


def test_trials_are_never_overlaid_or_taken_for_units_in_silence():
    with pytest.raises(DataError, match="each trial's start"):
        load_data(EVENTS.assign(trial=1), bin_width=0.1)
    content = written(savemat, {"spikes": cell(TRAINS * 2).reshape(2, 3)})
    with pytest.raises(NeedsOption, match=r"\(2, 3\) grid. Set `trial=0`"):
        upload("a.mat", content, bin_width=0.1)
    assert upload("a.mat", content, trial=0).examples.tolist() == [[40, 90, 25]] * 2
    assert upload("a.mat", content, trial=False, bin_width=0.1).examples.shape == (20, 6)
