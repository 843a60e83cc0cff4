"""Planted features, each beside the filter that matches it best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explorer.data.truth import RECOVERED, Match
from explorer.pictures.bank import BANK
from explorer.pictures.layers import box, boxes, images, placed, word, words
from explorer.pictures.picture import Design, Drawing, Panels, Picture, laid_out
from explorer.pictures.tables import Table, table_of_rows
from explorer.pictures.tiles import signed_bytes

_DESIGN = replace(BANK, title="Planted features and their matches", print_size=(9, 6.5))
_WIDTH = 2.3  # of a pair of tiles, with the gap after it
_LIGHTEST = 225  # so that a bar on the edge shows against the white page


@dataclass(frozen=True, eq=False)
class Matches(Picture):
    truth: np.ndarray  # planted features × inputs
    filters: np.ndarray  # the one that matches each, or zeros
    units: np.ndarray  # whose filters those are, or -1
    correlations: np.ndarray
    image_shape: tuple[int, ...] | None  # with none, a feature is a strip with a stripe an input
    most: int = 24
    aspect: float = 1.2  # of the room
    has_figures: bool = True  # under each pair. Without them, a recovered pair is outlined.

    @classmethod
    def of(
        cls, truth: np.ndarray, filters: np.ndarray, match: Match, shape: tuple[int, ...] | None
    ) -> Self:
        """Return the picture of a model's `match`, from all of its filters."""
        matched = match.filters_among(filters)
        return cls(np.asarray(truth), matched, match.units, match.correlations, shape)

    @property
    def design(self) -> Design:
        return _DESIGN

    @property
    def score(self) -> str:
        return f"{(self.correlations >= RECOVERED).sum()} of {len(self.truth)} recovered"

    def caption(self) -> str:
        return f"{self.score}. Each pair is planted, then learnt, with |r| (✓ from {RECOVERED})."

    def heading(self) -> str:
        which = f"first {self.most}: " * (len(self.truth) > self.most)
        return f"<b>{self.score}</b> <small>{which}planted, learnt, |r|</small>"

    @property
    def _count(self) -> int:
        return min(len(self.truth), self.most)

    @property
    def _height(self) -> float:
        return 1.55 if self.has_figures else 1.25

    @property
    def _columns(self) -> int:
        return max(1, round(math.sqrt(self._count * self.aspect * self._height / _WIDTH)))

    def draw(self) -> Drawing:
        shape, count = self.image_shape or (1, self.truth.shape[1]), self._count
        planted = np.minimum(signed_bytes(self.truth[:count]), _LIGHTEST)
        learnt, tiles, figures, outlines = signed_bytes(self.filters[:count]), [], [], []
        for number, r in enumerate(self.correlations[:count]):
            row, column = divmod(number, self._columns)
            left, top = 0.05 + column * _WIDTH, 0.05 + row * self._height
            tiles.append(placed(planted[number].reshape(shape), left, top, 1, 1))
            if self.units[number] >= 0:
                tiles.append(placed(learnt[number].reshape(shape), left + 1.04, top, 1, 1))
            if self.has_figures:
                text = f"{math.floor(100 * r) / 100:.2f}{' ✓' * bool(r >= RECOVERED)}"
                figures.append(word(left + 1, top + 1.24, text))
            elif r >= RECOVERED:
                outlines.append(box(left, top, 2.04, 1))
        return laid_out(
            self._columns * _WIDTH - 0.15,
            math.ceil(count / self._columns) * self._height,
            images=images(*tiles),
            headings=words(*figures),
            recovered=boxes(*outlines),
        )

    def tapped(self, x: float, y: float) -> int | None:
        """Return the unit of the pair at a place, if there is one."""
        column, row = math.floor(x / _WIDTH), math.floor(y / self._height)
        number = row * self._columns + column
        is_on_a_pair = 0 <= column < self._columns and 0 <= number < self._count
        return int(self.units[number]) if is_on_a_pair and self.units[number] >= 0 else None

    def for_print(self) -> "Matches":
        return replace(self, most=len(self.truth), aspect=1.6, has_figures=True)

    def table(self) -> Table:
        return _table({"learnt": self})


def matches_of_models(models: Mapping[str, Matches]) -> Panels:
    """Return one figure with a panel for each named model."""
    rows = tuple((replace(each, title=f"{name}: {each.score}"),) for name, each in models.items())
    key = f"Each pair is planted, then learnt, with |r| (✓ from {RECOVERED})."
    return Panels(rows, _table(models), key, title=_DESIGN.title)


def _table(models: Mapping[str, Matches]) -> Table:
    return table_of_rows(
        {"model": name, "feature": n, "unit": unit, "correlation": r, "recovered": r >= RECOVERED}
        for name, each in models.items()
        for n, (unit, r) in enumerate(zip(each.units, each.correlations, strict=True))
    )
