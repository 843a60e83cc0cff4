"""Arrays, and the files that hold just one: npy and IDX."""

import math
import struct
from dataclasses import replace
from typing import IO

import numpy as np

from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.files import File
from explorer.data.images.examples import LUMA, patches_of
from explorer.data.spikes.trains import is_train, is_whole, names_spike_times
from explorer.data.tables.cells import position_in, text_of

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def from_array(
    name: str,
    data: object,
    options: ReadOptions,
    limits: Limits,
    labels: np.ndarray | None = None,
    examples_last: bool = False,
) -> Dataset:
    """Examples × features, or a stack of grey or colour images."""
    array = _dense(name, data, options, limits)
    if array.ndim == 1 and array.size and _is_times(name, array, options):
        array = array[:, None]
    array, notes = _arranged(name, array, options, labels, examples_last)
    if labels is not None:
        labels = np.ravel(labels)
        if labels.dtype.kind in "US":
            spellings, which = np.unique(labels, return_inverse=True)
            texts = [s.decode() if isinstance(s, bytes) else s for s in spellings.tolist()]
            labels = np.array([text_of(text) for text in texts])[which]
        if len(labels) != len(array):
            raise DataError(f"{name} has {len(array):,} examples but {len(labels):,} labels.")
    if array.ndim == 2:
        return _with_columns_chosen(Dataset(name, array, labels, notes=notes), options)
    if array.ndim == 4 and array.shape[-1] == 1:
        array = array[..., 0]
    elif array.ndim == 4 and options.colour:
        array = array[..., :3]
    elif array.ndim == 4:
        notes += ("Colour was turned to grey. The colour option keeps it.",)
        array = array[..., :3] @ LUMA
    if options.colour and array.ndim == 3:
        raise DataError(f"{name} has no colour to keep: its images are grey.")
    if options.patch_size:
        patches = patches_of(name, array, len(array), labels, options, limits)
        return replace(patches, notes=notes + patches.notes)
    return Dataset(name, array.reshape(len(array), -1), labels, array.shape[1:], notes=notes)


def _with_columns_chosen(dataset: Dataset, options: ReadOptions) -> Dataset:
    """The label and ignore options, for a matrix, whose columns have only positions."""
    is_wanted = dataset.labels is None and not isinstance(options.label, bool | None)
    chosen = [*options.ignore, *[options.label] * is_wanted]
    if not chosen:
        return dataset
    matrix, width = dataset.examples, dataset.examples.shape[1]
    positions = [
        p % width for p in map(position_in, chosen) if p is not None and -width <= p < width
    ]
    if len(positions) < len(chosen) or len(set(positions)) == width:
        raise DataError(
            f"{dataset.name}'s columns have no names. Give label and ignore as positions from 0 to "
            f"{width - 1}, and leave a column to learn from."
        )
    labels = matrix[:, positions[-1]] if is_wanted else dataset.labels
    if is_wanted and labels is not None and np.isfinite(labels).all() and is_whole(labels):
        labels = labels.astype(np.int64)
    notes = (*dataset.notes, f"The columns at positions {positions} are not features.")
    return replace(dataset, examples=np.delete(matrix, positions, 1), labels=labels, notes=notes)


def _is_times(name: str, vector: np.ndarray, options: ReadOptions) -> bool:
    return bool(options.bin_width) or names_spike_times(name) or is_train(vector)


def _dense(name: str, data: object, options: ReadOptions, limits: Limits) -> np.ndarray:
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
    if 1 < len(shape) <= 4 and 0 < math.prod(shape) < 2**62 and not options.patch_size:
        stand_in = np.broadcast_to(np.uint8(0), shape)  # takes no memory
        count, *each = _arranged(name, stand_in, options, labels, examples_last)[0].shape
        if len(each) > 1 and not options.transpose:
            features = each[0] * each[1] * (3 if options.colour else 1)
            limits.check_features(name, features, "Cut patches from its images with patch_size.")
        else:
            limits.check_matrix(name, count, math.prod(each), options)
    limits.check_values(name, math.prod(shape))


