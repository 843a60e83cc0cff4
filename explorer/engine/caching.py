"""Keeps small tables on the device, so that a step uploads nothing."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def cached_on_each_device(make: Callable[..., T]) -> Callable[..., T]:
    """For a function of an array module and plain values. One module serves all of the cards."""

    @lru_cache(maxsize=256)
    def made(card: int | None, *arguments: Any) -> T:
        return make(*arguments)

    @wraps(make)
    def on_this_card(xp: Any, *arguments: Any) -> T:
        return made(None if xp is np else xp.cuda.runtime.getDevice(), xp, *arguments)

    return on_this_card
