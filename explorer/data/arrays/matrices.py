"""Arrays, and the files that hold just one: npy and IDX."""

import math
import struct
from dataclasses import replace
from typing import IO

import numpy as np

from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, parsing
from explorer.data.files import File
from explorer.data.images.examples import LUMA, from_pictures
from explorer.data.images.shapes import check_are_pictures, example_axis
from explorer.data.layout import Layout
from explorer.data.spikes.trains import Spikes, is_train, letters
from explorer.data.tables.memory import read_columns, read_matrix

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def from_array(
    name: str,
    data: object,
    options: ReadOptions,
    limits: Limits,
    labels: np.ndarray | None = None,
    examples_last: bool = False,
) -> Dataset | Spikes:
    """Read a matrix, a table of records, or a stack of images as examples or spikes.

    `examples_last` says that the format stacks images along the last axis, as MATLAB does.
    """
    if isinstance(data, np.ndarray) and (fields := data.dtype.names):
        return read_columns(name, fields, [data[each].ravel() for each in fields], options)
    array = _dense(name, data, options, limits)
    if array.ndim == 1 and (options.bin_width or "spiketime" in letters(name) or is_train(array)):
        array = array[:, None]
    stored_shape = array.shape
    array, axes = _arranged(name, array, options, labels, examples_last)
    is_told = (
        labels is not None
        or options.image_shape is not None
        or options.patch_size
        or options.resize
    )
    is_usual_stack = (
        array.ndim == 3
        and array.shape[1] == array.shape[2]
        and len(array) == stored_shape[-examples_last]
    )
    if len(stored_shape) == array.ndim == 3 and not (is_told or is_usual_stack):
        check_are_pictures(name, stored_shape, array)
    if labels is not None and len(labels) != len(array):
        raise DataError(f"{name} has {len(array):,} examples but {len(labels):,} labels.")
    if array.ndim == 2:
        options = options if labels is None else replace(options, label=False)
        found = read_matrix(name, array, options)
        if labels is not None and isinstance(found, Dataset):
            found = replace(found, labels=labels)
        return replace(found, layout=found.layout.plus({"Axes": axes} if axes else {}))
    is_coloured = array.ndim == 4 and array.shape[-1] > 1
    if is_coloured:
        array = array[..., :3] if options.colour else array[..., :3] @ LUMA
    elif array.ndim == 4:
        array = array[..., 0]
    if options.patch_size or options.resize or (options.colour and not is_coloured):
        dataset = from_pictures(name, array, labels, options, limits)
    else:
        dataset = Dataset(name, array.reshape(len(array), -1), labels, array.shape[1:])
    if is_coloured and not options.colour:
        dataset = replace(dataset, notes=("Colour was turned to grey. `colour` keeps it.",))
    return replace(dataset, layout=Layout({"Axes": axes}))


def _dense(name: str, data: object, options: ReadOptions, limits: Limits) -> np.ndarray:
    """Return the data as a dense array of real numbers, with NaN for masked values.

    Refuse ragged rows, other types, and a sparse matrix that would be past the limits.
    """
    if hasattr(data, "toarray") and hasattr(data, "shape"):
        try:
            check_shape(name, data.shape, options, limits)
        except DataError as error:
            raise DataError(
                f"{error} Its zeros count, because load_data makes it dense. SparseRBM.fit takes "
                "a sparse matrix as it is."
            ) from None
        data = data.toarray()
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise DataError(f"{name} has rows of different lengths.") from error
    if array.dtype.kind not in "biuf":
        raise DataError(f"{name} holds {array.dtype} values, but only real numbers can be learnt.")
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        return np.where(data.mask, np.nan, array)
    return array


def check_shape(
    name: str,
    shape: tuple[int, ...],
    options: ReadOptions,
    limits: Limits,
    labels: np.ndarray | None = None,
    examples_last: bool = False,
) -> None:
    """Refuse an array that is past a limit, before it is read."""
    is_whole = not (options.patch_size or options.resize) and options.feature_axis is None
    if is_whole and 1 < len(shape) <= 4 and 0 < math.prod(shape) < 2**62:
        stand_in = np.broadcast_to(np.uint8(0), shape)  # takes no memory
        count, *each = _arranged(name, stand_in, options, labels, examples_last)[0].shape
        if len(each) > 1 and not options.transpose:
            features = each[0] * each[1] * (3 if options.colour else 1)
            limits.check_features(name, features, "Cut patches from its images with `patch_size`.")
        else:
            limits.check_matrix(name, count, math.prod(each), options)
    limits.check_values(name, math.prod(shape))


