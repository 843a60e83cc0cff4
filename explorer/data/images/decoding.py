"""Decodes image files into upright arrays of the values that they store."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from explorer.data.dataset import Limits
from explorer.data.errors import DataError, parsing
from explorer.data.files import File

if TYPE_CHECKING:
    import tifffile
    from PIL import Image

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_ORIENTATION = 0x0112
_WHITE_IS_ZERO, _PALETTE = 0, 3  # photometric codes: 1 is grey, 2 RGB, and higher ones such as CMYK
_FAX_AND_JPEG = (2, 3, 4, 6, 7)  # compression codes


@dataclass(frozen=True)
class Stack:
    """A run of images of one size, known from a file's header."""

    count: int
    height: int
    width: int
    dtype: np.dtype
    is_colour: bool


def stacks_in(file: File, limits: Limits) -> list[Stack]:
    """Return the counts, sizes and types of a file's images, refusing any past the limits."""
    with parsing(file.name):
        stacks = _tiff_stacks(file) if _is_tiff(file) else [_pillow_stack(file, limits)]
    for stack in stacks:
        if stack.height * stack.width > limits.image_pixels:
            raise DataError(
                f"{file.name} has more than the limit of {limits.image_pixels:,} pixels."
            )
        if stack.count > 1:
            limits.check_values(file.name, stack.count * stack.height * stack.width)
    return stacks


def frames_of(file: File) -> Iterator[np.ndarray]:
    """Yield each image as height × width, or height × width × 3, with nothing transparent."""
    with parsing(file.name):
        for frame in _tiff_frames(file) if _is_tiff(file) else _pillow_frames(file):
            yield _opaque(frame)


def grey(frame: np.ndarray) -> np.ndarray:
    """Return an RGB image's luma (ITU-R 601), or a grey image as it is."""
    if frame.ndim == 2:
        return frame
    total = frame[..., 0] * np.float32(299)
    total += frame[..., 1] * np.float32(587)
    total += frame[..., 2] * np.float32(114)
    total /= 1000
    return total


def white_of(dtype: np.dtype) -> float:
    """Return the value of white in a pixel type: the largest integer, or 1 for floats."""
    return np.iinfo(dtype).max if dtype.kind in "iu" else 1.0


def _opaque(frame: np.ndarray) -> np.ndarray:
    """Return an image without its alpha channel, laid over white, or over black if it is white."""
    if frame.ndim == 2 or frame.shape[2] == 3:
        return frame
    ink = frame[..., 0] if frame.shape[2] < 3 else frame[..., :3]
    white = white_of(frame.dtype)
    if frame.shape[2] == 1 or frame[..., -1].min() >= white:
        return ink
    opacity = frame[..., -1] / np.float32(white)
    # The page is white, unless the drawing would vanish on it.
    is_white_ink = opacity.any() and np.average(grey(ink), weights=opacity) > 0.9 * white
    opacity = opacity if ink.ndim == 2 else opacity[..., None]
    mixed = ink * opacity + (0 if is_white_ink else white) * (1 - opacity)
    return (mixed if frame.dtype.kind == "f" else mixed.round()).astype(frame.dtype)


@contextmanager
def _in_pillow(file: File) -> Iterator["Image.Image"]:
    """Yield the file opened in Pillow, refusing an image past Pillow's limit on pixels."""
    from PIL import Image

    try:
        with file.open() as stream, Image.open(stream, formats=FORMATS) as image:
            yield image
    except Image.DecompressionBombError as error:
        raise DataError(f"{file.name} is past the limit on pixels: {error}") from error


def _is_deep(file: File, image: "Image.Image") -> bool:
    """Return whether an image has 16-bit colour or transparency, which Pillow would cut to 8."""
    if image.format == "PPM" and image.mode == "RGB":
        return int(re.sub(rb"#.*", b"", file.read(1024)).split()[3]) > 255
    return image.format == "PNG" and image.mode[0] != "I" and file.read(25)[24] == 16


def _pillow_stack(file: File, limits: Limits) -> Stack:
    """Return the count, upright size and type of the images in a file that is not a TIFF.

    Refuse 16-bit colour that cannot be read without loss.
    """
    with _in_pillow(file) as image:
        # A phone's JPEG may hold a preview or a depth map as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        if image.width * image.height > limits.image_pixels:  # seeking EXIF would decode a PNG
            return Stack(count, image.height, image.width, np.dtype("u1"), False)
        if (is_deep := _is_deep(file, image)) and (image.format != "PNG" or count > 1):
            raise DataError(f"{file.name} would lose half of its 16 bits. Save it as TIFF.")
        width, height = image.size[:: -1 if image.getexif().get(_ORIENTATION, 1) > 4 else 1]
        dtype = np.dtype({"I": "u2", "F": "f4"}.get(image.mode[0], "u2" if is_deep else "u1"))
        return Stack(count, height, width, dtype, image.mode[0] not in "1LIF")


