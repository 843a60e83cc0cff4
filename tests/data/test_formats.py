"""Formats that say what they hold, those that are refused by name, and what each needs."""

import gzip
import io
import subprocess
import sys
import zipfile
from collections import UserList
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from PIL import Image

from explorer import load_data
from explorer.data import files
from explorer.data.dataset import Limits, ReadOptions
from explorer.data.errors import DataError, NeedsOption
from explorer.data.loading import load_upload
from explorer.data.tables.converting import Converter
from tests.data.test_files import X, upload, written
from tests.data.test_spikes import COUNTS, EVENTS, IDS, RATE, TRAINS, nwb
from tests.data.test_variables import matlab73, save_hdf5


def save_all(folder, **arrays):
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    return folder


def zipped(contents):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(("unit", "rate"), [("ms", 1000), (np.bytes_("s"), 1), (None, 1000)])
def test_sonata(tmp_path, unit, rate):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["spikes/v1/timestamps"], file["spikes/v1/node_ids"] = EVENTS.time * rate, EVENTS.unit
        file["spikes/v1/timestamps"].attrs.update({"units": unit} if unit else {})
        assert load_data(file.filename, bin_width=0.1).examples.tolist() == COUNTS.tolist()
        file.copy("spikes/v1", "spikes/lgn")
    with pytest.raises(NeedsOption, match="`key=`"):
        load_data(tmp_path / "a.h5", bin_width=0.1)
    assert load_data(tmp_path / "a.h5", bin_width=0.1, key="spikes/lgn").examples.sum() == 155


def test_a_rate_in_a_comment_does_not_count(tmp_path):
    save_all(tmp_path, spike_times=(EVENTS.time * RATE).round(), spike_clusters=EVENTS.unit)
    (tmp_path / "params.py").write_text("sample_rate = 30000.\n# sample_rate = 2500.\n")
    assert load_data(tmp_path, bin_width=0.1).examples.tolist() == COUNTS.tolist()


def test_alf(tmp_path):
    arrays = {"spikes.times": EVENTS.time, "spikes.clusters": EVENTS.unit, "spikes.amps": [1]}
    for path in save_all(tmp_path, **arrays), tmp_path / "spikes.times.npy":
        data = load_data(path, bin_width=0.1)
        assert (data.examples.tolist(), data.feature_names) == (COUNTS.tolist(), ("3", "7", "12"))
    (tmp_path / "spikes.clusters.npy").unlink()
    with pytest.raises(NeedsOption, match="file of clusters"):
        load_data(path, bin_width=0.1)
    assert load_data(path, bin_width=0.1, unit=False).examples.shape == (20, 1)


def test_suite2p(tmp_path):
    verdicts = [[1, 0.9], [0, 0.2], [1, 0.4], [1, 0.7]]
    plane = save_all(tmp_path / "plane0", F=X, Fneu=X / 2, spks=X / 4, iscell=verdicts)
    assert load_data(tmp_path).examples.tolist() == (X[[0, 2, 3]].T / 4).tolist()
    for data in load_data(plane / "F.npy", ignore=[2]), load_data(plane, key="F", ignore=[2]):
        assert (data.examples.tolist(), data.feature_names) == (X[[0, 3]].T.tolist(), ("0", "3"))
    save_all(tmp_path / "plane1", F=X + 1, iscell=verdicts)
    with pytest.raises(NeedsOption, match="'plane0', 'plane1'"):
        load_data(tmp_path)
    assert load_data(tmp_path, key="plane1").examples[0, 0] == 1


def test_invalid_times_beyond_the_spikes_add_no_bins():
    late = [train + 300 for train in TRAINS]
    content = nwb(late, IDS, start_time=[0, 400], stop_time=[20, 410])
    assert upload("a.nwb", content, bin_width=0.1).examples.tolist() == COUNTS.tolist()


def test_nwb_units_are_called_by_their_names(tmp_path):
    (path := tmp_path / "a.nwb").write_bytes(nwb(TRAINS, [0, 1, 2]))
    with h5py.File(path, "r+") as file:
        file["units/unit_name"] = ["5", "8", "11"]
    assert load_data(path, bin_width=0.1, ignore=[8]).feature_names == ("5", "11")


