"""A bank of filters or examples: tiles for images, which may be tinted, and bars for the rest."""

import colorsys
import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.data.dataset import Dataset
from explorer.markup import coloured
from explorer.pictures.axes import shortened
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
from explorer.pictures.tables import Table, table_of_vectors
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
_BAR_HEIGHT, _ABOVE_BARS = 0.41, 0.6
_TEXT_HEIGHT, _LETTER_WIDTH, _WIDE_LETTER = 0.35, 0.2, 1.35  # a capital is so many letters wide
_KEY = "Upright stripes are red, rising ones green, level ones cyan and falling ones violet."


@dataclass(frozen=True)
class Room:
    """How much of a bank is shown."""

    tiles: int = 256
    pixels: float = 250_000
    bar_vectors: int = 6
    bar_features: int = 16
    bars_width: float = 6  # of all the vectors' bars together
    letters: int = 18  # of a feature's name
    columns: int | None = None  # of tiles. By default they suit `aspect`.
    aspect: float = 1  # its width ÷ its height

    def shown(self, count: int, dataset: Dataset) -> int:
        """Return how many of `count` vectors fit."""
        if not dataset.image_shape:
            return min(count, self.bar_vectors)
        return max(1, int(min(count, self.tiles, self.pixels / math.prod(dataset.image_shape))))


