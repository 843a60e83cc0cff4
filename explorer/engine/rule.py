"""The learning rule: contrastive divergence with a revised positive phase (Eqs. 8–10)."""

from dataclasses import dataclass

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
    mean_field: bool = False  # end the chain on visible means instead of a sample
    regularisers: tuple[Regulariser, ...] = ()


@dataclass(frozen=True)
class Phases:
    v_pos: Array
    response: Response
    s: Array
    v_neg: Array
    h_neg: Array


def run_phases(
    rbm: RBM, rule: Rule, v_pos: Array, rows: Array, chain: Array, noise: Noise
) -> Phases:
    """Both phases of one update. `chain` is the last update's H⁻, or None to start at the data."""
    kernels = rbm.backend.kernels
    inputs = kernels.product(v_pos, rbm.weights)
    response = Response(rbm.backend, rows, inputs, kernels.activate(inputs, rbm.hidden_bias))
    s = response.h
    for regulariser in rule.regularisers:
        s = regulariser.revise(s, response)

    h_neg = response.h if chain is None else chain  # the chain starts from H, never from S
    for sweep in range(1, rule.gibbs_steps + 1):
        from_hidden = kernels.product(noise.bernoulli(h_neg), rbm.weights.T)
        v_neg = rbm.visible.mean(kernels, from_hidden, rbm.visible_bias)
        if sweep < rule.gibbs_steps or rule.persistent or not rule.mean_field:
            v_neg = rbm.visible.sample(v_neg, noise)
        h_neg = kernels.activate(kernels.product(v_neg, rbm.weights), rbm.hidden_bias)
    return Phases(v_pos, response, s, v_neg, h_neg)


def write_change(rbm: RBM, phases: Phases, rate: float, out: Array) -> None:
    """Write the update, before momentum and decay, into `out`. Each phase has its own count."""
    kernels = rbm.backend.kernels
    v_pos, s, v_neg, h_neg = phases.v_pos, phases.s, phases.v_neg, phases.h_neg
    delta_w, delta_b, delta_c = rbm.split(out)
    kernels.contrast_products(v_pos, s, v_neg, h_neg, rate, delta_w)  # ε(⟨v⁺s⟩ − ⟨v⁻h⁻⟩)
    kernels.contrast_means(s, h_neg, rate, delta_b)  # ε(⟨s⟩ − ⟨h⁻⟩)
    kernels.contrast_means(v_pos, v_neg, rate, delta_c)  # ε(⟨v⁺⟩ − ⟨v⁻⟩)
