"""The regularisers, which revise the positive phase, and the torus that topography uses.

Ranking a response that is blurred over the torus follows Goh et al. (2011).

A class in REGULARISERS is built from the recipe's values of its fields. A field made by `setting`
declares that setting; a bare one reads a setting declared elsewhere.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.engine.caching import cached_on_each_device
from explorer.engine.ranking import DOMAINS, ranked_axes
from explorer.engine.settings import Slider, setting
from explorer.errors import UserError

TargetFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


def torus_shape(units: int) -> tuple[int, int]:
    """Rows and columns. The last row may end in empty places."""
    columns = math.ceil(math.sqrt(units))
    return -(-units // columns), columns


def smoothed(xp: Any, h: Array, width: float) -> Array:
    """Each unit's mean of H over its neighbours, weighted by a Gaussian of σ = `width`."""
    down, across, totals = _weights(xp, h.shape[1], width)
    return _blurred(xp, h, down, across) / totals


def _blurred(xp: Any, h: Array, down: Array, across: Array) -> Array:
    """A Gaussian is a blur along the rows and then the columns: 2√n terms for a unit, not n."""
    (count, units), rows, columns = h.shape, len(down), len(across)
    grid = xp.zeros((count, rows * columns), dtype=np.float32)
    grid[:, :units] = h
    grid = (grid.reshape(-1, columns) @ across).reshape(count, rows, columns)
    return (down @ grid).reshape(count, -1)[:, :units]


@cached_on_each_device
def _weights(xp: Any, units: int, width: float) -> tuple[Array, Array, Array]:
    """The two blurs and each unit's total weight."""
    down, across = (_ring(size, width) for size in torus_shape(units))
    totals = _blurred(np, np.ones((1, units), np.float32), down, across)
    return xp.asarray(down), xp.asarray(across), xp.asarray(totals)


def _ring(size: int, width: float) -> np.ndarray:
    apart = np.abs(np.arange(size)[:, None] - np.arange(size))
    distance = np.minimum(apart, size - apart)
    # Past 5σ a weight is nothing, and its products would be slow subnormal numbers.
    is_near = distance <= 5 * width
    return (is_near * np.exp(-0.5 * (is_near * distance / width) ** 2)).astype(np.float32)


@dataclass(frozen=True)
class Response:
    """How the hidden units answered a batch."""

    backend: Backend
    rows: Array  # which training examples made up the batch
    inputs: Array  # b + vW
    h: Array  # sigm(inputs)


class Regulariser(Protocol):
    @property
    def is_on(self) -> bool:
        """Whether its settings give it any effect. One that is off costs nothing."""

    def revise(self, s: Array, response: Response) -> Array:
        """`s` plus this regulariser's share of S − H, which is −∂penalty/∂inputs."""


@dataclass(frozen=True)
class ActivationBias:
    """Eqs. 8–11: S − H = φ(P − H), from the cross-entropy of H against ranked targets P."""

    # fmt: off
    mu: float = setting(
        0.05, "μ", "The mean activity that the targets ask for.",
        bounds=(1e-6, 1 - 1e-6), page_bounds=(0.001, 0.5),
        slider=Slider("target activity", "log", "<i>p</i> = rank<sup>1/μ − 1</sup>",
                      "Lower asks for fewer active units."))
    phi: float = setting(
        0.5, "φ", "How far the targets replace the units' own response.", bounds=(0, 1),
        slider=Slider("bias strength", "linear", "<i>s</i> = φ<i>p</i> + (1 − φ)<i>h</i>",
                      "How far targets replace the response."))
    bias: str = setting(
        "both", "Bias domain", "Rank across examples (selectivity), units (sparsity) or both.",
        choices=tuple(DOMAINS))
    topography: float = setting(
        0.0, "Topography σ", "How far, in units, the bias spreads a response to its neighbours.",
        bounds=(0, 1000), page_bounds=(0, 3))
    # fmt: on

    @property
    def is_on(self) -> bool:
        return self.phi > 0

    def targets(self, response: Response) -> Array:
        backend = response.backend
        ranked = response.inputs  # they have H's order, without the ties of a saturated sigmoid
        if self.topography:
            ranked = smoothed(backend.xp, response.h, self.topography)
        return backend.kernels.rank_targets(ranked, self.mu, ranked_axes(ranked.shape, self.bias))

    def revise(self, s: Array, response: Response) -> Array:
        return response.backend.kernels.add_difference(
            s, self.phi, self.targets(response), response.h
        )


@dataclass(frozen=True)
class OwnTargets:
    """Section 2.2: S − H = φ(P − H), with P = function(H, rows) computed on the host."""

    function: TargetFunction
    phi: float

    @property
    def is_on(self) -> bool:
        return self.phi > 0

    def revise(self, s: Array, response: Response) -> Array:
        backend = response.backend
        h = backend.to_host(response.h)
        targets = np.asarray(self.function(h, backend.to_host(response.rows)), dtype=np.float32)
        if targets.shape != h.shape:
            raise UserError(
                f"The targets function must return examples × units, {h.shape}, "
                f"not {targets.shape}."
            )
        if not (targets.min() >= 0 and targets.max() <= 1):
            raise UserError("The targets function must return probabilities, from 0 to 1.")
        return backend.kernels.add_difference(s, self.phi, backend.to_device(targets), response.h)


@dataclass(frozen=True)
class SparseResponse:
    """The SR-DBN's penalty λ‖H‖₁: S − H = −λH(1 − H)."""

    # fmt: off
    lam: float = setting(
        0.0, "λ", "The L1 cost of all activity, as in the sparse-response DBN.",
        bounds=(0, 1000), page_bounds=(0, 2),
        slider=Slider("L1 cost", "square", "<i>s</i> ← <i>s</i> − λ<i>h</i>(1 − <i>h</i>)",
                      "A price on every response."))
    # fmt: on

    @property
    def is_on(self) -> bool:
        return self.lam > 0

    def revise(self, s: Array, response: Response) -> Array:
        h = response.h
        return response.backend.kernels.add_difference(s, self.lam, h * h, h)


@dataclass(frozen=True)
class MeanActivity:
    """Earlier penalties, which pull each unit's mean activity q to μ.

    Nair and Hinton's cross-entropy gives S − H = η(μ − q), and Lee et al.'s ½η(μ − q)² gives
    S − H = η(μ − q)H(1 − H).
    """

    mu: float
    # fmt: off
    penalty: str = setting(
        "none", "Mean-activity penalty", "An earlier regulariser that pulls each unit's mean to μ.",
        choices=("none", "lee", "nair-hinton"))
    eta: float = setting(
        1.0, "Penalty weight η", "The weight of the mean-activity penalty.",
        bounds=(0, 1000), page_bounds=(0, 50))
    # fmt: on

    @property
    def is_on(self) -> bool:
        return self.penalty != "none"

    def revise(self, s: Array, response: Response) -> Array:
        h = response.h
        pull = self.eta * (self.mu - h.mean(axis=0))
        return s + (pull * h * (1 - h) if self.penalty == "lee" else pull)


REGULARISERS: tuple[type[Any], ...] = (ActivationBias, SparseResponse, MeanActivity)
