"""A strict stand-in for CuPy, on NumPy.

It offers only functions that CuPy has, never mixes with host arrays or another card's, and counts
each crossing between host and device. Its kernels are the real CUDA source, compiled as C++ and run
on threads.
"""

import ctypes
import operator
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

crossings = Counter()


@dataclass
class Card:
    """The card in use. The `device` fixture gives each test a new one."""

    number: int = 0
    free: int = 1 << 30  # as the driver reports it
    largest: int = 1 << 30  # the bytes of the largest array that can be made
    pool_limit: int = 0
    pinned: int = 0  # of the host's memory, which CuPy keeps after `asarray` has staged in it


card = Card()

FUNCTIONS = """allclose arange argsort ascontiguousarray cos cumsum divide dot einsum empty
empty_like exp full log logaddexp matmul maximum minimum multiply negative partition put_along_axis
searchsorted sqrt stack take_along_axis where zeros zeros_like""".split()  # noqa: SIM905
METHODS = ["astype", "copy", "max", "mean", "min", "ravel", "reshape", "sum", "take", "view"]
BINARY = ["add", "sub", "mul", "truediv", "mod", "pow", "matmul", "rshift", "xor", "or"]


def _unwrapped(value):
    if isinstance(value, DeviceArray):
        if value.card != card.number:
            raise ValueError("The device where the array resides is not the current device")
        return value.memory
    if isinstance(value, np.ndarray | list):
        raise TypeError(f"Unsupported type {type(value)}: CuPy takes no host arrays")
    return tuple(map(_unwrapped, value)) if isinstance(value, tuple) else value


def _on_device(function):
    def call(*args, **kwargs):
        result = function(*map(_unwrapped, args), **{k: _unwrapped(v) for k, v in kwargs.items()})
        return result if result is None else DeviceArray(np.asarray(result))

    return call


class DeviceArray:
    __array_ufunc__ = None

    def __init__(self, memory):
        if memory.nbytes > card.largest:
            raise MemoryError(f"Out of memory allocating {memory.nbytes:,} bytes")
        self.memory, self.card = memory, card.number

    def __reduce__(self):
        raise TypeError("Reading this pickle would open the device")

    def __array__(self, *args, **kwargs):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __getattr__(self, name):
        if name in ("shape", "size", "dtype", "ndim", "flags"):
            return getattr(self.memory, name)
        if name in METHODS:
            return lambda *args, **kwargs: _on_device(getattr(self.memory, name))(*args, **kwargs)
        raise AttributeError(name)

    @property
    def T(self):
        return DeviceArray(self.memory.T)

    def __len__(self):
        return len(self.memory)

    def get(self):
        crossings["to host"] += 1
        return self.memory.copy()

    def set(self, array):
        assert (type(array), array.shape, array.dtype) == (np.ndarray, self.shape, self.dtype)
        crossings["to device"] += 1
        self.memory[...] = array

    def __float__(self):
        return float(self.get())

    def __bool__(self):
        return bool(self.get())


for _name in [
    *BINARY,
    *(f"i{name}" for name in BINARY),
    "neg",
    "abs",
    "lt",
    "ge",
    "gt",
    "ne",
    "getitem",
    "setitem",
]:
    setattr(DeviceArray, f"__{_name}__", _on_device(getattr(operator, f"__{_name}__")))
for _name in BINARY:
    _forward = getattr(operator, f"__{_name}__")
    setattr(DeviceArray, f"__r{_name}__", _on_device(lambda a, b, forward=_forward: forward(b, a)))


def _asarray(array):
    if isinstance(array, DeviceArray):
        return array
    crossings["to device"] += 1
    card.pinned = max(card.pinned, array.nbytes)
    return DeviceArray(np.array(array))


_CUDA_ON_THREADS = r"""
#include <barrier>
#include <cmath>
#include <cstring>
#include <thread>
#include <vector>
#define __global__
#define __device__
#define __shared__ static
struct Index { unsigned x; };
thread_local Index threadIdx, blockIdx;
Index blockDim{3}, gridDim;
std::barrier together(3);
void __syncthreads() { together.arrive_and_wait(); }
unsigned __float_as_uint(float x) { unsigned bits; memcpy(&bits, &x, 4); return bits; }

template <class... A, size_t... I>
void call(void (*kernel)(A...), void** arguments, std::index_sequence<I...>) {
    kernel(*(A*)arguments[I]...);
}
template <class... A>
int launch(void (*kernel)(A...), unsigned blocks, void** arguments, int* sizes, int count) {
    if (std::vector<int>{(int)sizeof(A)...} != std::vector<int>(sizes, sizes + count)) return 1;
    gridDim.x = blocks;
    std::vector<std::jthread> threads;
    for (unsigned t = 0; t < blockDim.x; t++) threads.emplace_back([=] {
        for (unsigned b = 0; b < blocks; b++) {
            threadIdx.x = t, blockIdx.x = b;
            call(kernel, arguments, std::index_sequence_for<A...>{});
            __syncthreads();
        }
    });
    return 0;
}
"""


@cache
def _compiled(code):
    launchers = "".join(
        f'extern "C" int launch_{name}(unsigned b, void** a, int* s, '
        f"int n) {{ return launch({name}, b, a, s, n); }}\n"
        for name in re.findall(r"__global__ void (\w+)", code)
    )
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernels.so")
        command = [
            "g++",
            "-std=c++20",
            "-O1",
            "-shared",
            "-fPIC",
            "-pthread",
            "-xc++",
            "-",
            "-o",
            library,
        ]
        subprocess.run(command, input=_CUDA_ON_THREADS + code + launchers, text=True, check=True)
        return ctypes.CDLL(str(library))


def _raw_module(code):
    def get_function(name):
        def launch(grid, block, arguments):
            assert grid[0] >= 1
            assert 1 <= block[0] <= 1024
            values = [np.array(_kernel_argument(each)) for each in arguments]
            addresses = (ctypes.c_void_p * len(values))(*(each.ctypes.data for each in values))
            sizes = (ctypes.c_int * len(values))(*(each.itemsize for each in values))
            launcher = getattr(_compiled(code), f"launch_{name}")
            assert not launcher(grid[0], addresses, sizes, len(values)), (
                f"{name} takes other arguments"
            )

        return launch

    return SimpleNamespace(get_function=get_function)


def _kernel_argument(value):
    if isinstance(value, DeviceArray):
        assert value.flags.c_contiguous, "a kernel reads its arrays as flat memory"
        return np.uintp(_unwrapped(value).ctypes.data)
    assert isinstance(value, np.generic), "a Python number has no fixed width"
    return value


class StandIn:
    asarray, RawModule = staticmethod(_asarray), staticmethod(_raw_module)
    cuda = SimpleNamespace(
        runtime=SimpleNamespace(
            getDevice=lambda: card.number, memGetInfo=lambda: (card.free, 1 << 30)
        )
    )

    def get_default_memory_pool(self):
        return SimpleNamespace(
            free_bytes=lambda: 0, used_bytes=lambda: 0, get_limit=lambda: card.pool_limit
        )

    def __reduce__(self):
        raise TypeError("Reading this pickle would open the device")

    def __getattr__(self, name):
        if name not in FUNCTIONS:
            raise AttributeError(
                f"The stand-in has no {name}. If CuPy has it, add it to FUNCTIONS."
            )
        return _on_device(getattr(np, name))