def _pillow_frames(file: File, pages: Iterable[int] = ()) -> Iterator[np.ndarray]:
    """Yield the given pages (by default, all) of a file that Pillow opens, as upright arrays."""
    from PIL import ImageOps

    with _in_pillow(file) as stored:
        if _is_deep(file, stored):
            import imagecodecs

            orientation = stored.getexif().get(_ORIENTATION, 1)
            yield _upright(imagecodecs.png_decode(file.read()), orientation)
            return
        for page in pages or range(1 if stored.format == "MPO" else getattr(stored, "n_frames", 1)):
            stored.seek(page)
            image = ImageOps.exif_transpose(stored)
            if image.mode[0] not in "IF" and (image.mode != "L" or image.has_transparency_data):
                image = image.convert("RGBA" if image.has_transparency_data else "RGB")
            yield np.asarray(image)


def _is_tiff(file: File) -> bool:
    """Return whether a file starts as a TIFF or BigTIFF does, whatever its name."""
    return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def _tiff_series(file: File) -> Iterator[list["tifffile.TiffPageSeries"]]:
    """Yield a TIFF's series of pages, without thumbnails, refusing a file that has no image."""
    import tifffile

    # Without OME's index, which may name other files.
    with file.open() as stream, tifffile.TiffFile(stream, name="image", is_ome=False) as tiff:
        if not tiff.series:
            raise DataError(f"{file.name} is damaged: it holds no image.")
        yield [each for each in tiff.series if not each.keyframe.is_reduced] or tiff.series[:1]


def _is_for_pillow(page: "tifffile.TiffPage") -> bool:
    """Return whether Pillow should decode a TIFF page, for its unusual compression or pixels.

    Pillow turns such a page into grey or RGB, and upright, by itself.
    """
    is_unusual = page.compression in _FAX_AND_JPEG or page.photometric > _PALETTE
    return page.bitspersample <= 8 and (is_unusual or page.bitspersample not in (1, 8))


def _tiff_stacks(file: File) -> list[Stack]:
    """Return the count, upright size and type of each series in a TIFF, from its headers.

    Refuse 16-bit CMYK or Lab colour.
    """
    stacks = []
    with _tiff_series(file) as all_series:
        for series in all_series:
            page = series.keyframe
            size = page.imagelength, page.imagewidth
            height, width = size[:: -1 if page.tags.valueof(_ORIENTATION, 1) > 4 else 1]
            count = series.size // (math.prod(size) * page.samplesperpixel)
            is_colour = page.photometric > 1
            if not is_colour and not _has_alpha(page):
                count *= page.samplesperpixel
            if page.photometric > _PALETTE and not _is_for_pillow(page):
                raise DataError(f"{file.name} has 16 bits of CMYK or Lab colour. Save it as RGB.")
            is_bytes = series.dtype == bool or page.photometric == _PALETTE
            dtype = np.dtype("u1" if is_bytes else series.dtype)
            stacks.append(Stack(count, height, width, dtype, is_colour))
    return stacks


def _has_alpha(page: "tifffile.TiffPage") -> bool:
    """Return whether a TIFF page's only extra sample is an alpha channel."""
    return tuple(page.extrasamples) in ((1,), (2,))


def _tiff_frames(file: File) -> Iterator[np.ndarray]:
    """Yield each image in a TIFF as an upright array, with any alpha channel still there."""
    with _tiff_series(file) as all_series:
        for series in all_series:
            page = series.keyframe
            if _is_for_pillow(page):
                yield from _pillow_frames(file, [(each or page).index for each in series.pages])
                continue
            planes, _, height, width, interleaved = page.shaped
            stack = series.asarray(maxworkers=1).reshape(-1, *page.shaped)
            stack = np.moveaxis(stack, 1, -1).reshape(-1, height, width, planes * interleaved)
            for frame in stack:
                if page.photometric <= 1 and not _has_alpha(page):  # each sample is an image
                    for plane in np.moveaxis(frame, 2, 0):
                        yield _as_seen(plane, page)
                else:
                    yield _as_seen(frame if _has_alpha(page) else frame[..., :3], page)


def _as_seen(frame: np.ndarray, page: "tifffile.TiffPage") -> np.ndarray:
    """Return a TIFF's stored pixels as a viewer shows them: upright, with any palette applied.

    One-bit pixels become 0 and 255, and a page on which 0 is white is inverted.
    """
    if page.photometric == _PALETTE and page.colormap is not None:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        frame = colours.astype(np.uint8)[frame[..., 0].astype(np.intp)]
    frame = frame * np.uint8(255) if frame.dtype == bool else frame
    if page.photometric == _WHITE_IS_ZERO:
        frame = frame.copy()
        ink = frame if frame.ndim == 2 else frame[..., 0]
        ink[:] = white_of(frame.dtype) - ink
    return _upright(frame, page.tags.valueof(_ORIENTATION, 1))


def _upright(frame: np.ndarray, orientation: int) -> np.ndarray:
    """Return an image turned and flipped as its EXIF orientation code says."""
    frame = frame.swapaxes(0, 1) if orientation > 4 else frame
    return frame[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]
