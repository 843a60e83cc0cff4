"""A table in a text file. pandas parses the large blocks that are plain, if it is there."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any, cast

import numpy as np

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError
from explorer.data.files import File
from explorer.data.options import OPTIONS
from explorer.data.spikes.trains import Spikes, is_whole
from explorer.data.tables import cells as cell
from explorer.data.tables.cells import Cell, Row
from explorer.data.tables.converting import Converter
from explorer.data.tables.header import later_rows
from explorer.data.tables.rows import add_rows, read_rows
from explorer.data.tables.table import HEAD_ROWS

BLOCK, LEAST_FOR_PANDAS = 1 << 21, 1 << 18  # characters
_WIDEST_FOR_PANDAS = 5000  # it spends time on every column of every block
_ID = re.compile("0|[1-9][0-9]{0,8}")
_SPARE_COLUMNS = 100  # for a label, an index and whatever is left out


def read_text(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    """Read a table from a UTF-8 text file, working out the separator unless it is given."""
    try:
        with _opened(file) as text:
            lines = _within_limits(file.name, text, options, limits)
            head = list(islice(lines, options.skip_rows or 0))
            shown = len(head)
            for line in islice(lines, 1000):
                head.append(line)
                if line.strip() and len(head) >= shown + HEAD_ROWS and len(set(head)) > 5:
                    break
            separator = options.separator or _separator(head[shown:])
            rows = _rows(file.name, chain(head, lines), separator, 1)
            facts = {"Separator": OPTIONS["separator"].text(separator)}
            body = partial(_read_body, file)
            return read_rows(file.name, rows, facts, options, limits, separator, body)
    except UnicodeDecodeError as error:
        raise DataError(
            f"{file.name} is not UTF-8 text. Save it as UTF-8 (in Excel, as 'CSV UTF-8')."
        ) from error


def _opened(file: File) -> IO[str]:
    """Open a file as UTF-8 text, skipping any byte order mark."""
    return io.TextIOWrapper(file.open(), encoding="utf-8-sig")


def _within_limits(
    name: str, lines: Iterable[str], options: ReadOptions, limits: Limits
) -> Iterator[str]:
    """Yield the lines, refusing any that has more cells than the limit on features.

    The check comes before a line is split, which takes many times the line's size in memory.
    """
    most = limits.features + _SPARE_COLUMNS + len(options.ignore)
    for line in lines:
        if len(line) > most and not (options.transpose or options.bin_width):
            # Where both are used, commas are decimal marks.
            cells = max(map(line.count, "\t;|")) or line.count(",")
            cells = cells or len(line.split(maxsplit=most))
            limits.check_features(name, cells * (cells > most))
        yield line


def _rows(name: str, lines: Iterable[str], separator: str, number: int) -> Iterator[Row]:
    """Yield each row's cells with the number of its first line, counting from `number`.

    Refuse a row in which a stray quotation mark has swallowed later rows.
    """
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader, first = csv.reader(lines, delimiter=separator, skipinitialspace=True), number
    try:
        for cells in reader:
            if first + reader.line_num > number + 1:
                inner = (line.split(separator) for each in cells for line in each.splitlines()[1:])
                if any(2 * sum(map(cell.is_value, row)) >= len(row) > 1 for row in inner):
                    raise csv.Error
            yield number, cast(list[Cell], cells)
            number = first + reader.line_num
    except csv.Error:  # also of a cell past the library's limit
        raise DataError(
            f"{name}, row {number}: a cell runs on. Look for a quotation mark that is not closed."
        ) from None


def _separator(lines: list[str]) -> str:
    """Return the separator that best splits the lines into rows of numbers."""

    def fit(separator: str) -> tuple[int, ...]:
        """Return a separator's score: whether most cells are numbers, then how many rows have one.

        A separator that does not split most rows gets the lowest score, an empty tuple.
        """
        starts = (_rows("", [line[:5000]], separator, 1) for line in lines)
        rows = later_rows([cells[:50] for start in starts for _, cells in start])
        splits = 2 * sum(len(row) > 1 for row in rows) > len(rows)
        cells = [each for row in rows for each in row if not cell.is_missing(each)]
        if separator == " ":  # "1,5 Hz,x" is three cells, and "7,0 0 0 0 …" is two
            has_words = 2 * sum(cell.is_text(c) and "," in str(c) for c in cells) >= len(rows)
            commas = {line.count(",") for line in lines[len(lines) // 2 :] if line.strip()}
            is_packed = len(commas) == 1 and 0 < 8 * min(commas) * len(rows) < len(cells)
            splits = splits and not (has_words or is_packed)
        return (2 * sum(map(cell.is_value, cells)) >= len(cells), len(rows)) if splits else ()

    return max(OPTIONS["separator"].choices, key=fit)


def _read_body(file: File, converter: Converter, number: int) -> None:
    """Give the converter the file's rows from line `number` on, a block at a time.

    A file past the limit on values is refused before any block is parsed.
    """
    name, separator, limits = file.name, str(converter.separator), converter.limits
    lines = cells = -number * converter.table.width  # whatever lies above the data
    with file.open() as stream:  # counting is far quicker than parsing
        while chunk := stream.read(1 << 20):
            lines, cells = lines + _count(chunk, "\n"), cells + _count(chunk, separator)
            limits.check_values(name, min(lines * len(converter.numeric), lines + cells))
    with _opened(file) as text:
        for _ in range(number - 1):
            text.readline()
        while block := text.read(BLOCK) + text.readline():
            is_open = '"' in block and block.count('"') % 2  # a quoted cell may run over lines
            for line in islice(iter(text.readline, ""), 1000 * is_open):
                block += line
                if line.count('"') % 2:
                    break
            count = _count(block.encode(), "\n") + (not block.endswith("\n"))
            if _add_plain(converter, block, count):
                converter.last_row = number + count - 1
            else:
                rest = _within_limits(name, io.StringIO(block), converter.options, limits)
                add_rows(converter, _rows(name, rest, separator, number))
            number += count


def _count(content: bytes, character: str) -> int:
    """Return how many times an ASCII character occurs in the bytes."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


