"""What every estimator shares: its checks of X, its old pickles and its scores for rebuilding.

The objects inside an old pickle arrive as plain holders of values (see `released_names.py`).
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from explorer.data.dataset import Dataset
from explorer.data.errors import DataError, listed
from explorer.data.preprocessing import Preprocessing
from explorer.engine.metrics import refuse_masked
from explorer.engine.trainer import DivergenceError, State
from explorer.errors import UserError
from explorer.runs.diagnosis import PoorModelWarning
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES
from explorer.runs.families.rbm import Recipe
from explorer.runs.fingerprint import Origin, other_columns
from explorer.runs.migrations import (
    ADDED_IN_VERSION_2,
    ADDED_IN_VERSION_4,
    with_estimated_mean,
    with_unchecked_range,
)
from explorer.runs.recipe import SettingError
from explorer.runs.record import Change, Point, Record, Steering

ARGUMENTS_ADDED_IN_RELEASE_2 = ADDED_IN_VERSION_2 | {"schedule_steps": None}
DEFAULT = Recipe(holdout=0.0)


def released_record(attributes: dict[str, Any]) -> Record:
    """Return the record of a fitted `SparseRBM`, from the attributes in an old pickle."""
    old = vars(attributes["_record"])
    recipe = Recipe(**ADDED_IN_VERSION_2 | vars(old["first_recipe"]))
    state = vars(old["state"])
    memory = state["memory"] if "memory" in state else {"chain": state["chain"]}
    # The attributes are what the user saw, and may have assigned.
    weights = np.transpose(attributes["components_"]).ravel()
    parts = [weights, attributes["intercept_hidden_"], attributes["intercept_visible_"]]
    record = Record(
        Steering(recipe, tuple(Change(*each) for each in old["changes"])),
        tuple(Point(*each) for each in old["history"]),
        Preprocessing(**vars(old["preprocessing"])),
        State(
            state["steps"],
            np.concatenate(parts, dtype=np.float32),
            state["velocity"],
            {name: array for name, array in memory.items() if array is not None},
        ),
        old.get("data_mean", np.zeros(len(parts[2]))),
        old["has_own_targets"],
        Origin.parsed(columns=attributes.get("feature_names_in_")),
    )
    return with_unchecked_range(record if "data_mean" in old else with_estimated_mean(record))


def check_count(name: str, value: Any, least: int = 0) -> int:
    """Return `value` as an int, or raise a SettingError unless it is a whole number ≥ `least`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or value < least:
        raise SettingError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def warn_of(problem: str | None) -> None:
    """Issue a PoorModelWarning with the message `problem`, if there is one.

    Call this directly from a public method: the warning points at that method's caller.
    """
    if problem:
        warnings.warn(problem, PoorModelWarning, stacklevel=3)


def _as_numbers(X: Any, fills: tuple[float, ...] | None) -> Any:
    """Return X with gaps filled as the model's were, or refuse its gaps or text by column."""
    is_frame = hasattr(X, "columns") and hasattr(X, "iloc")
    if not (is_frame or isinstance(X, np.ndarray | list)) or np.ma.isMaskedArray(X):
        return X
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and not np.isnan(X.sum()):
        return X  # the usual case, found in one quick pass
    if not is_frame and np.ndim(np.array(X, object)) != 2:
        return X
    frame = X if is_frame else pd.DataFrame(X)
    for name, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        is_text = column.map(lambda cell: isinstance(cell, str)).astype(bool)
        words = column[is_text & pd.to_numeric(column.astype(object), errors="coerce").isna()]
        if len(words):
            raise DataError(
                f"X has text in column {name!r}, such as {words.iloc[0]!r:.40}. Pass "
                "explorer.load_data(X), which sets ids and labels aside and gives each category "
                "a feature, or drop that column."
            )
    if not (is_gap := frame.isna()).any(axis=None):
        return X
    if fills is None or len(fills) != frame.shape[1]:
        raise DataError(
            f"X contains NaN, in column {listed(frame.columns[is_gap.any()])}. Pass "
            "explorer.load_data(X, missing='drop') to leave those rows out, or missing='fill'."
        )
    filled = np.where(is_gap, fills, frame.to_numpy(float, na_value=np.nan))
    return pd.DataFrame(filled, frame.index, frame.columns) if is_frame else filled


class CodeTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    # Whether bare arrays get scikit-learn's warning. They do not if the names came from a file.
    _expects_names = True
    _image_shape: tuple[int, ...] | None = None  # of the data, if known. It is for plot_filters.
    _family: ClassVar[str] = DEFAULT_FAMILY

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        added = ARGUMENTS_ADDED_IN_RELEASE_2 | ADDED_IN_VERSION_4.get(self._family, {})
        super().__setstate__(FAMILIES[self._family].known(added) | state)

    def _keep_arguments(self, arguments: dict[str, Any]) -> None:
        """Store the constructor's arguments as attributes, unchanged.

        scikit-learn reads the names from the signature, and wants each value kept as it came. Raise
        a TypeError if one of the family's settings has no argument.
        """
        for name in (
            FAMILIES[self._family].settings.keys() - arguments.keys() - {"seed", "n_components"}
        ):
            raise TypeError(
                f"The setting {name!r} needs an argument in the estimators. Add "
                f"`{name}=DEFAULT.{name}` to the __init__ of each that has this family. "
                "For the RBM, that is both SparseRBM and SparseDBN."
            )
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _validated(self, X: Any, reset: bool = False) -> Any:
        """Return X as an array or a CSR matrix, checked against the model's columns.

        With `reset`, X's columns become the model's own instead.
        """
        origin = Origin() if reset else self._origin()
        X = origin.fitted(X) if isinstance(X, Dataset) else _as_numbers(X, origin.fills)
        names = X.feature_names if isinstance(X, Dataset) else None
        image_shape = X.image_shape if isinstance(X, Dataset) else None
        X = X.examples if isinstance(X, Dataset) else X
        refuse_masked(X)
        if reset:
            X = validate_data(self, X, accept_sparse="csr")
            self._expects_names, self._image_shape = names is None, image_shape
            self._name_columns(names)
            return X
        known = list(getattr(self, "feature_names_in_", ()))
        columns = list(getattr(X, "columns", ()))
        is_named_frame = any(isinstance(each, str) for each in columns)
        if not is_named_frame and sorted(map(str, columns)) == sorted(known) != []:
            names = tuple(map(str, columns))  # numbers, which scikit-learn does not take as names
        if not known or is_named_frame or (self._expects_names and names is None):
            return validate_data(self, X, accept_sparse="csr", reset=False)
        X = check_array(X, accept_sparse="csr", input_name="X", estimator=self)
        if X.shape[1] != len(known):
            raise DataError(f"X has {X.shape[1]} features, but the model has {len(known)}.")
        if names is not None and list(names) != known:
            raise other_columns(known, names)
        return X

    def _origin(self) -> Origin:
        """Return what the fitted model remembers of its data."""
        raise NotImplementedError

    def _name_columns(self, names: Any) -> None:
        if names is not None:
            self.feature_names_in_ = np.array([str(name) for name in names], dtype=object)

    def _to_train_on(self, X: Any, reset: bool) -> Any:
        """Return X validated for training, as a `Dataset` with column names or a CSR matrix."""
        examples = self._validated(X, reset)
        if hasattr(examples, "toarray"):
            return examples
        names = tuple(getattr(self, "feature_names_in_", ())) or None
        dataset = X if isinstance(X, Dataset) else Dataset("X", examples)
        return replace(
            dataset, examples=examples, feature_names=names, fills=dataset.fills if reset else None
        )

    def _has_learnt(self) -> bool:
        raise NotImplementedError

    @contextmanager
    def _undone_if_refused(self) -> Iterator[None]:
        """Restore the estimator's attributes if the training inside the block raises an error.

        After divergence or Ctrl-C the last good weights are kept, unless they are untrained ones
        that would replace a trained model.
        """
        before, had_learnt = dict(vars(self)), self._has_learnt()
        try:
            yield
        except BaseException as error:
            if isinstance(error, DivergenceError | KeyboardInterrupt):
                if self._has_learnt() or not had_learnt:
                    raise
                error.add_note("Nothing had been learnt, so the earlier model was kept instead.")
            self.__dict__.clear()
            self.__dict__.update(before)
            raise


class Reconstructing(CodeTransformer):
    def _reconstructions(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield chunks of the scaled X, not clipped, each with its reconstruction."""
        raise NotImplementedError

    def reconstruction_error(self, X: Any) -> np.ndarray:
        """Return each row's mean squared difference from its reconstruction, in scaled units.

        Rows that are unlike the training data get large errors, so this ranks outliers.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        check_is_fitted(self)
        return np.concatenate(
            [
                np.square(examples - rebuilt, dtype=np.float64).mean(axis=1)
                for examples, rebuilt in self._reconstructions(X)
            ]
        )

    def score(self, X: Any, y: Any = None) -> float:
        """Return the share of the scaled X's variance that the reconstructions explain.

        It is 1 for perfect reconstructions, and 0 for ones that are no better than X's mean.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : ignored

        Returns
        -------
        float
        """
        check_is_fitted(self)
        rows, squared_error, squares, sums, first = 0, 0.0, 0.0, np.zeros(1), None
        for examples, rebuilt in self._reconstructions(X):
            # Measuring from one of the rows keeps a large mean from swamping the variance.
            first = examples[0].astype(np.float64) if first is None else first
            shifted = examples - first
            rows += len(examples)
            squared_error += np.square(examples - rebuilt, dtype=np.float64).sum()
            squares += np.square(shifted).sum()
            sums = sums + shifted.sum(axis=0)
        if not squares:
            raise UserError(
                "score needs rows that differ, since it is a share of their variance. "
                "For a single row, use reconstruction_error."
            )
        return float(1 - squared_error / (squares - np.square(sums).sum() / rows))
