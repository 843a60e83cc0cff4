"""A bank of filters or examples: tiles for images, named bars for anything else."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.data.dataset import Dataset
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame, Row, box, word
from explorer.pictures import grid_columns, signed_bytes, tiled

MAX_MOSAIC_PIXELS = 250_000
BAR_COLUMNS = 6
_NAME_WIDTH = 2.6  # in columns of bars


def feature_name(dataset: Dataset, feature: int) -> str:
    name = dataset.feature_names[feature] if dataset.feature_names else f"x{feature}"
    return name if len(name) <= 14 else name[:13] + "…"


def _cross(shape: tuple[int, ...]) -> np.ndarray:
    """A pale tile with a cross on it."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape[:2]), indexing="ij")
    is_ink = (abs(abs(x) - abs(y)) < max(0.12, 1 / max(shape[:2]))) & (abs(x) < 0.65)
    return np.where(is_ink, 95, 239).astype(np.uint8).repeat(math.prod(shape[2:]))


@dataclass(frozen=True)
class Bank:
    name: str
    most: int = 256
    most_rows: int = 16  # of bars
    columns: int | None = None  # of tiles

    def shown(self, count: int, dataset: Dataset) -> int:
        """How many of `count` vectors there is room for."""
        if not dataset.image_shape:
            return min(count, BAR_COLUMNS)
        return max(1, min(count, self.most, MAX_MOSAIC_PIXELS // math.prod(dataset.image_shape)))

    def frame(
        self,
        vectors: np.ndarray,
        dataset: Dataset,
        marked: Iterable[int | None] = (),
        to_bytes: Callable[[np.ndarray], np.ndarray] = signed_bytes,
        headings: Sequence[str] = (),
        crossed: np.ndarray | None = None,
    ) -> Frame:
        """`crossed` says of each vector whether to strike it out."""
        vectors = vectors[: (count := self.shown(len(vectors), dataset))]
        marks = [self._cell(n, count, dataset) for n in marked if n is not None and n < count]
        if dataset.image_shape:
            tiles = to_bytes(vectors) | 7  # 32 greys look the same and compress well
            if crossed is not None and crossed[:count].any():
                tiles[crossed[:count]] = _cross(dataset.image_shape)
            image = tiled(tiles, dataset.image_shape, self.columns)
            height, width = image.shape[:2]
            frame = self.of_pictures([parts.placed(image, 0, 0, width, height)], width, height)
        else:
            numbers = [
                f"{n}{' ✗' * bool(crossed is not None and crossed[n])}" for n in range(count)
            ]
            frame = self._bars(vectors, dataset, headings or numbers)
        return frame | parts.named(self.name, marks=parts.boxes(*marks))

    def of_pictures(
        self, pictures: Sequence[Row], width: float, height: float, headings: Sequence[Row] = ()
    ) -> Frame:
        return {self.name: parts.extent(width, height)} | parts.named(
            self.name,
            images=parts.images(*pictures),
            headings=parts.words(*headings),
            bars=parts.boxes(),
            names=parts.words(),
            marks=parts.boxes(),
        )

    def tapped(self, count: int, dataset: Dataset, x: float, y: float) -> int | None:
        count = self.shown(count, dataset)
        for number in range(count):
            left, top, width, height = self._place(number, count, dataset)
            if 0 <= x - left <= width + bool(dataset.image_shape) and 0 <= y - top <= height + 1:
                return number
        return None

    def _cell(self, number: int, count: int, dataset: Dataset) -> Row:
        return box(*self._place(number, count, dataset))

    def _place(self, number: int, count: int, dataset: Dataset) -> tuple[float, ...]:
        if dataset.image_shape:
            height, width = dataset.image_shape[:2]
            row, column = divmod(number, self.columns or grid_columns(count))
            return column * (width + 1), row * (height + 1), width, height
        share = BAR_COLUMNS / count
        return _NAME_WIDTH + share * number, 0.05, share, self._bars_height + 0.6

    @property
    def _bars_height(self) -> float:
        return 0.41 * self.most_rows

    def _bars(self, vectors: np.ndarray, dataset: Dataset, headings: Sequence[str]) -> Frame:
        sizes = np.abs(vectors)
        strongest = np.sort(np.argsort(-sizes.max(axis=0), kind="stable")[: self.most_rows])
        scaled = vectors / np.maximum(sizes.max(axis=1, keepdims=True), 1e-12)
        height, width = self._bars_height, BAR_COLUMNS / len(vectors)
        line = height / len(strongest)
        centres = _NAME_WIDTH + width * (np.arange(len(vectors)) + 0.5)
        axes = [box(centre - 0.006, 0.6, 0.012, height) for centre in centres]
        bars = [
            box(centre, 0.6 + line * (row + 0.15), 0.46 * width * vector[feature], 0.7 * line)
            for centre, vector in zip(centres, scaled, strict=True)
            for row, feature in enumerate(strongest)
        ]
        names = [
            word(_NAME_WIDTH - 0.1, 0.6 + line * (row + 0.5), feature_name(dataset, feature))
            for row, feature in enumerate(strongest)
        ]
        titles = [word(x, 0.3, title) for x, title in zip(centres, headings, strict=False)]
        empty = self.of_pictures([], _NAME_WIDTH + BAR_COLUMNS + 0.1, height + 0.7, titles)
        return empty | parts.named(
            self.name, bars=parts.boxes(*axes, *bars), names=parts.words(*names)
        )
