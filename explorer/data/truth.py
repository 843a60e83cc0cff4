"""Scores learnt filters against the features that were planted in the data."""

from dataclasses import dataclass

import numpy as np

from explorer.errors import UserError

RECOVERED = 0.9  # the least |r| that counts


@dataclass(frozen=True, eq=False)
class Match:
    """For each planted feature, its unit and their |r|.

    With fewer units than features, `matched` is False for those left over. Their `units` entry
    is -1, and their correlation 0.
    """

    units: np.ndarray
    correlations: np.ndarray

    @property
    def matched(self) -> np.ndarray:
        """A mask of the planted features that were paired with a unit."""
        return self.units >= 0

    @property
    def recovered(self) -> int:
        """The number of planted features that are matched with |r| of 0.9 or more."""
        return int(np.count_nonzero(self.correlations >= RECOVERED))

    def filters_among(self, filters: np.ndarray) -> np.ndarray:
        """Return the filter that matches each planted feature, or zeros where none does."""
        return filters[self.units] * self.matched[:, None]


def match_truth(truth: np.ndarray, filters: np.ndarray) -> Match:
    """Pair planted features with units, one to one, so that the sum of |r| is greatest.

    Parameters
    ----------
    truth : array of shape (planted features, inputs)
    filters : array of shape (units, inputs)
        As in `components_`. A constant or diverged filter correlates with nothing.

    Returns
    -------
    Match

    Examples
    --------
    >>> truth = np.eye(4)
    >>> match = match_truth(truth, -truth[::-1])
    >>> match.units.tolist(), match.recovered
    ([3, 2, 1, 0], 4)
    """
    if np.ndim(truth) != 2 or np.shape(filters)[1:] != np.shape(truth)[1:]:
        raise UserError(
            f"The truth has shape {np.shape(truth)} and the filters {np.shape(filters)}. "
            "Both must have one column for each input."
        )
    similarity = np.minimum(np.abs(_standardised(truth) @ _standardised(filters).T), 1)
    features, chosen = best_pairs(similarity)
    units, correlations = np.full(len(truth), -1), np.zeros(len(truth))
    units[features], correlations[features] = chosen, similarity[features, chosen]
    return Match(units, correlations)


def best_pairs(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns that, paired one to one, give the greatest sum of gains.

    This is the Hungarian method. SciPy has it, but the pages need it in a browser too, where there
    is only NumPy.
    """
    if len(gains) > gains.shape[1]:
        return best_pairs(gains.T)[::-1]
    width = gains.shape[1]
    row_price, price = np.zeros(len(gains)), np.zeros(width + 1)
    holder = np.full(width + 1, -1)  # each column's row. A new row starts in the extra column.
    for row in range(len(gains)):
        holder[width], column = row, width
        slack, came_from = np.full(width, np.inf), np.zeros(width, np.intp)
        is_seen = np.zeros(width + 1, bool)
        while holder[column] >= 0:  # grow the cheapest path until it reaches a free column
            is_seen[column] = True
            is_open = ~is_seen[:width]
            cost = -gains[holder[column]] - row_price[holder[column]] - price[:width]
            is_nearer = is_open & (cost < slack)
            slack[is_nearer], came_from[is_nearer] = cost[is_nearer], column
            column = int(np.where(is_open, slack, np.inf).argmin())
            least = slack[column]
            row_price[holder[is_seen]] += least
            price[is_seen] -= least
            slack[is_open] -= least
        while column != width:
            holder[column], column = holder[came_from[column]], came_from[column]
    columns = np.flatnonzero(holder[:width] >= 0)
    return holder[columns], columns


def _standardised(rows: np.ndarray) -> np.ndarray:
    """Return the rows centred and of length 1, with zeros for a constant or non-finite row."""
    rows = np.where(np.isfinite(rows).all(axis=1, keepdims=True), rows, 0).astype(np.float64)
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(lengths > 0, lengths, 1)
