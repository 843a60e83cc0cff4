"""The learning rule: contrastive divergence with a revised positive phase (Eqs. 8–10)."""

from dataclasses import dataclass

import numpy as np

from explorer.engine import Array
from explorer.engine.noise import Noise
from explorer.engine.rbm import RBM
from explorer.engine.regularisers import Regulariser, Response


@dataclass(frozen=True)
class Rule:
    learning_rate: float
    momentum: float = 0.0
    weight_decay: float = 0.0
    gibbs_steps: int = 1
    persistent: bool = False
    regularisers: tuple[Regulariser, ...] = ()


@dataclass(frozen=True)
class Phases:
    v_pos: Array
    response: Response
    s: Array
    v_neg: Array
    h_neg: Array


def run_phases(rbm: RBM, rule: Rule, v_pos: Array, rows: Array, chain: Array, noise: Noise) -> Phases:
    """Both phases of one update. `chain` is the last update's H⁻, or None to start at the data."""
    response = Response(rbm.backend, rows, *rbm.hidden_response(v_pos))
    s = response.h
    for regulariser in rule.regularisers:
        s = regulariser.revise(s, response)

    h_neg = response.h if chain is None else chain  # the chain starts from H, never from S
    for sweep in range(1, rule.gibbs_steps + 1):
        v_neg = rbm.visible_mean(noise.bernoulli(h_neg))
        if rule.persistent or sweep < rule.gibbs_steps:  # a chain that ends here keeps the mean
            v_neg = rbm.visible.sample(v_neg, noise)
        h_neg = rbm.hidden_mean(v_neg)
    return Phases(v_pos, response, s, v_neg, h_neg)


def write_change(rbm: RBM, phases: Phases, learning_rate: float, out: Array) -> None:
    """Write ΔW, Δb and Δc into `out`. Stacking the phases, signed, makes ΔW one product."""
    xp = rbm.backend.xp
    n_pos, n_neg = len(phases.v_pos), len(phases.v_neg)
    pos, neg = learning_rate / n_pos, -learning_rate / n_neg
    v = rbm.backend.kernels.stack(phases.v_pos, pos, phases.v_neg, neg)
    h = rbm.backend.kernels.stack(phases.s, 1.0, phases.h_neg, 1.0)
    signs = xp.full(n_pos + n_neg, neg, dtype=np.float32)
    signs[:n_pos] = pos

    weights, hidden_bias, visible_bias = rbm.split(out)
    xp.matmul(v.T, h, out=weights)  # ΔW = ε(⟨v⁺s⟩ − ⟨v⁻h⁻⟩)
    xp.matmul(signs, h, out=hidden_bias)  # Δb = ε(⟨s⟩ − ⟨h⁻⟩)
    xp.sum(v, axis=0, out=visible_bias)  # Δc = ε(⟨v⁺⟩ − ⟨v⁻⟩)
