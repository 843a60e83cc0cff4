"""Data for studies: settings are chosen on validation examples, and scored once on test ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from explorer.data.dataset import Dataset
from explorer.runs.fingerprint import fingerprint


class Part(NamedTuple):
    examples: np.ndarray
    labels: Any  # an array, or None

    def take(self, rows: Any) -> "Part":
        return Part(self.examples[rows], None if self.labels is None else self.labels[rows])


@dataclass(frozen=True, eq=False)
class Splits:
    """The last `n_validation` rows of `known` are for validation."""

    known: Part
    n_validation: int
    test: Part | None = None
    image_shape: Any = None
    truth: np.ndarray | None = None

    @classmethod
    def of(cls, train: Dataset, n_validation: int, test: Dataset | None = None) -> "Splits":
        test_part = None if test is None else Part(test.examples, test.labels)
        return cls(Part(train.examples, train.labels), n_validation, test_part, train.image_shape)

    def parts(self, scored_on: str) -> tuple[Part, Part]:
        """What to train on and to score on. A model for the test set trains on all the rest."""
        if scored_on == "test" and self.test is not None:
            return self.known, self.test
        if scored_on != "validation":
            raise ValueError(f"There is no {scored_on} split.")
        return self.known.take(slice(-self.n_validation)), self.known.take(
            slice(-self.n_validation, None)
        )

    @cached_property
    def fingerprint(self) -> str:
        """Tells these splits from any that could give another result."""
        parts = [self.known, *([self.test] if self.test else [])]
        arrays = [part.examples for part in parts] + [self.truth]
        arrays += [
            np.unique(part.labels.astype(str), return_inverse=True)[1][:, None]
            for part in parts
            if part.labels is not None
        ]
        digests = [fingerprint(each) for each in arrays if each is not None]
        return " ".join([str(self.n_validation), str(self.image_shape), *digests])
