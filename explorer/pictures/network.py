"""One example on its way through a model: as pixels, through the network, and as a sum of parts."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.data.dataset import Dataset
from explorer.pictures.bank import BANK
from explorer.pictures.colours import HIGHLIGHT, INK, WHITE
from explorer.pictures.layers import (
    Boxes,
    Images,
    Words,
    box,
    boxes,
    images,
    placed,
    segments,
    word,
    words,
)
from explorer.pictures.picture import Design, Drawing, Picture, laid_out
from explorer.pictures.tables import Table, table_of_vectors
from explorer.pictures.tiles import (
    crossed_out,
    example_bytes,
    grid_columns,
    level_bytes,
    signed_bytes,
)

ACTIVE_ABOVE = 0.5  # a unit is active if it is more on than off
MOST_PARTS, WIRED_UNITS, WIRES_A_UNIT = 60, 10, 2
WINDOW = 5  # the side of the square of pixels whose values are written out
Rectangle = tuple[float, float, float, float]  # left, top, width and height


def _is_inside(rectangle: Rectangle, x: float, y: float) -> bool:
    left, top, width, height = rectangle
    return 0 <= x - left < width and 0 <= y - top < height


@dataclass(frozen=True, eq=False)
class Encoded(Picture):
    """An image with its code, and the model's filters and decoder."""

    example: np.ndarray
    code: np.ndarray
    on: np.ndarray  # how far each unit counts as on, from 0 to 1
    filters: np.ndarray
    decode: Callable[[np.ndarray], np.ndarray]
    dataset: Dataset
    are_brightnesses: bool

    @property
    def design(self) -> Design:
        return BANK

    @cached_property
    def active(self) -> np.ndarray:
        """The active units, with the strongest first."""
        order = np.argsort(-self.code, kind="stable")
        return order[self.on[order] > ACTIVE_ABOVE]

    @property
    def _shape(self) -> tuple[int, ...]:
        return self.dataset.image_shape or ()

    def _images(self, rows: np.ndarray) -> np.ndarray:
        return example_bytes(rows, self.are_brightnesses).reshape(-1, *self._shape)

    def is_on_example(self, x: float, y: float) -> bool:
        """Return whether a place is on the picture of the example itself."""
        raise NotImplementedError

    def tapped(self, x: float, y: float) -> int | None:
        """Return the unit at a place, if there is one."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Network(Encoded):
    """The example, a square for each unit, and the reconstruction, joined by the busiest wires."""

    marked: int | None = None
    title: str = field(default="The network", kw_only=True)

    _EXAMPLE, _UNITS, _REBUILT = (0, 0.8, 3, 3), (3.7, 0.5, 3.6, 3.6), (8, 0.8, 3, 3)

    def caption(self) -> str:
        return (
            f"{len(self.active)} of {len(self.code):,} units are active (dark). "
            "Every pixel is joined to every unit, but only a few strong links are drawn."
        )

    def draw(self) -> Drawing:
        rebuilt = self.decode(self.code[None])[0]
        given_image, rebuilt_image = self._images(np.stack([self.example, rebuilt]))
        columns = grid_columns(len(self.code))
        shades = np.full(columns * columns, 255, np.uint8)
        shades[: len(self.code)] = level_bytes(self.on)
        names = {"pixels": self._EXAMPLE, "→ units →": self._UNITS, "rebuilt": self._REBUILT}
        return laid_out(
            11,
            4.2,
            images=images(
                placed(given_image, *self._EXAMPLE),
                placed(shades.reshape(columns, columns), *self._UNITS),
                placed(rebuilt_image, *self._REBUILT),
            ),
            frames=boxes(*self._grid()),
            wires=segments(*self._wires()),
            headings=words(
                *(word(left + width / 2, 0.25, name) for name, (left, _, width, _) in names.items())
            ),
            marks=boxes(*(box(*self._place(unit)) for unit in [self.marked] if unit is not None)),
        )

    def _grid(self) -> list[tuple[object, ...]]:
        """Return a frame for each row and each column of units."""
        left, top, side, _ = self._UNITS
        step = side / (columns := grid_columns(len(self.code)))
        rows = [box(left, top + step * n, side, step) for n in range(columns)]
        return rows + [box(left + step * n, top, step, side) for n in range(columns)]

    def _wires(self) -> list[tuple[float, float, float, float]]:
        """Return lines to each active unit from the pixels that drive it, and to those it draws."""
        wires = []
        for unit in self.active[:WIRED_UNITS]:
            left, top, side, _ = self._place(unit)
            weights = self.filters[unit]
            for image, strengths in (
                (self._EXAMPLE, weights * self.example),
                (self._REBUILT, weights),
            ):
                for feature in np.argsort(-strengths)[:WIRES_A_UNIT]:
                    wires.append((*self._pixel(image, feature), left + side / 2, top + side / 2))
        return wires

    def _pixel(self, image: Rectangle, feature: int) -> tuple[float, float]:
        row, column, *_ = np.unravel_index(feature, self._shape)
        left, top, width, height = image
        return (
            left + width * (float(column) + 0.5) / self._shape[1],
            top + height * (float(row) + 0.5) / self._shape[0],
        )

    def _place(self, unit: int) -> Rectangle:
        left, top, side, _ = self._UNITS
        step = side / (columns := grid_columns(len(self.code)))
        return left + step * (unit % columns), top + step * (unit // columns), step, step

    def is_on_example(self, x: float, y: float) -> bool:
        return _is_inside(self._EXAMPLE, x, y)

    def tapped(self, x: float, y: float) -> int | None:
        units = range(len(self.code))
        return next((unit for unit in units if _is_inside(self._place(unit), x, y)), None)

    def table(self) -> Table:
        return [("unit", np.arange(len(self.code))), ("response", self.code)]


@dataclass(frozen=True, eq=False)
class SumOfParts(Encoded):
    """The active units' filters, each above the sum of itself and those before it."""

    off: Collection[int] = ()  # the units that the visitor has switched off
    aspect: float = 1  # of the room for it
    title: str = field(default="A sum of parts", kw_only=True)

    @property
    def parts(self) -> np.ndarray:
        return self.active[:MOST_PARTS]

    @cached_property
    def sums(self) -> np.ndarray:
        """The reconstructions from no part, from the first, from the first two, and so on."""
        codes = np.zeros((len(self.parts) + 1, len(self.code)), np.float32)
        for place, unit in enumerate(self.parts, 1):
            codes[place:, unit] = 0 if unit in self.off else self.code[unit]
        return self.decode(codes)

    def caption(self) -> str:
        count = len(self.active)
        shown = f", of which the strongest {MOST_PARTS} are shown" * (count > MOST_PARTS)
        return f"{count} active unit{'s' * (count != 1)}{shown}. Under each is the sum so far."

    def draw(self) -> Drawing:
        sums = self._images(self.sums)
        filters = signed_bytes(self.filters[self.parts]).reshape(-1, *self._shape)
        example, whole = self._large_places
        tiles = [placed(self._images(self.example[None])[0], *example), placed(sums[-1], *whole)]
        for place, unit in enumerate(self.parts):
            left, top, _, _ = self._place(place)
            part = crossed_out(self._shape) if unit in self.off else filters[place]
            tiles.append(placed(part.reshape(self._shape), left, top, 1, 1))
            tiles.append(placed(sums[place + 1], left, top + 1.03, 1, 1))
        names = {"example": example, "sum of the parts": whole}
        headings = [word(left + side / 2, top / 2, n) for n, (left, top, side, _) in names.items()]
        bottom = self._place(max(len(self.parts) - 1, 0))[1] + 2.1
        return laid_out(self._width, bottom, images=images(*tiles), headings=words(*headings))

    @property
    def _columns(self) -> int:
        return max(6, math.ceil(math.sqrt(2.8 * len(self.parts) * self.aspect)))

    @property
    def _width(self) -> float:
        return 1.1 * self._columns - 0.1

    @property
    def _large_places(self) -> tuple[Rectangle, Rectangle]:
        """Return where the example and the whole sum are, side by side at the top."""
        side = self._width / 4
        return (0.65 * side, 0.3 * side, side, side), (2.35 * side, 0.3 * side, side, side)

    def _place(self, place: int) -> Rectangle:
        row, column = divmod(place, self._columns)
        return 1.1 * column, 0.37 * self._width + 2.25 * row, 1, 2.03

    def is_on_example(self, x: float, y: float) -> bool:
        return _is_inside(self._large_places[0], x, y)

    def tapped(self, x: float, y: float) -> int | None:
        hit = (unit for n, unit in enumerate(self.parts) if _is_inside(self._place(n), x, y))
        return next(map(int, hit), None)

    def table(self) -> Table:
        names = ["example", "no unit", *(f"up to unit {unit}" for unit in self.parts)]
        return table_of_vectors(np.vstack([self.example, self.sums]), names, self.dataset)


