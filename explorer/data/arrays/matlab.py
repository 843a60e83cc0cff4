"""MATLAB files of every version, with their structs and cells opened out into variables."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.data.arrays.hdf5 import arrays_in, opened
from explorer.data.arrays.variables import Variable, from_variables
from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, parsing
from explorer.data.files import File
from explorer.data.spikes.trains import Spikes

_NUMERIC = re.compile(r"double|single|u?int\d+|logical|sparse")
Listing = list[tuple[str, tuple[int, ...], str]]  # name, shape and class


def read_matlab(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    """Read examples or spikes from a MATLAB file, refusing one that refers to other files."""
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import matfile_version

    with file.open() as stream:
        with parsing(file.name):
            listing = whosmat(stream) if matfile_version(stream)[0] < 2 else None
        if listing is not None:
            load = partial(loadmat, stream, squeeze_me=True)
            return _read(file.name, listing, load, options, limits)

    import pymatreader

    # It warns about MATLAB's objects, which get a note of ours.
    with file.on_disk() as path, warnings.catch_warnings(action="ignore"):
        with opened(file.name, path) as root, parsing(file.name):
            arrays, leads_out = arrays_in(root)
            if leads_out:
                raise DataError(f"{file.name} refers to other files, which MATLAB's own never do.")
            # Structs and cells are read whole, so their size is checked first.
            inside = (key for key in arrays if "/" in key)
            read = (key for key in inside if key.startswith("#refs#") or _is_wanted(key, options))
            limits.check_bytes(file.name, sum(arrays[key].nbytes for key in read))
        with parsing(file.name):
            listing = pymatreader.whosmat(path)
        return _read(file.name, listing, partial(pymatreader.read_mat, path), options, limits)


def _is_wanted(key: str, options: ReadOptions) -> bool:
    """Return whether a variable may be needed: any is, unless the `key` option chooses one.

    Then only the top-level variables that `key`, `label` and `time` name are wanted.
    """
    roots = [
        re.split("[./]", str(each))[0] for each in (key, options.key, options.label, options.time)
    ]
    return options.key is None or roots[0] in roots[1:]


def _read(
    name: str,
    listing: Listing,
    load: Callable[..., dict[str, object]],
    options: ReadOptions,
    limits: Limits,
) -> Dataset | Spikes:
    """Turn a MATLAB file's listing into variables, and read examples or spikes from them."""

    def value(key: str) -> object:
        """Load one top-level variable from the file."""
        with parsing(name):
            return load(variable_names=[key])[key]

    variables: dict[str, Variable] = {}
    for key, shape, kind in listing:
        if key.startswith(("__", "#")):
            continue
        if _NUMERIC.fullmatch(kind):
            squeezed = tuple(side for side in shape if side != 1)
            variables[key] = Variable(squeezed, partial(value, key))
        elif kind in ("cell", "char") or (kind == "struct" and _is_wanted(key, options)):
            limits.check_values(name, math.prod(shape))
            grid = shape if sum(side > 1 for side in shape) > 1 else ()
            for field, variable in _opened_out(key, value(key)).items():
                variables[field] = replace(variable, grid=grid)
        else:  # tables, strings and other objects, whose format is not published
            variables[key] = Variable((), lambda: None, is_numeric=False)
    return from_variables(name, variables, options, limits, examples_last=True)


def _opened_out(root: str, value: object) -> dict[str, Variable]:
    """Return the variables inside a struct or cell, named by their fields joined with dots.

    One field of many cells or structs is one variable.
    """
    leaves: dict[str, dict[str, object]] = defaultdict(dict)
    for key, place, leaf in _leaves(root, (), value):
        leaves[key][".".join(map(str, place))] = leaf
    return {key: _variable(items) for key, items in leaves.items()}


def _leaves(
    key: str, place: tuple[int, ...], value: object
) -> Iterator[tuple[str, tuple[int, ...], object]]:
    """Yield each innermost value of nested structs and cells as (dotted name, place, value).

    A place is the value's position, from 1, in each cell or struct array around it.
    """
    # SciPy gives record and object arrays, and pymatreader gives dicts and lists.
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.item() if value.ndim == 0 else list(value.ravel(order="F"))
        yield from _leaves(key, place, value)
    elif isinstance(value, dict):
        for field in sorted(value):
            yield from _leaves(f"{key}.{field}", place, value[field])
    elif isinstance(value, list) and value:
        for number, item in enumerate(value, start=1):
            yield from _leaves(key, (*place, number), item)
    else:
        yield key, place, value


def _variable(items: dict[str, object]) -> Variable:
    """Return one variable from a field's values by place: an array, or else a cell of arrays."""
    whole = items.get("")
    if hasattr(whole, "toarray"):
        return Variable(np.shape(whole), lambda: whole)  # type: ignore[call-overload]
    arrays = {place: np.asarray(item) for place, item in items.items()}
    if "" in arrays:
        return Variable.of(arrays[""])
    if all(array.ndim == 0 for array in arrays.values()):  # labels, or ids
        return Variable.of(np.array(list(items.values())))
    is_numeric = all(array.dtype.kind in "biuf" for array in arrays.values())
    return Variable(
        (len(arrays),), lambda: np.array([str(v) for v in items.values()]), is_numeric, arrays
    )
