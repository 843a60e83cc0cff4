"""Filters of image patches, each tinted by the orientation of its stripes."""

import colorsys
import math
from dataclasses import dataclass

import numpy as np

from explorer.data.dataset import Dataset
from explorer.markup import coloured
from explorer.pictures.bank import Bank
from explorer.pictures.tiles import signed_bytes

_KEY = "Upright stripes are red, rising ones green, level ones cyan and falling ones violet."


def _hue(turn: float) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(turn % 1, 1, 1)


def grey_images(filters: np.ndarray, dataset: Dataset) -> np.ndarray:
    """Return the filters as images, with any colours averaged."""
    height, width, *_ = dataset.image_shape or (1, -1)
    return filters.reshape(len(filters), height, width, -1).mean(axis=-1)


def orientations(images: np.ndarray) -> np.ndarray:
    """Return a complex number for each image, from its gradients.

    Its angle is twice that of the stripes, clockwise from upright. Its size runs from 0 for no
    orientation to 1 for a grating.
    """
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), "edge")  # so that one row has a gradient too
    down, right = np.gradient(padded, axis=(1, 2))
    slopes = (right + 1j * down)[:, 1:-1, 1:-1]
    return (slopes**2).sum(axis=(1, 2)) / np.maximum((abs(slopes) ** 2).sum(axis=(1, 2)), 1e-30)


@dataclass(frozen=True, eq=False)
class OrientationBank(Bank):
    def caption(self) -> str:
        return "tinted by orientation"

    def heading(self) -> str:
        strokes = (
            coloured(stroke, f"#{bytes(int(200 * part) for part in _hue(number / 4)).hex()}")
            for number, stroke in enumerate("|/—\\")
        )
        return f"{super().heading()} {' '.join(strokes)}"

    def title_lines(self) -> list[str]:
        return [*super().title_lines(), _KEY]

    def tiles(self) -> tuple[np.ndarray, tuple[int, ...]]:
        images = grey_images(self.vectors[self.numbers], self.dataset)
        found = orientations(images)
        hues = np.array([_hue(np.angle(each) / math.tau) for each in found])
        tints = 1 - 0.75 * np.minimum(2 * abs(found), 1)[:, None] * (1 - hues)
        grey = signed_bytes(images.reshape(len(images), -1))
        tiles = np.minimum(1.3 * grey[:, :, None] * tints[:, None], 247).astype(np.uint8)
        return tiles.reshape(len(tiles), -1), (*images.shape[1:], 3)
