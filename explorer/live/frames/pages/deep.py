"""A stack's layers, and what one deep unit is made of."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from explorer.engine.metrics import code_entropy
from explorer.engine.rbm import stack
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.history.snapshot import Snapshot
from explorer.pictures import mosaic, signed_bytes

PARTS = 6


class Rates(NamedTuple):
    """What a layer's code costs, and how much of the examples it loses."""

    l1: float
    bits: float
    error: float

    @classmethod
    def of(cls, layer: Snapshot) -> Self:
        code = layer.code
        return cls(float(code.sum(axis=1).mean()), float(code_entropy(code)), float(layer.error))

    def line(self) -> str:
        return "L1 rate <b>{:.1f}</b> · <b>{:.0f}</b> bits · error <b>{:.3f}</b>".format(*self)


def features(layer: Snapshot) -> np.ndarray:
    """Its units as pixels."""
    return stack.input_features(layer.stack)


def strongest_parts(layer: Snapshot, unit: int) -> list[int]:
    """The units of the layer below that excite `unit` most."""
    return np.argsort(-layer.filters[unit])[:PARTS].tolist() if layer.below else []


def unit_parts(layers: Sequence[Snapshot], depth: int, unit: int) -> Frame:
    images, weights, about = [], [], "has not started"
    for layer in layers[depth : depth + 1]:
        shape, below = layer.source.dataset.image_shape or (1, 1), strongest_parts(layer, unit)
        whole = signed_bytes(features(layer)[[unit]]).reshape(shape)
        images.append(parts.placed(whole, 0, 0.2, 2.2, 2.2))
        for place, tile in enumerate(
            signed_bytes(features(layer.below)[below]) if layer.below else ()
        ):
            left, top = 2.35 + place % 3 * 1.03, place // 3 * 1.45
            images.append(parts.placed(mosaic(tile[None], shape), left, top, 1, 1))
            weights.append(
                parts.word(left + 0.5, top + 1.2, f"{layer.filters[unit, below[place]]:+.1f}")
            )
        about = f"and the layer {depth} units that excite it most" if below else "is made of pixels"
    title = parts.html(f"<b>Layer {depth + 1}, unit {unit}</b> <small>{about}</small>")
    return parts.named(
        "parts", images=parts.images(*images), words=parts.words(*weights), title=title
    )