PIXELS = Design(
    "An example",
    {
        "images": Images(),
        "window": Boxes(outline=HIGHLIGHT, width=3),
        "on_dark": Words(WHITE, size=1.1),
        "on_light": Words(INK, size=1.1),
    },
    keeps_aspect=True,
    print_size=(8, 4),
)


@dataclass(frozen=True, eq=False)
class Pixels(Picture):
    """An image, beside a small square of it with each pixel's value written out."""

    image: np.ndarray  # height × width, or with a third axis for colours
    are_brightnesses: bool
    centre: tuple[float, float] = (0.5, 0.3)  # of the square, as shares of the width and height

    @property
    def design(self) -> Design:
        return PIXELS

    def caption(self) -> str:
        return "{} × {} pixels. The square is enlarged on the right.".format(*self.image.shape)

    def draw(self) -> Drawing:
        height, width = self.image.shape[:2]
        side = min(WINDOW, height, width)
        left, top = (
            int(np.clip(share * size - side // 2, 0, size - side))
            for share, size in zip(self.centre, (width, height), strict=True)
        )
        shades = example_bytes(self.image.reshape(1, -1), self.are_brightnesses)
        shades, window = (
            shades.reshape(self.image.shape),
            np.s_[top : top + side, left : left + side],
        )
        figures: dict[bool, list[tuple[object, ...]]] = {True: [], False: []}
        for row, column in np.ndindex(side, side):
            is_dark = bool(shades[window][row, column].mean() < 140)
            value = f"{self.image[window][row, column].mean():.1f}".removesuffix(".0")
            figures[is_dark].append(word(1.06 + (column + 0.5) / side, (row + 0.5) / side, value))
        square = box(left / width, top / height, side / width, side / height)
        return laid_out(
            2.07,
            1,
            images=images(placed(shades, 0, 0, 1, 1), placed(shades[window], 1.06, 0, 1, 1)),
            window=boxes(square, box(1.06, 0, 1, 1)),
            on_dark=words(*figures[True]),
            on_light=words(*figures[False]),
        )
