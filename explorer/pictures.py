"""Colours and tile mosaics, shared by the live pages and the figures for print."""

import math

import numpy as np

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
LIFETIME, POPULATION, HIGHLIGHT, INK = "#0072B2", "#D55E00", "#009E73", "#1F2933"
SERIES = (LIFETIME, POPULATION, HIGHLIGHT, "#CC79A7", "#E69F00", "#56B4E9")
MUTED = "#8793A1"
MODEL_COLOURS = {"independent": MUTED, "pairwise": SERIES[3], "rbm": HIGHLIGHT}
MODEL_NAMES = {"independent": "Independent", "pairwise": "Pairwise", "rbm": "RBM"}
GAP = 255  # the byte between tiles, and white in a grey palette
TINY_TILE, _BLUE_GAP = 8, (150, 190, 225)
RATIO_BINS = np.linspace(0, 1, 41)


def shortened(name: str, most: int) -> str:
    """Cut in the middle, since units' names tend to differ at the end."""
    head = most // 4
    return name if len(name) <= most else f"{name[:head]}…{name[head + 1 - most :]}"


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


def grid_columns(count: int) -> int:
    return math.ceil(math.sqrt(count))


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


def shades(values: np.ndarray, measure: str) -> list[str]:
    """Tints of the measure's own colour, darker for more, and light enough to write on."""
    colour = {"lifetime": LIFETIME, "population": POPULATION, "recovered": HIGHLIGHT}.get(measure)
    full = np.array(list(bytes.fromhex((colour or SERIES[3])[1:])))
    known = values[~np.isnan(values)]
    low, span = (known.min(), np.ptp(known) or 1) if known.size else (0, 1)
    tints = 255 - (255 - full) * (0.07 + 0.63 * (values[:, None] - low) / span)
    return ["#EDF0F3" if np.isnan(rgb[0]) else f"#{bytes(map(int, rgb)).hex()}" for rgb in tints]


def measure_text(value: float) -> str:
    if math.isnan(value):
        return "none"
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.{2 if value >= 0.1 else 3}f}"


def ratio_shares(ratios: np.ndarray) -> np.ndarray:
    """The share of all the units or examples in each of RATIO_BINS. NaN is in no bin."""
    bins = len(RATIO_BINS) - 1
    known = np.minimum((ratios[~np.isnan(ratios)] * bins).astype(int), bins - 1)
    return np.bincount(known, minlength=bins) / len(ratios)
