"""Tables that are already in memory: DataFrames, and pynapple's TsdFrames."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from explorer.data.dataset import DataError, Dataset, ReadOptions
from explorer.data.spikes.trains import Spikes
from explorer.data.tables.cells import Cell, cell_of, text_of
from explorer.data.tables.columns import choose_columns
from explorer.data.tables.converting import Numbers
from explorer.data.tables.rows import SAMPLE_ROWS, spikes_of

if TYPE_CHECKING:
    import pandas as pd


class TimeSeries(Protocol):
    t: np.ndarray  # seconds, at the middle of each bin
    values: np.ndarray
    columns: "pd.Index"


def read_time_series(series: TimeSeries) -> Dataset:
    values, times = np.asarray(series.values), np.asarray(series.t)
    if len(values) < 2 or not values.size:
        raise DataError("The TsdFrame needs at least two times and one column.")
    steps = np.diff(times)
    width = float(f"{np.median(steps):.6g}")
    is_binned = width > 0 and steps.min() > 0.99 * width
    return Dataset(
        "TsdFrame",
        values,
        feature_names=tuple(map(str, series.columns)),
        notes=() if is_binned else ("Its times are uneven, so it has no bin width.",),
        bin_width=width if is_binned else None,
        bin_starts=times - width / 2 if is_binned else None,
    )


def read_frame(frame: "pd.DataFrame", options: ReadOptions) -> Dataset | Spikes:
    name = "DataFrame"
    if frame.empty:
        raise DataError("The DataFrame is empty.")
    header: list[Cell] = [str(column) for column in frame.columns]
    head = [[cell_of(value) for value in row] for row in frame.head(SAMPLE_ROWS).to_numpy(object)]
    columns = choose_columns(name, header, head, options)
    features = frame.iloc[:, columns.features]
    needed = columns.features + ([] if columns.label is None else [columns.label])
    has_gaps = frame.iloc[:, needed].isna().any(axis=None)
    if all(dtype.kind in "biuf" for dtype in features.dtypes) and not has_gaps:
        examples = features.infer_objects().to_numpy()
        examples = examples.astype(np.float64) if examples.dtype == object else examples
    else:
        rows = [
            (n, [cell_of(v) for v in row]) for n, row in enumerate(frame.to_numpy(object), start=1)
        ]
        examples = Numbers(name, columns, None, options, rows[:SAMPLE_ROWS]).convert(rows)
    labels = None if columns.label is None else frame.iloc[:, columns.label].to_numpy()
    if labels is not None and labels.dtype == object:
        labels = np.array([text_of(v) if isinstance(v, str) else v for v in labels])
    if columns.are_spikes:
        return spikes_of(name, examples[:, 0], labels, columns, columns.notes)
    index = frame.index if columns.index is None else frame.iloc[:, columns.index]
    return Dataset(
        name,
        examples,
        labels,
        feature_names=tuple(columns.names[i] for i in columns.features),
        example_names=tuple(map(str, index)),
        notes=tuple(columns.notes),
    )
