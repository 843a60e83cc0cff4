"""Turns a table's rows into examples, or says which cell is wrong."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice, zip_longest

import numpy as np

from explorer.data.binning import needs_width
from explorer.data.cells import (
    Cell,
    Row,
    any_number,
    decimal_mark,
    is_blank,
    is_missing,
    text_of,
    to_number,
)
from explorer.data.columns import Columns, choose_columns
from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.layout import is_comment, split_header, without_comments
from explorer.data.spikes import Spikes, from_events, in_matrix, stated_rate

SAMPLE_ROWS = 60  # the layout is worked out from these
CHUNK_CELLS = 200_000
SUMMARY_NAMES = ("total", "totals", "grand total", "sum", "mean", "average")
# 7, 7.0 and 7.000e+00, but not 007, or a well such as 1E2
_WHOLE = re.compile(r"[-−]?(?:(?:0|[1-9][0-9]*)(?:\.0+|,00?)?|[0-9]\.[0-9]+[eE][-+][0-9]{2})")


def read_rows(
    name: str,
    rows: Iterator[Row],
    separator: str | None,
    options: ReadOptions,
    limits: Limits,
    notes: Iterable[str] = (),
) -> Dataset | Spikes:
    rows = (row for row in rows if not all(map(is_blank, row[1])))
    sample = without_comments(list(islice(rows, SAMPLE_ROWS)), separator)
    if not sample:
        raise DataError(f"{name} is empty.")
    header, first = split_header(name, sample, options.header)
    if first == len(sample):
        raise DataError(f"{name} has no rows of numbers below its header.")
    columns = choose_columns(name, header, [cells for _, cells in sample[first:]], options)
    found = "Columns are named by a header" if header else "There is no header"
    notes = [*notes, f"{found}, and the data starts on row {sample[first][0]}.", *columns.notes]

    numbers = Numbers(name, columns, separator, options, sample[first:])
    rows = chain(sample[first:], rows)
    if separator and 0 in columns.features:  # so a `#` there cannot be a row's name
        rows = (row for row in rows if not is_comment(row[1]))
    blocks: list[np.ndarray] = []
    texts: dict[int | None, list[str]] = {
        i: [] for i in (columns.label, columns.index) if i is not None
    }
    count = 0
    while chunk := list(islice(rows, 1 + CHUNK_CELLS // len(columns.names))):
        count += len(chunk)
        limits.check_matrix(name, count, len(columns.features), options)
        blocks.append(numbers.convert(chunk))
        for position, column in texts.items():
            column.extend(text_of(cells[position or 0]) for _, cells in chunk)
        last_row = chunk[-1][0]
    for column in texts.values():
        if column[-1].lower() in SUMMARY_NAMES and column.count(column[-1]) == 1:
            raise DataError(
                f"{name}, row {last_row}: {column[-1]!r} looks like a summary row. Remove it."
            )
    if numbers.mark == ",":
        notes.append("Commas are decimal marks.")

    labels = None if columns.label is None else _labels(texts[columns.label])
    if columns.are_spikes:
        return spikes_of(name, np.concatenate(blocks)[:, 0], labels, columns, notes)
    return Dataset(
        name,
        np.concatenate(blocks),
        labels,
        feature_names=tuple(columns.names[i] for i in columns.features) if header else None,
        example_names=None if columns.index is None else tuple(texts[columns.index]),
        notes=tuple(notes),
    )


def spikes_of(
    name: str, times: np.ndarray, units: np.ndarray | None, columns: Columns, notes: Iterable[str]
) -> Spikes:
    spikes = from_events(name, times, np.ones(len(times), int) if units is None else units)
    title = columns.names[columns.features[0]]
    return replace(spikes, rate=stated_rate(title), notes=tuple(notes))


def _labels(texts: list[str]) -> np.ndarray:
    """Whole numbers if every label is written as one, and otherwise the text."""
    spellings = set(texts)
    if all(map(_WHOLE.fullmatch, spellings)):
        values = {text: Decimal(text.replace(",", ".").replace("−", "-")) for text in spellings}
        if all(abs(value) < 10**18 and value % 1 == 0 for value in values.values()):
            wholes = {text: int(value) for text, value in values.items()}
            return np.array([wholes[text] for text in texts])
    return np.array([text[:200] for text in texts])  # NumPy pads every label to the longest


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
        with np.errstate(over="ignore"):
            compact = values.astype(np.float32)
        is_same = np.array_equal(compact, values) and not self.options.bin_width
        return compact if is_same else values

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
        if label is not None and text_of(cells[label]) in ("", "nan", "NaN", "<NA>"):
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
