"""The quick way through a text table whose rows are all plain: NumPy's own parser."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from explorer.data.tables.cells import MISSING_LABELS, text_of
from explorer.data.tables.columns import Columns

BLOCK_CELLS = 500_000


@dataclass
class Body:
    """A table's numbers, in blocks of rows, and its label and index as codes for their texts."""

    blocks: list[np.ndarray] = field(default_factory=list)
    codes: dict[int, list[np.ndarray]] = field(default_factory=dict)
    texts: dict[int, list[str]] = field(default_factory=dict)


class Coder(dict[str, int]):
    """Numbers texts in the order that they are met."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]


def read_plain(
    lines: Iterable[str],
    separator: str,
    columns: Columns,
    keep: Callable[[np.ndarray], np.ndarray],
) -> Body | None:
    """None if any row needs more care. `keep` checks and packs each block of numbers."""
    width, lines = len(columns.names), iter(lines)
    named = [i for i in (columns.label, columns.index) if i is not None]
    coders = {i: Coder() for i in named + columns.empty}
    converters: dict[int | str, Callable[[str], int]] = dict.fromkeys(
        set(range(width)) - set(columns.features), _skipped
    )
    converters |= {i: coder.__getitem__ for i, coder in coders.items()}
    body = Body(codes={i: [] for i in named})
    while block := list(islice(lines, 1 + BLOCK_CELLS // width)):
        try:
            with warnings.catch_warnings(action="ignore"):  # about a block of blank lines
                values = np.loadtxt(
                    block,
                    delimiter=None if separator == " " else separator,
                    comments=None,
                    converters=converters,
                    ndmin=2,
                )
        except ValueError:
            return None
        if values.shape[1] != width or not np.isfinite(values).all():
            return None
        body.blocks.append(keep(values[:, columns.features]))
        for i in named:
            body.codes[i].append(values[:, i].astype(np.int32))

    for i, coder in coders.items():
        texts = body.texts[i] = [_unquoted(text) for text in coder]
        if any('"' in text for text in texts) or (i in columns.empty and any(texts)):
            return None
        if i == columns.label and not set(texts).isdisjoint(MISSING_LABELS):
            return None
    return body


def _unquoted(text: str) -> str:
    text = text.strip()
    return text_of(text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text)


def _skipped(text: str) -> int:
    if text.count('"') % 2:
        raise ValueError("a quoted cell holds a separator, or runs over lines")
    return 0
