"""Works out from a table's first rows what each column is for."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from explorer.data.dataset import DataError, ReadOptions
from explorer.data.errors import listed
from explorer.data.spikes.binning import needs_width
from explorer.data.spikes.trains import is_uneven, is_whole, names_time, names_unit
from explorer.data.tables.cells import (
    Cell,
    any_number,
    is_blank,
    is_missing,
    is_text,
    position_in,
    text_of,
)
from explorer.data.tables.header import INDEX_NAMES, LABEL_NAMES, SURE_COUNT, counts_up

REMARK_NAMES = ("remark", "remarks", "note", "notes", "comment", "comments", "description")
_SOURCE_NAMES = ("channel", "ch", "electrode")  # units, if the times are uneven
_COUNT_NAMES = ("count", "counts", "n_spikes", "spike_count", "rate")
# A number that is written with its unit or brackets. Leaving these out would lose a feature.
_QUANTITY = re.compile(r"[-−+(\[$€£<>~'=\"]*\s?[0-9.,]*[0-9](?:[%$€£)\]\"-]*| ?\D{1,4})")


@dataclass
class Columns:
    names: list[str]
    features: list[int]
    empty: list[int]  # margins beside the table
    label: int | None = None
    index: int | None = None
    are_spikes: bool = False  # then the one feature is the time, and the label is the unit
    notes: list[str] = field(default_factory=list)

    def leave_out(self, positions: list[int]) -> None:
        self.features = sorted(set(self.features) - set(positions))

    def listed(self, positions: list[int]) -> str:
        return listed(self.names[i] for i in positions)


def choose_columns(
    name: str, header: list[Cell] | None, body: list[list[Cell]], options: ReadOptions
) -> Columns:
    lengths = Counter(map(len, body))
    width = max(lengths) if options.bin_width else lengths.most_common(1)[0][0]
    titles = [text_of(cell) for cell in header or []]
    cells = [
        [row[i] if i < len(row) else "" for row in body] for i in range(max(width, len(titles)))
    ]
    if titles and len(titles) == width - 1 and not all(map(is_blank, cells[-1])):
        if not _could_name_rows(cells[0]):
            raise DataError(
                f"{name}'s header has {len(titles)} names, but its rows have {width} values. "
                "Name every column, or remove that row."
            )
        titles.insert(0, "")  # R leaves the row names' column out of the header
    titles += [""] * (len(cells) - len(titles))
    names = [title or f"column {i + 1}" for i, title in enumerate(titles)]

    used = [i for i, title in enumerate(titles) if title or not all(map(is_blank, cells[i]))]
    columns = Columns(names, used, sorted(set(range(len(names))) - set(used)))
    columns.leave_out([_find(name, names, column) for column in options.ignore])
    if options.label is not None and not isinstance(options.label, bool):
        columns.label = _find(name, names, options.label)
    if _choose_spikes(name, columns, titles, cells, options):
        return columns

    if options.label is None or options.label is True:
        named = [i for i in columns.features if titles[i].lower() in LABEL_NAMES]
        if len(named) > 1:
            raise DataError(
                f"{name} has several columns that could be the label: {columns.listed(named)}. "
                "Choose one with the label option, and leave out the others with ignore."
            )
        columns.label = named[0] if named else None
    columns.leave_out([] if columns.label is None else [columns.label])

    first = used[0]
    if first in columns.features:
        found = _is_index(titles[first].lower() if header else None, cells[first]) and len(used) > 1
        if found if options.index is None else options.index:
            columns.index = first
            columns.leave_out([first])
            columns.notes.append(
                f"{names[first]!r} numbers or names the rows, so it is not a feature."
            )
    if options.index is not False:
        _leave_out_times(columns, titles, cells)
    _place_text(name, columns, cells, options)
    if columns.label is not None:
        columns.notes.append(f"{names[columns.label]!r} is the label.")
    if not columns.features:
        raise DataError(f"{name} has no column of numbers besides its label and index.")
    return columns


def _numbers(cells: list[Cell]) -> np.ndarray:
    """With NaN for whatever is not a number."""
    return np.array([any_number(cell) for cell in cells], dtype=float)


def _choose_spikes(
    name: str, columns: Columns, titles: list[str], cells: list[list[Cell]], options: ReadOptions
) -> bool:
    """Whether each row is one spike. If so, keep only its time and its unit."""
    is_asked = bool(options.bin_width)
    if options.bin_width is False or (columns.label is not None and not is_asked):
        return False
    named = [i for i in columns.features if titles[i]]
    clocks = [i for i in named if names_time(titles[i]) and not _is_worded(cells[i])]
    if not clocks:
        return False
    time = min(clocks, key=lambda i: "time" not in titles[i].lower())
    others = [i for i in named if i not in clocks]
    is_irregular = is_uneven(np.diff(np.sort(_numbers(cells[time]))))
    units = (
        [i for i in others if names_unit(titles[i])] if columns.label is None else [columns.label]
    )
    if not units and is_irregular:
        units = [i for i in others if titles[i].lower() in _SOURCE_NAMES]
    if not units and len(others) == 1 and (is_irregular or titles[others[0]].lower() == "id"):
        units = [i for i in others if _is_worded(cells[i]) or is_whole(_numbers(cells[i]))]
    if not units and (others or not is_irregular or len(clocks) > 1):
        return False
    if not is_asked:
        # "neuron, spikes, width" describes neurons: each comes once.
        repeats = units and len(set(cells[units[0]])) < len(cells[time])
        is_plain = len(others) == 1 and titles[time].lower() not in ("spikes", "sample")
        if (repeats and "time" in titles[time].lower()) or (units and is_plain):
            raise needs_width(name)
        if repeats and is_irregular and not is_whole(_numbers(cells[time])):
            raise needs_width(name)
        return False
    if counts := [i for i in others if titles[i].lower() in _COUNT_NAMES]:
        raise DataError(
            f"{name} has a column {columns.listed(counts)}, so its rows may not be single spikes. "
            "If they are, leave it out with ignore. If not, give each unit a column of counts."
        )
    if trials := [i for i in others if titles[i].lower().startswith("trial") and i not in units]:
        raise DataError(
            f"{name} has a column {columns.listed(trials)}. If its times start again in each "
            "trial, add each trial's start to them. If they do not, leave it out with ignore."
        )
    unit = min(units, key=lambda i: "template" in titles[i].lower(), default=None)
    whose = "all are of one unit" if unit is None else f"{titles[unit]!r} is its unit"
    columns.notes.append(f"Each row is a spike: {titles[time]!r} is its time, and {whose}.")
    if unused := [i for i in named if i not in (time, unit)]:
        columns.notes.append(f"Other columns were left out: {columns.listed(unused)}.")
    columns.features, columns.label, columns.are_spikes = [time], unit, True
    return True


def _leave_out_times(columns: Columns, titles: list[str], cells: list[list[Cell]]) -> None:
    for i in [i for i in columns.features if titles[i] and names_time(titles[i])]:
        steps = np.diff(_numbers(cells[i]))
        if len(steps) > 1 and (steps >= 0).all() and steps.any() and len(columns.features) > 1:
            columns.leave_out([i])
            columns.index = i if columns.index is None else columns.index
            columns.notes.append(
                f"{titles[i]!r} times the rows, so it is not a feature. To keep it, set "
                "index=False (--no-index)."
            )


def _place_text(name: str, columns: Columns, cells: list[list[Cell]], options: ReadOptions) -> None:
    """A lone column of words is the label. Beside a label, words are remarks."""
    titled = [i for i in columns.features if columns.names[i].lower() in REMARK_NAMES]
    worded = [i for i in columns.features if _is_worded(cells[i])]
    remarks = [i for i in titled if any(map(is_blank, cells[i])) and not _is_numeric(cells[i])]
    worded = [i for i in worded if i not in remarks]
    if columns.label is None and options.label is None:
        choices = worded if len(worded) == 1 else [i for i in worded if i not in titled]
        if len(choices) == 1 and not _is_measured(cells[choices[0]]):
            columns.label = choices[0]
            columns.leave_out(choices)
            worded.remove(columns.label)
    if columns.label is not None:
        remarks += [i for i in worded if not _has_quantities(cells[i])]
    if worded := [i for i in worded if i not in remarks]:
        example = next(text_of(cell) for cell in cells[worded[0]] if is_text(cell))
        raise DataError(
            f"{name} has text where numbers are needed, in {columns.listed(worded)}, such as "
            f"{example[:40]!r}. Write plain numbers, make a column the label with the label "
            "option, or leave it out with ignore."
        )
    if remarks:
        columns.leave_out(remarks)
        columns.notes.append(f"Columns of text were left out: {columns.listed(sorted(remarks))}.")


def _is_numeric(cells: list[Cell]) -> bool:
    return 2 * np.isfinite(_numbers(cells)).sum() > len(cells)


def _has_quantities(cells: list[Cell]) -> bool:
    texts = [text_of(cell) for cell in cells if is_text(cell)]
    return 2 * sum(bool(_QUANTITY.fullmatch(text)) for text in texts) > len(texts)


def _is_measured(cells: list[Cell]) -> bool:
    """Doses such as "5 mg" repeat, and are labels. Names such as "2b" have no sign or space."""
    are_names = all(text_of(cell).isalnum() for cell in cells)
    return _has_quantities(cells) and not are_names and 3 * len(set(cells)) > len(cells)


def _could_name_rows(cells: list[Cell]) -> bool:
    return len(set(cells)) == len(cells) and (_is_worded(cells) or is_whole(_numbers(cells)))


def _is_worded(cells: list[Cell]) -> bool:
    return any(map(is_text, cells)) and all(is_text(cell) or is_missing(cell) for cell in cells)


def _is_index(title: str | None, cells: list[Cell]) -> bool:
    if title == "" or title in INDEX_NAMES:
        return True
    if _is_worded(cells):
        return len(set(cells)) == len(cells) and not _is_measured(cells)
    return len(cells) >= SURE_COUNT and counts_up(cells, (0, 1))


def _find(name: str, names: list[str], column: str | int) -> int:
    if isinstance(column, int) and -len(names) <= column < len(names):
        return column % len(names)
    for spelling in str, str.lower:
        spelt = [spelling(each) for each in names]
        if (wanted := spelling(text_of(column))) in spelt:
            return spelt.index(wanted)
    if isinstance(column, str) and (position := position_in(column)) is not None:
        return _find(name, names, position)
    raise DataError(
        f"{name} has no column {column!r}. Its columns are {listed(names)}, at positions 0 to "
        f"{len(names) - 1}."
    )
