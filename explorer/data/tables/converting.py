"""Converts a table strictly as its layout says, or tells which cell is wrong."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, NeedsOption
from explorer.data.gaps import FIRST_GAP
from explorer.data.layout import CATEGORY, ROW_NAMES
from explorer.data.spikes import trains
from explorer.data.spikes.trains import Coded, Spikes, coded, joined
from explorer.data.tables import cells as cell
from explorer.data.tables.categories import in_one_spelling, with_categories
from explorer.data.tables.cells import MISSING_LABELS, Cell, Row, is_blank, text_of
from explorer.data.tables.table import Table

# 7, 7.0 and 7.000e+00, but not 007, or a well such as 1E2
_WHOLE = re.compile(r"[-−]?(?:(?:0|[1-9][0-9]*)(?:\.0+|,00?)?|[0-9]\.[0-9]+[eE][-+][0-9]{2})")
_SUMMARY = re.compile("(grand )?totals?|sum|mean|average", re.IGNORECASE)


class Converter:
    """A collector that checks and converts a table's rows, a block at a time.

    `separator` is None where cells are not text. `numeric` lists the columns that are read as
    numbers, `naming` those that are read as names, and `required` the naming columns that may have
    no gap.
    """

    def __init__(
        self, table: Table, options: ReadOptions, limits: Limits, separator: str | None = None
    ) -> None:
        self.table, self.options, self.limits, self.separator = table, options, limits, separator
        self.numeric: list[int] = table.having("time") or table.features.tolist()
        # A trial must have a stimulus, while a spike between two stimuli has none.
        required = ("unit", "trial", "stimulus") if table.having("trial") else ("unit",)
        self.required = [i for role in required for i in table.having(role)]
        roles = (
            each for each in ("label", "stimulus", CATEGORY, ROW_NAMES) if each not in required
        )
        optional = (i for role in roles for i in table.having(role))
        self.naming = [*self.required, *optional, *table.rivals]
        ids = {*table.having("unit"), *table.having("trial")} - table.worded
        self._numbered = [i for i in ids if np.isnan(table.numbers[:, i]).sum() <= 1]
        self.mark, self.count, self.last_row = options.decimal, 0, 0
        self._blocks: list[np.ndarray] = []
        self._codes: dict[int, list[np.ndarray]] = {i: [] for i in self.naming}
        self._texts: dict[int, dict[str, int]] = {i: {} for i in self.naming}

    def add_rows(self, rows: list[Row]) -> None:
        """Check rows of cells, convert them and store them, refusing any cell that is wrong."""
        needed = 1 + max(self.numeric + self.naming)
        for number, cells in rows:
            self._check_row(number, cells, needed)
        picked = [[cells[i] for i in self.numeric] for _, cells in rows]
        text = "".join(map("".join, picked)) if self.separator else "_.,"  # type: ignore[arg-type]
        if self.mark is None and ("." in text or "," in text):
            found = ((n, each) for (n, _), row in zip(rows, picked, strict=True) for each in row)
            self.mark = cell.decimal_mark(self.table.name, found, self.separator)
        try:
            if "_" in text or (self.mark == "," and "." in text):  # which `float` would accept
                raise ValueError
            values = np.asarray_chkfinite(picked, dtype=np.float64)
        except ValueError:
            values = np.array([[self.number(n, r[i], i) for i in self.numeric] for n, r in rows])
        every = np.arange(len(rows))
        self.add(values, {i: ([cells[i] for _, cells in rows], every) for i in self.naming})
        self.last_row = rows[-1][0]

    def add(self, values: np.ndarray, names: dict[int, tuple[Iterable[Cell], np.ndarray]]) -> None:
        """Store a block of converted rows, refusing a table that has grown past the limits.

        `names` gives each naming column as some cells, and each row's position among those cells.
        """
        self.count += len(values)
        self.limits.check_matrix(self.table.name, self.count, values.shape[1], self.options)
        self._blocks.append(values if self.options.wants_spikes else _compact(values))
        for i, (cells, positions) in names.items():
            known = self._texts[i]
            codes = [known.setdefault(text_of(each), len(known)) for each in cells]
            self._codes[i].append(np.array(codes, np.int32)[positions])

    def _check_row(self, number: int, cells: list[Cell], needed: int) -> None:
        """Refuse a row of the wrong length, without a required name, or with a cell in a margin.

        A short row of a sheet, or of spike trains, is first padded in place.
        """
        width = self.table.width
        if self.separator is None or self.table.trains:
            cells += [""] * (width - len(cells))  # a sheet leaves out a row's last empty cells
        if len(cells) < needed or not all(map(is_blank, cells[width:])):
            raise DataError(
                f"{self.table.name}, row {number}, column [{min(len(cells), width)}]: the row "
                f"has {len(cells)} values, but the table has {width} columns."
            )
        for i in self.required:
            self.check_name(number, cells[i], i)
        for i in self.table.margins:
            if i < len(cells) and not is_blank(cells[i]):
                raise self._fault(number, i, f"{cells[i]!r} is outside the table")

    def check_name(self, row: int, name: Cell, column: int) -> None:
        """Refuse a unit, trial or stimulus that is missing, or is a word among numbered ids."""
        if (text := text_of(name)) in MISSING_LABELS or cell.FAILED.fullmatch(text):
            raise self._fault(row, column, f"the {self.table.roles[column]} is missing")
        if column in self._numbered and cell.any_number(name) is None:
            raise self._fault(row, column, f"{text[:40]!r} is not a number, as the others are")

    def number(self, row: int, written: Cell, column: int) -> float:
        """Return a cell's number, or NaN for a gap, and refuse anything else.

        The first gap's place is noted in the table's facts. A missing spike time is refused.
        """
        if cell.is_missing(written):
            if self.table.having("time"):
                raise self._fault(row, column, "a value is missing")
            if not self.table.trains:  # in which a gap is padding
                self.table.facts.setdefault(FIRST_GAP, self.table.place(row, column))
            return np.nan
        if column in self.table.worded and (seconds := cell.clock_seconds(written)) is not None:
            return seconds
        value = cell.to_number(written, self.mark or ".")
        if value is None or not np.isfinite(value) or column in self.table.worded:
            is_mixed = value is None and cell.any_number(written) is not None
            kind = "time" if column in self.table.worded else "number"
            how = f" with {self.mark!r} as the decimal mark" * is_mixed
            raise self._fault(row, column, f"{text_of(written)[:40]!r} is not a {kind}{how}")
        return value

    def _fault(self, row: int, column: int, fault: str) -> DataError:
        """Return an error that names the table, the cell and the fault."""
        return DataError(f"{self.table.name}, {self.table.place(row, column)}: {fault}.")

    def finished(self) -> Dataset | Spikes:
        """Return all the stored rows as examples or spikes, refusing a last row such as "Total"."""
        names = {}
        for i, blocks in self._codes.items():
            texts, codes = list(self._texts[i]), np.concatenate(blocks)
            if _SUMMARY.fullmatch(last := texts[codes[-1]]) and np.sum(codes == codes[-1]) == 1:
                place = f"{self.table.name}, row {self.last_row}"
                raise DataError(f"{place}: {last!r} looks like a summary row. Remove it.")
            values, merged = coded(values_of(texts, self.table.roles[i]))
            names[i] = Coded(values, merged.astype(np.int32)[codes])
        if self.separator and self.mark:
            self.table.facts["Decimal mark"] = "comma" if self.mark == "," else "point"
        return assembled(self.table, np.concatenate(self._blocks), names, self.options)


def _compact(values: np.ndarray) -> np.ndarray:
    """Return the values as float32 if that loses nothing, and otherwise in their own type."""
    with np.errstate(over="ignore"):
        halved = values.astype(np.float32, order="C")
    return (
        halved if np.array_equal(halved, values, equal_nan=True) else np.ascontiguousarray(values)
    )


def values_of(texts: Sequence[str], role: str) -> np.ndarray:
    """Return whole numbers if every text is written as one, and otherwise the text.

    A missing label or category is the empty text.
    """
    is_absent = [text in MISSING_LABELS or bool(cell.FAILED.fullmatch(text)) for text in texts]
    if role in ("label", "stimulus", CATEGORY) and any(is_absent):
        known = iter(
            values_of([t for t, gap in zip(texts, is_absent, strict=True) if not gap], role)
        )
        return np.array(["" if gap else str(next(known)) for gap in is_absent])
    if role != ROW_NAMES and all(map(_WHOLE.fullmatch, texts)):
        values = [Decimal(text.replace(",", ".").replace("−", "-")) for text in texts]
        if all(abs(value) < 10**18 and value % 1 == 0 for value in values):
            return np.array(list(map(int, values)))
    if role == "stimulus" and None not in (numbers := list(map(cell.any_number, texts))):
        return np.array(numbers)  # so that angles sort as angles
    return np.array([text[:200] for text in texts])  # NumPy pads every text to the longest


def assembled(
    table: Table, values: np.ndarray, names: dict[int, Coded], options: ReadOptions
) -> Dataset | Spikes:
    """Build examples or spikes from a table's converted columns, as their roles say.

    `values` holds the columns of numbers, and `names` the columns that name things, by position.
    """

    def column(role: str) -> np.ndarray | None:
        """Return each row's value in the first column that has a role, or None if none has it."""
        return next((names[i].values[names[i].codes] for i in table.having(role)), None)

    index = column(ROW_NAMES)
    rows = None if index is None else tuple(map(text_of, index.tolist()))
    titles = tuple(map(table.feature_name, table.features.tolist())) if table.titles else None
    if table.trains == "row":
        spikes = trains.from_padded(table.name, rows or range(len(values)), values, "row")
    elif table.trains:
        spikes = trains.from_padded(table.name, titles or table.features, values.T, "column")
    elif table.having("time"):
        spikes = _events(table, values[:, 0], names)
    else:
        found = Dataset(table.name, values, column("label"), None, titles, rows)
        if table.having(CATEGORY):
            found = with_categories(found, table, names, list(map(table.find, options.categories)))
        return replace(found, notes=_notes(table), layout=table.layout())
    if both := [i for i in table.by_position if str(i) in spikes.ids]:
        raise NeedsOption(
            f"In {table.name}, {both[0]} is a column's position and also a unit's id. Set "
            f"`ignore=[{table.title(both[0])!r}]` or `ignore=['unit {both[0]}']`."
        )
    return replace(spikes, unwanted=table.unwanted, layout=table.layout())


