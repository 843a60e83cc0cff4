"""Where arrays live, and the kernels that work on them. `devices.py` chooses one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import Kernels

DATA_SHARE = 0.5  # of a card's free memory. The rest is for the model and its steps.


@dataclass(frozen=True)
class Backend:
    kernels: Kernels
    name: str
    reason: str

    @property
    def xp(self) -> Any:
        return self.kernels.xp

    @property
    def formulas(self) -> Kernels:
        """The generic path, for looking at a model: it never waits for a compile."""
        return Kernels(self.xp)

    def to_device(self, array: Any, dtype: type = np.float32) -> Array:
        on_host: np.ndarray = np.ascontiguousarray(array, dtype=dtype)
        if self.xp is np:
            return on_host
        # CuPy's `asarray` would stage it in pinned memory, which is never given back.
        result = self.xp.empty(on_host.shape, dtype=dtype)
        result.set(on_host)
        return result

    def stored(self, examples: np.ndarray) -> Array:
        """`examples` on the device if they fit. Otherwise they stay on the host."""
        examples = np.ascontiguousarray(examples, dtype=np.float32)
        if self.xp is not np and examples.nbytes <= DATA_SHARE * self._free_bytes():
            with suppress(MemoryError):  # another process has just taken the room
                return self.to_device(examples)
        return examples

    def in_pieces(self, examples: Array, rows: int) -> Iterator[Array]:
        """Stored `examples` on the device, that many rows at a time."""
        for first in range(0, len(examples), rows):
            piece = examples[first : first + rows]
            yield self.to_device(piece) if isinstance(piece, np.ndarray) else piece

    def _free_bytes(self) -> int:
        pool = self.xp.get_default_memory_pool()
        free = int(self.xp.cuda.runtime.memGetInfo()[0] + pool.free_bytes())
        return min(free, pool.get_limit() - pool.used_bytes()) if pool.get_limit() else free

    def to_host(self, array: Array) -> np.ndarray:
        """A NumPy copy that training will not touch."""
        return np.array(array) if self.xp is np else array.get()


FORMULAS = Backend(Kernels(np), "NumPy", "it has no fast kernels here")
