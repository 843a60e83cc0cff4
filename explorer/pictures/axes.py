"""A picture's axes: what they are called, how far they run and where their ticks are."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Axis:
    label: str = ""
    is_log: bool = False
    is_on_page: bool = True  # a small card may have no room for it. An export always has it.
    has_long_ticks: bool = False  # which are turned on end in print
    full_label: str = ""  # for where no heading names the quantity, if `label` does not


@dataclass(frozen=True)
class Span:
    """The stretch of an axis that is shown, and the text of the tick at each place on it."""

    start: float
    end: float
    ticks: Mapping[float, str] = field(default_factory=dict)


def linear_span(start: float, end: float, most_ticks: int = 5, is_whole: bool = False) -> Span:
    """Return a span with ticks at round numbers. With `is_whole`, they are whole numbers too."""
    least_step = max((end - start) / most_ticks, is_whole, 1e-12)
    decade = 10 ** math.floor(math.log10(least_step))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least_step)
    numbers = range(math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9) + 1)
    places = (round(number * step, 12) for number in numbers)
    return Span(start, end, {place: f"{place:,.10g}" for place in places})


def span_round(values: np.ndarray) -> Span:
    """Return a span that holds the values that are not NaN, with a margin at each end."""
    known = values[~np.isnan(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0, 1)
    margin = (high - low or 1) / 25
    return linear_span(low - margin, high + margin)


def log_span(start: float, end: float) -> Span:
    """Return a span with ticks at powers of ten, and between them if there are few."""
    low, high = math.floor(math.log10(start)), math.floor(math.log10(end))
    decades = math.log10(end / start)
    factors = (1, 3) if decades < 2.2 else (1,)
    powers = range(high, low - 1, -1 if decades < 4 else -2)
    places = (float(f"{factor}e{power}") for power in powers for factor in factors)
    return Span(
        start, end, {place: f"{place:g}" for place in sorted(places) if start <= place <= end}
    )


def named_ticks(places: np.ndarray, names: Sequence[object], most: int) -> dict[float, str]:
    """Return ticks that name up to `most` of the places, evenly chosen."""
    step = max(1, math.ceil(len(names) / most))
    return dict(zip(places[::step].tolist(), map(str, names[::step]), strict=True))


def shortened(name: str, most: int) -> str:
    """Return the name cut in the middle, since units' names tend to differ at the end."""
    head = most // 4
    return name if len(name) <= most else f"{name[:head]}…{name[head + 1 - most :]}"
