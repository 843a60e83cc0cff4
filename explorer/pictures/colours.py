"""The colours that mean the same on every page and in every figure."""

import numpy as np

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
LIFETIME, POPULATION, HIGHLIGHT, INK = "#0072B2", "#D55E00", "#009E73", "#1F2933"
SERIES = (LIFETIME, POPULATION, HIGHLIGHT, "#CC79A7", "#E69F00", "#56B4E9")
RAISED, LOWERED = HIGHLIGHT, SERIES[3]
RATIO_COLOURS = {"lifetime": LIFETIME, "population": POPULATION}
MUTED, SOFT_INK, RULE, PAPER, WHITE = "#8793A1", "#52606D", "#D9DEE4", "#F3F5F7", "#FFFFFF"
MODEL_COLOURS = {"independent": MUTED, "pairwise": SERIES[3], "rbm": HIGHLIGHT}


def rgb(colour: str) -> np.ndarray:
    """Return the three bytes of a colour that is written as "#RRGGBB"."""
    return np.array(list(bytes.fromhex(colour[1:7])))


def tinted(greys: np.ndarray, inks: np.ndarray) -> np.ndarray:
    """Return an RGB image in which the black of `greys` is replaced by `inks`, and white stays."""
    return (inks + (255 - inks) * (greys[..., None] / 255)).astype(np.uint8)
