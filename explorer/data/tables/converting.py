"""Turns rows of cells into numbers, or says which cell is wrong."""

from itertools import zip_longest

import numpy as np

from explorer.data.dataset import DataError, Dataset, ReadOptions
from explorer.data.spikes.binning import needs_width
from explorer.data.spikes.trains import in_matrix
from explorer.data.tables.cells import (
    MISSING_LABELS,
    Cell,
    Row,
    any_number,
    decimal_mark,
    is_blank,
    is_missing,
    text_of,
    to_number,
)
from explorer.data.tables.columns import Columns


class Numbers:
    """Turns rows into an array, or says which cell is wrong."""

    def __init__(
        self,
        name: str,
        columns: Columns,
        separator: str | None,
        options: ReadOptions,
        sample: list[Row],
    ) -> None:
        self.name, self.columns, self.separator = name, columns, separator
        self.options, self.sample, self.mark = options, sample, options.decimal
        self.may_have_gaps = bool(options.bin_width) and not columns.are_spikes  # padded trains
        self.needed = 1 + max(*columns.features, columns.label or 0, columns.index or 0)

    def convert(self, rows: list[Row]) -> np.ndarray:
        try:
            return self._converted(rows)
        except DataError:
            if self.options.bin_width is None and self._is_padded_spike_times():
                raise needs_width(self.name) from None
            raise

    def _is_padded_spike_times(self) -> bool:
        skipped = set(range(len(self.columns.names))) - set(self.columns.features)
        lines = (
            [any_number(cell) for i, cell in enumerate(cells) if i not in skipped]
            for _, cells in self.sample
        )
        matrix = np.array(list(zip_longest(*lines)), dtype=float).T
        return matrix.ndim == 2 and bool(in_matrix(Dataset("", matrix), self.options))

    def _converted(self, rows: list[Row]) -> np.ndarray:
        for row in rows:
            self._check_shape(*row)
        picked = [[cells[i] for i in self.columns.features] for _, cells in rows]
        # Spreadsheets mix numbers and text. Files of plain text can take the quick way.
        text = "".join(map("".join, picked)) if self.separator else None  # type: ignore[arg-type]
        if self.mark is None and (text is None or "." in text or "," in text):
            cells = ((n, cell) for (n, _), row in zip(rows, picked, strict=True) for cell in row)
            self.mark = decimal_mark(self.name, cells, self.separator)
        is_plain = text is not None and "_" not in text and not (self.mark == "," and "." in text)
        values = _quick_floats(picked) if is_plain else None
        if values is None:
            values = np.array(
                [[self._number(*row, i) for i in self.columns.features] for row in rows]
            )
        return values

    def _check_shape(self, number: int, cells: list[Cell]) -> None:
        width = len(self.columns.names)
        if self.separator is None or self.may_have_gaps:
            cells += [""] * (width - len(cells))  # a sheet leaves out a row's last empty cells
        if len(cells) < self.needed or not all(map(is_blank, cells[width:])):
            raise DataError(
                f"{self.name}, row {number}, column {min(len(cells), width) + 1}: the row has "
                f"{len(cells)} values, but the table has {width} columns."
            )
        label = self.columns.label
        if label is not None and text_of(cells[label]) in MISSING_LABELS:
            raise DataError(f"{self._place(number, label)}: the label is missing.")
        for i in self.columns.empty:
            if i < len(cells) and not is_blank(cells[i]):
                raise DataError(f"{self._place(number, i)}: {cells[i]!r} is outside the table.")

    def _number(self, number: int, cells: list[Cell], column: int) -> float:
        cell = cells[column]
        if is_missing(cell) and self.may_have_gaps:
            return np.nan
        if is_missing(cell):
            raise DataError(f"{self._place(number, column)}: a value is missing.")
        value = to_number(cell, self.mark or ".")
        if value is None or not np.isfinite(value):
            mixed = (
                f" with {self.mark!r} as the decimal mark" if any_number(cell) and not value else ""
            )
            raise DataError(
                f"{self._place(number, column)}: {text_of(cell)[:40]!r} is not a number{mixed}."
            )
        return value

    def _place(self, number: int, column: int) -> str:
        title, position = self.columns.names[column], f"column {column + 1}"
        return f"{self.name}, row {number}, {position}" + (
            "" if title == position else f" ({title!r})"
        )


def _quick_floats(rows: list[list[Cell]]) -> np.ndarray | None:
    try:
        values = np.array(rows, dtype=np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None