IN_PRINT = Room(10**6, math.inf, bar_vectors=12, bar_features=24, bars_width=9, letters=40)
ENLARGED = Room(bar_vectors=12, bar_features=24, bars_width=14, letters=60)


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
    page: int = 0  # which of the room's helpings of vectors is shown
    is_led_by_first: bool = False  # the first vector alone chooses the features that are shown
    footnote: str = ""  # under the bars, after the count of columns

    @property
    def design(self) -> Design:
        return BANK

    @property
    def count(self) -> int:
        """How many of the vectors are shown."""
        return len(self.numbers)

    @property
    def pages(self) -> int:
        """How many pages all the vectors take."""
        return math.ceil(len(self.vectors) / self._per_page)

    @property
    def numbers(self) -> range:
        """The numbers of the vectors that are shown."""
        first = self.page % self.pages * self._per_page
        return range(first, min(first + self._per_page, len(self.vectors)))

    def caption(self) -> str:
        if self.numbers.start:
            return f"of units {self.numbers[0]} to {self.numbers[-1]}, of {len(self.vectors)}"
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
        chosen = (number for number in self.marked if number is not None and number in self.numbers)
        marks = boxes(*(box(*self._place(number)) for number in chosen))
        return drawing._replace(marks={**drawing.marks, "marks": marks})

    def gist(self, drawing: Drawing) -> str:
        shown = self.vectors[self.numbers.start : self.numbers.stop]
        if self.dataset.image_shape:
            silent = 0 if self.silent is None else self.silent.sum()
            return (
                f"Values from {shown.min():.2g} to {shown.max():.2g}; {silent} {self.silent_word}"
            )
        columns = zip(self._titles(), shown, abs(shown).argmax(axis=1), strict=False)
        names = self.dataset.column_names
        return "; ".join(f"{title}: {names[at]} {row[at]:+.2g}" for title, row, at in columns)

    def tapped(self, x: float, y: float) -> int | None:
        """Return the number of the vector at a place, if there is one."""
        gap = bool(self.dataset.image_shape)
        for number in self.numbers:
            left, top, width, height = self._place(number)
            if 0 <= x - left <= width + gap and 0 <= y - top <= height + 1:
                return number
        return None

    def for_print(self) -> "Bank":
        return replace(self, room=IN_PRINT, page=0)

    def table(self) -> Table:
        names = self.names or [f"unit {unit}" for unit in range(len(self.vectors))]
        return table_of_vectors(self.vectors, names, self.dataset)

    def tiles(self) -> tuple[np.ndarray, tuple[int, ...]]:
        """Return a row of bytes for each vector that is shown, and the shape of one tile."""
        return self.to_bytes(self.vectors[self.numbers]), self.dataset.image_shape or ()

    @property
    def _per_page(self) -> int:
        return self.room.shown(len(self.vectors), self.dataset)

    @property
    def _columns(self) -> int:
        height, width, *_ = self.dataset.image_shape or (1, 1)
        aspect = 1.0 if self.room.aspect == 1 else self.room.aspect * height / width
        return self.room.columns or grid_columns(self._per_page, aspect)

    @cached_property
    def _names_width(self) -> float:
        """The room for the longest name of all, so that the bars stay put as the names change."""
        longest = heapq.nlargest(20, self.dataset.column_names, key=len)
        return 0.15 + max(_text_width(shortened(name, self.room.letters)) for name in longest)

    @property
    def _bars_height(self) -> float:
        rows = self.room.bar_features
        return _BAR_HEIGHT * max(min(rows, self.vectors.shape[1]), rows // 2)

    def _place(self, number: int) -> tuple[float, float, float, float]:
        """Return the left, top, width and height of a vector's tile or column of bars."""
        number -= self.numbers.start
        if self.dataset.image_shape:
            height, width = self.dataset.image_shape[:2]
            row, column = divmod(number, self._columns)
            return column * (width + 1), row * (height + 1), width, height
        share = self.room.bars_width / self._per_page
        return self._names_width + share * number, 0.05, share, self._bars_height + _ABOVE_BARS

    def _tiles(self) -> Drawing:
        tiles, shape = self.tiles()
        if self.silent is not None and self.silent[self.numbers].any():
            tiles[self.silent[self.numbers]] = crossed_out(shape)
        image = tiled(tiles, shape, self._columns)
        height, width = image.shape[:2]
        return laid_out(width, height, images=images(placed(image, 0, 0, width, height)))

    def _strongest(self, scaled: np.ndarray) -> np.ndarray:
        """Return the features to show, which include each vector's largest."""
        sizes = abs(scaled[:1] if self.is_led_by_first else scaled).max(axis=0)
        strongest = np.argsort(-sizes, kind="stable")[: self.room.bar_features]
        return strongest if self.is_led_by_first else np.sort(strongest)

    def _bars(self) -> Drawing:
        vectors, left = self.vectors[self.numbers], self._names_width
        scaled = vectors / np.maximum(abs(vectors).max(axis=1, keepdims=True), 1e-12)
        strongest = self._strongest(scaled)
        height, width = self._bars_height, self.room.bars_width / self._per_page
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
        features, most = self.dataset.column_names, self.room.letters
        names = [
            word(left - 0.1, _ABOVE_BARS + line * (row + 0.5), shortened(features[feature], most))
            for row, feature in enumerate(strongest)
        ]
        headings = [
            word(x, 0.3, shortened(title, max(5, round(width / _LETTER_WIDTH))))
            for x, title in zip(centres, self._titles(), strict=False)
        ]
        right, bottom = left + self.room.bars_width + 0.1, height + _ABOVE_BARS + 0.1
        share = f"{len(strongest)} of {len(features):,} columns" * (len(strongest) < len(features))
        if footnote := " · ".join(filter(None, [share, self.footnote])):
            right, bottom = max(right, _text_width(footnote)), bottom + _BAR_HEIGHT
            headings.append(word(right / 2, bottom - _BAR_HEIGHT / 2, footnote))
        marks = {"bars": boxes(*zero_lines, *bars), "names": words(*names)}
        drawing = laid_out(right, bottom, **marks, headings=words(*headings))
        return drawing._replace(text_height=_TEXT_HEIGHT)

    def _titles(self) -> Sequence[str]:
        is_silent = np.zeros(len(self.vectors), bool) if self.silent is None else self.silent
        return self.names or [f"{n}{' ✗' * bool(is_silent[n])}" for n in self.numbers]


def _text_width(text: str) -> float:
    """Return about how wide some text is, in a drawing's units."""
    wide = sum(letter.isupper() or letter in "mw…=%" or letter > "\u2e7f" for letter in text)
    return _LETTER_WIDTH * (len(text) + (_WIDE_LETTER - 1) * wide)


def _hue(turn: float) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(turn % 1, 1, 1)


def grey_images(filters: np.ndarray, dataset: Dataset) -> np.ndarray:
    """Return the filters as images, with any colours averaged."""
    height, width, *_ = dataset.image_shape or (1, -1)
    return filters.reshape(len(filters), height, width, -1).mean(axis=-1)


def orientations(images: np.ndarray) -> np.ndarray:
    """Return a complex number for each image, from its gradients.

    Its angle is twice that of the stripes, clockwise from upright. Its size runs from 0 for no
    orientation to 1 for a grating.
    """
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), "edge")  # so that one row has a gradient too
    down, right = np.gradient(padded, axis=(1, 2))
    slopes = (right + 1j * down)[:, 1:-1, 1:-1]
    return (slopes**2).sum(axis=(1, 2)) / np.maximum((abs(slopes) ** 2).sum(axis=(1, 2)), 1e-30)


@dataclass(frozen=True, eq=False)
class OrientationBank(Bank):
    def caption(self) -> str:
        return "tinted by orientation"

    def heading(self) -> str:
        strokes = (
            coloured(stroke, f"#{bytes(int(200 * part) for part in _hue(number / 4)).hex()}")
            for number, stroke in enumerate("|/—\\")
        )
        return f"{super().heading()} {' '.join(strokes)}"

    def title_lines(self) -> list[str]:
        return [*super().title_lines(), _KEY]

    def tiles(self) -> tuple[np.ndarray, tuple[int, ...]]:
        images = grey_images(self.vectors[self.numbers], self.dataset)
        found = orientations(images)
        hues = np.array([_hue(np.angle(each) / math.tau) for each in found])
        tints = 1 - 0.75 * np.minimum(2 * abs(found), 1)[:, None] * (1 - hues)
        grey = signed_bytes(images.reshape(len(images), -1))
        tiles = np.minimum(1.3 * grey[:, :, None] * tints[:, None], 247).astype(np.uint8)
        return tiles.reshape(len(tiles), -1), (*images.shape[1:], 3)
