"""Loops compiled by Numba for `CpuKernels`. All release the GIL.

Importing this package compiles them, or loads them from Numba's cache.
"""

from explorer.engine.kernels.compiled import elementwise, nonzeros, product, ranking, softplus

__all__ = ["elementwise", "nonzeros", "product", "ranking", "softplus"]
