"""Gives each column of a table its role: as the options say, or else as its name and cells do."""

import math
import re

import numpy as np

from explorer.data.errors import DataError, NeedsOption
from explorer.data.images.shapes import picture_side
from explorer.data.layout import CATEGORY, LEFT_OUT, ROLE_OPTIONS, ROW_NAMES
from explorer.data.options import ReadOptions
from explorer.data.spikes.trains import is_whole, names_time, names_unit
from explorer.data.tables.categories import looks_like_category
from explorer.data.tables.cells import Cell, is_blank, is_text, text_of
from explorer.data.tables.header import INDEX_NAMES, LABEL_NAMES, SURE_COUNT, counts_up
from explorer.data.tables.spike_roles import find_events, find_trains
from explorer.data.tables.table import HEAD_ROWS, Table

_ENOUGH_ROWS = 20  # to tell classes from measurements
_LABEL = "|".join(LABEL_NAMES)
_ID = re.compile(r".*[a-z]I[dD]|(?i:.*[\W_]id|id[\W_]\D+|(patient|subject|sample|animal|user)id)")
# A number that is written with its unit or brackets. Leaving these out would lose a feature.
_QUANTITY = re.compile(r"[-−+(\[$€£<>~'=\"]*\s?[0-9.,]*[0-9](?:[%$€£)\]\"-]*| ?\D{1,4})")
_PACKED = re.compile(r"\[? ?(?:[-+.\de]+[ ,;|]+){7,}[-+.\de]+ ?\]?")


def choose_roles(table: Table, options: ReadOptions) -> None:
    """Set the role of each of a table's columns, from the options and then from the cells.

    Raise NeedsOption where a role is ambiguous, and DataError if no column is left to learn from.
    """
    _apply_role_options(table, options)
    first = min(set(range(min(table.width, 1000))) - set(table.margins), default=0)
    is_saved = table.titles and table.titles.get(first, "").lower() in ("", "index", "unnamed: 0")
    if first not in table.roles and (options.index or (is_saved and options.index is None)):
        table.give(ROW_NAMES, [first][: len(table.features) - 1])
    if find_events(table, options):
        table.give(LEFT_OUT, table.having(ROW_NAMES))
        return
    if options.label is None:
        named = table.titled(_LABEL) or table.titled(rf"({_LABEL})[\W_]?id")
        if len(named) > 1:
            raise NeedsOption(
                f"{table.name} has several columns that could be the label: {table.listed(named)}. "
                "Choose one with `label=`, and leave out the others with `ignore=`."
            )
        table.give("label", named)
    if options.index is not False:
        _find_row_names(table, first)
    _place_words(table, options)
    if len(table.features):
        find_trains(table, options)
    if table.trains != "row":
        table.give(LEFT_OUT, [table.find(column) for column in table.unwanted])
        table.by_position, table.unwanted = [], []
    if table.trains or options.transpose:  # then a row is no example, and has no categories
        table.give(LEFT_OUT, table.having(CATEGORY))
    if not (len(table.features) or table.having(CATEGORY)):
        raise DataError(f"{table.name} has no column of numbers to learn from.")
    if not (table.having("label") or options.transpose or options.bin_width):
        _ask_about_classes(table, options)


def _apply_role_options(table: Table, options: ReadOptions) -> None:
    """Give columns the roles that the options name, refusing two options for one column.

    An entry of `ignore` that is not taken for a column goes to `table.unwanted`: it may be a unit.
    """
    for role in ROLE_OPTIONS:
        for i in map(table.find, options.names(role)):
            is_label_explained = table.roles.get(i) == "label" and role in ("unit", "stimulus")
            if table.roles.get(i) in ROLE_OPTIONS and not is_label_explained:
                raise DataError(f"`{table.roles[i]}` and `{role}` both name {table.title(i)!r}.")
            table.roles.pop(i, None)  # so that the roles keep the order that they were given in
            table.roles[i] = role
    for column in options.ignore:
        at = table.named(column)
        if at is None and (at := table.numbered(column)) is not None:
            is_needed = names_time(table.title(at)) or names_unit(table.title(at))
            is_needed = is_needed or at in table.roles or table.width <= 2 or bool(options.unit)
            at = None if options.wants_spikes and is_needed else at  # then it is a unit's id
            table.by_position += [] if at is None else [at]
        if at is None:
            table.unwanted.append(column)
        else:
            table.roles.setdefault(at, LEFT_OUT)
    for i in map(table.find, options.categories):
        table.roles.setdefault(i, CATEGORY)


