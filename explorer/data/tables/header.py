"""Works out from a table's first rows where its header is, and where its data starts."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from explorer.data.errors import DataError, NeedsOption
from explorer.data.spikes.trains import names_time, names_unit
from explorer.data.tables.cells import (
    FAILED,
    Cell,
    Row,
    any_number,
    is_blank,
    is_text,
    is_value,
    text_of,
)

LABEL_NAMES = ("label", "labels", "class", "classes", "target", "category", "digit")
INDEX_NAMES = ("index", "unnamed: 0", "id", "#")
SURE_COUNT = 8  # this many numbers counting up by one are no coincidence
_UNIT = re.compile(
    r"[(\[].*[)\]]|[kmµμunpc]?(?:Hz|V|A|s|m|g|l|L|M|N)|(?!(?i:n/a))[\w%]+/[\w²]+|[%#-]|°[CF]?"
    r"|(?i:deg(rees)?|(m|milli)?sec(onds)?|min|h|a\.?u\.?|counts?|spikes|samples|dB|px|volts|id"
    r"|accepted|rejected|undecided)"  # Inscopix gives each cell's status in this row
)


def is_comment(cells: list[Cell]) -> bool:
    """Return whether a row's first cell is "#", or starts with "# "."""
    return isinstance(cells[0], str) and (cells[0] == "#" or cells[0].startswith("# "))


def without_comments(sample: list[Row], separator: str | None) -> list[Row]:
    """Return the rows without leading `# ` lines, except any that names the columns.

    numpy.savetxt writes its header as such a line.
    """
    count = next((i for i, (_, cells) in enumerate(sample) if not is_comment(cells)), 0)
    comments, rest = sample[:count], sample[count:]
    later = later_rows([cells for _, cells in rest])
    if not comments or not later or any(map(is_comment, later)):
        return sample
    width, names = len(later[0]), []
    for number, cells in comments:
        if cells[0] != "#":
            cells = [text_of(cells[0]).removeprefix("# "), *cells[1:]]
        elif separator == " " and not (
            len(cells) == width and counts_up([row[0] for _, row in rest], (0, 1))
        ):
            cells = cells[1:]
        if len(cells) == width and (not any(map(is_value, cells)) or _names_a_label(cells)):
            names.append((number, cells))
    return [*names, *rest]


class _HeaderRank(NamedTuple):
    """The evidence that a row is the header, strongest first. The greatest rank wins.

    Names are preferred to data with a slip, to a row of units, and to a title.
    """

    names_a_label: bool  # a cell is "label", "class" or the like
    is_not_bad_data: bool  # it has no failed formula, and no word that the data repeats
    has_no_numbers: bool  # in the columns of numbers
    is_varied: bool  # its distinct cells outnumber half of its filled ones
    is_not_units: bool  # of measurement, which lie below the names
    names_time_or_unit: bool  # a cell is "time", "neuron" or the like
    n_filled: int  # a title fills fewer cells than the names do
    position: int  # in a tie, the row nearest to the data wins


class _DataColumns:
    """What a table's sure rows of data hold in each column, for judging the rows above them."""

    def __init__(self, data: list[list[Cell]]) -> None:
        counts = Counter(i for row in data for i, cell in enumerate(row) if is_value(cell))
        self.numeric = {i for i, count in counts.items() if 2 * count >= len(data)}
        self.words = {
            (i, cell)
            for row in data
            for i, cell in enumerate(row)
            if i not in self.numeric and is_text(cell)
        }

    def numeric_cells(self, row: list[Cell]) -> list[Cell]:
        """Return a row's filled cells in the columns of numbers, whatever those cells hold."""
        return [cell for i, cell in enumerate(row) if i in self.numeric and not is_blank(cell)]

    def count_numbers(self, row: list[Cell]) -> int:
        """Return how many numbers or clock times a row has in the columns of numbers."""
        return sum(map(is_value, self.numeric_cells(row)))

    def is_data(self, row: list[Cell]) -> bool:
        """Return whether a row has numbers in most columns of numbers, or has no text at all."""
        return 2 * self.count_numbers(row) > len(self.numeric) or not any(map(is_text, row))

    def is_bad_data(self, row: list[Cell]) -> bool:
        """Return whether a row has a failed formula, or a word that recurs below in its column."""
        has_failed = any(FAILED.fullmatch(text_of(cell)) for cell in row)
        return has_failed or not self.words.isdisjoint(enumerate(row))

    def is_data_with_slip(self, row: list[Cell]) -> bool:
        """Return whether a row has enough numbers to be data in which some cells were mistyped."""
        count = self.count_numbers(row)
        return count > 0 and (not is_text(row[0]) or 2 * count >= len(self.numeric))

    def is_units(self, row: list[Cell]) -> bool:
        """Return whether a row gives units of measurement, such as "ms" or "(Hz)"."""
        cells = self.numeric_cells(row)
        known = sum(bool(_UNIT.fullmatch(text_of(cell))) for cell in cells)
        return 2 * known > len(cells) and not self.count_numbers(row) and not self.is_bad_data(row)

    def could_be_header(self, row: list[Cell]) -> bool:
        """Return whether a row has any number or text in the columns of numbers."""
        return any(is_value(cell) or is_text(cell) for cell in self.numeric_cells(row))

    def header_rank(self, row: list[Cell], position: int) -> _HeaderRank:
        """Return how much the row at a position looks like the header."""
        return _HeaderRank(
            names_a_label=_names_a_label(row),
            is_not_bad_data=not self.is_bad_data(row),
            has_no_numbers=not self.count_numbers(row),
            is_varied=2 * len(set(row)) > _count_filled(row),
            is_not_units=not self.is_units(row),
            names_time_or_unit=_names_time_or_unit(row),
            n_filled=_count_filled(row),
            position=position,
        )


