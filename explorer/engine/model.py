"""All that pictures and measures may ask of a model, whatever its family."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.engine.metrics import Activity

Product = Callable[[Array, Array], Array]  # left @ right, by a path that the caller chooses


class Model(Protocol):
    backend: Backend
    shape: tuple[int, int]  # features, units
    parameters: Array  # flat. The weights come first.
    weights: Array  # features × units, from an example to its units' inputs

    @property
    def data_mean(self) -> np.ndarray:
        """The training examples' mean, on the host."""

    @property
    def filters(self) -> Array:
        """What each unit stands for: units × features."""

    def encode(self, v: Array, product: Product | None = None) -> Array:
        """Each example's code, which no other example affects."""

    def encode_first(self, v: Array, units: int) -> Array:
        """The code's first columns, which may cost less than all of it."""

    def decode(self, h: Array, product: Product | None = None) -> Array: ...

    def on(self, h: Array) -> Array:
        """How far each response counts as on, from 0 for silent to 1 for fully on."""

    def shades(self, h: Array) -> Array:
        """The code from 0 to 1, for a picture."""


def activity_of(model: Model, h: Array) -> Activity:
    return Activity(h, model.backend.to_host, model.on(h))
