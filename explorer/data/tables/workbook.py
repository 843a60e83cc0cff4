"""A sheet of an xlsx workbook."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import NeedsOption, listed, parsing
from explorer.data.files import File, unzipped
from explorer.data.spikes.trains import Spikes
from explorer.data.tables.cells import Row, cell_of, is_value
from explorer.data.tables.rows import read_rows

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet


def read_workbook(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    """Read the sheet that `key` names, or else the one sheet that holds rows of numbers."""
    import openpyxl

    unzipped(file, limits)  # refuses a workbook that unpacks past the limit
    with file.open() as stream:
        with parsing(file.name):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        chosen = [title for title in sheets if options.key in (None, title)]
        if len(chosen) > 1:  # a cover sheet may hold one row with a number
            heads = {title: islice(_rows(file.name, sheets[title]), 100) for title in chosen}
            filled = {t: sum(any(map(is_value, row)) for _, row in heads[t]) for t in chosen}
            chosen = [t for t in chosen if filled[t] > 1] or [max(chosen, key=filled.__getitem__)]
        if len(chosen) != 1:
            raise NeedsOption(f"{file.name} has the sheets {listed(sheets)}. Choose with `key=`.")
        rows = _rows(file.name, sheets[chosen[0]])
        return read_rows(file.name, rows, {"Sheet": chosen[0]}, options, limits)


def _rows(name: str, sheet: "Worksheet") -> Iterator[Row]:
    """Yield a sheet's numbered rows, without empty rows or each row's last empty cells.

    One styled cell can pad a row to 16,384 cells.
    """
    sheet.reset_dimensions()  # a stored size can be wrong, or claim the whole sheet
    with parsing(name):
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            left = len(values) - values.count(None)
            filled = (i for i, value in enumerate(values, start=1) if value is not None)
            if left:
                yield number, list(map(cell_of, values[: max(islice(filled, left))]))
