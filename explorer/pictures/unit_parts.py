"""One unit of a deep stack, beside the units of the layer below that it is made of."""

from dataclasses import dataclass

import numpy as np

from explorer.pictures.layers import Images, Words, images, placed, word, words
from explorer.pictures.picture import Design, Drawing, Picture, laid_out
from explorer.pictures.tiles import mosaic, signed_bytes

UNIT_PARTS = Design("A unit", {"images": Images(), "words": Words()}, keeps_aspect=True)


@dataclass(frozen=True, eq=False)
class UnitParts(Picture):
    features: np.ndarray  # as pixels: the unit's own and then up to six parts', or none at all
    weights: np.ndarray  # from each part to the unit
    image_shape: tuple[int, ...]
    about: str

    @property
    def design(self) -> Design:
        return UNIT_PARTS

    def caption(self) -> str:
        return self.about

    def draw(self) -> Drawing:
        if not len(self.features):
            return laid_out(5.4, 2.9, words=words(word(2.7, 1.4, "This layer has not begun.")))
        tiles, shape, figures = signed_bytes(self.features), self.image_shape, []
        shown = [placed(whole.reshape(shape), 0, 0.2, 2.2, 2.2) for whole in tiles[:1]]
        for place, (tile, weight) in enumerate(zip(tiles[1:], self.weights, strict=True)):
            left, top = 2.35 + place % 3 * 1.03, place // 3 * 1.45
            shown.append(placed(mosaic(tile[None], shape), left, top, 1, 1))
            figures.append(word(left + 0.5, top + 1.2, f"{weight:+.1f}"))
        return laid_out(5.4, 2.9, images=images(*shown), words=words(*figures))
