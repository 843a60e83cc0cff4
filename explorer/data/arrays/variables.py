"""Chooses the data and its labels among the named variables of an npz, MATLAB or HDF5 file."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from explorer.data.arrays.matrices import check_shape, from_array, npy_array, npy_header
from explorer.data.dataset import Dataset, Limits, ReadOptions
from explorer.data.errors import DataError, NeedsOption, listed, parsing
from explorer.data.files import File, unzipped
from explorer.data.images.examples import from_pictures
from explorer.data.layout import ROLE_OPTIONS, Layout
from explorer.data.spikes import trains
from explorer.data.spikes.trains import Spikes
from explorer.data.tables.cells import position_in, text_of
from explorer.data.tables.header import LABEL_NAMES
from explorer.data.tables.memory import read_columns

_LABEL_WORD = re.compile("|".join(sorted((*LABEL_NAMES, "targets"), key=len, reverse=True)))
_DATA_WORD = re.compile("data|images?|features?|inputs?|counts?|examples?|samples?")
_TENSOR_TYPES = {"BF16": "<u2", "BOOL": "?"} | {
    f"{kind.upper()}{8 * size}": f"<{kind}{size}"
    for kind, sizes in {"f": (2, 4, 8), "i": (1, 2, 4, 8), "u": (1, 2, 4, 8)}.items()
    for size in sizes
}
_ID_NAMES = ("cluid", "cluster_id", "unit_id", "uid", "id", "ids", "name", "names")


@dataclass(frozen=True, eq=False)
class Variable:
    """A named array in a file, whose shape is known before its values are loaded."""

    shape: tuple[int, ...]
    load: Callable[[], object]
    is_numeric: bool = True
    cells: Mapping[str, np.ndarray] | None = None  # a MATLAB cell's arrays, by their places
    grid: tuple[int, ...] = ()  # the cell's own shape, if it has both rows and columns
    unit: str = ""  # of measurement, if the file says

    @classmethod
    def of(cls, array: np.ndarray) -> "Variable":
        """Return the variable for an array that is already in memory."""
        return cls(array.shape, lambda: array, array.dtype.kind in "biufc")

    @property
    def is_matrix(self) -> bool:
        """True if the variable could be examples: a matrix, a stack, or cells of images or rows."""
        if self.cells is None:
            return self.is_numeric and sum(side > 1 for side in self.shape) > 1
        shapes = {cell.shape for cell in self.cells.values()}
        are_rows = len(shapes) == 1 and (0,) not in shapes
        return self.is_numeric and (are_rows or min(map(len, shapes)) > 1)

    @property
    def is_vector(self) -> bool:
        """True if the variable is a plain array with exactly one axis longer than 1."""
        return self.cells is None and sum(side > 1 for side in self.shape) == 1

    def vector(self, owner: str, limits: Limits) -> np.ndarray:
        """Load the values as a flat array, with bytes decoded. `owner` names the file in errors."""
        limits.check_values(owner, math.prod(self.shape))
        with parsing(owner):
            values = np.ravel(np.asarray(self.load()))
        if values.dtype.kind == "O":
            raise DataError(f"{owner} holds a MATLAB object. Save it as numbers, or cellstr.")
        return np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values


def read_npz(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    """Read examples or spikes from an npz of named arrays, or of one SciPy sparse matrix."""
    variables = {}
    for member in unzipped(file, limits):
        shape, dtype = npy_header(member)
        load = partial(npy_array, member, limits)
        variables[member.name.removesuffix(".npy")] = Variable(shape, load, dtype.kind in "biufc")
    if {"format", "shape", "data"} <= variables.keys() and variables["shape"].shape == (2,):
        from scipy import sparse

        shape = tuple(variables["shape"].vector(file.name, limits).tolist())
        check_shape(file.name, shape, options, limits)
        limits.check_values(file.name, max(math.prod(each.shape) for each in variables.values()))
        with parsing(file.name), file.open() as stream:
            matrix = sparse.load_npz(stream)
            if hasattr(matrix, "check_format"):
                matrix.check_format()  # a wrong index would be written outside the array
        return from_array(file.name, matrix, options, limits)
    return from_variables(file.name, variables, options, limits)


def read_safetensors(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    """Read examples or spikes from a safetensors file, skipping tensors of unknown types."""
    from safetensors import deserialize

    limits.check_bytes(file.name, len(content := file.read(limits.unpacked_bytes + 1)))
    with parsing(file.name):
        tensors = sorted(deserialize(content), key=lambda each: each[0])
    variables = {}
    for name, tensor in tensors:
        if kind := _TENSOR_TYPES.get(tensor["dtype"]):
            values = np.frombuffer(tensor["data"], kind).reshape(tensor["shape"])
            if tensor["dtype"] == "BF16":  # the upper half of a float32
                values = (values.astype("<u4") << 16).view("<f4")
            variables[name] = Variable.of(values)
    return from_variables(file.name, variables, options, limits)


def from_variables(
    name: str,
    variables: Mapping[str, Variable],
    options: ReadOptions,
    limits: Limits,
    examples_last: bool = False,
) -> Dataset | Spikes:
    """Choose the spike times, or the matrix and its labels, among variables, and read them.

    `examples_last` says that the format stacks images along the last axis, as MATLAB does. Raise
    NeedsOption unless exactly one variable fits.
    """
    if options.label not in variables and (column := position_in(options.label)) is not None:
        options = replace(options, label=column)
    key = options.time if options.time in variables else options.key
    for wanted in key, options.label:
        if isinstance(wanted, str) and not _within(wanted, variables):
            raise DataError(f"{name} has no variable {wanted!r}. It has {listed(variables)}.")
    offered = _within(key, variables)  # type: ignore[arg-type]
    matrices = [key for key in offered if variables[key].is_matrix and key != options.label]
    plain = [key for key in matrices if "." not in key and variables[key].cells is None]
    choice = _Choice(name, variables, options, limits)

    found: Dataset | Spikes | None = None
    if not options.denies_spikes and (options.wants_spikes or len(plain) != 1):
        found = choice.spikes(offered, bool(matrices))
    if found is None:
        keys = offered if options.key in variables else plain if len(plain) == 1 else matrices
        if len(keys) != 1:
            shapes = ", ".join(f"{k!r} {variables[k].shape}" for k in (matrices or offered)[:12])
            kind = f"{len(matrices)} matrices" if matrices else "no matrix of numbers"
            raise NeedsOption(f"{name} holds {kind}: {shapes or 'nothing'}. Choose with `key=`.")
        found = choice.examples(keys[0], examples_last)
    passed = [key for key in variables if key not in choice.used]
    notes = [f"`key` and `label` choose among what was passed over: {listed(passed)}."]
    layout = found.layout.plus({"Variables": listed(choice.used)})
    return replace(found, notes=(*found.notes, *notes * bool(passed)), layout=layout)


def _within(key: str | None, variables: Mapping[str, Variable]) -> list[str]:
    """Return the names that `key` selects: one variable, or a struct's or group's fields.

    A `key` of None selects every variable.
    """
    if key in variables and not any(other.startswith(f"{key}.") for other in variables):
        return [str(key)]
    return [each for each in variables if key is None or each.startswith((f"{key}.", f"{key}/"))]


def _parts(key: str) -> tuple[str, str]:
    """Split a name into its struct or group, and the variable's own name in lower case."""
    parent, _, own = key.replace("/", ".").rpartition(".")
    return parent, own.lower()


