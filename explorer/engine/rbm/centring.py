"""The centred gradient (Melchior, Fischer and Wiskott, 2016).

It is the gradient for an RBM whose units are measured from their means m and q, carried over to
the ordinary W, b and c. So it changes how a model learns, and not what a model is.
"""

from explorer.engine import Array
from explorer.engine.rbm.model import RBM

FOLLOWING_RATE = 0.01  # the share of q that each batch replaces


def followed(hidden_centre: Array | None, h: Array) -> Array:
    """The running mean q, after a batch's H."""
    mean = h.mean(axis=0)
    if hidden_centre is None:
        return mean
    return hidden_centre + FOLLOWING_RATE * (mean - hidden_centre)


def centre(rbm: RBM, hidden_centre: Array, change: Array) -> None:
    """Turn an ordinary update into the centred one, in place."""
    xp, m, q = rbm.backend.xp, rbm.visible_centre, hidden_centre
    delta_w, delta_b, delta_c = rbm.split(change)
    # ⟨(v⁺ − m)(s − q)⟩ − ⟨(v⁻ − m)(h⁻ − q)⟩ = ΔW − mΔb − Δc q
    delta_w -= xp.stack((m, delta_c)).T @ xp.stack((delta_b, q))
    delta_b -= m @ delta_w
    delta_c -= delta_w @ q
