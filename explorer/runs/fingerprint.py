"""Tells whether some examples are the ones that a saved model was trained on."""

import hashlib
import zlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.preprocessing import chunks

_SPARSE = "sparse-"


@dataclass(frozen=True)
class Origin:
    """What a model remembers of its data. Files of formats 1 and 2 may lack either part."""

    digest: str | int | None = None
    columns: tuple[str, ...] | None = None

    @classmethod
    def of(cls, data: Any) -> Self:
        """Of a `Dataset`, an array or a CSR matrix."""
        if isinstance(data, Dataset):
            return cls.parsed(fingerprint(data.examples), data.feature_names)
        return cls(fingerprint(data))

    @classmethod
    def parsed(cls, digest: Any = None, columns: Any = None) -> Self:
        return cls(digest, None if columns is None else tuple(map(str, columns)))


def fingerprint(examples: Any) -> str:
    """A digest of every value, as float32."""
    if hasattr(examples, "toarray"):
        return _fingerprint_of_nonzeros(examples)
    digest = hashlib.sha256(str(examples.shape).encode())
    for chunk in chunks(examples):
        digest.update(np.ascontiguousarray(chunk, np.float32).data)
    return digest.hexdigest()


def _fingerprint_of_nonzeros(examples: Any) -> str:
    """The same for a CSR matrix as for its dense copy, which may be too large to go through."""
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
    """Whether `saved` was made from `examples`.

    A whole number is what version 1 files hold. It covers only a thousand evenly spaced rows.
    """
    if isinstance(saved, int):
        sample = examples[:: 1 + len(examples) // 1000].astype(np.float32)
        return saved == zlib.crc32(sample.tobytes(), len(examples))
    is_sparse = str(saved).startswith(_SPARSE)
    return saved == (_fingerprint_of_nonzeros if is_sparse else fingerprint)(examples)
