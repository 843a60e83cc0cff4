"""A recording's assemblies as patterns over its units, and its activity ratios beside a model's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.pictures.axes import Axis, Span, named_ticks, shortened
from explorer.pictures.colours import HIGHLIGHT, INK, WHITE, rgb, tinted
from explorer.pictures.histogram import Histogram, histogram_design
from explorer.pictures.layers import Dots, Images, Line, Marks, Words, images, placed, word, words
from explorer.pictures.picture import ColourScale, Design, Drawing, Picture
from explorer.pictures.tables import Table
from explorer.pictures.tiles import level_bytes

MOST_NAMED_UNITS = 100
_NEGATIVE, _POSITIVE = "#762A83", "#1B7837"
PATTERNS = Design(
    "Patterns",
    {"images": Images(), "members": Dots(WHITE, size=4, fill=INK), "words": Words(INK)},
    Axis("Unit, sorted by assembly", is_on_page=False, has_long_ticks=True),
    Axis("Assembly"),
)
# The recording and an RBM's code, each beside the same with every unit shifted in time.
COMPARED = {
    "recording": "The recording",
    "shifted_recording": "The recording, shifted in time",
    "model": "An RBM's code",
    "shifted_model": "An RBM's code, for shifted data",
}
_OUTLINES = Line(INK, 1.2, is_dashed=True), Line(HIGHLIGHT), Line(HIGHLIGHT, 1.2, is_dashed=True)
RATIOS = {
    "lifetime": histogram_design("lifetime", _OUTLINES),
    "population": histogram_design("population", _OUTLINES, "bin"),
}


@dataclass(frozen=True, eq=False)
class RecordingRatios(Histogram):
    """Its runs are those of COMPARED."""

    @property
    def design(self) -> Design:
        return RATIOS[self.kind]


@dataclass(frozen=True, eq=False)
class Patterns(Picture):
    """A row for each assembly. If some were planted, each lies in grey over the one found."""

    weights: np.ndarray  # assemblies × units
    members: np.ndarray
    order: np.ndarray  # of the units, by assembly
    names: Sequence[str]  # of the units
    weight_label: str
    planted: np.ndarray | None = None  # the planted pattern that each matches, or zeros
    marks_members: bool = False

    @property
    def design(self) -> Design:
        return replace(PATTERNS, print_size=(10, min(1.7 + 0.25 * len(self.weights), 12)))

    def caption(self) -> str:
        return "assemblies × sorted units" if self.planted is None else "each under the planted one"

    def gist(self, drawing: Drawing) -> str:
        return "; ".join(f"{n} has {row.sum()} members" for n, row in enumerate(self.members))

    def legend(self) -> dict[str, str]:
        return {"members": "A member"} if len(self.weights) else {}

    def for_print(self) -> "Patterns":
        return replace(self, planted=None, marks_members=True)

    def draw(self) -> Drawing:
        count, units = self.weights.shape
        if not count:
            nothing = words(word(0.5, 0.5, "No assembly was found."))
            return Drawing({"words": nothing}, Span(0, 1), Span(-1, 0))
        peak = float(np.abs(self.weights).max())
        shares = self.weights[:, self.order] / peak
        inks = np.where(shares[:, :, None] < 0, rgb(_NEGATIVE), rgb(_POSITIVE))
        image = tinted(level_bytes(abs(shares)), inks)
        if self.planted is not None:
            greys = level_bytes(self.planted[:, self.order] / max(self.planted.max(), 1e-12))
            rows = tinted(greys, rgb(INK)), image, image, np.full_like(image, 255)
            image = np.stack(rows, axis=1).reshape(-1, units, 3)
        marks: dict[str, Marks] = {"images": images(placed(image, 0, 0, units, count))}
        if self.marks_members:
            assemblies, places = np.nonzero(self.members[:, self.order])
            marks["members"] = {"x": places + 0.5, "y": -assemblies - 0.5}
        names = [shortened(self.names[unit], 16) for unit in self.order]
        across = (
            named_ticks(np.arange(units) + 0.5, names, units) if units <= MOST_NAMED_UNITS else {}
        )
        up = named_ticks(-np.arange(count) - 0.5, range(count), 50 if self.marks_members else 8)
        scale = ColourScale(self.weight_label, -peak, peak, (_NEGATIVE, WHITE, _POSITIVE))
        return Drawing(marks, Span(0, units, across), Span(-count, 0, up), scale)

    def table(self) -> Table:
        assembly, unit = np.indices(self.weights.shape).reshape(2, -1)
        return [
            ("assembly", assembly),
            ("unit", np.array(self.names)[unit]),
            ("weight", self.weights.ravel()),
            ("member", self.members.ravel()),
        ]
