"""The mathematics: arrays in, arrays out. Arrays are float32, examples × units."""

from typing import Any, TypeAlias

Array: TypeAlias = Any  # a NumPy or a CuPy array; the two share no static type
