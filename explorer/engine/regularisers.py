"""Regularisers. Each only revises the positive phase's probabilities H into S, so they add up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from explorer.engine import Array
from explorer.engine.backend import Backend
from explorer.engine.ranking import ranked_axes
from explorer.errors import UserError

TargetFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Response:
    """How the hidden units answered a batch."""

    backend: Backend
    rows: Array  # which training examples made up the batch
    inputs: Array  # b + vW
    h: Array  # sigm(inputs)


class Regulariser(Protocol):
    def revise(self, s: Array, response: Response) -> Array:
        """`s` plus this regulariser's share of S − H, which is −∂penalty/∂inputs."""


@dataclass(frozen=True)
class ActivationBias:
    """Eqs. 8–11: S − H = φ(P − H), from the cross-entropy of H against ranked targets P."""

    mu: float
    phi: float
    domain: str

    def targets(self, response: Response) -> Array:
        # The inputs have H's order, without the ties of a saturated sigmoid.
        axes = ranked_axes(response.inputs.shape, self.domain)
        return response.backend.kernels.rank_targets(response.inputs, self.mu, axes)

    def revise(self, s: Array, response: Response) -> Array:
        return response.backend.kernels.add_difference(
            s, self.phi, self.targets(response), response.h
        )


@dataclass(frozen=True)
class OwnTargets:
    """Section 2.2: S − H = φ(P − H), with P = function(H, rows) computed on the host."""

    function: TargetFunction
    phi: float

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

    lam: float

    def revise(self, s: Array, response: Response) -> Array:
        h = response.h
        return response.backend.kernels.add_difference(s, self.lam, h * h, h)


@dataclass(frozen=True)
class CrossEntropyMean:
    """Nair and Hinton: S − H = η(p − q), where q is a unit's mean activity."""

    target: float
    eta: float

    def revise(self, s: Array, response: Response) -> Array:
        return s + self.eta * (self.target - response.h.mean(axis=0))


@dataclass(frozen=True)
class SquaredMean:
    """Lee et al.'s penalty ½η(p − q)²: S − H = η(p − q)H(1 − H)."""

    target: float
    eta: float

    def revise(self, s: Array, response: Response) -> Array:
        h = response.h
        return s + self.eta * (self.target - h.mean(axis=0)) * h * (1 - h)


PENALTIES: dict[str, Callable[[float, float], Regulariser]] = {
    "lee": SquaredMean,
    "nair-hinton": CrossEntropyMean,
}
