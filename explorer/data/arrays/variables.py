"""Chooses the data and its labels among the named variables of an npz, MATLAB or HDF5 file."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from explorer.data.arrays.matrices import check_shape, from_array, npy_array, npy_header
from explorer.data.dataset import DataError, Dataset, Limits, ReadOptions
from explorer.data.errors import NeedsOption, listed
from explorer.data.files import File, unzipped
from explorer.data.images.examples import from_pictures
from explorer.data.spikes import trains as times
from explorer.data.spikes.binning import needs_width, without_units
from explorer.data.spikes.trains import Spikes
from explorer.data.tables.cells import position_in
from explorer.data.tables.header import LABEL_NAMES

_LABEL_WORD = re.compile("|".join(sorted((*LABEL_NAMES, "targets"), key=len, reverse=True)))
_DATA_WORD = re.compile("data|images?|features?|inputs?|counts?|examples?|samples?")
_ID_NAMES = ("cluid", "cluster_id", "unit_id", "uid", "id", "ids", "name", "names")


@dataclass(frozen=True, eq=False)
class Variable:
    shape: tuple[int, ...]
    load: Callable[[], object]
    is_numeric: bool = True
    cells: Mapping[str, np.ndarray] | None = None  # a MATLAB cell's arrays, by their places
    grid: tuple[int, ...] = ()  # the cell's own shape, if it has both rows and columns

    @classmethod
    def of(cls, array: np.ndarray) -> "Variable":
        return cls(array.shape, lambda: array, array.dtype.kind in "biufc")

    @property
    def is_matrix(self) -> bool:
        """Whether it could be examples: a matrix, a stack, or a cell of images or of rows."""
        if self.cells is None:
            return self.is_numeric and sum(side > 1 for side in self.shape) > 1
        shapes = {cell.shape for cell in self.cells.values()}
        are_rows = len(shapes) == 1 and (0,) not in shapes
        return self.is_numeric and (are_rows or min(map(len, shapes)) > 1)

    @property
    def is_vector(self) -> bool:
        return self.cells is None and sum(side > 1 for side in self.shape) == 1


def read_npz(file: File, options: ReadOptions, limits: Limits) -> Dataset | Spikes:
    variables = {}
    for member in unzipped(file, limits):
        shape, dtype = npy_header(member)
        load = partial(npy_array, member, limits)
        variables[member.name.removesuffix(".npy")] = Variable(shape, load, dtype.kind in "biufc")
    if {"format", "shape", "data"} <= variables.keys() and variables["shape"].shape == (2,):
        from scipy import sparse

        check_shape(
            file.name, tuple(np.ravel(_loaded(variables["shape"])).tolist()), options, limits
        )
        limits.check_values(file.name, max(math.prod(each.shape) for each in variables.values()))
        with file.open() as stream:
            matrix = sparse.load_npz(stream)
        if hasattr(matrix, "check_format"):
            matrix.check_format()  # a wrong index would be written outside the array
        return from_array(file.name, matrix, options, limits)
    return from_variables(file.name, variables, options, limits)


def from_variables(
    name: str,
    variables: Mapping[str, Variable],
    options: ReadOptions,
    limits: Limits,
    examples_last: bool = False,
) -> Dataset | Spikes:
    if options.label not in variables and (column := position_in(options.label)) is not None:
        options = replace(options, label=column)
    for wanted in options.key, options.label:
        if isinstance(wanted, str) and not _within(wanted, variables):
            raise DataError(f"{name} has no variable {wanted!r}. It has {listed(variables)}.")
    offered = _within(options.key, variables)
    matrices = [key for key in offered if variables[key].is_matrix]
    plain = [key for key in matrices if "." not in key and variables[key].cells is None]
    choice = _Choice(name, variables, options, limits)

    result: Dataset | Spikes | None = None
    if options.bin_width or (len(plain) != 1 and options.bin_width is None):
        result = choice.spikes(offered, bool(matrices))
    if result is None:
        keys = offered if options.key in variables else plain if len(plain) == 1 else matrices
        if len(keys) != 1:
            raise NeedsOption(_no_single_matrix(name, variables, matrices))
        result = choice.examples(keys[0], examples_last)
    if passed := [key for key in variables if key not in choice.used]:
        note = (
            f"{listed(choice.used)} was read. The key and label options choose among what was "
            f"passed over: {listed(passed)}."
        )
        result = replace(result, notes=(*result.notes, note))
    return result


def _within(key: str | None, variables: Mapping[str, Variable]) -> list[str]:
    """The variable of this name, or the fields of the struct or group."""
    if key in variables and not any(other.startswith(f"{key}.") for other in variables):
        return [str(key)]
    return [each for each in variables if key is None or each.startswith((f"{key}.", f"{key}/"))]


def _no_single_matrix(name: str, variables: Mapping[str, Variable], matrices: list[str]) -> str:
    if matrices:
        shapes = ", ".join(f"{key!r} {variables[key].shape}" for key in matrices[:12])
        return f"{name} holds {len(matrices)} matrices: {shapes}. Choose one with the key option."
    return (
        f"{name} holds no matrix of numbers, among {listed(variables) or 'no variables'}. Save the "
        "data as a plain matrix, or name a variable of spike times with the key option."
    )


def _loaded(variable: Variable) -> np.ndarray:
    return np.asarray(variable.load())


def _parts(key: str) -> tuple[str, str]:
    """The struct or group, and the variable's own name in lower case."""
    parent, _, own = key.replace("/", ".").rpartition(".")
    return parent, own.lower()