def _notes(table: Table) -> tuple[str, ...]:
    """Return notes that say which columns are not features, and which are categories."""
    aside = [f"{table.title(i)!r} ({role})" for i, role in table.roles.items() if role != CATEGORY]
    notes = [f"These columns are not features: {', '.join(aside[:12])}."] * bool(aside)
    if categories := table.having(CATEGORY):
        notes.append(f"These columns have a feature for each value: {table.listed(categories)}.")
    return tuple(notes)


def _events(table: Table, times: np.ndarray, names: dict[int, Coded]) -> Spikes:
    """Build Spikes from a table in which each row is one spike.

    Raise NeedsOption if another column, such as a shank, would divide the units further.
    """
    (time,), whose = table.having("time"), table.having("unit")
    names |= {i: in_one_spelling(names[i]) for i in whose if names[i].values.dtype.kind == "U"}
    units = joined([names[i] for i in whose] or [coded(np.ones(len(times), int))])
    for i in table.rivals:
        if (count := len(joined([units, names[i]]).values)) > len(units.values):
            keys = [table.titles.get(j, j) for j in (i, whose[0])]
            raise NeedsOption(
                f"{table.name} has {len(units.values):,} units by {table.title(whose[0])!r}, but "
                f"{count:,} with {table.title(i)!r} too. Set `unit={keys}` if it takes both to "
                "name a unit. If one does, give that one alone."
            )
    unit = "s" if time in table.worded else table.units.get(time, "")
    ids, rate = tuple(map(str, units.values.tolist())), trains.stated_rate(unit, table.title(time))
    by = {table.roles[i]: column for i, column in names.items()}
    spikes = Spikes(table.name, times, units.codes, ids, rate)
    return replace(spikes, trials=by.get("trial"), stimuli=by.get("stimulus"))