class _Choice:
    """A reader of a file's variables, which lists in `used` the variables that it chose."""

    def __init__(
        self, name: str, variables: Mapping[str, Variable], options: ReadOptions, limits: Limits
    ) -> None:
        self.name, self.variables, self.options, self.limits = name, variables, options, limits
        self.used: list[str] = []

    def vector(self, key: str) -> np.ndarray:
        """Load the named variable as a flat array."""
        return self.variables[key].vector(self.name, self.limits)

    def examples(self, key: str, examples_last: bool) -> Dataset | Spikes:
        """Read the named variable as examples, with any labels that go with it.

        A matrix that turns out to hold spike times gives Spikes.
        """
        name, options, limits, variable = self.name, self.options, self.limits, self.variables[key]
        label = self._label_for(key)
        labels = None if label is None else self._labels(label)
        self.used += [key] if label is None or labels is None else [key, label]
        options = replace(options, label=None) if isinstance(options.label, str) else options
        cells = list((variable.cells or {}).values())
        if cells and not variable.is_matrix:
            raise DataError(f"{name}: the cells of {key!r} are not images, or rows of one length.")
        found: Dataset | Spikes
        if cells and cells[0].ndim > 1:
            found = from_pictures(name, cells, labels, options, limits)
        else:
            shape = (len(cells), len(cells[0])) if cells else variable.shape
            shape = shape if len(shape) > 1 else (*shape, 1)
            check_shape(name, shape, options, limits, labels, examples_last)
            with parsing(name):
                data = np.stack(cells) if cells else variable.load()
            data = np.reshape(np.asarray(data), shape) if variable.is_vector else data
            found = from_array(name, data, options, limits, labels, examples_last)
        if isinstance(found, Spikes):
            return replace(found, rate=trains.stated_rate(variable.unit, _parts(key)[1]))
        facts = {} if labels is None else {"Labels": repr(label)}
        return replace(found, layout=found.layout.plus(facts))

    def _labels(self, key: str) -> np.ndarray | None:
        """Return the labels in a list, or in a one-hot matrix.

        Any other matrix gives None, or is refused if the `label` option named it.
        """
        labels, shape = self.vector(key), self.variables[key].shape
        if labels.dtype.kind == "U":
            spellings, which = np.unique(labels, return_inverse=True)
            return np.array(list(map(text_of, spellings.tolist())))[which]
        if len(shape) != 2 or 1 in shape:
            return labels
        for matrix in labels.reshape(shape), labels.reshape(shape).T:
            if np.isin(matrix, (0, 1)).all() and (matrix.sum(axis=1) == 1).all():
                return np.argmax(matrix, axis=1)
        if self.options.label:
            raise DataError(f"{self.name}: {key!r} is a matrix, but not of one-hot labels.")
        return None

    def _label_for(self, key: str) -> str | None:
        """Return the name of the variable that labels the data in `key`, or None.

        Unless the `label` option decides, `testdata` goes with `testlabels`, `x_train` with
        `y_train`, and `a.x` with `a.y`.
        """
        if isinstance(self.options.label, str):
            return _within(self.options.label, self.variables)[0]
        if self.options.label is False or position_in(self.options.label) is not None:
            return None

        def qualifier(own: str, word: re.Pattern[str], letter: str) -> str | None:
            """Return a name without `word` or an end `letter`, or None if it has neither."""
            rest = word.sub("", own) if word.search(own) else None
            if rest is None and (own.startswith(letter) or own.endswith(letter)):
                rest = own[1:] if own.startswith(letter) else own[:-1]
            return rest and re.sub(r"[\W_]", "", rest)

        parent, own = _parts(key)
        ours = qualifier(own, _DATA_WORD, "x")
        ours = re.sub(r"[\W_]", "", own) if ours is None else ours
        found = {
            (_parts(other)[0], qualifier(_parts(other)[1], _LABEL_WORD, "y")): other
            for other, variable in reversed(list(self.variables.items()))
            if other != key and (variable.is_vector or len(variable.shape) == 2)
        }
        # Plain `labels` belongs to the training set, and never to a held-out one.
        is_held_out = re.search("test|val(?!ue)", own)
        places = [(parent, ours)] if is_held_out else [(parent, ours), (parent, "")]
        return next((found[place] for place in places if place in found), None)

    def spikes(self, keys: list[str], has_matrices: bool) -> Dataset | Spikes | None:
        """Read the spike times among the named variables, or return None if there are none.

        Raise NeedsOption if several variables are equally likely to be the times.
        """
        numeric = [key for key in keys if self.variables[key].is_numeric]
        ranks = {key: rank for key in numeric if (rank := self._rank(key, len(keys) == 1))}
        best = [key for key in ranks if ranks[key] == max(ranks.values())]
        if best:
            trains.check_width(self.name, self.options)
        if len(best) > 1:
            raise NeedsOption(f"{self.name} holds the times {listed(best)}. Choose with `key=`.")
        if best:
            return (self._events if self.variables[best[0]].cells is None else self._cells)(best[0])
        return self._one_variable_a_unit(numeric) if not has_matrices and len(numeric) > 1 else None

    def _rank(self, key: str, is_only_one: bool) -> int:
        """Return a score for how surely a variable holds spike times: 0 if it does not."""
        variable, own = self.variables[key], _parts(key)[1]
        # Beside `times` in seconds, `ts` is the same in samples.
        named = (2 + ("time" in own) + ("spike" in key.lower())) * trains.names_time(own)
        if variable.cells is None:
            beside = (_parts(other)[1] for other in self._beside(key, math.prod(variable.shape)))
            has_units = any(trains.names_unit(own) or own in ("i", "id", "ids") for own in beside)
            is_told = self.options.unit or (self.options.label and self.options.bin_width)
            is_likely = "spike" in key.lower() or has_units or is_told or is_only_one
            return (named or key == self.options.time) if variable.is_vector and is_likely else 0
        cells = [np.atleast_1d(cell) for cell in variable.cells.values()]
        if any(cell.ndim > 1 for cell in cells) or not any(map(len, cells)):
            return 0
        if variable.is_matrix and not self.options.bin_width:
            return max(named, 1) * all(map(trains.is_train, cells))
        return named or is_only_one or all(map(trains.is_rising, cells))

    def _beside(self, key: str, count: int) -> list[str]:
        """Return the names of the other vectors of length `count` in the same struct or group."""
        return [
            other
            for other, variable in self.variables.items()
            if other != key and _parts(other)[0] == _parts(key)[0]
            if variable.is_vector and math.prod(variable.shape) == count
        ]

    def _events(self, key: str) -> Dataset | Spikes:
        """Read a vector of spike times, and the vectors of its length beside it, as one table."""
        given = {role: names for role in ROLE_OPTIONS if (names := self.options.names(role))}
        told = [str(each) for names in given.values() for each in names if each in self.variables]
        count, unit = math.prod(self.variables[key].shape), self.variables[key].unit
        self.used = keys = list(dict.fromkeys([key, *told, *self._beside(key, count)]))
        self.limits.check_values(self.name, len(keys) * count)
        places = {r: [keys.index(str(n)) if n in keys else n for n in given[r]] for r in given}
        options = ReadOptions.from_json({**self.options.chosen(), **places, "time": 0})
        titles = [each.replace("/", ".").rpartition(".")[2] for each in keys]
        return read_columns(self.name, titles, list(map(self.vector, keys)), options, [unit])

    def _cells(self, key: str) -> Spikes:
        """Read a MATLAB cell array in which each cell lists one unit's spike times.

        A grid of cells may be trials by units, and raises NeedsOption unless `trial` says how.
        """
        variable, trial = self.variables[key], self.options.trial
        cells, self.used = variable.cells or {}, [key]
        ids, beside = list(cells), {_parts(k)[1]: k for k in self._beside(key, len(cells))}
        for other in (beside[own] for own in _ID_NAMES if own in beside):
            if len(set(values := self.vector(other).tolist())) == len(values):
                ids, self.used = [text_of(value) for value in values], [key, other]
                break
        spikes = trains.from_trains(self.name, ids, list(cells.values()))
        layout = Layout({"Spikes": "each cell lists one unit's times"})
        spikes = replace(spikes, rate=trains.stated_rate(_parts(key)[1]), layout=layout)
        if not variable.grid or trial is False:
            return spikes
        axis = position_in(trial)
        if axis not in (0, 1) or len(variable.grid) != 2 or len(cells) != math.prod(variable.grid):
            raise NeedsOption(
                f"{self.name}'s {key!r} is a {variable.grid} grid. Set `trial=0` if its rows are "
                "trials, `trial=1` if its columns are, or `trial=False` if each cell is a unit."
            )
        places = np.unravel_index(spikes.units, variable.grid, order="F")
        numbers, units = (np.arange(variable.grid[each]) + 1 for each in (axis, 1 - axis))
        trials, names = trains.Coded(numbers, places[axis]), tuple(map(str, units))
        return replace(spikes, units=places[1 - axis], ids=names, trials=trials)

    def _one_variable_a_unit(self, keys: list[str]) -> Spikes | None:
        """Read each vector as one unit's spike times, or return None unless all are sorted."""
        keys = [key for key in keys if self.variables[key].cells is None]
        stems = [re.sub(r"\d+", "", key) for key in keys if self.variables[key].is_vector]
        # A lone number is a setting, unless it is named as the units are.
        keys = [key for key in keys if re.sub(r"\d+", "", key) in stems]
        self.limits.check_values(self.name, sum(math.prod(self.variables[k].shape) for k in keys))
        lists = list(map(self.vector, keys))
        if not lists or not all(map(trains.is_rising, lists)):
            return None
        self.used += keys
        layout = Layout({"Spikes": "each variable lists one unit's times"})
        rate = trains.stated_rate(self.variables[keys[0]].unit)
        return replace(trains.from_trains(self.name, keys, lists), rate=rate, layout=layout)