class _Choice:
    """Reads variables, and remembers which."""

    def __init__(
        self, name: str, variables: Mapping[str, Variable], options: ReadOptions, limits: Limits
    ) -> None:
        self.name, self.variables, self.options, self.limits = name, variables, options, limits
        self.used: list[str] = []

    def vector(self, key: str) -> np.ndarray:
        self.limits.check_values(self.name, math.prod(self.variables[key].shape))
        values = _loaded(self.variables[key]).ravel()
        if values.dtype.kind == "O":
            raise DataError(f"{self.name}: {key!r} is an object. Save it as numbers, or cellstr.")
        return values

    def examples(self, key: str, examples_last: bool) -> Dataset | Spikes:
        name, options, limits, variable = self.name, self.options, self.limits, self.variables[key]
        label = self._label_for(key)
        self.used += [key] if label is None else [key, label]
        labels = None if label is None else self.vector(label)
        if variable.cells is None:
            shape = variable.shape if len(variable.shape) > 1 else (*variable.shape, 1)
            check_shape(name, shape, options, limits, labels, examples_last)
            data = variable.load()
            data = np.reshape(np.asarray(data), shape) if len(variable.shape) == 1 else data
            return from_array(name, data, options, limits, labels, examples_last)
        cells = list(variable.cells.values())
        if not variable.is_matrix:
            raise DataError(f"{name}: the cells of {key!r} are not images, or rows of one length.")
        if cells[0].ndim > 1:
            return from_pictures(name, cells, labels, options, limits)
        check_shape(name, (len(cells), len(cells[0])), options, limits)
        dataset = from_array(name, np.stack(cells), options, limits, labels)
        return replace(dataset, notes=(f"Each cell of {key!r} is one row.", *dataset.notes))

    def _label_for(self, key: str) -> str | None:
        """`testdata` goes with `testlabels`, `x_train` with `y_train`, and `a.x` with `a.y`."""
        if isinstance(self.options.label, str):
            return _within(self.options.label, self.variables)[0]
        if self.options.label is False or position_in(self.options.label) is not None:
            return None

        def qualifier(own: str, word: re.Pattern[str], letter: str) -> str | None:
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
            if other != key and variable.is_vector
        }
        # Plain `labels` belongs to the training set, and never to a held-out one.
        is_held_out = re.search("test|val(?!ue)", own)
        places = [(parent, ours)] if is_held_out else [(parent, ours), (parent, "")]
        return next((found[place] for place in places if place in found), None)

    def spikes(self, keys: list[str], has_matrices: bool) -> Spikes | None:
        numeric = [key for key in keys if self.variables[key].is_numeric]
        ranks = {key: rank for key in numeric if (rank := self._rank(key, len(keys) == 1))}
        best = [key for key in ranks if ranks[key] == max(ranks.values())]
        if len(best) > 1 and not self.options.bin_width:
            raise needs_width(self.name)
        if len(best) > 1:
            raise NeedsOption(
                f"{self.name} holds several lists of times: {listed(best)}. "
                "Choose one with the key option.",
            )
        found = self._spikes_in(best[0]) if best else None
        if found is None and not has_matrices and len(numeric) > 1:
            found = self._one_variable_a_unit(numeric)
        return found and without_units(found, self.options.ignore)

    def _rank(self, key: str, is_only_one: bool) -> int:
        """How surely a variable is spike times: 0 if it is not."""
        variable, own = self.variables[key], _parts(key)[1]
        # Beside `times` in seconds, `ts` is the same in samples.
        named = (2 + ("time" in own) + ("spike" in key.lower())) * times.names_time(own)
        if variable.cells is None:
            is_likely = "spike" in key.lower() or self._partner(key) or is_only_one
            return named if variable.is_vector and is_likely else 0
        cells = [np.atleast_1d(cell) for cell in variable.cells.values()]
        if any(cell.ndim > 1 for cell in cells) or not any(map(len, cells)):
            return 0
        if variable.is_matrix and not self.options.bin_width:
            return max(named, 1) * all(map(times.is_train, cells))
        return named or is_only_one or all(map(times.is_rising, cells))

    def _partner(self, key: str) -> str | None:
        """The variable that gives each spike's unit."""
        if isinstance(self.options.label, str) and self.options.bin_width:
            return _within(self.options.label, self.variables)[0]
        beside = self._beside(key, math.prod(self.variables[key].shape))
        named = [other for other in beside if times.names_unit(_parts(other)[1])]
        named += [other for other in beside if _parts(other)[1] in ("i", "id", "ids")]
        return min(named, key=lambda other: "clu" not in other.lower(), default=None)

    def _beside(self, key: str, count: int) -> list[str]:
        return [
            other
            for other, variable in self.variables.items()
            if other != key and _parts(other)[0] == _parts(key)[0]
            if variable.is_vector and math.prod(variable.shape) == count
        ]

    def _spikes_in(self, key: str) -> Spikes:
        cells = self.variables[key].cells
        self.used.append(key)
        if cells is not None:
            beside = {_parts(other)[1]: other for other in self._beside(key, len(cells))}
            ids, how = list(cells), f"Each cell of {key!r} is a unit, named by its place."
            for other in (beside[own] for own in _ID_NAMES if own in beside):
                values = self.vector(other).tolist()
                if len(set(values)) == len(values):
                    ids = [f"{v:.15g}" if isinstance(v, float) else str(v) for v in values]
                    how = f"Each cell of {key!r} is a unit, named by {other!r}."
                    self.used.append(other)
                    break
            if grid := self.variables[key].grid:
                how += f" They form a {grid} grid: if one side is trials, join each unit's first."
            spikes = times.from_trains(self.name, ids, list(cells.values()))
        elif partner := self._partner(key):
            self.used.append(partner)
            how = f"{partner!r} gives each spike's unit."
            spikes = times.from_events(self.name, self.vector(key), self.vector(partner))
        else:
            how = "The label option names a variable that gives each spike's unit."
            spikes = times.from_trains(self.name, ["1"], [self.vector(key)])
        return replace(spikes, rate=times.stated_rate(_parts(key)[1]), notes=(how,))

    def _one_variable_a_unit(self, keys: list[str]) -> Spikes | None:
        keys = [key for key in keys if self.variables[key].cells is None]
        stems = [re.sub(r"\d+", "", key) for key in keys if self.variables[key].is_vector]
        # A lone number is a setting, unless it is named as the units are.
        keys = [key for key in keys if re.sub(r"\d+", "", key) in stems]
        self.limits.check_values(self.name, sum(math.prod(self.variables[k].shape) for k in keys))
        trains = [self.vector(key) for key in keys]
        if not trains or not all(map(times.is_rising, trains)):
            return None
        self.used += keys
        spikes = times.from_trains(self.name, keys, trains)
        return replace(spikes, notes=("Each variable is one unit's spike times.",))