def _find_row_names(table: Table, first: int) -> None:
    """Set aside ids, rising times, and a first column that names or counts the rows.

    The first such column gives the row names, unless another already does.
    """
    cells = table.cells(first)
    if first in table.worded:
        is_index = len(set(cells)) == len(cells) and not _is_measured(cells)
    else:
        is_index = len(cells) >= SURE_COUNT and counts_up(cells, (0, 1))
    is_index = is_index or table.title(first).lower() in INDEX_NAMES
    found = [first] if is_index and first not in table.roles else []
    for i, title in table.free_titles().items():
        steps = np.diff(table.numbers[:, i]) if names_time(title) else np.empty(0)
        is_clock = len(steps) > 1 and (steps >= 0).all() and steps.any()
        is_id = (title == "id" or _ID.fullmatch(table.titles[i])) and i not in table.worded
        found += [i] if (is_clock or is_id) and i not in found else []
    table.give(LEFT_OUT, found := found[: len(table.features) - 1])
    table.give(ROW_NAMES, table.having(ROW_NAMES) or found[:1])


def _place_words(table: Table, options: ReadOptions) -> None:
    """Give each column of words a role, or raise NeedsOption if one fits none.

    A lone column of words is the label. Other words are categories, or else remarks to leave out.
    """
    titled = table.titled("remarks?|notes?|comments?|description")
    is_sparse = {i: 2 * np.isfinite(table.numbers[:, i]).sum() <= len(table.rows) for i in titled}
    table.give(LEFT_OUT, [i for i in titled if is_sparse[i] and any(map(is_blank, table.cells(i)))])
    worded = sorted(table.worded - table.roles.keys())
    for i in worded + [i for i in table.having(ROW_NAMES) if not options.index]:
        if _PACKED.fullmatch(text_of(table.cells(i)[0])):
            raise DataError(
                f"{table.name} has many numbers in each cell of {table.title(i)!r}. Give each its "
                "own column, or leave them out with `ignore=`."
            )
    if options.label is None and not table.having("label"):
        choices = worded if len(worded) == 1 else [i for i in worded if i not in titled]
        if len(choices) == 1 and not _is_measured(table.cells(choices[0])):
            _ask_which_is_the_label(table, choices, _numbered_classes(table))
            table.give("label", choices)
        elif all(
            looks_like_category(_column(table, i)) and not _has_quantities(table.cells(i))
            for i in choices
        ):
            _ask_which_is_the_label(table, choices, [])
    # Beside pixels or a recording's bins, a category would be out of place.
    is_a_table = not (options.image_shape or options.bin_width or _are_pixels(table))
    for i in worded if is_a_table and (table.having("label") or options.label is False) else ():
        is_plain = i not in table.roles and i not in titled and not _has_quantities(table.cells(i))
        table.give(CATEGORY, [i] * (is_plain and looks_like_category(_column(table, i))))
    if table.having("label"):
        spare = (i for i in worded if i not in table.roles)
        table.give(LEFT_OUT, [i for i in spare if not _has_quantities(table.cells(i))])
    if worded := [i for i in worded if i not in table.roles]:
        example = next(text_of(cell) for cell in table.cells(worded[0]) if is_text(cell))
        raise NeedsOption(
            f"{table.name} has text where numbers are needed, in {table.listed(worded)}, such as "
            f"{example[:40]!r}. Write plain numbers, choose the label with `label=`, or leave "
            "columns out with `ignore=`."
        )


