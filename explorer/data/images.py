"""Image files, whole or as patches. All become grey, from 0 to 255."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from PIL import Image, ImageOps

from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.files import File

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
LARGEST_KEPT_SIDE, DEFAULT_SIDE = 64, 32
DEFAULT_PATCHES = 20_000


def read_images(name: str, files: list[File], options: ReadOptions, limits: Limits) -> Dataset:
    images = [file for file in files if file.suffix in IMAGE_SUFFIXES]
    strays = [file.name for file in files if file.suffix not in IMAGE_SUFFIXES]
    notes = ["Images are read in grey, from 0 to 255."]
    if strays:
        notes.append(
            f"Files that are not readable images were left out: {len(strays)}, "
            f"such as {strays[0]!r}."
        )
    sizes = {_upright_size(file, limits) for file in images}
    labels = _folder_labels(images)

    if options.patch_size:
        greys = (np.asarray(grey_image(file)) for file in images)
        patches = patches_of(name, greys, len(images), labels, options, limits)
        return replace(patches, notes=(*notes, *patches.notes))

    size = next(iter(sizes))
    if options.resize or len(sizes) > 1 or max(size) > LARGEST_KEPT_SIDE:
        size = (options.resize or DEFAULT_SIDE,) * 2
        notes.append("Each image's central square was resized to {}×{}.".format(*size))
    limits.check_values(name, len(images) * size[0] * size[1])
    examples = np.empty((len(images), size[0] * size[1]), np.float32)
    for row, file in zip(examples, images, strict=True):
        row[:] = np.asarray(ImageOps.fit(grey_image(file), size, Image.Resampling.BILINEAR)).ravel()
    return Dataset(name, examples, labels, (size[1], size[0]), notes=tuple(notes))


@contextmanager
def _opened(file: File) -> Iterator[Image.Image]:
    try:
        with file.open() as stream, Image.open(stream, formats=FORMATS) as image:
            yield image
    except Image.DecompressionBombError as error:
        raise DataError(f"{file.name} is past the limit on pixels: {error}") from error
    except (OSError, SyntaxError) as error:
        raise DataError(f"{file.name} is damaged, or is not an image.") from error


def _upright_size(file: File, limits: Limits) -> tuple[int, int]:
    with _opened(file) as image:
        if image.width * image.height > limits.image_pixels:
            raise DataError(
                f"{file.name} has more than the limit of {limits.image_pixels:,} pixels."
            )
        if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
            raise DataError(f"{file.name} is a stack of images. Save its pages apart, or as npy.")
        is_on_its_side = image.getexif().get(0x0112, 1) > 4
        return (image.height, image.width) if is_on_its_side else image.size


def grey_image(file: File) -> Image.Image:
    with _opened(file) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith("I"):  # 16 bits
            return Image.fromarray(np.asarray(image, dtype=np.float32) / 257)
        if image.has_transparency_data:
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        return (image if image.mode in ("L", "F") else image.convert("RGB")).convert("F")


def _folder_labels(images: list[File]) -> np.ndarray | None:
    folders = [PurePosixPath(file.name).parent.parts for file in images]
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
    """Random square patches, the same ones each time. Only one image is in memory at once."""
    side, count = options.patch_size or 14, options.n_patches or DEFAULT_PATCHES
    limits.check_values(name, count * side * side)
    random = np.random.default_rng(0)
    sources = random.integers(n_images, size=count)
    patches = np.empty((count, side * side), np.float32)
    for number, image in enumerate(images):
        if min(image.shape) < side:
            raise DataError(f"Image {number + 1} of {name} is smaller than a {side}×{side} patch.")
        windows = np.lib.stride_tricks.sliding_window_view(image, (side, side))
        rows = np.flatnonzero(sources == number)
        tops, lefts = (random.integers(length, size=len(rows)) for length in windows.shape[:2])
        patches[rows] = windows[tops, lefts].reshape(len(rows), side * side)
    return Dataset(
        name,
        patches,
        None if labels is None else labels[sources],
        (side, side),
        are_patches=True,
        notes=(f"{count:,} patches were cut at random from {n_images:,} images.",),
    )
