"""Filters of image patches: their orientations, and the Gabor function that fits one."""

import colorsys
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset
from explorer.live.frames.bank import Bank
from explorer.live.frames.parts import Frame
from explorer.markup import coloured
from explorer.pictures import signed_bytes


def _hue(turn: float) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(turn % 1, 1, 1)


LEGEND = " ".join(
    coloured(stroke, f"#{bytes(int(200 * part) for part in _hue(n / 4)).hex()}")
    for n, stroke in enumerate("|/—\\")
)


def _grey(filters: np.ndarray, dataset: Dataset) -> np.ndarray:
    height, width, *_ = dataset.image_shape or (1, -1)
    return filters.reshape(len(filters), height, width, -1).mean(axis=-1)


def orientations(images: np.ndarray) -> np.ndarray:
    """A complex number for each image, from its gradients.

    Its angle is twice that of the stripes, clockwise from upright. Its size runs from 0 for no
    orientation to 1 for a grating.
    """
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), "edge")  # so that one row has a gradient too
    down, right = np.gradient(padded, axis=(1, 2))
    slopes = (right + 1j * down)[:, 1:-1, 1:-1]
    return (slopes**2).sum(axis=(1, 2)) / np.maximum((abs(slopes) ** 2).sum(axis=(1, 2)), 1e-30)


def tinted(bank: Bank, filters: np.ndarray, dataset: Dataset, unit: int | None) -> Frame:
    images = _grey(filters, dataset)
    found = orientations(images)
    hues = np.array([_hue(np.angle(each) / math.tau) for each in found])
    tints = 1 - 0.75 * np.minimum(2 * abs(found), 1)[:, None] * (1 - hues)
    grey = signed_bytes(images.reshape(len(images), -1))
    tiles = np.minimum(1.3 * grey[:, :, None] * tints[:, None], 247).astype(np.uint8)
    in_colour = replace(dataset, image_shape=(*images.shape[1:], 3))
    return bank.frame(tiles.reshape(len(tiles), -1), in_colour, [unit], to_bytes=np.asarray)


def fitted(
    weights: np.ndarray,
    dataset: Dataset,
    fit: Callable[[np.ndarray], tuple[str, np.ndarray] | None],
) -> dict[str, np.ndarray]:
    """The best Gabor function's picture, under its caption."""
    [image] = _grey(weights[None], dataset)
    if min(image.shape) < 4 or max(image.shape) > 32 or not (found := fit(image)):
        return {}
    return {found[0]: signed_bytes(found[1].reshape(1, -1)).reshape(image.shape)}
