"""Framed pictures of a fixed size: a few named examples, and small views of a code."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.data.dataset import Dataset
from explorer.engine.metrics import activity_ratio
from explorer.pictures.colours import LOWERED, RAISED, RULE, rgb
from explorer.pictures.layers import Boxes, Images, Words, box, boxes, images, placed, word, words
from explorer.pictures.picture import Design, Drawing, Picture, laid_out
from explorer.pictures.raster import Raster
from explorer.pictures.tables import Table, table_of_vectors
from explorer.pictures.tiles import brightness_bytes, code_squares, level_bytes, mosaic

FRAMED = Design(
    "Examples",
    {"images": Images(), "frame": Boxes(outline=RULE), "words": Words()},
    keeps_aspect=True,
    print_size=(8, 6),
)
_CAPTION_HEIGHT = 0.4  # of a tile's
_FULL_CHANGE = 0.15  # in a response, which is drawn in full colour


def _framed(image: np.ndarray, width: float, height: float) -> Drawing:
    whole = 0, 0, width, height
    return laid_out(width, height, images=images(placed(image, *whole)), frame=boxes(box(*whole)))


@dataclass(frozen=True, eq=False)
class Gallery(Picture):
    """Named images in rows. A picture of one image is as many units wide as it has pixels."""

    vectors: np.ndarray
    names: Sequence[str]
    dataset: Dataset
    columns: int
    most: int | None = None  # that a page shows
    captions: Sequence[str] = ()  # to write under the tiles
    to_bytes: Callable[[np.ndarray], np.ndarray] = brightness_bytes

    @property
    def design(self) -> Design:
        return FRAMED

    def draw(self) -> Drawing:
        tiles, shape = self.to_bytes(self.vectors[: self.most]), self.dataset.image_shape or ()
        rows = math.ceil(len(tiles) / self.columns)
        if len(tiles) == 1:
            return _framed(tiles.reshape(shape), shape[1], shape[0])
        if not self.captions:
            return _framed(mosaic(tiles, shape, self.columns), self.columns, rows)
        strips, captions = [], []
        for row, first in enumerate(range(0, len(tiles), self.columns)):
            top, shown = row * (1 + _CAPTION_HEIGHT), slice(first, first + self.columns)
            strip = mosaic(tiles[shown], shape, self.columns)
            strips.append(placed(strip, 0, top, self.columns, 1))
            middle = top + 1 + _CAPTION_HEIGHT / 2
            captions += [word(n + 0.5, middle, text) for n, text in enumerate(self.captions[shown])]
        height = rows * (1 + _CAPTION_HEIGHT)
        return laid_out(self.columns, height, images=images(*strips), words=words(*captions))

    def gist(self, drawing: Drawing) -> str:
        shown = self.vectors[: self.most]
        return f"{len(shown)} shown, with values from {shown.min():.2g} to {shown.max():.2g}"

    def for_print(self) -> "Gallery":
        if self.most is None:
            return self
        return replace(self, most=None, columns=math.ceil(math.sqrt(len(self.vectors))))

    def table(self) -> Table:
        return table_of_vectors(self.vectors, self.names, self.dataset)


@dataclass(frozen=True, eq=False)
class CodeCorner(Picture):
    """The first units (rows) and examples (columns) of a batch's code. Print has all of it."""

    code: np.ndarray
    examples: int
    units: int
    changed_from: np.ndarray | None = None  # another code. Differences from it are in colour.

    @property
    def design(self) -> Design:
        return FRAMED

    def draw(self) -> Drawing:
        corner = np.s_[: self.examples, : self.units]
        image = level_bytes(self.code[corner].T)
        if self.changed_from is not None:
            change = (self.code - self.changed_from)[corner].T[..., None]
            ink = np.where(change > 0, rgb(RAISED), rgb(LOWERED))
            share = np.minimum(abs(change) / _FULL_CHANGE, 1)
            image = (share * ink + (1 - share) * image[..., None]).astype(np.uint8)
        return _framed(image, 4, 3)

    def gist(self, drawing: Drawing) -> str:
        return f"The mean response is {self.code.mean():.3f}"

    def for_print(self) -> Raster:
        ratios = activity_ratio(self.code, 0), activity_ratio(self.code, 1)
        numbers = np.arange(len(self.code))
        return Raster(self.code, *ratios, numbers, title=self.title, context=self.context)

    def table(self) -> Table:
        return self.for_print().table()


@dataclass(frozen=True, eq=False)
class CodeSquares(Picture):
    """One example's code, with a square for each unit."""

    code: np.ndarray

    @property
    def design(self) -> Design:
        return FRAMED

    def draw(self) -> Drawing:
        return _framed(code_squares(self.code, 8), 1, 1)

    def gist(self, drawing: Drawing) -> str:
        return f"{np.count_nonzero(self.code > 0.5)} of {len(self.code)} units are active"
