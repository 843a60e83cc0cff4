"""Lays out a table that comes as rows of cells, from a text file or a sheet."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from statistics import mode

import numpy as np

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError
from explorer.data.layout import LEFT_OUT
from explorer.data.spikes.trains import Spikes, is_whole
from explorer.data.tables.cells import Cell, Row, decimal_mark, is_blank, text_of
from explorer.data.tables.converting import Converter
from explorer.data.tables.header import is_comment, rises, split_header, without_comments
from explorer.data.tables.memory import is_sideways, read_matrix
from explorer.data.tables.roles import choose_roles
from explorer.data.tables.table import HEAD_ROWS, SHOWN_ROWS, Table, sample_size

CHUNK_CELLS = 200_000


def read_rows(
    name: str,
    rows: Iterator[Row],
    facts: dict[str, str],
    options: ReadOptions,
    limits: Limits,
    separator: str | None = None,
    read_body: Callable[[Converter, int], None] | None = None,
) -> Dataset | Spikes:
    """Read numbered rows of cells as examples or spikes, finding the header and column roles.

    `read_body`, if given, feeds the converter in place of `rows`, from a given row number on. What
    is found out about the layout is added to `facts`.
    """
    rows = _without_blank_rows(row for row in rows if row[0] > (options.skip_rows or 0))
    sample = without_comments(list(islice(rows, HEAD_ROWS)), separator)
    if not sample:
        raise DataError(f"{name} is empty.")
    with Table(name, _padded(sample[:SHOWN_ROWS], len(sample[-1][1])), facts=facts).shown():
        at, first = split_header(name, sample, options.header)
        if first == len(sample):
            raise DataError(f"{name} has no rows of numbers below its header.")
    heading = [] if at is None else sample[at:first]
    body = [*sample[first:], *islice(rows, sample_size(len(sample[-1][1])) - HEAD_ROWS)]
    facts["Header"] = f"row {heading[0][0]}" if heading else "none"
    facts["Data"] = f"from row {body[0][0]}"

    table = _table(name, heading, body, facts, bool(options.bin_width))
    is_plain = not heading and len(body) <= 4 and np.isfinite(table.numbers).all()
    if is_plain and is_sideways(table.numbers, options):
        converter = Converter(table, options, limits, separator)
        converter.add_rows(body)
        return read_matrix(name, converter.finished().examples, options)  # type: ignore[union-attr]
    with table.shown():
        choose_roles(table, options)
        if table.trains == "row" and (rest := list(rows)):  # a later unit may have more spikes
            body += rest
            limits.check_values(name, len(body) * max(len(cells) for _, cells in body))
            table = _table(name, heading, body, facts, bool(options.bin_width))
            choose_roles(table, options)
        converter = Converter(table, options, limits, separator)
        if separator and not converter.mark:  # if the first rows show it, pandas can be told
            cells = ((n, row[i]) for n, row in body for i in converter.numeric if i < len(row))
            converter.mark = decimal_mark(name, cells, separator)
        if read_body:
            read_body(converter, body[0][0])
        else:
            add_rows(converter, chain(body, rows))
        return converter.finished()


def add_rows(converter: Converter, rows: Iterator[Row]) -> None:
    """Give rows to the converter in chunks, skipping blank rows and comments."""
    rows = _without_blank_rows(rows)
    if converter.separator and 0 in converter.numeric:  # so a `#` there cannot be a row's name
        rows = (row for row in rows if not is_comment(row[1]))
    while chunk := list(islice(rows, 1 + CHUNK_CELLS // converter.table.width)):
        converter.add_rows(chunk)


def _without_blank_rows(rows: Iterator[Row]) -> Iterator[Row]:
    return (row for row in rows if not all(map(is_blank, row[1])))


def _padded(rows: list[Row], width: int) -> list[list[Cell]]:
    """Return each row's cells, cut or padded with blanks to `width`."""
    return [cells[:width] + [""] * (width - len(cells)) for _, cells in rows]


def _table(
    name: str, heading: list[Row], body: list[Row], facts: dict[str, str], is_timed: bool
) -> Table:
    """Build a Table from the heading rows (names, then units) and the first rows of data.

    Empty margins and columns marked "rejected" are left out. A header that is one name short is
    refused, unless the first column holds row names.
    """
    titles, *below = [list(map(text_of, cells)) for _, cells in heading] or [[]]
    sizes = [len(cells) for _, cells in body]
    # Units have different numbers of spikes, whether each has a column or a row.
    is_tapered = is_timed and sizes == sorted(sizes, reverse=True) and sizes.count(sizes[0]) > 2
    is_ragged = len(set(sizes)) > 1 and np.mean([rises(row[1:]) for _, row in body[:9]]) > 0.5
    width = max(max(sizes) if is_tapered or is_ragged else mode(sizes), len(titles))
    table = Table(name, _padded(body, width), facts=facts)
    if titles and len(titles) == width - 1 and not all(map(is_blank, table.cells(-1))):
        names = table.cells(0)
        if len(set(names)) < len(names) or not (0 in table.worded or is_whole(table.numbers[:, 0])):
            raise DataError(
                f"{name}'s header has {len(titles)} names, but its rows have {width} values. "
                "Name every column, or remove that row."
            )
        titles.insert(0, "")  # R leaves the row names' column out of the header
    table.titles = {i: title for i, title in enumerate(titles) if title}
    table.units = {i: unit for row in below for i, unit in enumerate(row[:width]) if unit}
    blank = np.flatnonzero(np.isnan(table.numbers).all(axis=0)).tolist()
    untitled = (i for i in blank if i not in table.titles)
    table.margins = [i for i in untitled if all(map(is_blank, table.cells(i)))]
    rejected = [i for i, status in table.units.items() if status.lower() == "rejected"]
    table.give(LEFT_OUT, table.margins + rejected)
    return table
