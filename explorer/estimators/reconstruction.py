"""How well an estimator of any family rebuilds examples from their codes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from explorer.errors import UserError
from explorer.estimators.base import CodeTransformer


class Reconstructing(CodeTransformer):
    def _reconstructions(self, X: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield chunks of the scaled X, not clipped, each with its reconstruction."""
        raise NotImplementedError

    def reconstruction_error(self, X: Any) -> np.ndarray:
        """Each row's mean squared difference from its reconstruction, in the scaled units.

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
        """The share of the scaled X's variance that the reconstructions explain.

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
