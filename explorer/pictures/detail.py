"""One unit with its top examples or its parts, or one example with its code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape

import numpy as np

from explorer.data.dataset import Dataset
from explorer.pictures.bank import BANK, IN_PRINT, Bank, Room
from explorer.pictures.layers import Images, Words, box, boxes, images, placed, word, words
from explorer.pictures.picture import Design, Drawing, Picture, laid_out
from explorer.pictures.tables import Table, table_of_vectors
from explorer.pictures.tiles import code_squares, example_bytes, mosaic, signed_bytes, tiled

DETAIL = replace(BANK, title="Chosen unit or example", print_size=(7, 5))
_ON_PAGE = Room(bar_vectors=3, bar_features=8, bars_width=5.6)
ENLARGED_DETAIL = Room(bar_vectors=6, bar_features=24, bars_width=14, letters=60)
UNIT_PARTS = Design("A unit", {"images": Images(), "words": Words()}, keeps_aspect=True)


@dataclass(frozen=True, eq=False)
class Detail(Picture):
    """A few named vectors: side by side if they are images, and otherwise as bars."""

    subject: str  # as in "Unit 3"
    state: str  # as in "lifetime ratio 0.10"
    vectors: np.ndarray
    names: Sequence[str]
    dataset: Dataset
    are_brightnesses: bool  # whether the examples run from 0 to 1
    room: Room = field(default=_ON_PAGE, kw_only=True)
    label: str = field(default="", kw_only=True)  # of an example, as in " (7)"

    @property
    def design(self) -> Design:
        return DETAIL

    def named_images(self) -> Mapping[str, np.ndarray]:
        raise NotImplementedError

    def bars(self) -> Bank:
        return Bank(self.vectors, self.dataset, self.room, names=self.names)

    def caption(self) -> str:
        return f"{self.subject}{self.label} · {self.state}"

    def heading(self) -> str:
        return f"<b>{escape(self.subject)}</b>{escape(self.label)} · {escape(self.state)}"

    def draw(self) -> Drawing:
        if not self.dataset.image_shape:
            return self.bars().draw()
        tiles, frames, names, left = [], [], [], 0.02
        for name, image in self.named_images().items():
            width = image.shape[1] / image.shape[0]
            tiles.append(placed(image, left, 0.02, width, 1))
            frames.append(box(left, 0.02, width, 1))
            names.append(word(left + width / 2, 1.15, name))
            left += width + 0.06
        return laid_out(
            left, 1.3, images=images(*tiles), frames=boxes(*frames), headings=words(*names)
        )

    def for_print(self) -> "Detail":
        return replace(self, room=IN_PRINT)

    def table(self) -> Table:
        return table_of_vectors(self.vectors, self.names, self.dataset)


@dataclass(frozen=True, eq=False)
class UnitDetail(Detail):
    """Its vectors are the unit's filter, and then the examples that excite it most."""

    fits: Mapping[str, np.ndarray]  # images to show beside the filter, by their captions
    footnote: str = ""  # under its bars

    def bars(self) -> Bank:
        return replace(super().bars(), is_led_by_first=True, footnote=self.footnote)

    def named_images(self) -> dict[str, np.ndarray]:
        shape = self.dataset.image_shape or ()
        named = {"filter": signed_bytes(self.vectors[:1]).reshape(shape), **self.fits}
        if len(tops := self.vectors[1 : 5 if self.fits else None]):
            tiles = example_bytes(tops, self.are_brightnesses)
            named["top examples"] = tiled(tiles, shape, 2 if self.fits else 3)
        return named


@dataclass(frozen=True, eq=False)
class ExampleDetail(Detail):
    """Its vectors are the example and its reconstruction."""

    shades: np.ndarray  # the example's code, from 0 to 1

    def named_images(self) -> dict[str, np.ndarray]:
        tiles = example_bytes(self.vectors, self.are_brightnesses)
        named = zip(self.names, tiles.reshape(2, *self.dataset.image_shape or ()), strict=True)
        return {**dict(named), "code": code_squares(self.shades, 3)}


@dataclass(frozen=True, eq=False)
class UnitParts(Picture):
    features: np.ndarray  # as pixels: the unit's own and then up to six parts', or none at all
    weights: np.ndarray  # from each part to the unit
    image_shape: tuple[int, ...]
    about: str

    @property
    def design(self) -> Design:
        return UNIT_PARTS

    def caption(self) -> str:
        return self.about

    def draw(self) -> Drawing:
        if not len(self.features):
            return laid_out(5.4, 2.9, words=words(word(2.7, 1.4, "This layer has not begun.")))
        tiles, shape, figures = signed_bytes(self.features), self.image_shape, []
        shown = [placed(whole.reshape(shape), 0, 0.2, 2.2, 2.2) for whole in tiles[:1]]
        for place, (tile, weight) in enumerate(zip(tiles[1:], self.weights, strict=True)):
            left, top = 2.35 + place % 3 * 1.03, place // 3 * 1.45
            shown.append(placed(mosaic(tile[None], shape), left, top, 1, 1))
            figures.append(word(left + 0.5, top + 1.2, f"{weight:+.1f}"))
        return laid_out(5.4, 2.9, images=images(*shown), words=words(*figures))
