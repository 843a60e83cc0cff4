"""Turns text files and xlsx workbooks into rows of cells."""

import csv
import io
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, cast

from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.files import File, unzipped
from explorer.data.spikes.trains import Spikes
from explorer.data.tables.cells import Cell, Row, any_number, cell_of, is_missing, is_text
from explorer.data.tables.header import later_rows
from explorer.data.tables.rows import SAMPLE_ROWS, read_rows

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

SEPARATORS = ("\t", ";", ",", "|", " ")
_SPARE_COLUMNS = 100  # for a label, an index and whatever is left out


def read_text_table(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    def lines_from(row: int) -> Generator[str, None, None]:
        with io.TextIOWrapper(file.open(), encoding="utf-8-sig", newline="") as text:
            yield from _within_limits(file.name, islice(text, row - 1, None), options, limits)

    try:
        with closing(lines_from(1)) as lines:
            head, distinct = [], set()
            for line in islice(lines, 1000):
                head.append(line)
                distinct.add(line)
                if line.strip() and len(head) >= SAMPLE_ROWS and len(distinct) > 5:
                    break
            separator = max(SEPARATORS, key=lambda separator: _fit(head, separator))
            rows = _closed(file.name, _split(chain(head, lines), separator), separator)
            return read_rows(file.name, rows, separator, options, limits, lines_from=lines_from)
    except UnicodeDecodeError as error:
        raise DataError(
            f"{file.name} is not UTF-8 text. Save it as UTF-8 (in Excel, as 'CSV UTF-8' or xlsx)."
        ) from error


def _within_limits(
    name: str, lines: Iterable[str], options: ReadOptions, limits: Limits
) -> Iterator[str]:
    """Refuse a line of too many cells before it is split, which takes many times its size."""
    most = limits.features + _SPARE_COLUMNS + len(options.ignore)
    for line in lines:
        if len(line) > most and not (options.transpose or options.bin_width):
            # Where both are used, commas are decimal marks.
            cells = max(map(line.count, "\t;|")) or line.count(",")
            cells = cells or len(line.split(maxsplit=most))
            if cells > most:
                limits.check_features(name, cells)
        yield line


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cast(list[Cell], cells)) for cells in reader)


def _closed(name: str, rows: Iterator[Row], separator: str) -> Iterator[Row]:
    """The same rows, unless a stray quotation mark has swallowed some."""
    last = 0
    try:
        for number, cells in rows:
            if number > last + 1:
                inner = (line for cell in cells for line in str(cell).splitlines()[1:])
                pieces = (line.split(separator) for line in inner)
                if any(
                    sum(any_number(c) is not None for c in row) * 2 >= len(row) > 1
                    for row in pieces
                ):
                    break
            last = number
            yield number, cells
        else:
            return
    except csv.Error:  # a cell past the library's limit
        pass
    raise DataError(
        f"{name}, row {last + 1}: a cell runs on. Look for a quotation mark that is not closed."
    )


def _fit(lines: list[str], separator: str) -> tuple[bool, bool, int]:
    """Whether `separator` splits the rows, mostly into numbers, and how many rows have one."""
    starts = (_split([line[:5000]], separator) for line in lines)
    rows = later_rows([cells[:50] for start in starts for _, cells in start])
    splits = 2 * sum(len(row) > 1 for row in rows) > len(rows)
    cells = [cell for row in rows for cell in row if not is_missing(cell)]
    if separator == " " and 2 * sum(is_text(c) and "," in str(c) for c in cells) >= len(rows):
        splits = False  # "1,5 Hz,x" is three cells, and not 1.5 and "Hz,x"
    return (
        splits,
        splits and 2 * sum(any_number(cell) is not None for cell in cells) >= len(cells),
        len(rows),
    )


def read_workbook(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    import openpyxl

    unzipped(file, limits)  # refuses a workbook that unpacks past the limit
    with file.open() as stream:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        titles = [sheet.title for sheet in book.worksheets]
        if options.key is not None and options.key not in titles:
            raise DataError(f"{file.name} has no sheet {options.key!r}. It has {titles}.")
        head: list[Row] = []
        for title in titles if options.key is None else [options.key]:
            rows, head = _sheet(book[title]), []
            for row in islice(rows, 1000):
                head.append(row)
                if has_numbers := any(any_number(cell) is not None for cell in row[1]):
                    break
            if head and has_numbers:
                break
        note = f"Sheet {title!r} was read, of {titles}. The key option chooses another."
        notes = [note] if len(titles) > 1 else []
        return read_rows(file.name, chain(head, rows), None, options, limits, notes)


def _sheet(sheet: "Worksheet") -> Iterator[Row]:
    """Rows without their last empty cells: one styled cell can pad a row to 16,384."""
    sheet.reset_dimensions()  # a stored size can be wrong, or claim the whole sheet
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        left, cells = len(values) - values.count(None), []
        for value in values:
            if not left:
                break
            cells.append(cell_of(value))
            left -= value is not None
        if cells:
            yield number, cells