@pytest.mark.parametrize("mode", ["r", "r+"])
@pytest.mark.parametrize("name", ["a.h5", "a.mat"])
def test_a_file_that_is_open_in_h5py(tmp_path, name, mode):
    content = matlab73({"x": X}) if name == "a.mat" else written(save_hdf5, {"x": X})
    (tmp_path / name).write_bytes(content)
    with h5py.File(tmp_path / name, mode) as theirs:
        assert load_data(tmp_path / name).examples.tolist() == X.tolist()
        assert theirs["x"].size == X.size


def test_our_own_bug_is_not_called_damage(monkeypatch):
    monkeypatch.setattr("explorer.data.tables.memory.choose_roles", lambda *_: {}["bug"])
    with pytest.raises(KeyError):
        upload("a.h5", written(save_hdf5, {"x": X}))


def test_neos_trains_have_their_unit_their_names_and_their_span():
    def milliseconds(seconds, **more):
        return SimpleNamespace(rescale={"s": seconds}.get, **more)

    span = {"t_start": milliseconds(-0.2), "t_stop": milliseconds(2.0)}
    trains = [milliseconds(t, name=f"u{u}", **span) for t, u in zip(TRAINS, IDS, strict=True)]
    listing = type("SpikeTrainList", (UserList,), span)(trains)
    segment = SimpleNamespace(spiketrains=listing, **span)
    for given in trains, listing, segment, SimpleNamespace(segments=[segment]):
        data = load_data(given, bin_width=0.1)
        assert data.examples.tolist() == [[0] * 3] * 2 + COUNTS.tolist()
        assert data.feature_names == ("u3", "u7", "u12")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("iris.ARFF", "ARFF.*loadarff"),
        ("a.parquet", "Parquet.*read_parquet"),
        ("a.json.gz", "JSON"),
        ("a.xls", "Excel 97.*CSV UTF-8"),
        ("rat.plx", r"Plexon.*\n +import neo\n.*get_io\('rat.plx'\).*\n.*load_data"),
    ],
)
def test_other_formats_are_refused_by_name(name, message):
    for each in (name, b"1,2\n3,4\n"), ("a.zip", zipped({name: b"1,2\n", "notes.txt": b"Hello"})):
        with pytest.raises(DataError, match=message):
            upload(*each)


def test_a_table_beside_its_plots():
    plot = written(Image.new("L", (9, 9)).save, "PNG")
    contents = {"t.csv": b"5,1\n3,4\n", "plot.png": plot}
    assert upload("a.zip", zipped(contents)).examples.tolist() == [[5, 1], [3, 4]]
    content = zipped({**contents, "other.png": plot})
    with pytest.raises(NeedsOption, match=r"'t\.csv'.*`key='images'`"):
        upload("a.zip", content)
    assert [upload("a.zip", content, key=k).examples.size for k in ("t.csv", "images")] == [4, 162]


def test_too_many_rows_are_refused_before_any_is_converted(monkeypatch):
    monkeypatch.delattr(Converter, "add")
    content = gzip.compress(b"0,0,0,0,0,0,0,0,0,0\n" * 120_000)
    with pytest.raises(DataError, match="limit of 1,000,000 numbers"):
        upload("a.csv.gz", content, Limits(values=10**6))


def test_too_many_files_are_refused_before_any_is_opened(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 10)  # written as a zip of many files is
    content = zipped({f"{n}.png": b"" for n in range(101)})
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("a file was opened"))
    with pytest.raises(DataError, match="limit of 100 files"):
        load_upload({"a.zip": content}, ReadOptions(), Limits(files=100))
    monkeypatch.delattr(files.zipfile, "ZipFile")  # far too many are not even listed
    with pytest.raises(DataError, match="limit of 30 files"):
        load_upload({"a.zip": content}, ReadOptions(), Limits(files=30))


def test_tables_arrays_and_bars_need_only_numpy(tmp_path):
    np.save(tmp_path / "a.npy", X)
    (tmp_path / "a.csv").write_text("a,b,label\n" + "1.5,2,x\n3,4,y\n" * 20_000)
    EVENTS.to_csv(tmp_path / "spikes.csv", index=False)
    script = """
import sys
class OnlyNumpy:
    def find_spec(name, *_):
        if name.partition(".")[0] not in {*sys.stdlib_module_names, "numpy", "explorer"}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, OnlyNumpy)
from explorer.data.loading import load_data
print(load_data("a.npy").examples.sum(), load_data("a.csv").examples.sum())
print(load_data("spikes.csv", bin_width=0.1).examples.sum(), load_data("bars").examples.shape)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == b"3300.0 210000.0 155.0 (4000, 64)".split(), done.stderr.decode()