def _column(table: Table, position: int) -> list[Cell]:
    """Return a column's cells in all the sampled rows, where `Table.cells` gives only the first."""
    return [row[position] for row in table.rows]


def _are_pixels(table: Table) -> bool:
    """Return whether the columns of numbers would fill a square image of at least 8×8."""
    numeric = [i for i in table.features.tolist() if i not in table.worded]
    return len(numeric) >= 64 and math.isqrt(len(numeric)) ** 2 == len(numeric)


def _numbered_classes(table: Table) -> list[int]:
    """Return the columns of numbers that could be a label, if they stand out among the others.

    Such a column has two whole values, or is the last and has a few.
    """
    numeric = [i for i in table.features.tolist() if i not in table.worded]
    if len(table.rows) < _ENOUGH_ROWS or _are_pixels(table):
        return []
    values = {
        i: np.unique(column[np.isfinite(column)]) for i in numeric for column in [table.values(i)]
    }
    few = [i for i in numeric if len(values[i]) <= 10 and is_whole(values[i])]
    if 2 * len(few) > len(numeric):
        return []
    return [i for i in few if len(values[i]) == 2 or i == table.width - 1]


def _ask_which_is_the_label(table: Table, worded: list[int], numbered: list[int]) -> None:
    """Raise NeedsOption if more than one column could be the label."""
    if len(candidates := [*worded, *numbered]) > 1:
        ways = ", ".join(f"`label={table.titles.get(i, i)!r}`" for i in candidates[:6])
        raise NeedsOption(
            f"{table.name} has several columns that could be the label: "
            f"{table.listed(candidates)}. Set {ways} or `label=False`. Any other column of a few "
            "words becomes features."
        )


def _has_quantities(cells: list[Cell]) -> bool:
    """Return whether most text cells are numbers with a unit or a symbol, such as "5 mg"."""
    texts = [text_of(cell) for cell in cells if is_text(cell)]
    return 2 * sum(bool(_QUANTITY.fullmatch(text)) for text in texts) > len(texts)


def _is_measured(cells: list[Cell]) -> bool:
    """Return whether the cells are measurements written with units, rather than labels or names.

    Doses such as "5 mg" repeat, and are labels. Names such as "2b" have no sign or space.
    """
    are_names = all(text_of(cell).isalnum() for cell in cells)
    return _has_quantities(cells) and not are_names and 3 * len(set(cells)) > len(cells)


def _ask_about_classes(table: Table, options: ReadOptions) -> None:
    """Refuse to train on a first or last column of classes, beside pixels or measurements."""
    features = table.features
    others = len(features) - 1
    is_square = others >= 64 and any(n * math.isqrt(others // n) ** 2 == others for n in (1, 3))
    is_bare = not table.titles and "Separator" in table.facts and len(table.rows) >= _ENOUGH_ROWS
    if options.label is False or not (is_square or (is_bare and others > 1)):
        return
    sample = table.numbers[:: 1 + len(table.rows) // 200][:, features].astype(float)
    sample = sample[np.isfinite(sample).all(axis=1)]
    least = 1 if len(table.rows) >= HEAD_ROWS else 2  # sorted rows may show one class at first
    for end in 0, -1:
        column, rest, at = sample[:, end], np.delete(sample, end, axis=1), int(features[end])
        if not (is_whole(column) and least <= len(set(column)) <= 100):
            continue
        are_few = len(set(column)) <= min(20, len(column) / 2)
        are_others_varied = min(len(set(each)) for each in rest.T) > 4 * len(set(column)) > 4
        is_apart = are_few and (are_others_varied or np.mean(list(map(is_whole, rest.T))) < 0.25)
        is_unlike = not is_whole(rest) or rest.max() > 2 * column.max() + 20
        if is_apart or (is_square and (is_unlike or picture_side(rest))):
            raise NeedsOption(
                f"{table.name} has what may be classes in {table.title(at)!r}. Set `label={at}` to "
                "keep them apart, or `label=False` to learn from every column."
            )
