"""Where arrays live, and the kernels that work on them. `devices.py` chooses one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import Kernels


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

    def to_device(self, array: Any) -> Array:
        return self.xp.asarray(np.ascontiguousarray(array, dtype=np.float32))

    def to_host(self, array: Array) -> np.ndarray:
        """A NumPy copy that training will not touch."""
        return np.array(array) if self.xp is np else array.get()


FORMULAS = Backend(Kernels(np), "NumPy", "it has no fast kernels here")
