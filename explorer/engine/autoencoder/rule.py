"""The autoencoder's learning rule: the gradient of ⟨½‖x̂ − x‖² + λ‖h‖₁⟩, with the mask fixed."""

from dataclasses import dataclass

from explorer.engine import Array
from explorer.engine.autoencoder.masks import batch_mask
from explorer.engine.autoencoder.model import Autoencoder
from explorer.engine.trainer import Schedule


@dataclass(frozen=True)
class Rule(Schedule):
    mu: float
    bias: str
    lam: float
    weight_decay: float

    def mask(self, model: Autoencoder, z: Array, step: int) -> Array:
        return batch_mask(model.backend.kernels, z, self.mu, self.bias, step)

    def write_gradient(self, model: Autoencoder, batch: Array, step: int, out: Array) -> Array:
        """`out` is laid out like the parameters. Gives the batch's z."""
        kernels, xp, count = model.backend.kernels, model.backend.xp, len(batch)
        d_encoder, d_decoder, d_bias = model.split(out)

        x = batch - model.centre
        z = kernels.product(x, model.weights)  # z = (x − c)W + b
        z += model.hidden_bias
        h = xp.maximum(z, 0)  # h = relu(z), where the mask allows
        h *= self.mask(model, z, step)
        r = (kernels.product(h, model.decoder) - x) / count  # x̂ = hD + c, and r = ∂L/∂x̂

        kernels.transposed_product(h, r, d_decoder)  # ∂L/∂D = hᵀr
        dz = kernels.product_where(h, r, model.decoder)  # ∂L/∂z = rDᵀ + λ/N, where h > 0
        if self.lam:
            dz += self.lam / count * model.on(h)
        kernels.transposed_product(dz, x, d_encoder)  # ∂L/∂W = (x − c)ᵀ ∂L/∂z
        d_bias[...] = dz.sum(axis=0)  # ∂L/∂b = Σ ∂L/∂z
        return z
