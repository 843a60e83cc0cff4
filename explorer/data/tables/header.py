"""Works out from a table's first rows where its header is, and where its data starts."""

import re
from collections import Counter
from itertools import pairwise

from explorer.data.dataset import DataError
from explorer.data.tables.cells import Cell, Row, any_number, is_blank, is_text, text_of

LABEL_NAMES = ("label", "labels", "class", "classes", "target", "category", "digit")
INDEX_NAMES = ("index", "unnamed: 0", "id", "#")
SURE_COUNT = 8  # this many numbers counting up by one are no coincidence
_UNIT = re.compile(
    r"[(\[].*[)\]]|[kmµμunpc]?(?:Hz|V|A|s|m|g|l|L|M)(?:/\w+)?|\w+/s|%|-|°C?|deg|sec|min|a\.?u\.?"
    r"|counts?|spikes|dB|px"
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
        if len(cells) == width and (all(map(_is_name, cells)) or _names_a_label(cells)):
            names.append((number, cells))
    return [*names, *rest]


def split_header(
    name: str, sample: list[Row], header: bool | None
) -> tuple[list[Cell] | None, int]:
    """The header, if there is one, and the position in `sample` of the first row of data."""
    rows = [cells for _, cells in sample]
    later = later_rows(rows)
    counts = Counter(
        i for row in later for i, cell in enumerate(row) if any_number(cell) is not None
    )
    numeric = [i for i, count in counts.items() if 2 * count >= len(later)]
    if not numeric:
        raise DataError(f"{name} has no column of numbers.")

    def numbers_in(row: list[Cell]) -> int:
        return sum(i < len(row) and any_number(row[i]) is not None for i in numeric)

    def is_data(row: list[Cell]) -> bool:
        return 2 * numbers_in(row) > len(numeric) or not any(map(is_text, row))

    def is_units(row: list[Cell]) -> bool:
        return not numbers_in(row) and any(i < len(row) and is_text(row[i]) for i in numeric)

    def likeness(i: int) -> tuple[int, ...]:
        """Names are preferred to data with a slip, to a row of units, and to a title."""
        row = rows[i]
        return _names_a_label(row), not numbers_in(row), not _are_units(row), _filled(row), i

    start = next((i for i, row in enumerate(rows) if is_data(row)), len(rows))
    width = max(map(_filled, later))
    full = [i for i in range(start) if _filled(rows[i]) >= max(width - 1, min(width, 2))]
    titles = [i for i in full if numbers_in(rows[i]) or is_units(rows[i])]
    at = max(titles, key=likeness, default=None)
    row = [] if at is None or header is not None or _names_a_label(rows[at]) else rows[at]
    if numbers_in(row) and (not is_text(row[0]) or 2 * numbers_in(row) >= len(numeric)):
        at = None  # more likely data with a slip, which must be reported

    if at is None and start < len(rows):
        is_header = _is_numeric_header(name, sample[start:]) if header is None else header
        at = start if is_header else None
    if at is not None and header is False:
        return None, at
    # Titles and units are skipped. A row with a number in it is data, and its gaps are errors.
    if at is None:
        first = next((i for i in range(start) if numbers_in(rows[i]) or i in full), start)
    else:
        first = next((i for i in range(at + 1, start) if not is_units(rows[i])), max(at + 1, start))
        if first < len(rows) and set(map(text_of, rows[first])) <= {"-", ""}:
            first += 1  # units, for columns that have none
    return (None if at is None else rows[at]), first


def later_rows(rows: list[list[Cell]]) -> list[list[Cell]]:
    """The second half of the rows that hold a number: these are surely data."""
    numbered = [row for row in rows if any(any_number(cell) is not None for cell in row)]
    return numbered[len(numbered) // 2 :]


def _is_name(cell: Cell) -> bool:
    return any_number(cell) is None


def _filled(row: list[Cell]) -> int:
    return sum(not is_blank(cell) for cell in row)


def _names_a_label(row: list[Cell]) -> bool:
    return any(text_of(cell).lower() in LABEL_NAMES for cell in row)


def _are_units(row: list[Cell]) -> bool:
    texts = [text_of(cell) for cell in row if not is_blank(cell)]
    known = sum(bool(_UNIT.fullmatch(text)) for text in texts)
    return 2 * len(set(texts)) <= len(texts) or 2 * known > len(texts)


def counts_up(cells: list[Cell], starts: tuple[int, ...]) -> bool:
    values = [any_number(cell) for cell in cells]
    return any(values == list(range(start, start + len(values))) for start in starts)


def _rises(row: list[Cell]) -> bool:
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
    if not _rises(first) or all(map(_rises, rest)):
        return False
    values = (any_number(cell) for row in rest for cell in row)
    has_fractions = any(value is not None and value % 1 for value in values)
    if counts_up(numbers, (0, 1)) and len(numbers) >= SURE_COUNT:
        return True
    if counts_up(numbers, (0,)) and has_fractions and len(numbers) > 2:
        return True
    unpadded = [[cell for cell in row if any_number(cell)] for row in rest]
    if any(map(_rises, unpadded)) and all(len(row) < 2 or _rises(row) for row in unpadded):
        return False  # spike times, padded with zeros
    if len(numbers) >= SURE_COUNT or (counts_up(numbers, (0,)) and len(numbers) > 2):
        raise DataError(
            f"{name}, row {row_number}: these rising numbers could be column names or data. "
            "Set the header option to say which."
        )
    return False
