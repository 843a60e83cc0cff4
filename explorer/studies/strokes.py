"""Tells a filter that is one pen stroke from others."""

import numpy as np
from skimage.measure import label, regionprops


def is_stroke(image: np.ndarray) -> bool:
    """Whether the strongest positive weights make one small, long patch."""
    strong = image > image.max() / 2
    if not strong.any():
        return False
    patch = max(regionprops(label(strong)), key=lambda region: region.area)
    is_long = patch.axis_major_length >= max(2 * patch.axis_minor_length, 5)
    return bool(is_long and 0.7 * strong.sum() <= patch.area <= 0.1 * strong.size)
