"""Tells whether some examples are the ones that a saved model was trained on."""

import hashlib
import zlib

import numpy as np

_CHUNK_VALUES = 1 << 20


def fingerprint(examples: np.ndarray) -> str:
    """A digest of every value, as float32. A model file keeps it as `details["data"]`."""
    digest = hashlib.sha256(str(examples.shape).encode())
    rows = max(1, _CHUNK_VALUES // examples.shape[1])
    for start in range(0, len(examples), rows):
        digest.update(np.ascontiguousarray(examples[start : start + rows], np.float32).data)
    return digest.hexdigest()


def is_fingerprint_of(saved: object, examples: np.ndarray) -> bool:
    """Whether `saved` was made from `examples`.

    A whole number is what version 1 files hold. It covers only a thousand evenly spaced rows.
    """
    if isinstance(saved, int):
        sample = examples[:: 1 + len(examples) // 1000].astype(np.float32)
        return saved == zlib.crc32(sample.tobytes(), len(examples))
    return saved == fingerprint(examples)
