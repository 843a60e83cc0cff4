"""Reads and bins ten million spikes of 400 units, against pynapple's `count`.

    pip install -e ".[bench]"
    python benchmarks/spikes.py

Our times include reading the file. pynapple starts with the spikes in memory, and compiled.
Times are the process's CPU time, the median of three. The CSV tables must take under 3 s.
"""

import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pynapple
from measuring import Targets

from explorer import load_data

SPIKES, UNITS, SECONDS, RATE, WIDTH = 10_000_000, 400, 3600, 30_000, 0.025


def timed(function, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return np.median(times), result


def write_files(folder, samples, units, trains):
    (folder / "phy").mkdir()
    np.save(folder / "phy" / "spike_times.npy", samples.astype(np.uint64)[:, None])
    np.save(folder / "phy" / "spike_clusters.npy", units)
    (folder / "phy" / "params.py").write_text(f"sample_rate = {RATE}\n")
    with h5py.File(folder / "units.nwb", "w") as file:
        file["units/id"] = np.arange(UNITS)
        file["units/spike_times"] = np.concatenate(trains)
        file["units/spike_times_index"] = np.cumsum([len(train) for train in trains])
    pd.DataFrame({"sample": samples, "unit": units}).to_csv(folder / "table.csv", index=False)
    seconds = pd.DataFrame({"time": samples / RATE, "unit": units})
    seconds.to_csv(folder / "seconds.csv", index=False)


def main():
    random, targets = np.random.default_rng(0), Targets()
    samples = np.sort(random.integers(SECONDS * RATE, size=SPIKES))
    units = random.integers(UNITS, size=SPIKES, dtype=np.int32)
    order = np.argsort(units, kind="stable")
    trains = np.split(samples[order] / RATE, np.cumsum(np.bincount(units))[:-1])
    # Whole numbers give the right answer with no rounding.
    expected = np.bincount(samples // round(WIDTH * RATE) * UNITS + units).astype(np.uint8)

    support = pynapple.IntervalSet(0, SECONDS)
    group = pynapple.TsGroup(dict(enumerate(map(pynapple.Ts, trains))), time_support=support)
    group[[0]].count(WIDTH)
    theirs = timed(lambda: group.count(WIDTH))[0]
    targets.note(f"pynapple {pynapple.__version__} count, s", theirs)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, samples, units, trains)
        for label, source, options in [
            ("phy folder", folder / "phy", {}),
            ("NWB file", folder / "units.nwb", {}),
            ("TsGroup", group, {}),
            ("CSV table of samples", folder / "table.csv", {"sample_rate": RATE}),
            ("CSV table of seconds", folder / "seconds.csv", {}),
        ]:
            ours, data = timed(lambda s=source, o=options: load_data(s, bin_width=WIDTH, **o))
            assert np.array_equal(data.examples.ravel()[: len(expected)], expected), label
            targets.at_most(f"{label}, s", ours, 3 if "CSV" in label else round(theirs, 2))
        parsing = timed(lambda: pd.read_csv(folder / "seconds.csv"))[0]
        targets.note("pandas.read_csv alone, of seconds, s", parsing)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
