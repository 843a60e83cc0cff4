"""Loops compiled by Numba for `CpuKernels`. All release the GIL.

Importing this package compiles those that train an RBM, or loads them from Numba's cache. The
others are compiled when their own modules are imported.
"""

from explorer.engine.kernels.compiled import elementwise, nonzeros, product, ranking

__all__ = ["elementwise", "nonzeros", "product", "ranking"]
