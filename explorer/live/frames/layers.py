"""A stack's layers, and what one deep unit is made of."""

from collections.abc import Sequence

import numpy as np

from explorer.engine.metrics import code_entropy, squared_error
from explorer.engine.rbm import stack
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.snapshot import Snapshot
from explorer.pictures import mosaic, signed_bytes

PARTS = 6


def features(layers: Sequence[Snapshot]) -> np.ndarray:
    """The top layer's units as pixels."""
    return stack.input_features([each.rbm for each in layers])


def reconstruction_error(layers: Sequence[Snapshot]) -> float:
    top = layers[-1]
    back = stack.decode([each.rbm for each in layers], top.code)
    return squared_error(top.source.examples, back)


def rate_line(layers: Sequence[Snapshot]) -> str:
    code = layers[-1].code
    return (
        f"L1 rate <b>{code.sum(axis=1).mean():.1f}</b> · <b>{code_entropy(code):.0f}</b> bits · "
        f"error <b>{reconstruction_error(layers):.3f}</b>"
    )


def strongest_parts(layers: Sequence[Snapshot], unit: int) -> list[int]:
    """The units of the layer below that excite the top layer's `unit` most."""
    return np.argsort(-layers[-1].filters[unit])[:PARTS].tolist() if len(layers) > 1 else []


def unit_parts(layers: Sequence[Snapshot], unit: int) -> Frame:
    shape, below = layers[0].source.dataset.image_shape or (1, 1), strongest_parts(layers, unit)
    whole = signed_bytes(features(layers)[[unit]]).reshape(shape)
    images, weights = [parts.placed(whole, 0, 0.2, 2.2, 2.2)], []
    for place, tile in enumerate(signed_bytes(features(layers[:-1])[below]) if below else ()):
        left, top = 2.35 + place % 3 * 1.03, place // 3 * 1.45
        images.append(parts.placed(mosaic(tile[None], shape), left, top, 1, 1))
        weight = layers[-1].filters[unit, below[place]]
        weights.append(parts.word(left + 0.5, top + 1.2, f"{weight:+.1f}"))
    depth = len(layers)
    made_of = (
        f"and the layer {depth - 1} units that excite it most" if below else "is made of pixels"
    )
    return parts.named(
        "parts",
        images=parts.images(*images),
        words=parts.words(*weights),
        title=parts.html(f"<b>Layer {depth}, unit {unit}</b> <small>{made_of}</small>"),
    )
