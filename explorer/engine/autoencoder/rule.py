"""The autoencoder's learning rule: the gradient of ⟨½‖x̂ − x‖² + λ‖h‖₁⟩, with the mask fixed."""

from dataclasses import dataclass

from explorer.engine import Array
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.trainer import Schedule


@dataclass(frozen=True)
class Rule(Schedule):
    mu: float
    phi: float
    bias: str
    lam: float
    weight_decay: float


def write_gradient(model: Autoencoder, x: Array, h: Array, lam: float, out: Array) -> None:
    """Write the gradient for the centred examples `x`, whose code is h = relu(xW + b) × mask.

    `out` is laid out like the parameters.
    """
    kernels, count = model.backend.kernels, len(x)
    d_encoder, d_decoder, d_bias = model.split(out)

    r = (kernels.product(h, model.decoder) - x) / count  # x̂ = hD, and r = ∂L/∂x̂
    kernels.transposed_product(h, r, d_decoder)  # ∂L/∂D = hᵀr
    dz = kernels.product_where(h, r, model.decoder)  # ∂L/∂z = rDᵀ + λ/N, where h > 0
    if lam:
        dz += lam / count * model.on(h)
    kernels.transposed_product(dz, x, d_encoder)  # ∂L/∂W = xᵀ ∂L/∂z
    d_bias[...] = dz.sum(axis=0)  # ∂L/∂b = Σ ∂L/∂z