def split_header(name: str, sample: list[Row], header: bool | None) -> tuple[int | None, int]:
    """Return the positions in `sample` of the header (or None) and of the first row of data.

    Any rows between the two give units of measurement. `header` is the user's option. Refuse a
    table with no column of numbers, and raise NeedsOption if a row could be the header or data.
    """
    rows = [cells for _, cells in sample]
    later = later_rows(rows)
    columns = _DataColumns(later)
    if not columns.numeric:
        raise DataError(f"{name} has no column of numbers.")

    start = next((i for i, row in enumerate(rows) if columns.is_data(row)), len(rows))
    width = max(map(_count_filled, later))
    full = [i for i in range(start) if _count_filled(rows[i]) >= max(width - 1, min(width, 2))]
    candidates = [i for i in full if columns.could_be_header(rows[i])]
    at = max(candidates, key=lambda i: columns.header_rank(rows[i], i), default=None)
    if at is not None and header is None:
        number, row = sample[at]
        if not (_names_a_label(row) or _names_time_or_unit(row)):
            follows_candidate = at - 1 in candidates and sample[at - 1][0] == number - 1
            if columns.is_data_with_slip(row) or columns.is_bad_data(row):
                at = None  # data, whose fault must be reported
            elif len(columns.numeric) == 1 and follows_candidate:
                text = text_of(columns.numeric_cells(row)[0])
                raise NeedsOption(
                    f"{name}, row {number}: {text[:40]!r} is not a number. "
                    f"Mend it, or if that row is the header, set `skip_rows={number - 1}`."
                )
    if at is None and start < len(rows):
        is_header = _is_numeric_header(name, sample[start:]) if header is None else header
        at = start if is_header else None
    if at is None:
        above = (
            i
            for i, row in enumerate(rows[:start])
            if columns.count_numbers(row) or i in full or columns.is_bad_data(row)
        )
        return None, next(above, start)
    if header is False:
        return None, at
    below = (i for i in range(at + 1, len(rows)) if not columns.is_units(rows[i]))
    return at, next(below, len(rows))


def later_rows(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Return the second half of the rows that hold a number, which are surely data."""
    numbered = [row for row in rows if any(map(is_value, row))]
    return numbered[len(numbered) // 2 :]


def _count_filled(row: list[Cell]) -> int:
    """Return how many of a row's cells are not blank."""
    return sum(not is_blank(cell) for cell in row)


def _names_a_label(row: list[Cell]) -> bool:
    """Return whether a row has a cell such as "label" or "class"."""
    return any(text_of(cell).lower() in LABEL_NAMES for cell in row)


def _names_time_or_unit(row: list[Cell]) -> bool:
    """Return whether a row has a usual name for times or for neurons' ids."""
    return any(names_time(str(cell)) or names_unit(str(cell)) for cell in row)


def counts_up(cells: list[Cell], starts: Iterable[int]) -> bool:
    """Return whether the cells are numbers that count up by one from one of the `starts`."""
    values = [any_number(cell) for cell in cells]
    return any(values == list(range(start, start + len(values))) for start in starts)


def rises(row: list[Cell]) -> bool:
    """Return whether a row has at least two numbers, each greater than the one before."""
    values = [value for value in map(any_number, row) if value is not None]
    return len(values) > 1 and all(a < b for a, b in pairwise(values))


def _is_numeric_header(name: str, sample: list[Row]) -> bool:
    """Return whether a first row of numbers names the columns, as pandas and time bins do.

    Raise NeedsOption if the row's rising numbers could be either names or data.
    """
    (row_number, first), rest = sample[0], [cells for _, cells in sample[1:]]
    if not rest:
        return False
    if any(text_of(cell).lower() in LABEL_NAMES + INDEX_NAMES for cell in first):
        return True
    numbers = [cell for cell in first if any_number(cell) is not None]
    if is_blank(first[0]) and not is_blank(rest[0][0]) and counts_up(numbers, (0,)):
        return True
    if not rises(first) or all(map(rises, rest)):
        return False
    values = (any_number(cell) for row in rest for cell in row)
    has_fractions = any(value is not None and value % 1 for value in values)
    is_long, is_count = len(numbers) >= SURE_COUNT, counts_up(numbers, (0,)) and len(numbers) > 2
    if (is_long and counts_up(numbers, (0, 1))) or (is_count and has_fractions):
        return True
    unpadded = [[cell for cell in row if any_number(cell)] for row in rest]
    if any(map(rises, unpadded)) and all(len(row) < 2 or rises(row) for row in unpadded):
        return False  # spike times, padded with zeros
    are_years = has_fractions and len(numbers) > 2 and counts_up(numbers, range(1900, 2100))
    if is_long or is_count or are_years:
        raise NeedsOption(
            f"{name}, row {row_number}: these rising numbers could be column names or data. "
            "Set `header=True` or `header=False`."
        )
    return False