def _arranged(
    name: str,
    array: np.ndarray,
    options: ReadOptions,
    labels: np.ndarray | None,
    examples_last: bool,
) -> tuple[np.ndarray, tuple[str, ...]]:
    """A view with examples first and any colours last, and a note if that took a guess."""
    shape, n_labels = array.shape, None if labels is None else labels.size
    is_labelled_last = array.ndim > 1 and shape[0] != n_labels == shape[-1]
    last = ("The last axis counts the images, as is usual in MATLAB.",)
    if array.size and array.ndim == 2:
        if is_labelled_last:
            return array.T, ("Columns are examples, since there is one label for each.",)
        return array, ()
    if array.size and array.ndim == 3:
        if options.colour and shape[2] in (3, 4):
            return array[None], ()
        told = options.image_shape if isinstance(options.image_shape, tuple | list) else ()
        clues = [  # for the last axis and for the first, strongest first
            (tuple(told) == shape[:2], tuple(told) == shape[1:]),
            (shape[2] == n_labels, shape[0] == n_labels),
            (shape[0] == shape[1], shape[1] == shape[2]),
            (examples_last, not examples_last),
        ]
        is_last = next(for_last for for_last, for_first in clues if for_last != for_first)
        return (np.moveaxis(array, 2, 0), last) if is_last else (array, ())
    if array.size and array.ndim == 4:
        if shape[2] in (1, 3) and (examples_last or is_labelled_last or shape[3] not in (1, 3, 4)):
            return np.moveaxis(array, 3, 0), last
        if shape[3] in (1, 3, 4):
            return array, ()
        if shape[1] in (1, 3):
            return np.moveaxis(array, 1, 3), ()
    raise DataError(f"{name} has shape {shape}. It must be examples × features, or images.")


def read_npy(file: File, options: ReadOptions, limits: Limits) -> Dataset:
    check_shape(file.name, npy_header(file)[0], options, limits)
    return from_array(file.name, npy_array(file, limits), options, limits)


def npy_header(file: File) -> tuple[tuple[int, ...], np.dtype]:
    with file.open() as stream:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        formats = np.lib.format
        read = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
        shape, _, dtype = read(stream)
    return shape, dtype


def npy_array(file: File, limits: Limits) -> np.ndarray:
    shape, dtype = npy_header(file)
    if dtype.hasobject:
        raise DataError(
            f"{file.name} holds pickled objects, and opening those can run code. Save plain "
            "arrays: for spike times, np.savez(path, *trains)."
        )
    limits.check_values(file.name, math.prod(shape))
    with file.open() as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def read_idx(files: list[File], options: ReadOptions, limits: Limits) -> Dataset:
    """A file of images, and perhaps a second one of labels."""
    shapes = {}
    for file in files:
        with file.open() as stream:
            shapes[file] = _idx_header(file.name, stream)[0]
    images, *others = sorted(files, key=lambda file: -len(shapes[file]))
    labels = idx_array(others[0], limits) if others else None
    check_shape(images.name, shapes[images], options, limits, labels)
    return from_array(images.name, idx_array(images, limits), options, limits, labels)


def _idx_header(name: str, stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    zero, kind, rank = struct.unpack(">HBB", stream.read(4))
    if zero or kind not in _IDX_TYPES:
        raise DataError(f"{name} does not start as an IDX file does.")
    return struct.unpack(f">{rank}I", stream.read(4 * rank)), np.dtype(_IDX_TYPES[kind])


def idx_array(file: File, limits: Limits) -> np.ndarray:
    with file.open() as stream:
        shape, dtype = _idx_header(file.name, stream)
        limits.check_values(file.name, math.prod(shape))
        content = stream.read(math.prod(shape) * dtype.itemsize + 1)
    if len(content) != math.prod(shape) * dtype.itemsize:
        raise DataError(f"{file.name} is damaged: its length does not fit its shape, {shape}.")
    return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="))
