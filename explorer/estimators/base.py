"""What `SparseRBM` and `SparseDBN` share: their tags, their checks and their defaults."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from explorer.data.dataset import Dataset
from explorer.engine.metrics import refuse_masked
from explorer.engine.rbm.training import DivergenceError
from explorer.runs.diagnosis import PoorModelWarning
from explorer.runs.recipe import Recipe, SettingError

DEFAULT = Recipe(holdout=0.0)
DEFAULT_EPOCHS = 10
DEFAULT_SWEEPS = 500


def check_count(name: str, value: Any, least: int = 0) -> int:
    if not isinstance(value, Integral) or value < least:
        raise SettingError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def warn_of(problem: str | None) -> None:
    """For a public method to call: the warning points at that method's caller."""
    if problem:
        warnings.warn(problem, PoorModelWarning, stacklevel=3)


class CodeTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _keep_arguments(self, arguments: dict[str, Any]) -> None:
        """scikit-learn reads the names from the signature, and wants each kept as it came."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _validated(self, X: Any, reset: bool = False) -> Any:
        X = X.examples if isinstance(X, Dataset) else X
        refuse_masked(X)
        return validate_data(self, X, accept_sparse="csr", reset=reset)

    def _has_learnt(self) -> bool:
        raise NotImplementedError

    @contextmanager
    def _undone_if_refused(self) -> Iterator[None]:
        """Training that is refused leaves the estimator as it was.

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
