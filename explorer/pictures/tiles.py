"""Filters, examples and codes as bytes of grey, and mosaics of them."""

import math

import numpy as np

GAP = 255  # the byte between tiles, and white in a grey palette
TINY_TILE, _BLUE_GAP = 8, (150, 190, 225)


def signed_bytes(rows: np.ndarray) -> np.ndarray:
    """Each row scaled by its own largest magnitude, with zero as mid-grey."""
    peaks = np.maximum(rows.max(axis=1), -rows.min(axis=1))[:, None]
    scaled = rows * (126 / np.maximum(peaks, 1e-12))
    scaled += 127.5
    return scaled.astype(np.uint8)


def level_bytes(values: np.ndarray) -> np.ndarray:
    """For activations: 0 as white and 1 as black."""
    return (254.5 - 254 * np.clip(values, 0, 1)).astype(np.uint8)


def brightness_bytes(values: np.ndarray) -> np.ndarray:
    """For images: 1 as white, so that what excites a unit looks like its filter."""
    return level_bytes(1 - values)


def example_bytes(rows: np.ndarray, is_binary: bool) -> np.ndarray:
    return brightness_bytes(rows) if is_binary else signed_bytes(rows)


def grid_columns(count: int, aspect: float = 1) -> int:
    """Return the columns in which `count` square tiles fill a space of that width ÷ height."""
    return min(count, math.ceil(math.sqrt(count * aspect)))


def mosaic(tiles: np.ndarray, shape: tuple[int, ...], columns: int | None = None) -> np.ndarray:
    """Rows of bytes as tiles of `shape`, in reading order, with gaps below and to the right."""
    columns = columns or grid_columns(len(tiles))
    rows, (height, width, *colours) = math.ceil(len(tiles) / columns), shape
    cells = np.full((rows * columns, height + 1, width + 1, *colours), GAP, np.uint8)
    cells[: len(tiles), :height, :width] = tiles.reshape(-1, *shape)
    grid = cells.reshape(rows, columns, *cells.shape[1:]).swapaxes(1, 2)
    return grid.reshape(rows * (height + 1), columns * (width + 1), *colours)


def tiled(tiles: np.ndarray, shape: tuple[int, ...], columns: int | None = None) -> np.ndarray:
    """A `mosaic` of filters or examples. Tiny ones get blue gaps: white would look like bars."""
    image = mosaic(tiles, shape, columns)
    if len(shape) > 2 or max(shape) > TINY_TILE:
        return image
    image = np.repeat(image[:, :, None], 3, axis=2)
    image[shape[0] :: shape[0] + 1] = image[:, shape[1] :: shape[1] + 1] = _BLUE_GAP
    return image


def code_squares(code: np.ndarray, side: int) -> np.ndarray:
    """Return one example's code as a square of `side` pixels for each unit."""
    return mosaic(np.repeat(level_bytes(code)[:, None], side * side, axis=1), (side, side))


def crossed_out(shape: tuple[int, ...]) -> np.ndarray:
    """Return a pale tile with a cross on it."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape[:2]), indexing="ij")
    is_ink = (abs(abs(x) - abs(y)) < max(0.12, 1 / max(shape[:2]))) & (abs(x) < 0.65)
    return np.where(is_ink, 95, 239).astype(np.uint8).repeat(math.prod(shape[2:]))
