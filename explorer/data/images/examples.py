"""Images as examples, whole or as patches, in grey or in colour."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.errors import listed
from explorer.data.files import File
from explorer.data.images.decoding import Stack, frames_of, grey, stacks_in
from explorer.data.layout import Layout

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
LARGEST_KEPT_SIDE, DEFAULT_SIDE = 64, 32
DEFAULT_PATCHES = 20_000


def read_images(name: str, files: list[File], options: ReadOptions, limits: Limits) -> Dataset:
    """Read image files as examples, whole or as patches, labelled by their folders."""
    unwanted = set(map(str, options.ignore))
    images = [file for file in files if file.suffix in IMAGE_SUFFIXES]
    strays = [file.name for file in files if file.suffix not in IMAGE_SUFFIXES]
    notes = [f"Files that are not images were left out: {listed(strays)}."] * bool(strays)
    names = [{file.name, *file.name.split("/")} for file in images]
    images = [file for file, own in zip(images, names, strict=True) if not own & unwanted]
    if not images or unwanted.difference(*names):
        raise DataError(f"`ignore` must name some, and not all, of {name}'s files or folders.")
    held = [stacks_in(file, limits) for file in images]
    counts = [sum(stack.count for stack in stacks) for stacks in held]
    if max(counts) > 1:
        notes.append("Each page or frame of a file is one image.")
    limits.check_files(name, sum(counts))
    labels = _folder_labels(images)
    labels = None if labels is None else np.repeat(labels, counts)
    frames = (frame for file in images for frame in frames_of(file))
    stacks = [stack for each in held for stack in each]
    dataset = _from_frames(name, frames, stacks, labels, options, limits)
    layout = Layout({"Left out": listed(options.ignore)} if unwanted else {})
    return replace(dataset, notes=(*dataset.notes, *notes), layout=layout)


def from_pictures(
    name: str,
    pictures: Sequence[np.ndarray] | np.ndarray,
    labels: np.ndarray | None,
    options: ReadOptions,
    limits: Limits,
) -> Dataset:
    """Make examples of images in memory, whole or as patches.

    The images are arrays of height × width, or height × width × 3, and may differ in size.
    """
    for picture in pictures:
        if picture.shape[2:] not in ((), (3,)):
            raise DataError(f"{name} holds an array of shape {picture.shape} among its images.")
    if labels is not None and len(labels) != len(pictures):
        raise DataError(f"{name} has {len(pictures):,} images but {len(labels):,} labels.")
    stacks = [Stack(1, p.shape[0], p.shape[1], p.dtype, p.ndim == 3) for p in pictures]
    return _from_frames(name, pictures, stacks, labels, options, limits)


def _from_frames(
    name: str,
    frames: Iterable[np.ndarray],
    stacks: list[Stack],
    labels: np.ndarray | None,
    options: ReadOptions,
    limits: Limits,
) -> Dataset:
    """Make examples of decoded images, which `stacks` describes, whole or as patches.

    Whole images are resized if `resize` is set, or if they are large or differ in size. A mixture
    of float and integer images is refused.
    """
    count, types = sum(stack.count for stack in stacks), {stack.dtype.name for stack in stacks}
    has_colour = any(stack.is_colour for stack in stacks)
    if options.colour and not has_colour:
        raise DataError(f"{name} has no colour to keep: its images are grey.")
    is_mixed = {"uint8", "uint16"} <= types
    scale = "from 0 to 255" if types <= {"uint8", "uint16"} and "uint8" in types else None
    stored = f"with the values that they store ({', '.join(sorted(types))})"
    notes = [f"Images are read in {'colour' if options.colour else 'grey'}, {scale or stored}."]
    if has_colour and not options.colour:
        notes.append("`colour` keeps their colour.")
    if is_mixed:
        notes.append("The 16-bit images were divided by 257, to match the 8-bit ones.")
    if len({kind.startswith("float") for kind in types}) > 1:
        raise DataError(f"{name} mixes the scales of {listed(sorted(types))}. Save all alike.")

    def converted() -> Iterator[np.ndarray]:
        """Yield each image on the common scale, in grey or in colour as the options say."""
        for frame in frames:
            if is_mixed and frame.dtype.kind in "iu" and frame.dtype.itemsize > 1:
                frame = frame / np.float32(257)
            if not options.colour:
                yield grey(frame)
            else:
                yield frame if frame.ndim == 3 else np.dstack([frame] * 3)

    if options.patch_size:
        patches = patches_of(name, converted(), count, labels, options, limits)
        return replace(patches, notes=(*notes, *patches.notes))

    sizes = {(stack.height, stack.width) for stack in stacks}
    size = next(iter(sizes))
    if options.resize or len(sizes) > 1 or max(size) > LARGEST_KEPT_SIDE:
        size = (options.resize or DEFAULT_SIDE,) * 2
        notes.append("Each image's central square was resized to {}×{}.".format(*size))
    shape = (*size, 3) if options.colour else size
    limits.check_features(name, math.prod(shape), "Make its images smaller with `resize`.")
    limits.check_values(name, count * math.prod(shape))
    examples = np.empty((count, *shape), np.result_type(np.float32, *types))
    for example, frame in zip(examples, converted(), strict=True):
        example[:] = frame if frame.shape == shape else _fitted(frame, size)
    return Dataset(name, examples.reshape(count, -1), labels, shape, notes=tuple(notes))


def _fitted(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return an image cropped about its centre and resized to `size`, as (height, width)."""
    from PIL import Image, ImageOps

    if frame.ndim == 3:
        return np.dstack([_fitted(frame[..., channel], size) for channel in range(3)])
    image = Image.fromarray(np.ascontiguousarray(frame, dtype=np.float32))
    return np.asarray(ImageOps.fit(image, size[::-1], Image.Resampling.BILINEAR))


def _folder_labels(images: list[File]) -> np.ndarray | None:
    """Return each image's folder name as its label, or None if all would have the same label."""
    folders = [file.name.split("/")[:-1] for file in images]
    shared = 0
    while all(len(parts) > shared and parts[shared] == folders[0][shared] for parts in folders):
        shared += 1
    labels = [parts[-1] if len(parts) > shared else "(no folder)" for parts in folders]
    return np.array(labels) if len(set(labels)) > 1 else None


def patches_of(
    name: str,
    images: Iterable[np.ndarray],
    n_images: int,
    labels: np.ndarray | None,
    options: ReadOptions,
    limits: Limits,
) -> Dataset:
    """Cut random square patches from the images, the same patches each time.

    Only one image is in memory at once. An image that is smaller than a patch is refused.
    """
    side, count = options.patch_size or 14, options.n_patches or DEFAULT_PATCHES
    shape = (side, side, 3) if options.colour else (side, side)
    features = math.prod(shape)
    limits.check_features(name, features, "Choose a smaller `patch_size`.")
    limits.check_values(name, count * features)
    random = np.random.default_rng(0)
    sources = random.integers(n_images, size=count)
    patches = np.empty((count, features), np.float32)
    for number, image in enumerate(images):
        if min(image.shape[:2]) < side:
            raise DataError(f"Image {number + 1} of {name} is smaller than a {side}×{side} patch.")
        windows = np.lib.stride_tricks.sliding_window_view(image, shape)
        rows = np.flatnonzero(sources == number)
        tops, lefts = (random.integers(length, size=len(rows)) for length in windows.shape[:2])
        patches[rows] = windows[tops, lefts].reshape(len(rows), features)
    notes = (f"{count:,} patches were cut at random from {n_images:,} images.",)
    labels = None if labels is None else labels[sources]
    return Dataset(name, patches, labels, shape, are_patches=True, notes=notes)