def _add_plain(converter: Converter, block: str, n_lines: int) -> bool:
    """Try to parse a block with pandas and add it to the converter, and return whether that worked.

    A block that needs care, or an error message, is left for the slower reader.
    """
    table, separator = converter.table, converter.separator
    if len(block) < LEAST_FOR_PANDAS or table.width > _WIDEST_FOR_PANDAS or "\0" in block:
        return False
    if converter.mark is None and separator == ";" and "." in block:
        return False  # 1.234 may be in the thousands
    try:
        import pandas as pd

        words = [*converter.naming, *table.margins]
        kinds: dict[int, type] = dict.fromkeys(converter.numeric, float)
        kinds |= dict.fromkeys(words, object)
        for i in converter.naming if table.having("time") else ():  # numbers are twice as quick
            kinds |= {i: int} if all(map(_ID.fullmatch, map(str, table.cells(i)))) else {}
        # Earlier versions round a number's last digit unless they are told not to.
        is_exact = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
        exactly: dict[str, Any] = {} if is_exact else {"float_precision": "round_trip"}
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(
                io.BytesIO(block.encode()),
                sep=r"\s+" if separator == " " else separator,
                decimal=converter.mark or ".",
                header=None,
                dtype=kinds,
                skipinitialspace='"' in block,
                na_filter=False,
                low_memory=False,
                **exactly,
            )
        if frame.shape[1] != table.width or (len(frame) != n_lines and '"' in block):
            return False
        values = np.asarray_chkfinite(frame[converter.numeric])
        names = {i: pd.factorize(frame[i].to_numpy()) for i in words}
        for i in converter.required:
            for text in names[i][1]:
                converter.check_name(0, text, i)
    except (ImportError, ValueError, OverflowError):
        return False
    if any(codes.min() < 0 for codes, _ in names.values()):  # a row was short
        return False
    last = max(converter.numeric + converter.naming)
    if last in names and "" in names[last][1].tolist():  # an empty cell, or again a short row
        return False
    if not all(cell.is_blank(text) for i in table.margins for text in names[i][1]):
        return False
    converter.mark = converter.mark or (None if is_whole(values) else ".")
    converter.add(values, {i: names[i][::-1] for i in converter.naming})
    return True
