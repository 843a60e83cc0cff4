"""Tables whose columns are arrays already: matrices, DataFrames and a file's vectors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, NeedsOption, listed
from explorer.data.layout import CATEGORY
from explorer.data.spikes.trains import Coded, Spikes, coded, names_time, names_unit
from explorer.data.tables.cells import MISSING_LABELS, cell_of, text_of
from explorer.data.tables.converting import Converter, assembled, values_of
from explorer.data.tables.roles import choose_roles
from explorer.data.tables.spike_roles import find_events
from explorer.data.tables.table import Table, sample_size

if TYPE_CHECKING:
    import pandas as pd


def is_sideways(matrix: np.ndarray, options: ReadOptions) -> bool:
    """Return whether each column is one spike, as in a row of times above a row of units."""
    if options.transpose is False or not len(matrix) <= 4 < matrix.shape[1]:
        return bool(options.transpose and options.names("time"))
    try:
        return np.isfinite(matrix).all() and find_events(Table("", matrix.T), options)
    except NeedsOption:
        return True


def read_matrix(name: str, matrix: np.ndarray, options: ReadOptions) -> Dataset | Spikes:
    """Read a matrix of numbers as a table without a header, giving examples or spikes."""
    facts = {"Spikes": "each column is one, shown as a row"} if is_sideways(matrix, options) else {}
    table = Table(name, matrix := matrix.T if facts else matrix, facts=facts)
    return _read(table, matrix.T, replace(options, index=options.index or False))


def read_columns(
    name: str,
    titles: Sequence[object],
    columns: Sequence[np.ndarray],
    options: ReadOptions,
    units: Sequence[str] = (),
) -> Dataset | Spikes:
    """Read titled arrays of one length as a table's columns, giving examples or spikes.

    `units` gives the columns' units of measurement. Time differences become seconds.
    """
    if not (columns and columns[0].ndim and len(columns[0])):
        raise DataError(f"{name} is empty.")
    if len({column.shape for column in columns}) > 1 or columns[0].ndim > 1:
        raise DataError(f"{name}'s {listed(titles)} must be lists of one length.")
    units = [*units] or ["s" * (column.dtype.kind == "m") for column in columns]
    columns = [c / np.timedelta64(1, "s") if c.dtype.kind == "m" else c for c in columns]
    heads = (map(cell_of, column[: sample_size(len(columns))]) for column in columns)
    named = {i: text for i, title in enumerate(titles) if (text := text_of(str(title)))}
    table = Table(name, list(zip(*heads, strict=True)), named, dict(enumerate(units)))
    return _read(table, columns, options)


def read_frame(frame: "pd.DataFrame", options: ReadOptions) -> Dataset | Spikes:
    """Read a DataFrame as examples or spikes.

    The index names the examples, or counts as a column if it holds spikes' times or units.
    """
    titles, columns = list(frame.columns), [column.to_numpy() for _, column in frame.items()]
    for names, other in (names_time, names_unit), (names_unit, names_time):
        if names(str(frame.index.name)) and any(other(str(title)) for title in frame.columns):
            titles, columns = [*titles, frame.index.name], [*columns, frame.index.to_numpy()]
    found = read_columns("DataFrame", titles, columns, options)
    if isinstance(found, Dataset) and found.example_names is None:
        return replace(found, example_names=tuple(map(str, frame.index)))
    return found


def _may_be_absent(values: np.ndarray) -> bool:
    """Return whether some of a column's distinct values stand for a missing one."""
    return values.dtype.kind in "fU" and bool(np.isin(values.astype(str), MISSING_LABELS).any())


def _read(
    table: Table, columns: Sequence[np.ndarray] | np.ndarray, options: ReadOptions
) -> Dataset | Spikes:
    """Choose the role of each of a table's columns, and convert them to examples or spikes."""
    with table.shown():
        choose_roles(table, options)
        converter, names = Converter(table, options, Limits()), {}

        def numbers(i: int) -> np.ndarray:
            """Return column `i` as numbers, with NaN for a gap, refusing any other cell."""
            if columns[i].dtype.kind in "biuf" and np.isfinite(columns[i]).all():
                return columns[i]
            rows = enumerate(map(cell_of, columns[i]), start=1)
            return np.array([converter.number(row, cell, i) for row, cell in rows])

        if isinstance(columns, np.ndarray) and not table.having("time"):
            values = columns.T[:, converter.numeric] if table.roles else columns.T
        else:
            numeric = list(map(numbers, converter.numeric))
            values = np.column_stack(numeric) if numeric else np.empty((len(columns[0]), 0))
        for i in converter.naming:
            column = columns[i]
            if column.dtype.kind not in "biufU":
                cells = list(map(cell_of, column))
                are_numbers = not any(isinstance(cell, str) for cell in cells)
                column = np.array(cells if are_numbers else list(map(text_of, cells)))
            names[i] = coded(column)
            if table.roles[i] in ("label", "stimulus", CATEGORY) and _may_be_absent(
                names[i].values
            ):
                texts = [text_of(each) for each in names[i].values.tolist()]
                merged = coded(values_of(texts, table.roles[i]))
                names[i] = Coded(merged.values, merged.codes[names[i].codes])
            if i in converter.required and names[i].values.dtype.kind in "fU":
                for row in np.sort(np.unique(names[i].codes, return_index=True)[1]):
                    converter.check_name(row + 1, cell_of(column[row]), i)
        return assembled(table, values, names, options)
