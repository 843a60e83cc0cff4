"""What each unit has learnt, in the words of the data's own table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.preprocessing import chunks
from explorer.engine.backend import Backend
from explorer.engine.metrics import ALWAYS_ON_ABOVE, SILENT_BELOW
from explorer.runs.record import Record
from explorer.runs.unit_range import clipped

TOP_FEATURES, TOP_EXAMPLES = 8, 5
TWIN_ABOVE = 0.95  # the correlation of two units' responses
_ROWS_FOR_TWINS = 20_000


class UnitDescription(NamedTuple):
    """One hidden unit's activity, strongest features and examples, preferred label and twin.

    A twin is another unit whose responses are nearly the same.
    """

    activity: float
    lifetime_ratio: float  # NaN for a unit that is silent or always on
    top_features: list[str]
    top_weights: list[float]
    top_examples: list[object]
    label: object  # the one whose examples excite it most, or None
    twin: int | None


def unit_descriptions(
    codes: Iterable[tuple[np.ndarray, np.ndarray]],
    filters: np.ndarray,
    feature_names: Sequence[str],
    example_names: Sequence[object],
    labels: np.ndarray | None,
) -> list[UnitDescription]:
    """Return a description of each unit.

    `codes` yields the examples' code a chunk at a time, beside how far each response counts as on.
    """
    tally = _Tally(len(filters), labels, len(example_names))
    for code, on in codes:
        tally.add(code, on)
    is_silent, preferred, twins = tally.strongest < SILENT_BELOW, tally.preferred(), tally.twins()
    is_idle = is_silent | (tally.weakest > ALWAYS_ON_ABOVE)
    with np.errstate(invalid="ignore", divide="ignore"):
        ratios = np.where(is_idle, np.nan, tally.sums**2 / (tally.rows * tally.squares))
    descriptions = []
    for unit, weights in enumerate(filters):
        features = np.argsort(-abs(weights), kind="stable")[:TOP_FEATURES]
        rows = tally.top_rows[tally.top_values[:, unit] > 0, unit]
        twin = None if is_idle[unit] or twins[unit] < 0 else int(twins[unit])
        descriptions.append(
            UnitDescription(
                float(tally.on[unit] / tally.rows),
                float(ratios[unit]),
                [feature_names[feature] for feature in features],
                weights[features].tolist(),
                [] if is_silent[unit] else [example_names[row] for row in rows],
                None if is_idle[unit] else preferred[unit],
                twin,
            )
        )
    return descriptions


def describe_record(record: Record, dataset: Dataset, backend: Backend) -> list[UnitDescription]:
    """Return a description of each unit of a run's model, from all of the data's rows."""
    model, scaling = record.model(backend), record.preprocessing
    scaled = (
        scaling.apply(clipped(rows, record.recipe, scaling)) for rows in chunks(dataset.examples)
    )
    codes = (model.encode(backend.to_device(rows)) for rows in scaled)
    return unit_descriptions(
        ((backend.to_host(code), backend.to_host(model.on(code))) for code in codes),
        backend.to_host(model.filters),
        dataset.column_names,
        dataset.example_names or range(len(dataset.examples)),
        dataset.labels,
    )


class _Tally:
    """Running totals of a code, so that a large one need never be in memory."""

    def __init__(self, units: int, labels: np.ndarray | None, count: int) -> None:
        self.rows = 0
        self.sums, self.squares, self.on, self.strongest = np.zeros((4, units))
        self.weakest = np.ones(units)
        self.top_values, self.top_rows = np.zeros((0, units)), np.zeros((0, units), int)
        given = np.full(count, "") if labels is None else labels
        self._labels, self._label_of_row = np.unique(given, return_inverse=True)
        self._by_label = np.zeros((len(self._labels), units))
        self._every = 1 + count // _ROWS_FOR_TWINS
        self._sample: list[np.ndarray] = []

    def add(self, code: np.ndarray, on: np.ndarray) -> None:
        """Add the next chunk of examples to the totals.

        `code` is examples × units, and `on` says how far each of its responses counts as on.
        """
        numbers = self.rows + np.arange(len(code))
        self.rows += len(code)
        self.sums += code.sum(axis=0, dtype=np.float64)
        self.squares += np.square(code).sum(axis=0, dtype=np.float64)
        self.on += on.sum(axis=0, dtype=np.float64)
        self.strongest = np.maximum(self.strongest, on.max(axis=0))
        self.weakest = np.minimum(self.weakest, on.min(axis=0))
        self._sample.append(code[numbers % self._every == 0])
        labels = self._label_of_row[numbers]
        for label in np.unique(labels):
            self._by_label[label] += code[labels == label].sum(axis=0)

        last = min(TOP_EXAMPLES, len(code)) - 1
        best = np.sort(np.argpartition(-code, last, axis=0)[: last + 1], axis=0)
        values = np.vstack([self.top_values, np.take_along_axis(code, best, axis=0)])
        order = np.argsort(-values, axis=0, kind="stable")[:TOP_EXAMPLES]
        self.top_values = np.take_along_axis(values, order, axis=0)
        self.top_rows = np.take_along_axis(np.vstack([self.top_rows, numbers[best]]), order, axis=0)

    def preferred(self) -> list[object]:
        """Return the label with each unit's highest mean response. An empty label is none."""
        is_named = self._labels.astype(str) != ""
        if not is_named.any():
            return [None] * len(self.sums)
        means = self._by_label / np.bincount(self._label_of_row)[:, None]
        return list(self._labels[is_named][means[is_named].argmax(axis=0)].tolist())

    def twins(self) -> np.ndarray:
        """Return the unit whose responses are nearly the same as each unit's, or −1."""
        sample = np.vstack(self._sample)
        sample = sample - sample.mean(axis=0)
        sample /= np.maximum(np.linalg.norm(sample, axis=0), 1e-6)
        correlations = sample.T @ sample
        np.fill_diagonal(correlations, 0)
        return np.where(correlations.max(axis=1) > TWIN_ABOVE, correlations.argmax(axis=1), -1)


def twins_note(descriptions: Sequence[UnitDescription]) -> str:
    """Return a sentence on how many units repeat another, or "" if a quarter or fewer do."""
    count = sum(each.twin is not None for each in descriptions)
    note = (
        f"{count:,} of {len(descriptions):,} units have a twin that answers almost alike "
        f"(r > {TWIN_ABOVE}), so fewer units would do."
    )
    return note if 4 * count > len(descriptions) else ""
