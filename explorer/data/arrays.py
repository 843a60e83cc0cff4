"""Arrays, and the files that hold them: npy, npz, MATLAB and IDX."""

import math
import struct
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.files import File, unzipped
from explorer.data.images import LUMA, patches_of
from explorer.data.layout import LABEL_NAMES

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def from_array(
    name: str, data: Any, options: ReadOptions, limits: Limits, labels: Any = None
) -> Dataset:
    """Examples × features, or a stack of grey or colour images."""
    try:
        array = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
    except ValueError as error:
        raise DataError(f"{name} has rows of different lengths.") from error
    if array.dtype.kind not in "biuf":
        raise DataError(f"{name} holds {array.dtype} values, but only real numbers can be learnt.")
    if np.ma.is_masked(data):
        array = np.where(data.mask, np.nan, array)
    notes = []
    if array.ndim == 4 and array.shape[-1] not in (1, 3, 4) and array.shape[1] in (1, 3):
        array = np.moveaxis(array, 1, -1)
    if array.ndim == 4 and array.shape[-1] in (1, 3, 4):
        notes += ["Colour was turned to grey."] * (array.shape[-1] > 1)
        array = array[..., 0] if array.shape[-1] == 1 else array[..., :3] @ LUMA
    if array.ndim not in (2, 3) or array.size == 0:
        raise DataError(
            f"{name} has shape {array.shape}. It must be examples × features, or images."
        )
    if array.ndim == 3 and array.shape[0] == array.shape[1] != array.shape[2]:
        array = np.moveaxis(array, 2, 0)
        notes.append("The last axis counts the images, as is usual in MATLAB.")

    if labels is not None:
        labels = np.ravel(labels)
        if array.ndim == 2 and len(array) != len(labels) == array.shape[1]:
            array = array.T
            notes.append("Columns are examples, since there is one label for each.")
        if len(labels) != len(array):
            raise DataError(f"{name} has {len(array):,} examples but {len(labels):,} labels.")
    if array.ndim == 2:
        return Dataset(name, array, labels, notes=tuple(notes))
    if options.patch_size:
        return patches_of(name, array, len(array), labels, options, limits)
    shape = array.shape[1], array.shape[2]
    return Dataset(name, array.reshape(len(array), -1), labels, shape, notes=tuple(notes))


def read_npy(file: File, options: ReadOptions, limits: Limits) -> Dataset:
    return from_array(file.name, _npy_array(file, limits), options, limits)


def _npy_shape(file: File) -> tuple[int, ...]:
    with file.open() as stream:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        formats = np.lib.format
        read = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
        return read(stream)[0]


def _npy_array(file: File, limits: Limits) -> np.ndarray:
    limits.check_values(file.name, math.prod(_npy_shape(file)))
    with file.open() as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def read_npz(file: File, options: ReadOptions, limits: Limits) -> Dataset:
    members = {member.name.removesuffix(".npy"): member for member in unzipped(file, limits)}
    shapes = {key: _npy_shape(member) for key, member in members.items()}
    return _from_variables(
        file.name, shapes, lambda key: _npy_array(members[key], limits), options, limits
    )


def read_matlab(file: File, options: ReadOptions, limits: Limits) -> Dataset:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import matfile_version

    with file.open() as stream:
        if matfile_version(stream)[0] == 2:
            raise DataError(f"{file.name} is a MATLAB 7.3 file. Save it again with the '-v7' flag.")
        listed = whosmat(stream)
        shapes = {
            key: shape for key, shape, kind in listed if kind not in ("struct", "cell", "char")
        }

        def load(key: str) -> Any:
            limits.check_values(file.name, math.prod(shapes[key]))
            return loadmat(stream, variable_names=[key])[key]

        return _from_variables(file.name, shapes, load, options, limits)


def _from_variables(
    name: str,
    shapes: Mapping[str, tuple[int, ...]],
    load: Callable[[str], Any],
    options: ReadOptions,
    limits: Limits,
) -> Dataset:
    for wanted in options.key, options.label:
        if isinstance(wanted, str) and wanted not in shapes:
            raise DataError(f"{name} has no variable {wanted!r}. It has {list(shapes)}.")
    matrices = [key for key, shape in shapes.items() if sum(side > 1 for side in shape) > 1]
    if options.key is None and len(matrices) != 1:
        raise DataError(
            f"{name} holds {len(matrices)} matrices, among {dict(shapes)}. "
            "Choose one with the key option."
        )
    key = options.key or matrices[0]
    label_names = (*LABEL_NAMES, "y", key.lower().replace("x", "y", 1))
    vectors = [other for other in shapes if other not in matrices and other != key]
    named = [other for other in vectors if other.lower() in label_names and options.label is None]
    label = options.label if isinstance(options.label, str) else next(iter(named), None)
    return from_array(name, load(key), options, limits, None if label is None else load(label))


def read_idx(files: list[File], options: ReadOptions, limits: Limits) -> Dataset:
    """A file of images, and perhaps a second one of labels."""
    arrays = sorted(map(partial(idx_array, limits=limits), files), key=lambda array: -array.ndim)
    return from_array(files[0].name, arrays[0], options, limits, *arrays[1:])


def idx_array(file: File, limits: Limits) -> np.ndarray:
    with file.open() as stream:
        zero, kind, rank = struct.unpack(">HBB", stream.read(4))
        if zero or kind not in _IDX_TYPES:
            raise DataError(f"{file.name} does not start as an IDX file does.")
        shape = struct.unpack(f">{rank}I", stream.read(4 * rank))
        limits.check_values(file.name, math.prod(shape))
        dtype = np.dtype(_IDX_TYPES[kind])
        content = stream.read(math.prod(shape) * dtype.itemsize + 1)
    if len(content) != math.prod(shape) * dtype.itemsize:
        raise DataError(f"{file.name} is damaged: its length does not fit its shape, {shape}.")
    return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="))
