"""How a reader understood its input, in a form that can be shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

FEATURE, CATEGORY, ROW_NAMES, LEFT_OUT = "feature", "category", "row names", "left out"
ROLE_OPTIONS = ("label", "time", "unit", "trial", "stimulus")  # each gives the role of its name


class Column(NamedTuple):
    """One column of a table as it is shown: its position, name, role and first cells."""

    position: int
    name: str  # empty if it has none
    role: str
    cells: tuple[str, ...]  # its first few
    has_words: bool


@dataclass(frozen=True)
class Layout:
    """The facts that a reader worked out about its input, and the columns of any table."""

    facts: Mapping[str, str] = field(default_factory=dict)  # such as {"Separator": "comma"}
    columns: tuple[Column, ...] = ()  # of a very wide table, the ends and any that are not features
    width: int = 0

    def plus(self, facts: Mapping[str, str]) -> "Layout":
        """Return a copy of the layout with these facts added."""
        return replace(self, facts={**self.facts, **facts})

    def first_rows(self) -> str:
        """Return each column's position, name and role above its first cells, in aligned text.

        Of the features, only those in the first eight columns or the last are shown.
        """
        ends = *range(8), self.width - 1
        shown = [c for c in self.columns if c.role != FEATURE or c.position in ends]
        lines = [(f"[{c.position}]", c.name[:20], c.role, *c.cells) for c in shown]
        padded = [[text.ljust(max(map(len, line))) for text in line] for line in lines]
        rows = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
        return "\n".join(filter(None, rows))

    def __str__(self) -> str:
        facts = [f"{name}: {fact}" for name, fact in self.facts.items()]
        return "\n".join([*facts, self.first_rows()]).strip()
