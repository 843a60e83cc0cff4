"""Which axes of an array are an image's, and in what order flat rows list their pixels."""

import math
from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset, ReadOptions
from explorer.data.errors import DataError, NeedsOption

_ENOUGH_PIXELS = 5000  # to tell pictures from other numbers
_ORDERS = {"rows": (0, 1, 2), "columns": (2, 1, 0), "planes": (2, 0, 1)}  # of height, width, colour


def example_axis(
    name: str, shape: tuple[int, ...], options: ReadOptions, n_labels: int | None, usual: int
) -> int:
    """Return the axis that counts the examples in a stack of grey images.

    `usual` is the axis on which the file's format has its examples. Raise NeedsOption if the shape
    leaves the answer in doubt.
    """
    axes = [usual, 2 - usual, 1]
    sides = [shape[:axis] + shape[axis + 1 :] for axis in range(3)]
    if isinstance(options.image_shape, tuple):
        axes = [axis for axis in axes if sides[axis] == options.image_shape[:2]]
    axes = [axis for axis in axes if shape[axis] == n_labels] or axes
    if len(axes) in (1, 2) or options.image_shape is False or (axes and len(set(shape)) == 1):
        return axes[0]
    may_be_colour = shape[2] in (3, 4) and min(shape[:2]) >= 8
    oblong = [max(each) / min(each) for each in sides]
    if axes and not may_be_colour:
        if 1 in (oblong[0], oblong[2]):
            return usual if oblong[usual] == 1 else 2 - usual
        if oblong[usual] <= min(3, 1.5 * oblong[2 - usual]):
            return usual
    raise _question_about_axes(name, shape, *["`colour=True` for one colour image"] * may_be_colour)


def picture_side(examples: np.ndarray) -> int:
    """Return the side of the square pictures that the rows appear to be, or else 0.

    A square width is not enough: a hundred neurons are not a picture.
    """
    side = math.isqrt(width := examples.shape[1])
    if side < 6 or side * side != width:
        return 0
    sample = examples[: min(500, 2 + 2**20 // width)]
    centred = sample - sample.mean(axis=0)
    shifts = 0, side, side // 2, width // 2
    own, below, aside, far = (np.mean(centred * np.roll(centred, n, axis=1)) for n in shifts)
    # A pixel is like the one below it. Along a smooth curve, a nearer value would be more alike.
    return side if below - max(far, 0) > 0.2 * own and below > aside else 0


def check_are_pictures(name: str, shape: tuple[int, ...], images: np.ndarray) -> None:
    """Raise NeedsOption about the axes, unless neighbours are alike both ways, as in pictures.

    `shape` is the stored array's, and `images` is that array as examples × height × width.
    """
    sample = images[: 2 + 2**18 // images[0].size].astype(float)
    if sample.size < _ENOUGH_PIXELS or min(sample.shape[1:]) < 2:
        return
    centred = np.nan_to_num(sample - np.nanmean(sample))
    down, across = centred[:, 1:] * centred[:, :-1], centred[:, :, 1:] * centred[:, :, :-1]
    if min(down.mean(), across.mean()) < 0.2 * np.square(centred).mean():
        raise _question_about_axes(name, shape)


def _question_about_axes(name: str, shape: tuple[int, ...], *more: str) -> NeedsOption:
    """Return the error that lists the options for reading an array of three axes."""
    sides = [shape[:axis] + shape[axis + 1 :] for axis in range(3)]
    tables = [f"`feature_axis={axis}` for {shape[axis]:,} features" for axis in (2, 0, 1)]
    stacks = [f"`image_shape={sides[axis]}` for {shape[axis]:,} examples" for axis in (0, 2, 1)]
    return NeedsOption(
        f"{name} has the shape {shape}, which does not say what each axis is. If two axes, such "
        f"as trials and time, both count examples, set {', or '.join(tables)}. If it holds images, "
        f"set {', or '.join([*dict.fromkeys(stacks), *more])}."
    )


def shaped(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Return the data with its image shape, if it has one, and each image flattened row by row.

    Refuse an `image_shape`, `colour` or `pixel_order` that does not fit the data.
    """
    name, examples, order = dataset.name, dataset.examples, options.pixel_order
    shape = dataset.image_shape
    if isinstance(options.image_shape, tuple):
        shape = (*options.image_shape[:2], 3) if options.colour else options.image_shape
        if math.prod(shape) != examples.shape[1]:
            raise DataError(f"`image_shape` does not fit {name}'s {examples.shape[1]:,} features.")
    elif options.image_shape is False or dataset.bin_width or options.wants_spikes:
        return replace(dataset, image_shape=None)
    elif shape is None and (side := picture_side(examples)):
        shape = side, side
    if options.colour and len(shape or ()) != 3:
        raise DataError(f"{name} has no colour to keep. Rows of pixels need `image_shape` too.")
    if shape is None and order:
        raise DataError(f"`pixel_order` needs the `image_shape` of {name}'s rows.")
    if shape is None or (dataset.image_shape and order != "columns"):
        return replace(dataset, image_shape=shape)

    if dataset.image_shape:  # a stack whose images lie on their sides, as EMNIST's do
        pixels = np.arange(examples.shape[1]).reshape(shape).swapaxes(0, 1)
        shape = pixels.shape
    else:
        pixels = _pixels(shape, order or _checked_row_order(dataset, shape))
    if order not in (None, "rows"):
        names = dataset.feature_names and tuple(dataset.feature_names[i] for i in pixels.flat)
        dataset = replace(dataset, examples=examples[:, pixels.ravel()], feature_names=names)
    layout = dataset.layout.plus({"Pixel order": order or "rows"})
    return replace(dataset, image_shape=shape, layout=layout)


def _pixels(shape: tuple[int, ...], order: str) -> np.ndarray:
    """Return each pixel's position in a flat row of this order, as height × width × colours."""
    stored = [(*shape, 1)[axis] for axis in _ORDERS[order]]
    return np.arange(math.prod(shape)).reshape(stored).transpose(np.argsort(_ORDERS[order]))


def _checked_row_order(dataset: Dataset, shape: tuple[int, ...]) -> str:
    """Return "rows", or raise NeedsOption if another pixel order gives smoother pictures."""
    sample = dataset.examples[: 2 + 2**18 // math.prod(shape)].astype(float)

    def roughness(order: str) -> float:
        """Return the sum of squared differences between neighbours, with pixels in this order."""
        images = sample[:, _pixels(shape, order)]
        images /= images.std(axis=(0, 1, 2)) + 1e-9  # a pixel's colours rise and fall together
        images -= images.mean(axis=(0, 1, 2))
        return sum(np.square(np.diff(images, axis=axis)).sum() for axis in (1, 2, 3))

    chance = 0.02 + 4 / math.sqrt(sample.size)
    if better := [way for way in _ORDERS if roughness(way) < (1 - chance) * roughness("rows")]:
        least = 1.001 * min(map(roughness, better))  # of a square, two orders are as smooth
        ways = " or ".join(f"`pixel_order={way!r}`" for way in better if roughness(way) <= least)
        raise NeedsOption(
            f"{dataset.name}'s images look scrambled when they are read by 'rows'. Set {ways}. "
            "MATLAB flattens by columns, and CIFAR has planes of red, green and blue."
        )
    return "rows"
