"""A bank of filters or examples: tiles for images, and named bars for anything else."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.data.dataset import Dataset
from explorer.pictures.colours import HIGHLIGHT, INK, RULE
from explorer.pictures.layers import (
    SELECTION,
    Boxes,
    Images,
    Segments,
    Words,
    box,
    boxes,
    images,
    placed,
    word,
    words,
)
from explorer.pictures.picture import Design, Drawing, Picture, laid_out
from explorer.pictures.tables import Table, feature_names, table_of_vectors
from explorer.pictures.tiles import crossed_out, grid_columns, signed_bytes, tiled

# Every picture that can stand in the place of the filters has this design.
BANK = Design(
    "Filters",
    {
        "images": Images(is_coarse=True),
        "frames": Boxes(outline=RULE),
        "recovered": Boxes(outline=HIGHLIGHT, width=3),
        "wires": Segments(f"{HIGHLIGHT}99"),
        "bars": Boxes(INK),
        "names": Words(align="right"),
        "headings": Words(),
        "marks": SELECTION,
    },
    keeps_aspect=True,
    print_size=(8, 6),
)
_BARS_WIDTH, _BAR_HEIGHT, _ABOVE_BARS, _LETTER_WIDTH = 6, 0.41, 0.6, 0.186


@dataclass(frozen=True)
class Room:
    """How much of a bank is shown."""

    tiles: int = 256
    pixels: float = 250_000
    bar_vectors: int = 6
    bar_features: int = 16
    letters: int = 14  # of a feature's name
    columns: int | None = None  # of tiles. By default they suit `aspect`.
    aspect: float = 1  # its width ÷ its height

    def shown(self, count: int, dataset: Dataset) -> int:
        """Return how many of `count` vectors fit."""
        if not dataset.image_shape:
            return min(count, self.bar_vectors)
        return max(1, int(min(count, self.tiles, self.pixels / math.prod(dataset.image_shape))))


IN_PRINT = Room(10**6, math.inf, bar_vectors=12, bar_features=24, letters=30)


@dataclass(frozen=True, eq=False)
class Bank(Picture):
    vectors: np.ndarray
    dataset: Dataset  # which gives their shape and their features' names
    room: Room = Room()
    marked: Sequence[int | None] = ()
    silent: np.ndarray | None = None  # whether each unit is, and so is crossed out
    silent_word: str = "silent"
    score: str = ""  # to stand in a page's heading in place of the title
    names: Sequence[str] = ()  # by default, the units' numbers
    to_bytes: Callable[[np.ndarray], np.ndarray] = signed_bytes

    @property
    def design(self) -> Design:
        return BANK

    @property
    def count(self) -> int:
        """How many of the vectors are shown."""
        return self.room.shown(len(self.vectors), self.dataset)

    def caption(self) -> str:
        share = "all" if self.count == len(self.vectors) else f"{self.count} of"
        return f"of {share} {len(self.vectors)} units"

    def heading(self) -> str:
        heading = f"<b>{self.score}</b>" if self.score else super().heading()
        if self.silent is not None and self.silent.any():
            heading += f" <b>{self.silent.sum()} {self.silent_word}</b>"
        return heading

    def title_lines(self) -> list[str]:
        key = "White is positive." if self.dataset.image_shape else "Positive is to the right."
        if self.silent is not None and self.silent.any():
            key += f" A cross marks a {self.silent_word} unit."
        lines = f"{self.title}: {self.count} of {len(self.vectors)}", key, self.context
        return [line for line in lines if line]

    def draw(self) -> Drawing:
        drawing = self._tiles() if self.dataset.image_shape else self._bars()
        chosen = (number for number in self.marked if number is not None and number < self.count)
        marks = boxes(*(box(*self._place(number)) for number in chosen))
        return drawing._replace(marks={**drawing.marks, "marks": marks})

    def tapped(self, x: float, y: float) -> int | None:
        """Return the number of the vector at a place, if there is one."""
        gap = bool(self.dataset.image_shape)
        for number in range(self.count):
            left, top, width, height = self._place(number)
            if 0 <= x - left <= width + gap and 0 <= y - top <= height + 1:
                return number
        return None

    def for_print(self) -> "Bank":
        return replace(self, room=IN_PRINT)

    def table(self) -> Table:
        names = self.names or [f"unit {unit}" for unit in range(len(self.vectors))]
        return table_of_vectors(self.vectors, names, self.dataset)

    def tiles(self) -> tuple[np.ndarray, tuple[int, ...]]:
        """Return a row of bytes for each vector that is shown, and the shape of one tile."""
        return self.to_bytes(self.vectors[: self.count]), self.dataset.image_shape or ()

    @property
    def _columns(self) -> int:
        height, width, *_ = self.dataset.image_shape or (1, 1)
        aspect = 1.0 if self.room.aspect == 1 else self.room.aspect * height / width
        return self.room.columns or grid_columns(self.count, aspect)

    @property
    def _names_width(self) -> float:
        return _LETTER_WIDTH * self.room.letters

    @property
    def _bars_height(self) -> float:
        rows = self.room.bar_features
        return _BAR_HEIGHT * (min(rows, self.vectors.shape[1]) if self.room == IN_PRINT else rows)

    def _place(self, number: int) -> tuple[float, float, float, float]:
        """Return the left, top, width and height of a vector's tile or column of bars."""
        if self.dataset.image_shape:
            height, width = self.dataset.image_shape[:2]
            row, column = divmod(number, self._columns)
            return column * (width + 1), row * (height + 1), width, height
        share = _BARS_WIDTH / self.count
        return self._names_width + share * number, 0.05, share, self._bars_height + _ABOVE_BARS

    def _tiles(self) -> Drawing:
        tiles, shape = self.tiles()
        if self.silent is not None and self.silent[: len(tiles)].any():
            tiles[self.silent[: len(tiles)]] = crossed_out(shape)
        image = tiled(tiles, shape, self._columns)
        height, width = image.shape[:2]
        return laid_out(width, height, images=images(placed(image, 0, 0, width, height)))

    def _bars(self) -> Drawing:
        vectors, left = self.vectors[: self.count], self._names_width
        sizes = np.abs(vectors)
        strongest = np.sort(np.argsort(-sizes.max(axis=0), kind="stable")[: self.room.bar_features])
        scaled = vectors / np.maximum(sizes.max(axis=1, keepdims=True), 1e-12)
        height, width = self._bars_height, _BARS_WIDTH / len(vectors)
        line, centres = height / len(strongest), left + width * (np.arange(len(vectors)) + 0.5)
        zero_lines = [box(centre - 0.006, _ABOVE_BARS, 0.012, height) for centre in centres]
        bars = [
            box(
                centre,
                _ABOVE_BARS + line * (row + 0.15),
                0.46 * width * vector[feature],
                0.7 * line,
            )
            for centre, vector in zip(centres, scaled, strict=True)
            for row, feature in enumerate(strongest)
        ]
        features, most = feature_names(self.dataset), self.room.letters
        names = [
            word(left - 0.1, _ABOVE_BARS + line * (row + 0.5), _cut(features[feature], most))
            for row, feature in enumerate(strongest)
        ]
        is_silent = np.zeros(len(vectors), bool) if self.silent is None else self.silent
        titles = self.names or [f"{n}{' ✗' * bool(is_silent[n])}" for n in range(len(vectors))]
        headings = (word(x, 0.3, title) for x, title in zip(centres, titles, strict=False))
        return laid_out(
            left + _BARS_WIDTH + 0.1,
            height + _ABOVE_BARS + 0.1,
            bars=boxes(*zero_lines, *bars),
            names=words(*names),
            headings=words(*headings),
        )


def _cut(name: str, most: int) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"
