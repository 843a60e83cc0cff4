"""Works out from a table's first rows where its header is and what each column is for."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from explorer.data.cells import Cell, Row, any_number, is_blank, is_missing, is_text, text_of
from explorer.data.dataset import DataError, ReadOptions

LABEL_NAMES = ("label", "labels", "class", "classes", "target", "category", "digit")
INDEX_NAMES = ("index", "unnamed: 0", "id", "#")
SURE_COUNT = 8  # this many numbers counting up by one are no coincidence


@dataclass
class Columns:
    names: list[str]
    features: list[int]
    empty: list[int]  # margins beside the table
    label: int | None = None
    index: int | None = None
    notes: list[str] = field(default_factory=list)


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

    start = next((i for i, row in enumerate(rows) if is_data(row)), len(rows))
    width = max(map(_filled, later))
    full = [i for i in range(start) if _filled(rows[i]) >= max(width - 1, min(width, 2))]
    titles = [i for i in full if numbers_in(rows[i]) or is_units(rows[i])]
    at = max(titles, key=lambda i: (_names_a_label(rows[i]), _filled(rows[i]), i), default=None)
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
    return (None if at is None else rows[at]), first


def later_rows(rows: list[list[Cell]]) -> list[list[Cell]]:
    """The second half of the rows that hold a number: these are surely data."""
    numbered = [row for row in rows if any(any_number(cell) is not None for cell in row)]
    return numbered[len(numbered) // 2 :]


def _filled(row: list[Cell]) -> int:
    return sum(not is_blank(cell) for cell in row)


def _names_a_label(row: list[Cell]) -> bool:
    return any(text_of(cell).lower() in LABEL_NAMES for cell in row)


def _counts_up(cells: list[Cell], starts: tuple[int, ...]) -> bool:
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
    if is_blank(first[0]) and not is_blank(rest[0][0]) and _counts_up(numbers, (0,)):
        return True
    if not _rises(first) or all(map(_rises, rest)):
        return False
    values = (any_number(cell) for row in rest for cell in row)
    has_fractions = any(value is not None and value % 1 for value in values)
    if _counts_up(numbers, (0, 1)) and len(numbers) >= SURE_COUNT:
        return True
    if _counts_up(numbers, (0,)) and has_fractions and len(numbers) > 2:
        return True
    if len(numbers) >= SURE_COUNT or (_counts_up(numbers, (0,)) and len(numbers) > 2):
        raise DataError(
            f"{name}, row {row_number}: these rising numbers could be column names or data. "
            "Set the header option to say which."
        )
    return False


def choose_columns(
    name: str, header: list[Cell] | None, body: list[list[Cell]], options: ReadOptions
) -> Columns:
    width = Counter(map(len, body)).most_common(1)[0][0]
    titles = [text_of(cell) for cell in header or []]
    if titles:
        titles[0] = titles[0].removeprefix("# ")  # as numpy.savetxt writes it
    cells = [
        [row[i] if i < len(row) else "" for row in body] for i in range(max(width, len(titles)))
    ]
    if titles and len(titles) == width - 1 and not all(map(is_blank, cells[-1])):
        titles.insert(0, "")  # R leaves the row names' column out of the header
    titles += [""] * (len(cells) - len(titles))
    names = [title or f"column {i + 1}" for i, title in enumerate(titles)]

    ignored = {_find(name, names, column) for column in options.ignore}
    used = [i for i, title in enumerate(titles) if title or not all(map(is_blank, cells[i]))]
    columns = Columns(
        names, [i for i in used if i not in ignored], sorted(set(range(len(names))) - set(used))
    )
    worded = [i for i in columns.features if _is_worded(cells[i])]

    if options.label is not None and not isinstance(options.label, bool):
        columns.label = _find(name, names, options.label)
    elif options.label is not False:
        named = [i for i in columns.features if titles[i].lower() in LABEL_NAMES]
        if len(named) > 1:
            raise DataError(
                f"{name} has several columns that could be the label: {_listed(names, named)}. "
                "Choose one with the label option, and leave out the others with ignore."
            )
        columns.label = named[0] if named else None

    first = used[0]
    if first != columns.label and first not in ignored:
        title = titles[first].lower() if header else None
        found = _is_index(title, cells[first], first in worded) and len(used) > 1
        if found if options.index is None else options.index:
            columns.index = first
            columns.notes.append(
                f"{names[first]!r} numbers or names the rows, so it is not a feature."
            )

    worded = [i for i in worded if i not in (columns.label, columns.index)]
    if len(worded) == 1 and columns.label is None and options.label is None:
        columns.label = worded.pop()
    if worded:
        raise DataError(
            f"{name} has text where numbers are needed, in {_listed(names, worded)}. "
            "Make a column the label with the label option, or leave it out with ignore."
        )
    if columns.label is not None:
        columns.notes.append(f"{names[columns.label]!r} is the label.")
    columns.features = [i for i in columns.features if i not in (columns.label, columns.index)]
    if not columns.features:
        raise DataError(f"{name} has no column of numbers besides its label and index.")
    return columns


def _is_worded(cells: list[Cell]) -> bool:
    return any(map(is_text, cells)) and all(is_text(cell) or is_missing(cell) for cell in cells)


def _is_index(title: str | None, cells: list[Cell], is_worded: bool) -> bool:
    if title == "" or title in INDEX_NAMES:
        return True
    if is_worded:
        return len(set(cells)) == len(cells)
    return len(cells) >= SURE_COUNT and _counts_up(cells, (0, 1))


def _find(name: str, names: list[str], column: str | int) -> int:
    if isinstance(column, int) and -len(names) <= column < len(names):
        return column % len(names)
    for spelling in str, str.lower:
        spelt = [spelling(each) for each in names]
        if (wanted := spelling(text_of(column))) in spelt:
            return spelt.index(wanted)
    known = _listed(names, list(range(len(names))))
    raise DataError(f"{name} has no column {column!r}. Its columns are {known}.")


def _listed(names: list[str], positions: list[int]) -> str:
    shown = [repr(names[i]) for i in positions]
    return ", ".join(shown if len(shown) <= 8 else [*shown[:6], "…", shown[-1]])
