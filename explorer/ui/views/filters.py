"""A bank of filters or examples: tiles for images, named bars for anything else."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from explorer.data.dataset import Dataset
from explorer.pictures import INK, grid_columns, mosaic, signed_bytes
from explorer.ui.views.canvas import Canvas, box, placed

MAX_TILES, MAX_MOSAIC_PIXELS = 256, 250_000
BAR_COLUMNS, BAR_ROWS = 6, 16
_NAME_WIDTH = 2.6  # in columns of bars


def feature_name(dataset: Dataset, feature: int) -> str:
    name = dataset.feature_names[feature] if dataset.feature_names else f"x{feature}"
    return name if len(name) <= 14 else name[:13] + "…"


class Bank:
    def __init__(
        self,
        name: str,
        on_choose: Callable[[int], None] | None = None,
        most: int = MAX_TILES,
        most_rows: int = BAR_ROWS,
    ) -> None:
        self.canvas = Canvas(name, keep_aspect=True, on_tap=self._tapped if on_choose else None)
        self._tiles = self.canvas.images()
        self._bars, self._names = (
            self.canvas.boxes("bars", INK),
            self.canvas.words("names", "right"),
        )
        self._headings = self.canvas.words("headings")
        self._marks = self.canvas.marks()
        self._on_choose, self._most, self._most_rows = on_choose, most, most_rows
        self._cells: list[tuple[float, ...]] = []
        self.shown = 0

    def show(
        self,
        vectors: np.ndarray,
        dataset: Dataset,
        to_bytes: Callable[[np.ndarray], np.ndarray] = signed_bytes,
        headings: Sequence[str] | None = None,
        columns: int | None = None,
    ) -> None:
        if dataset.image_shape:
            self._show_tiles(vectors, dataset.image_shape, to_bytes, columns)
        else:
            self._show_bars(vectors[:BAR_COLUMNS], dataset, headings)
        self.shown = len(self._cells)

    def _show_tiles(
        self,
        vectors: np.ndarray,
        shape: tuple[int, int],
        to_bytes: Callable[[np.ndarray], np.ndarray],
        columns: int | None,
    ) -> None:
        vectors = vectors[: max(1, min(self._most, MAX_MOSAIC_PIXELS // vectors.shape[1]))]
        columns = columns or grid_columns(len(vectors))
        tiles = to_bytes(vectors) | 7  # 32 greys look the same and compress well
        image = mosaic(tiles, shape, columns)
        self.canvas.set_extent(*image.shape[::-1])
        self.show_pictures([placed(image, 0, 0, *image.shape[::-1])], [])
        height, width = shape
        self._cells = [
            box(i % columns * (width + 1), i // columns * (height + 1), width, height)
            for i in range(len(vectors))
        ]

    def show_pictures(self, images: list[tuple[Any, ...]], headings: list[tuple[Any, ...]]) -> None:
        self._tiles.show_rows(images)
        self._headings.show_rows(headings)
        self._bars.show_rows([])
        self._names.show_rows([])

    def _show_bars(
        self, vectors: np.ndarray, dataset: Dataset, headings: Sequence[str] | None
    ) -> None:
        strongest = np.sort(
            np.argsort(-np.abs(vectors).max(axis=0), kind="stable")[: self._most_rows]
        )
        scaled = vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
        height = 0.41 * self._most_rows
        width, line = BAR_COLUMNS / len(vectors), height / len(strongest)
        centres = _NAME_WIDTH + width * (np.arange(len(vectors)) + 0.5)
        self.canvas.set_extent(_NAME_WIDTH + BAR_COLUMNS + 0.1, height + 0.7)
        self._tiles.show_rows([])
        axes = [box(centre - 0.006, 0.6, 0.012, height) for centre in centres]
        bars = [
            box(
                centre,
                0.6 + line * (row + 0.15),
                round(0.46 * width * float(vector[feature]), 2),
                0.7 * line,
            )
            for centre, vector in zip(centres, scaled, strict=True)
            for row, feature in enumerate(strongest)
        ]
        self._bars.show_rows(axes + bars)
        self._names.show_rows(
            [
                (_NAME_WIDTH - 0.1, -0.6 - line * (row + 0.5), feature_name(dataset, i))
                for row, i in enumerate(strongest)
            ]
        )
        titles = headings or [str(number) for number in range(len(vectors))]
        self._headings.show(centres, [-0.3] * len(centres), titles[: len(centres)])
        self._cells = [box(centre - width / 2, 0.05, width, height + 0.6) for centre in centres]

    def mark(self, *numbers: int | None) -> None:
        self._marks.show_rows(
            [self._cells[n] for n in numbers if n is not None and n < len(self._cells)]
        )

    def _tapped(self, x: float, y: float) -> None:
        for number, (left, right, top, bottom) in enumerate(self._cells):
            if left <= x <= right and bottom <= -y <= top and self._on_choose:
                self._on_choose(number)