def _arranged(
    name: str,
    array: np.ndarray,
    options: ReadOptions,
    labels: np.ndarray | None,
    examples_last: bool,
) -> tuple[np.ndarray, str]:
    """Return the array with examples first and any colours last, and its stored axes in words.

    The result is a view, unless `feature_axis` needs a copy. A shape that is neither a matrix nor
    images is refused.
    """
    shape, n_labels = array.shape, None if labels is None else len(labels)
    is_labelled_last = array.ndim > 1 and shape[0] != n_labels == shape[-1]
    if (axis := options.feature_axis) is not None:
        if array.ndim != 3:
            raise DataError(f"{name} has shape {shape}, and only three axes need `feature_axis`.")
        joined = np.moveaxis(array, axis, -1).reshape(-1, shape[axis])
        return joined, " × ".join("features" if n == axis else "examples" for n in range(3))
    if array.size and array.ndim == 2:
        return (array.T, "features × examples") if is_labelled_last else (array, "")
    axes: tuple[int, ...] | None = None  # stored, as positions in: examples, height, width, colours
    if array.ndim == 3 and array.size:
        if options.colour and shape[2] in (3, 4):
            return array[None], "height × width × colours"
        at = example_axis(name, shape, options, n_labels, 2 * examples_last)
        axes = [(0, 1, 2), (1, 0, 2), (1, 2, 0)][at]
    elif array.ndim == 4 and array.size:
        if shape[2] in (1, 3) and (examples_last or is_labelled_last or shape[3] not in (1, 3, 4)):
            axes = 1, 2, 3, 0
        elif shape[3] in (1, 3, 4) or shape[1] in (1, 3):
            axes = (0, 1, 2, 3) if shape[3] in (1, 3, 4) else (0, 3, 1, 2)
    if axes is None:
        raise DataError(f"{name} has shape {shape}. It must be examples × features, or images.")
    words = (("examples", "height", "width", "colours")[axis] for axis in axes)
    return array.transpose(np.argsort(axes)), " × ".join(words)


def read_npy(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    """Read an npy file as examples or spikes, checking its shape against the limits first."""
    check_shape(file.name, npy_header(file)[0], options, limits)
    return from_array(file.name, npy_array(file, limits), options, limits)


def npy_header(file: File) -> tuple[tuple[int, ...], np.dtype]:
    """Return the shape and type of an npy file's array, without reading its values."""
    with parsing(file.name), file.open() as stream:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        formats = np.lib.format
        read = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
        shape, _, dtype = read(stream)
    return shape, dtype


def npy_array(file: File, limits: Limits) -> np.ndarray:
    """Load an npy file's array, refusing pickled objects and an array past the limit."""
    shape, dtype = npy_header(file)
    if dtype.hasobject:
        raise DataError(
            f"{file.name} holds pickled objects, and opening those can run code. Save plain "
            "arrays: for spike times, np.savez(path, *trains)."
        )
    limits.check_values(file.name, math.prod(shape))
    with parsing(file.name), file.open() as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def read_idx(files: list[File], options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    """Read an IDX file of examples, such as MNIST's, and perhaps a second file of labels."""
    shapes = {}
    for file in files:
        with file.open() as stream:
            shapes[file] = _idx_header(file.name, stream)[0]
    images, *others = sorted(files, key=lambda file: -len(shapes[file]))
    labels = idx_array(others[0], limits).ravel() if others else None
    if len(shapes[images]) == 3 and options.image_shape is None:  # IDX has its examples first
        options = replace(options, image_shape=shapes[images][1:])
    check_shape(images.name, shapes[images], options, limits, labels)
    return from_array(images.name, idx_array(images, limits), options, limits, labels)


def _idx_header(name: str, stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """Read an IDX stream's header, and return the shape and type that it states."""
    with parsing(name):
        zero, kind, rank = struct.unpack(">HBB", stream.read(4))
        if zero or kind not in _IDX_TYPES:
            raise DataError(f"{name} does not start as an IDX file does.")
        return struct.unpack(f">{rank}I", stream.read(4 * rank)), np.dtype(_IDX_TYPES[kind])


def idx_array(file: File, limits: Limits) -> np.ndarray:
    """Load an IDX file's array, refusing a file whose length does not fit its header."""
    with file.open() as stream:
        shape, dtype = _idx_header(file.name, stream)
        limits.check_values(file.name, math.prod(shape))
        content = stream.read(math.prod(shape) * dtype.itemsize + 1)
    if len(content) != math.prod(shape) * dtype.itemsize:
        raise DataError(f"{file.name} is damaged: its length does not fit its shape, {shape}.")
    return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="))
