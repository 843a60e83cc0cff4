"""Tables: CSV and its relatives, xlsx workbooks and DataFrames."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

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
from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.files import File, unzipped
from explorer.data.layout import Columns, choose_columns, later_rows, split_header

SAMPLE_ROWS = 60  # the layout is worked out from these
CHUNK_CELLS = 200_000
SEPARATORS = ("\t", ";", ",", "|", " ")
SUMMARY_NAMES = ("total", "totals", "grand total", "sum", "mean", "average")


def read_text_table(file: File, options: ReadOptions, limits: Limits) -> Dataset:
    try:
        with io.TextIOWrapper(file.open(), encoding="utf-8-sig", newline="") as text:
            head: list[str] = []
            for line in text:
                head.append(line)
                if line.strip() and len(head) >= SAMPLE_ROWS and len(set(head)) > 5:
                    break
            separator = max(SEPARATORS, key=lambda separator: _fit(head, separator))
            rows = _split(chain(head, text), separator)
            return _read_rows(file.name, rows, separator, options, limits)
    except UnicodeDecodeError as error:
        raise DataError(
            f"{file.name} is not UTF-8 text. Save it as UTF-8 (in Excel, as 'CSV UTF-8' or xlsx)."
        ) from error


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader: Any = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _fit(lines: list[str], separator: str) -> tuple[bool, bool, int]:
    """Whether `separator` splits the rows, mostly into numbers, and how many rows have one."""
    rows = later_rows([cells[:50] for _, cells in _split(lines, separator)])
    splits = 2 * sum(len(row) > 1 for row in rows) > len(rows)
    cells = [cell for row in rows for cell in row if not is_missing(cell)]
    return (
        splits,
        splits and 2 * sum(any_number(cell) is not None for cell in cells) >= len(cells),
        len(rows),
    )


def read_workbook(file: File, options: ReadOptions, limits: Limits) -> Dataset:
    import openpyxl

    unzipped(file, limits)  # refuses a workbook that unpacks past the limit
    with file.open() as stream:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        titles = [sheet.title for sheet in book.worksheets]
        if options.key is not None and options.key not in titles:
            raise DataError(f"{file.name} has no sheet {options.key!r}. It has {titles}.")
        for title in titles if options.key is None else [options.key]:
            book[title].reset_dimensions()  # a stored size can be wrong, or claim the whole sheet
            if any(
                any_number(c) is not None
                for _, row in islice(_sheet(book[title]), 1000)
                for c in row
            ):
                break
        note = f"Sheet {title!r} was read, of {titles}. The key option chooses another."
        notes = [note] if len(titles) > 1 else []
        return _read_rows(file.name, _sheet(book[title]), None, options, limits, notes)


def _sheet(sheet: Any) -> Iterator[Row]:
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield number, [_cell(value) for value in values]


def _cell(value: Any) -> Cell:
    if isinstance(value, int | float | np.number | np.bool_):
        return float(value)
    return "" if value is None else str(value)


def read_frame(frame: Any, options: ReadOptions) -> Dataset:
    name = "DataFrame"
    if frame.empty:
        raise DataError("The DataFrame is empty.")
    header: list[Cell] = [str(column) for column in frame.columns]
    head = [[_cell(value) for value in row] for row in frame.head(SAMPLE_ROWS).to_numpy(object)]
    columns = choose_columns(name, header, head, options)
    features = frame.iloc[:, columns.features]
    if all(dtype.kind in "biuf" for dtype in features.dtypes) and not frame.isna().any(axis=None):
        examples = features.infer_objects().to_numpy()
        examples = examples.astype(np.float64) if examples.dtype == object else examples
    else:
        rows = [
            (n, [_cell(v) for v in row]) for n, row in enumerate(frame.to_numpy(object), start=1)
        ]
        examples = _Numbers(name, columns, None, options.decimal).convert(rows)
    labels = None if columns.label is None else np.array(frame.iloc[:, columns.label].tolist())
    index = frame.index if columns.index is None else frame.iloc[:, columns.index]
    return Dataset(
        name,
        examples,
        labels,
        feature_names=tuple(columns.names[i] for i in columns.features),
        example_names=tuple(map(str, index)),
        notes=tuple(columns.notes),
    )


def _read_rows(
    name: str,
    rows: Iterator[Row],
    separator: str | None,
    options: ReadOptions,
    limits: Limits,
    notes: Iterable[str] = (),
) -> Dataset:
    rows = (row for row in rows if not all(map(is_blank, row[1])))
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{name} is empty.")
    header, first = split_header(name, sample, options.header)
    if first == len(sample):
        raise DataError(f"{name} has no rows of numbers below its header.")
    columns = choose_columns(name, header, [cells for _, cells in sample[first:]], options)
    found = "Columns are named by a header" if header else "There is no header"
    notes = [*notes, f"{found}, and the data starts on row {sample[first][0]}.", *columns.notes]

    numbers = _Numbers(name, columns, separator, options.decimal)
    rows = chain(sample[first:], rows)
    blocks: list[np.ndarray] = []
    texts: dict[int | None, list[str]] = {
        i: [] for i in (columns.label, columns.index) if i is not None
    }
    count = 0
    while chunk := list(islice(rows, 1 + CHUNK_CELLS // len(columns.names))):
        count += len(chunk)
        limits.check_values(name, count * len(columns.features))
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

    return Dataset(
        name,
        np.concatenate(blocks),
        None if columns.label is None else _labels(texts[columns.label]),
        feature_names=tuple(columns.names[i] for i in columns.features) if header else None,
        example_names=None if columns.index is None else tuple(texts[columns.index]),
        notes=tuple(notes),
    )


def _labels(texts: list[str]) -> np.ndarray:
    """Whole numbers if every label is written as one, and otherwise the text."""
    wholes = {text: text.removesuffix(".0") for text in set(texts)}
    if all(
        len(w) < 19 and w.removeprefix("-").isdecimal() and str(int(w)) == w
        for w in wholes.values()
    ):
        return np.array([int(wholes[text]) for text in texts])
    return np.array([text[:200] for text in texts])  # NumPy pads every label to the longest


class _Numbers:
    """Turns rows into an array, or says which cell is wrong."""

    def __init__(
        self, name: str, columns: Columns, separator: str | None, mark: str | None
    ) -> None:
        self.name, self.columns, self.separator, self.mark = name, columns, separator, mark
        self.needed = 1 + max(*columns.features, columns.label or 0, columns.index or 0)

    def convert(self, rows: list[Row]) -> np.ndarray:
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
        return compact if np.array_equal(compact, values) else values

    def _check_shape(self, number: int, cells: list[Cell]) -> None:
        width = len(self.columns.names)
        if self.separator is None:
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
