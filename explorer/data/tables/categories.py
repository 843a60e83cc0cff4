"""A column of a few repeated words becomes a feature for each word, such as "region=north"."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.errors import DataError
from explorer.data.layout import CATEGORY, LEFT_OUT
from explorer.data.spikes.trains import Coded
from explorer.data.tables.cells import MISSING_LABELS, Cell, text_of
from explorer.data.tables.table import Table

FEW_WORDS, MOST_WORDS = 30, 500  # in a column that is taken for a category, and that is named one
_ENOUGH_ROWS = 20  # in fewer, a category's words need not come again


def looks_like_category(cells: Sequence[Cell]) -> bool:
    """Return whether a column's first cells are a few words that come again."""
    words = {text_of(cell).casefold() for cell in cells}
    if len(cells) < _ENOUGH_ROWS:
        return all(word.count(" ") < 2 for word in words)
    return len(words) <= min(FEW_WORDS, len(cells) / 2)


def in_one_spelling(column: Coded) -> Coded:
    """Return the column with words that differ only in case merged into the commonest form."""
    counts = np.bincount(column.codes, minlength=len(column.values))
    usual: dict[str, str] = {}
    for word, _ in Counter(dict(zip(column.values.tolist(), counts, strict=True))).most_common():
        usual.setdefault(word.casefold(), word)
    values, codes = np.unique([usual[w.casefold()] for w in column.values], return_inverse=True)
    return Coded(values, codes[column.codes])


def with_categories(
    dataset: Dataset, table: Table, columns: Mapping[int, Coded], named: Sequence[int]
) -> Dataset:
    """Return the data with each category's features in its column's place. A gap is NaN in all.

    A column that turns out to have too many words is left out, unless the user has `named` it.
    """
    numeric = {int(i): place for place, i in enumerate(table.features)}
    blocks: list[np.ndarray] = []
    names: list[str] = []
    categories = {}
    for i in sorted([*numeric, *table.having(CATEGORY)]):
        if i in numeric:
            blocks.append(dataset.examples[:, [numeric[i]]])
            names.append(table.feature_name(i))
            continue
        words, codes = in_one_spelling(Coded(columns[i].values.astype(str), columns[i].codes))
        known = np.flatnonzero(~np.isin(words, MISSING_LABELS))
        if i in named and not 0 < len(known) <= MOST_WORDS:
            raise DataError(
                f"{table.name} has {len(known):,} different values in {table.title(i)!r}, and a "
                f"category may have from 1 to {MOST_WORDS}. Leave it out with `ignore=`."
            )
        if i not in named and len(known) > 2 * FEW_WORDS:
            table.give(LEFT_OUT, [i])
            continue
        block = (codes[:, None] == known).astype(np.float32)
        block[~block.any(axis=1)] = np.nan
        categories[table.feature_name(i)] = slice(len(names), len(names) + len(known))
        names += [f"{table.feature_name(i)}={word}" for word in words[known]]
        blocks.append(block)
    if not blocks:
        raise DataError(f"{table.name} has no column of numbers to learn from.")
    return replace(
        dataset, examples=np.hstack(blocks), feature_names=tuple(names), categories=categories
    )
