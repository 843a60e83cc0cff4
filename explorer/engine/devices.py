"""Chooses between CuPy and NumPy. The only module that names CuPy."""

from functools import cache
from typing import Any

import numpy as np

from explorer.engine.backend import Backend
from explorer.engine.kernels.cpu import CpuKernels
from explorer.engine.kernels.cuda import checked_kernels
from explorer.engine.kernels.generic import Kernels
from explorer.errors import UserError

DEVICES = ("auto", "cpu", "gpu")


class DeviceError(RuntimeError):
    """A GPU was asked for and none works."""


def select_backend(device: str = "auto") -> Backend:
    if device not in DEVICES:
        raise UserError(f"device must be one of {', '.join(DEVICES)}, not {device!r}.")
    if device == "cpu":
        return Backend(CpuKernels(), "NumPy", "the CPU was asked for")
    best = _best_backend()
    if device == "gpu" and best.xp is np:
        raise DeviceError(
            f"A GPU was asked for, but {best.reason}. With an NVIDIA card and driver, install "
            "cupy-cuda12x or cupy-cuda13x. Otherwise use device 'auto' or 'cpu'."
        )
    return best


def is_device_lost(error: Exception) -> bool:
    """After an error of CUDA's own, its context cannot recover. Running out of memory is none."""
    return type(error).__module__.startswith("cupy_backends.")


@cache
def _best_backend() -> Backend:
    try:
        cupy, card = _working_cupy()
    except Exception as error:  # a missing driver or library raises many unrelated types
        absent = isinstance(error, ModuleNotFoundError) and error.name == "cupy"
        cause = str(error).strip().partition("\n")[0]
        reason = "CuPy is not installed" if absent else f"CuPy cannot use a GPU ({cause})"
        return Backend(CpuKernels(), "NumPy", reason)
    return Backend(checked_kernels(cupy), "CuPy", f"a GPU works: {card}")


def _working_cupy() -> tuple[Any, str]:
    import cupy

    if int(cupy.__version__.split(".")[0]) < 14:
        raise RuntimeError(f"version 14 or later is needed, not {cupy.__version__}")
    # The import succeeds with no driver, so try a real draw and a real product.
    draw = Kernels(cupy).uniform((2, 2), key=1)
    float((draw @ draw).sum())
    card = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())["name"]
    return cupy, card.decode()
