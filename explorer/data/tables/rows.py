"""Turns a table's rows into a data set."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, islice

import numpy as np

from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.spikes.trains import Spikes, from_events, stated_rate
from explorer.data.tables.cells import (
    Row,
    is_blank,
    text_of,
)
from explorer.data.tables.columns import Columns, choose_columns
from explorer.data.tables.converting import Numbers
from explorer.data.tables.header import is_comment, split_header, without_comments
from explorer.data.tables.plain import Body, Coder, read_plain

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
    lines_from: Callable[[int], Iterable[str]] | None = None,
) -> Dataset | Spikes:
    """`lines_from` gives a text file's lines afresh, from a row's number."""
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
    body = None
    if separator and lines_from and len(sample) > SAMPLE_ROWS // 2:
        numbers.convert(sample[first:])  # settles the decimal mark, if it shows
        if numbers.mark == "." or (numbers.mark is None and separator != ";"):
            keep = _Keeper(name, options, limits)
            body = read_plain(lines_from(sample[first][0]), separator, columns, keep)
    if body is None or _summary_name(body):
        body = _read_body(chain(sample[first:], rows), numbers, _Keeper(name, options, limits))
    if numbers.mark == ",":
        notes.append("Commas are decimal marks.")

    examples, label, index = np.concatenate(body.blocks), columns.label, columns.index
    codes = {i: np.concatenate(blocks) for i, blocks in body.codes.items()}
    labels = None if label is None else _labels(body.texts[label])[codes[label]]
    if columns.are_spikes:
        return spikes_of(name, examples[:, 0], labels, columns, notes)
    return Dataset(
        name,
        examples,
        labels,
        feature_names=tuple(columns.names[i] for i in columns.features) if header else None,
        example_names=None if index is None else tuple(body.texts[index][i] for i in codes[index]),
        notes=tuple(notes),
    )


@dataclass
class _Keeper:
    """Counts blocks of numbers against the limits, and halves their size where nothing is lost."""

    name: str
    options: ReadOptions
    limits: Limits
    count: int = 0

    def __call__(self, values: np.ndarray) -> np.ndarray:
        self.count += len(values)
        self.limits.check_matrix(self.name, self.count, values.shape[1], self.options)
        with np.errstate(over="ignore"):
            compact = values.astype(np.float32, order="C")
        is_same = not self.options.bin_width and np.array_equal(compact, values)
        return compact if is_same else np.ascontiguousarray(values)


def _read_body(rows: Iterator[Row], numbers: Numbers, keep: _Keeper) -> Body:
    columns = numbers.columns
    if numbers.separator and 0 in columns.features:  # so a `#` there cannot be a row's name
        rows = (row for row in rows if not is_comment(row[1]))
    coders = {i: Coder() for i in (columns.label, columns.index) if i is not None}
    body = Body(codes={i: [] for i in coders})
    while chunk := list(islice(rows, 1 + CHUNK_CELLS // len(columns.names))):
        body.blocks.append(keep(numbers.convert(chunk)))
        for i, coder in coders.items():
            body.codes[i].append(np.array([coder[text_of(cells[i])] for _, cells in chunk]))
        last_row = chunk[-1][0]
    body.texts = {i: list(coder) for i, coder in coders.items()}
    if summary := _summary_name(body):
        raise DataError(
            f"{numbers.name}, row {last_row}: {summary!r} looks like a summary row. Remove it."
        )
    return body


def _summary_name(body: Body) -> str | None:
    """The last row's name or label, if it is such as "Total" and no other row has it."""
    for i, blocks in body.codes.items():
        code = blocks[-1][-1]
        text = body.texts[i][code]
        if text.lower() in SUMMARY_NAMES and sum(np.sum(block == code) for block in blocks) == 1:
            return text
    return None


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
