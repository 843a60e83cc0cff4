"""A table's layout while it is worked out: its first rows, and the role of each column."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from explorer.data.errors import DataError, listed
from explorer.data.layout import FEATURE, Column, Layout
from explorer.data.tables.cells import (
    Cell,
    any_number,
    clock_seconds,
    is_text,
    position_in,
    text_of,
)

HEAD_ROWS = 60  # the header and the columns of words are told from these
SHOWN_ROWS, SHOWN_COLUMNS = 4, 5000


def sample_size(width: int) -> int:
    """Return how many rows to look at when choosing the roles of a table of this width.

    Telling spikes from other numbers takes more rows than a header does, so that units come again.
    """
    return max(HEAD_ROWS, 10_000 // max(width, 1))


@dataclass
class Table:
    """A table's first rows of data, and what is known so far about each column.

    `numbers` is the rows as a matrix, with NaN for other cells. `worded` holds the positions of the
    columns whose first cells have text and no number.
    """

    name: str
    rows: Sequence[Sequence[Cell]] | np.ndarray  # the first rows of data, all of one length
    titles: dict[int, str] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)  # of measurement
    facts: dict[str, str] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)  # of the columns that are not features
    margins: list[int] = field(default_factory=list)  # empty columns beside the table
    rivals: list[int] = field(default_factory=list)  # columns that may divide the units further
    trains: str = ""  # "row" or "column", if each of those lists one unit's spike times
    by_position: list[int] = field(default_factory=list)  # left out by a number in `ignore`
    unwanted: list[str | int] = field(default_factory=list)  # the rest of `ignore`

    def __post_init__(self) -> None:
        self.width, self.worded = len(self.rows[0]), set[int]()
        if isinstance(self.rows, np.ndarray):
            self.numbers = self.rows
        else:
            self.numbers = np.array([list(map(any_number, row)) for row in self.rows], float)
            for i in np.flatnonzero(np.isnan(self.numbers[:HEAD_ROWS]).all(axis=0)).tolist():
                self.worded |= {i} if any(map(is_text, self.cells(i))) else set()

    @property
    def features(self) -> np.ndarray:
        """The positions of the columns that have no other role, and so are features."""
        return np.delete(np.arange(self.width), list(self.roles))

    def having(self, role: str) -> list[int]:
        """Return the positions of the columns that have a role."""
        return [i for i, each in self.roles.items() if each == role]

    def give(self, role: str, positions: Sequence[int]) -> None:
        """Give a role to the columns at these positions, in place of any that they had."""
        self.roles |= dict.fromkeys(positions, role)

    def free_titles(self) -> dict[int, str]:
        """Return the lower-case titles of the columns that have no role yet, by position."""
        return {i: title.lower() for i, title in self.titles.items() if i not in self.roles}

    def titled(self, pattern: str) -> list[int]:
        """Return the positions of columns with no role whose lower-case title fits a pattern."""
        return [i for i, title in self.free_titles().items() if re.fullmatch(pattern, title)]

    def values(self, position: int) -> np.ndarray:
        """Return a column's first numbers, or clock times in seconds, with NaN for other cells."""
        if position in self.worded:
            return np.array(list(map(clock_seconds, self.cells(position))), float)
        return self.numbers[:10_000, position].astype(float)

    def cells(self, position: int) -> list[Cell]:
        """Return a column's first cells, up to HEAD_ROWS of them."""
        return [row[position] for row in self.rows[:HEAD_ROWS]]

    def title(self, position: int) -> str:
        """Return a column's name for a message. One with no name has its position in brackets."""
        return self.titles.get(position) or f"column [{position}]"

    def feature_name(self, position: int) -> str:
        """Return the name under which a model stores a column. An unnamed one counts from 1."""
        return self.titles.get(position) or f"column {position + 1}"

    def place(self, row: int, column: int) -> str:
        """Return where a cell is, with the number that the column's menu and the options use."""
        title = f" ({self.titles[column]!r})" if column in self.titles else ""
        return f"row {row}, column [{column}]{title}"

    def listed(self, positions: Sequence[int]) -> str:
        """Return the names of some columns, quoted and joined for a message."""
        return listed(map(self.title, positions))

    def named(self, column: str | int) -> int | None:
        """Return the position of the column that has a name, or None if there is none.

        An exact match comes before one in another case. "column [2]" and "[2]" count from 0, and
        "column 3" from 1.
        """
        if isinstance(column, int):
            return None
        for spelt in str, str.lower:
            for i, title in self.titles.items():
                if spelt(title) == spelt(text_of(column)):
                    return i
        if bracketed := re.fullmatch(r"(?:column )?\[(\d+)\]", column):
            return self.numbered(bracketed[1])
        number = column.startswith("column ") and position_in(column.removeprefix("column "))
        return number - 1 if number and 0 < number <= self.width else None

    def numbered(self, column: str | int) -> int | None:
        """Return the position that a number refers to, or None if it is no column's number.

        A negative number counts from the end.
        """
        at = position_in(column)
        return at % self.width if at is not None and -self.width <= at < self.width else None

    def find(self, column: str | int) -> int:
        """Return the position of a column given by name or number, refusing an unknown column."""
        for position in self.named(column), self.numbered(column):
            if position is not None:
                return position
        names = f"are {listed(self.titles.values())}" if self.titles else "have no names"
        raise DataError(
            f"{self.name} has no column {column!r}. Its columns {names}, with positions from 0 to "
            f"{self.width - 1}."
        )

    def layout(self) -> Layout:
        """Return the table's facts, and its columns' roles and first cells, for showing."""
        ends = [*range(SHOWN_COLUMNS - 1), self.width - 1, *list(self.roles)[:SHOWN_COLUMNS]]
        columns = []
        for i in sorted({i for i in ends if i < self.width}):
            cells = (c if isinstance(c, str) else f"{c:.8g}" for c in self.cells(i)[:SHOWN_ROWS])
            shown = tuple(text_of(cell)[:20] for cell in cells)
            role = self.roles.get(i, FEATURE)
            columns.append(Column(i, self.titles.get(i, ""), role, shown, i in self.worded))
        return Layout(self.facts, tuple(columns), self.width)

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Attach the table's layout to any DataError that is raised inside the block."""
        try:
            yield
        except DataError as error:
            error.layout = error.layout or self.layout()
            raise
