"""What a model remembers of its data: how to recognise it, and how to fit new data to it."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.errors import DataError, listed
from explorer.data.options import ReadOptions
from explorer.data.preprocessing import chunks

_SPARSE = "sparse-"


@dataclass(frozen=True)
class Origin:
    """What a model remembers of its data. An older file lacks some or all of it."""

    digest: str | int | None = None
    columns: tuple[str, ...] | None = None
    name: str | None = None  # of the file, without its folder
    options: dict[str, Any] | None = None  # with which it was read
    fills: tuple[float, ...] | None = None  # each feature's value for a gap

    @classmethod
    def of(cls, data: Any) -> Self:
        """Return the origin of a `Dataset`, an array or a CSR matrix.

        A bare array or matrix gives only a digest.
        """
        if not isinstance(data, Dataset):
            return cls(fingerprint(data))
        options = {n: value for n, value in data.options.chosen().items() if n != "folder"}
        name = data.name if data.source else None
        return cls.parsed(fingerprint(data.examples), data.feature_names, name, options, data.fills)

    @classmethod
    def parsed(
        cls,
        digest: Any = None,
        columns: Any = None,
        name: Any = None,
        options: Any = None,
        fills: Any = None,
    ) -> Self:
        """Return an origin with plain values, from a file's JSON or from arrays."""
        return cls(
            digest,
            None if columns is None else tuple(map(str, columns)),
            None if name is None else str(name),
            ReadOptions.from_json(options).chosen() if options else None,
            None if fills is None else tuple(map(float, fills)),
        )

    def followed_by(self, later: "Origin") -> "Origin":
        """Return the origin of a model that goes on to train on the data that `later` describes.

        The model keeps its first values for gaps, and keeps its column names if `later` has none.
        """
        return replace(
            later, columns=later.columns or self.columns, fills=self.fills or later.fills
        )

    def fitted(self, data: Dataset, takes_any_order: bool = False) -> Dataset:
        """Return the data in this model's columns, with its gaps filled as the model's were.

        A category may have words that the model lacks, and lack some that it has. With
        `takes_any_order`, other columns may also be moved or left out.
        """
        if self.columns and data.feature_names and data.feature_names != self.columns:
            data = _in_columns(data, self.columns, takes_any_order)
        if self.fills and data.gaps and len(self.fills) == data.examples.shape[1]:
            examples, fills = data.examples.copy(), np.array(self.fills)
            examples[data.gaps] = fills[data.gaps[1]]
            data = replace(data, examples=examples, fills=fills)
        return data


def other_columns(known: Sequence[str], given: Sequence[str]) -> DataError:
    """Return the error to raise for data whose columns are not the model's."""
    return DataError(
        f"The model was fitted on the columns {listed(known)}, in that order, but these are "
        f"{listed(given)}."
    )


def _in_columns(data: Dataset, columns: tuple[str, ...], takes_any_order: bool) -> Dataset:
    """Return the data with exactly the named features, or raise a DataError if one is missing.

    Numeric columns that are extra or out of order are refused too, unless `takes_any_order`.
    """
    names = data.feature_names or ()
    numeric = {name: i for i, name in enumerate(names) if data.column_of(i) not in data.categories}
    is_gap = np.zeros(data.examples.shape, bool)
    is_gap[data.gaps or np.s_[:0]] = True
    values, gaps, categories = [], [], dict[str, slice]()
    for position, name in enumerate(columns):
        if name in numeric:
            values.append(data.examples[:, numeric[name]])
            gaps.append(is_gap[:, numeric[name]])
        elif found := _word_feature(data, name):
            category, has_word = found
            values.append(has_word)
            gaps.append(is_gap[:, data.categories.get(category, slice(0))].sum(axis=1) > 0)
            first = categories.get(category, slice(position, None)).start
            categories[category] = slice(first, position + 1)
        else:
            raise other_columns(columns, names)
    if not takes_any_order and [name for name in columns if name in numeric] != list(numeric):
        raise other_columns(columns, names)
    return replace(
        data,
        examples=np.column_stack(values).astype(np.result_type(data.examples.dtype, np.float32)),
        feature_names=columns,
        categories=categories,
        fills=None,
        gaps=np.column_stack(gaps).nonzero() if data.gaps else None,
        truth=None,
    )


def _word_feature(data: Dataset, name: str) -> tuple[str, np.ndarray] | None:
    """Return the category of a feature such as "region=north", and which rows have that word."""
    names = [each.casefold() for each in data.feature_names or ()]
    for category in data.categories:
        if name.startswith(f"{category}="):
            if name.casefold() in names:
                return category, data.examples[:, names.index(name.casefold())]
            return category, np.zeros(len(data.examples), bool)
    # In new data with no label, the only column of words has been taken for one.
    if data.labels is not None and data.label_name and name.startswith(f"{data.label_name}="):
        word = name.removeprefix(f"{data.label_name}=").casefold()
        return data.label_name, np.array([str(each).casefold() == word for each in data.labels])
    return None


def fingerprint(examples: Any) -> str:
    """Return a SHA-256 digest of the examples' shape and of every value, as float32."""
    if hasattr(examples, "toarray"):
        return _fingerprint_of_nonzeros(examples)
    digest = hashlib.sha256(str(examples.shape).encode())
    for chunk in chunks(examples):
        digest.update(np.ascontiguousarray(chunk, np.float32).data)
    return digest.hexdigest()


def _fingerprint_of_nonzeros(examples: Any) -> str:
    """Return a digest of the examples' shape, and of their non-zero values and positions.

    A CSR matrix gets the same digest as its dense copy, which may be too large to go through.
    """
    if hasattr(examples, "toarray"):
        matrix = examples.astype(np.float32)  # a copy, which can be tidied
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        places, values = matrix.nonzero(), matrix.data
    else:
        places = examples.nonzero()
        values = examples[places]
    digest = hashlib.sha256(str(examples.shape).encode())
    for array, kind in (places[0], np.int64), (places[1], np.int64), (values, np.float32):
        digest.update(np.ascontiguousarray(array, kind).data)
    return _SPARSE + digest.hexdigest()


def is_fingerprint_of(saved: object, examples: np.ndarray) -> bool:
    """Return whether the digest `saved` was made from `examples`.

    Version 1 files hold a whole number as their digest, which covers only a thousand evenly spaced
    rows.
    """
    if isinstance(saved, int):
        sample = examples[:: 1 + len(examples) // 1000].astype(np.float32)
        return saved == zlib.crc32(sample.tobytes(), len(examples))
    is_sparse = str(saved).startswith(_SPARSE)
    return saved == (_fingerprint_of_nonzeros if is_sparse else fingerprint)(examples)
