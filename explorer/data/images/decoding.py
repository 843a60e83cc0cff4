"""Decodes image files into upright arrays of the values that they store."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from explorer.data.dataset import DataError, Limits
from explorer.data.files import File

if TYPE_CHECKING:
    import tifffile

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_ORIENTATION = 0x0112
_WHITE_IS_ZERO, _PALETTE = 0, 3  # photometric codes: 1 is grey, 2 RGB, and higher ones such as CMYK
# Those that tifffile decodes with no further package: none, Deflate, PackBits and LZMA.
_PLAIN_COMPRESSIONS = (1, 8, 32946, 32773, 34925)


@dataclass(frozen=True)
class Stack:
    """A run of images of one size, known from a file's header."""

    count: int
    height: int
    width: int
    dtype: np.dtype
    is_colour: bool
    is_cut_to_8_bits: bool = False


def stacks_in(file: File, limits: Limits) -> list[Stack]:
    with _decoding(file):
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
    """Each image as height × width, or height × width × 3, with nothing transparent."""
    with _decoding(file):
        for frame in _tiff_frames(file) if _is_tiff(file) else _pillow_frames(file):
            yield _opaque(frame)


def grey(frame: np.ndarray) -> np.ndarray:
    if frame.ndim == 2:
        return frame
    total = frame[..., 0] * np.float32(299)
    total += frame[..., 1] * np.float32(587)
    total += frame[..., 2] * np.float32(114)
    total /= 1000
    return total


@contextmanager
def _decoding(file: File) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except Image.DecompressionBombError as error:
        raise DataError(f"{file.name} is past the limit on pixels: {error}") from error
    except (OSError, SyntaxError, ValueError, EOFError, IndexError) as error:
        raise DataError(f"{file.name} is damaged, or is not an image.") from error


def _white(dtype: np.dtype) -> float:
    return np.iinfo(dtype).max if dtype.kind in "iu" else 1.0


def _opaque(frame: np.ndarray) -> np.ndarray:
    if frame.ndim == 2 or frame.shape[2] == 3:
        return frame
    ink = frame[..., 0] if frame.shape[2] < 3 else frame[..., :3]
    white = _white(frame.dtype)
    if frame.shape[2] == 1 or frame[..., -1].min() >= white:
        return ink
    opacity = frame[..., -1] / np.float32(white)
    # The page is white, unless the drawing would vanish on it.
    is_white_ink = opacity.any() and np.average(grey(ink), weights=opacity) > 0.9 * white
    opacity = opacity if ink.ndim == 2 else opacity[..., None]
    mixed = ink * opacity + (0 if is_white_ink else white) * (1 - opacity)
    return (mixed if frame.dtype.kind == "f" else mixed.round()).astype(frame.dtype)


def _pillow_stack(file: File, limits: Limits) -> Stack:
    with file.open() as stream, Image.open(stream, formats=FORMATS) as image:
        # A phone's JPEG may hold a preview or a depth map as a second frame.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        if image.width * image.height > limits.image_pixels:  # seeking EXIF would decode a PNG
            return Stack(count, image.height, image.width, np.dtype("u1"), False)
        width, height = image.size[:: -1 if image.getexif().get(_ORIENTATION, 1) > 4 else 1]
        dtype = np.dtype({"I": "u2", "F": "f4"}.get(image.mode[0], "u1"))
        is_cut = image.format == "PNG" and dtype == "u1" and file.read(25)[24] == 16
        return Stack(count, height, width, dtype, Image.getmodebase(image.mode) != "L", is_cut)


def _pillow_frames(file: File) -> Iterator[np.ndarray]:
    with file.open() as stream, Image.open(stream, formats=FORMATS) as stored:
        for frame in [stored] if stored.format == "MPO" else ImageSequence.Iterator(stored):
            yield _pillow_array(ImageOps.exif_transpose(frame))


def _pillow_array(image: Image.Image) -> np.ndarray:
    if image.mode[0] in "IF" or (image.mode == "L" and not image.has_transparency_data):
        return np.asarray(image)
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _is_tiff(file: File) -> bool:
    return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def _tiff_series(file: File) -> Iterator[list["tifffile.TiffPageSeries"]]:
    import tifffile

    # Without OME's index, which may name other files.
    with file.open() as stream, tifffile.TiffFile(stream, name="image", is_ome=False) as tiff:
        if not tiff.series:
            raise DataError(f"{file.name} is damaged: it holds no image.")
        yield [each for each in tiff.series if not each.keyframe.is_reduced] or tiff.series[:1]


def _is_for_pillow(page: "tifffile.TiffPage") -> bool:
    is_packed = page.bitspersample not in (1, 8, 16, 32, 64) or page.predictor > 2
    return page.compression not in _PLAIN_COMPRESSIONS or is_packed or page.photometric > _PALETTE


def _tiff_stacks(file: File) -> list[Stack]:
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
            dtype = np.dtype("u1" if series.dtype == bool else series.dtype)
            is_cut = _is_for_pillow(page) and page.samplesperpixel > 1 and dtype.itemsize > 1
            if _is_for_pillow(page) and (dtype.itemsize > 4 or dtype in ("u4", "f2")):
                raise DataError(
                    f"{file.name} holds {dtype} values with a compression that is not read here. "
                    "Save it uncompressed, or with Deflate (ZIP)."
                )
            dtype = np.dtype("u1") if is_cut or page.photometric == _PALETTE else dtype
            stacks.append(Stack(count, height, width, dtype, is_colour, is_cut))
    return stacks


def _has_alpha(page: "tifffile.TiffPage") -> bool:
    return tuple(page.extrasamples) in ((1,), (2,))


def _tiff_frames(file: File) -> Iterator[np.ndarray]:
    with _tiff_series(file) as all_series:
        for series in all_series:
            page = series.keyframe
            if _is_for_pillow(page):
                yield from _compressed_frames(file, series)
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


def _compressed_frames(file: File, series: "tifffile.TiffPageSeries") -> Iterator[np.ndarray]:
    """LZW, JPEG and fax. Pillow turns these upright itself."""
    page = series.keyframe
    with file.open() as stream, Image.open(stream, formats=["TIFF"]) as image:
        for each in series.pages:
            image.seek(page.index if each is None else each.index)
            frame = _pillow_array(image)
            is_inverted = page.photometric == _WHITE_IS_ZERO and frame.dtype.itemsize > 1
            yield _white(frame.dtype) - frame if is_inverted else frame


def _as_seen(frame: np.ndarray, page: "tifffile.TiffPage") -> np.ndarray:
    if page.photometric == _PALETTE and page.colormap is not None:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        frame = colours.astype(np.uint8)[frame[..., 0].astype(np.intp)]
    frame = frame * np.uint8(255) if frame.dtype == bool else frame
    if page.photometric == _WHITE_IS_ZERO:
        frame = frame.copy()
        ink = frame if frame.ndim == 2 else frame[..., 0]
        ink[:] = _white(frame.dtype) - ink
    orientation = page.tags.valueof(_ORIENTATION, 1)
    frame = frame.swapaxes(0, 1) if orientation > 4 else frame
    return frame[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]
