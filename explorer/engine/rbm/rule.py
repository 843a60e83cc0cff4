"""The learning rule: contrastive divergence with a revised positive phase (Eqs. 8–10)."""

from dataclasses import dataclass

from explorer.engine import Array
from explorer.engine.noise import Noise
from explorer.engine.rbm import centring
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.regularisers import Regulariser, Response
from explorer.engine.rbm.samplers import REMEMBERED, Memory, Sampler
from explorer.engine.trainer import Schedule

MEMORY_AXES = {**REMEMBERED, "hidden_centre": 1}


@dataclass(frozen=True)
class Rule(Schedule):
    momentum: float
    weight_decay: float
    centred: bool
    sampler: Sampler
    regularisers: tuple[Regulariser, ...]


@dataclass(frozen=True)
class Phases:
    v_pos: Array
    response: Response
    s: Array
    v_neg: Array
    h_neg: Array
    memory: Memory  # for the next update


def run_phases(
    rbm: RBM, rule: Rule, v_pos: Array, rows: Array, memory: Memory, noise: Noise
) -> Phases:
    """Both phases of one update. `memory` is what the last update left."""
    kernels = rbm.backend.kernels
    inputs = kernels.product(v_pos, rbm.weights)
    h = kernels.activate(inputs, rbm.hidden_bias)
    s, response = h, Response(rbm.backend, rows, inputs, h)
    for regulariser in rule.regularisers:
        s = regulariser.revise(s, response)

    v_neg, left = rule.sampler.draw(rbm, h, memory, noise)  # from H, never from S
    if rule.centred:
        left = {**left, "hidden_centre": centring.followed(memory.get("hidden_centre"), h)}
    return Phases(v_pos, response, s, v_neg, left["chain"], left)


def write_change(rbm: RBM, phases: Phases, rate: float, out: Array) -> None:
    """Write the update, before momentum and decay, into `out`. Each phase has its own count."""
    kernels = rbm.backend.kernels
    v_pos, s, v_neg, h_neg = phases.v_pos, phases.s, phases.v_neg, phases.h_neg
    delta_w, delta_b, delta_c = rbm.split(out)
    kernels.contrast_products(v_pos, s, v_neg, h_neg, rate, delta_w)  # ε(⟨v⁺s⟩ − ⟨v⁻h⁻⟩)
    kernels.contrast_means(s, h_neg, rate, delta_b)  # ε(⟨s⟩ − ⟨h⁻⟩)
    kernels.contrast_means(v_pos, v_neg, rate, delta_c)  # ε(⟨v⁺⟩ − ⟨v⁻⟩)
    if "hidden_centre" in phases.memory:
        centring.centre(rbm, phases.memory["hidden_centre"], out)
