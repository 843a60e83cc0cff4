"""Works out from a table's first rows where its header is, and where its data starts."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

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
    return isinstance(cells[0], str) and (cells[0] == "#" or cells[0].startswith("# "))


def without_comments(sample: list[Row], separator: str | None) -> list[Row]:
    """Drop leading `# ` lines, but for one that names the columns, as numpy.savetxt writes it."""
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


def split_header(name: str, sample: list[Row], header: bool | None) -> tuple[int | None, int]:
    """The positions in `sample` of the header and of the first data. Rows between are units."""
    rows = [cells for _, cells in sample]
    later = later_rows(rows)
    counts = Counter(i for row in later for i, cell in enumerate(row) if is_value(cell))
    numeric = {i for i, count in counts.items() if 2 * count >= len(later)}
    if not numeric:
        raise DataError(f"{name} has no column of numbers.")
    words = {(i, c) for row in later for i, c in enumerate(row) if i not in numeric and is_text(c)}

    def measured(at: int) -> list[Cell]:
        return [cell for i, cell in enumerate(rows[at]) if i in numeric and not is_blank(cell)]

    def numbers(at: int) -> int:
        return sum(map(is_value, measured(at)))

    def is_bad_data(at: int) -> bool:
        has_failed = any(FAILED.fullmatch(text_of(cell)) for cell in rows[at])
        return has_failed or not words.isdisjoint(enumerate(rows[at]))

    def are_units(at: int) -> bool:
        known = sum(bool(_UNIT.fullmatch(text_of(cell))) for cell in measured(at))
        return 2 * known > len(measured(at)) and not numbers(at) and not is_bad_data(at)

    def is_known(at: int) -> bool:
        return any(names_time(str(cell)) or names_unit(str(cell)) for cell in rows[at])

    def likeness(at: int) -> tuple[int, ...]:
        """Names are preferred to data with a slip, to a row of units, and to a title."""
        row = rows[at]
        are_names = not is_bad_data(at), not numbers(at), 2 * len(set(row)) > _filled(row)
        return _names_a_label(row), *are_names, not are_units(at), is_known(at), _filled(row), at

    def is_data(at: int) -> bool:
        return 2 * numbers(at) > len(numeric) or not any(map(is_text, rows[at]))

    start = next(filter(is_data, range(len(rows))), len(rows))
    width = max(map(_filled, later))
    full = [i for i in range(start) if _filled(rows[i]) >= max(width - 1, min(width, 2))]
    titles = [i for i in full if numbers(i) or any(map(is_text, measured(i)))]
    at = max(titles, key=likeness, default=None)
    if at is not None and header is None and not (_names_a_label(rows[at]) or is_known(at)):
        has_slip = numbers(at) and (not is_text(rows[at][0]) or 2 * numbers(at) >= len(numeric))
        if has_slip or is_bad_data(at):
            at = None  # data, whose fault must be reported
        elif len(numeric) == 1 and at - 1 in titles and sample[at - 1][0] == sample[at][0] - 1:
            raise NeedsOption(
                f"{name}, row {sample[at][0]}: {text_of(measured(at)[0])[:40]!r} is not a number. "
                f"Mend it, or if that row is the header, set `skip_rows={sample[at][0] - 1}`."
            )
    if at is None and start < len(rows):
        is_header = _is_numeric_header(name, sample[start:]) if header is None else header
        at = start if is_header else None
    if at is None:
        above = (i for i in range(start) if numbers(i) or i in full or is_bad_data(i))
        return None, next(above, start)
    if header is False:
        return None, at
    return at, next((i for i in range(at + 1, len(rows)) if not are_units(i)), len(rows))


def later_rows(rows: list[list[Cell]]) -> list[list[Cell]]:
    """The second half of the rows that hold a number: these are surely data."""
    numbered = [row for row in rows if any(map(is_value, row))]
    return numbered[len(numbered) // 2 :]


def _filled(row: list[Cell]) -> int:
    return sum(not is_blank(cell) for cell in row)


def _names_a_label(row: list[Cell]) -> bool:
    return any(text_of(cell).lower() in LABEL_NAMES for cell in row)


def counts_up(cells: list[Cell], starts: Iterable[int]) -> bool:
    values = [any_number(cell) for cell in cells]
    return any(values == list(range(start, start + len(values))) for start in starts)


def rises(row: list[Cell]) -> bool:
    values = [value for value in map(any_number, row) if value is not None]
    return len(values) > 1 and all(a < b for a, b in pairwise(values))


def _is_numeric_header(name: str, sample: list[Row]) -> bool:
    """Whether a first row of numbers names the columns, as pandas and time bins do."""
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
