"""Element-wise work, fused into single passes."""

import numpy as np

from explorer.engine.kernels.compiled.options import loop
from explorer.engine.kernels.generic import SIGMOID_FLOOR

f4 = np.float32
DRAWS = 2048  # random numbers that are made at a time, within the fastest cache


@loop("f4(f4)", fastmath={"contract"})
def exp(x: float | np.float32) -> float:
    """eˣ for |x| < 80, as 2ⁿeʳ with a series for eʳ. Unlike the C library's, it vectorises."""
    n = np.floor(x * f4(1 / np.log(2)) + f4(0.5))
    r = x - n * f4(0.693359375) + n * f4(2.12194440e-4)  # ln 2 in two parts, the first exact
    series = f4(1 / 24) + r * (f4(1 / 120) + r * f4(1 / 720))
    series = f4(1) + r * (f4(1) + r * (f4(1 / 2) + r * (f4(1 / 6) + r * series)))
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@loop("void(f4[:, ::1], f4[::1], f4[:, ::1])")
def activate(inputs: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    floor = f4(SIGMOID_FLOOR)
    for row in range(len(inputs)):
        for i in range(len(bias)):
            x = inputs[row, i] = inputs[row, i] + bias[i]
            x = floor if x < floor else x
            x = -floor if x > -floor else x
            out[row, i] = f4(1) / (f4(1) + exp(-x))


@loop("void(f4[::1], f4[::1], f4[::1], f4, f4)")
def ascend(
    values: np.ndarray, velocity: np.ndarray, change: np.ndarray, momentum: float, decay: float
) -> None:
    for i in range(len(values)):
        moved = momentum * velocity[i] + change[i] - decay * values[i]
        velocity[i] = moved
        values[i] += moved


@loop("void(f4, f4[::1], f4[::1], f4[::1], f4[::1])")
def add_difference(
    weight: float, base: np.ndarray, plus: np.ndarray, minus: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(out)):
        out[i] = (plus[i] - minus[i]) * weight + base[i]


@loop("f4[::1](f4[:, ::1])")
def _column_means(rows: np.ndarray) -> np.ndarray:
    sums = np.zeros(rows.shape[1], np.float32)
    for row in range(len(rows)):
        for i in range(len(sums)):
            sums[i] += rows[row, i]
    for i in range(len(sums)):
        sums[i] /= f4(len(rows))
    return sums


@loop("void(f4[:, ::1], f4[:, ::1], f4, f4[::1])")
def contrast_means(
    positive: np.ndarray, negative: np.ndarray, rate: float, out: np.ndarray
) -> None:
    plus, minus = _column_means(positive), _column_means(negative)
    for i in range(len(out)):
        out[i] = (plus[i] - minus[i]) * rate


@loop("void(u8, i8, u8[::1])")
def split_mix(key: int, first: int, words: np.ndarray) -> None:
    for i in range(len(words)):
        word = key + np.uint64(first + i + 1) * np.uint64(0x9E3779B97F4A7C15)
        word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        words[i] = word ^ (word >> np.uint64(31))


@loop("void(u8, f4[::1], f4[::1])")
def bernoulli(key: int, probabilities: np.ndarray, states: np.ndarray) -> None:
    words = np.empty(DRAWS // 2, np.uint64)
    halves = words.view(np.uint32)
    for first in range(0, len(states), DRAWS):
        split_mix(key, first // 2, words)
        chances, drawn = probabilities[first : first + DRAWS], states[first : first + DRAWS]
        for i in range(len(drawn)):
            uniform = f4(np.int32(halves[i] >> 8)) * f4(2.0**-24)
            drawn[i] = f4(1) if uniform < chances[i] else f4(0)
