"""Draw or damage a digit, and see the model encode it, repair it and dream on from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from explorer.lessons.demonstrations import brush, dream, repair
from explorer.live.history.snapshot import Snapshot
from explorer.live.plain import Count
from explorer.live.protocol import one_of, path, point
from explorer.pictures.gallery import CodeSquares, Gallery
from explorer.pictures.picture import Picture

SHAPE = (28, 28)
SWEEPS = [1, 2, 3, 4, 6, 9, 13, 20, 30]
TOOLS = ("Pen", "Eraser")
_PIXELS = SHAPE[0] * SHAPE[1]
_WIPED, _ERASED, _FLIPPED = 1, 2, 4  # the digit is gone; so is any ink; it is speckle
_GREY = 0.43
Layer = Annotated[bytes, (_PIXELS,)]


@dataclass(frozen=True)
class Sketch:
    """A drawing: an example digit, with the visitor's ink and damage on top of it."""

    example: Count = 0  # the digit that is drawn on
    is_blank: bool = False
    ink: Layer = bytes(_PIXELS)
    marks: Layer = bytes(_PIXELS)
    tool: Annotated[str, TOOLS] = TOOLS[0]
    seed: Count = 0

    @property
    def has_ink(self) -> bool:
        """Whether the drawing holds any strokes of the pen."""
        return any(self.ink)

    @property
    def is_untouched(self) -> bool:
        """Whether the drawing has no ink, erasing or speckle."""
        return not any(self.ink + self.marks)

    def edited(self, command: str, value: object) -> "Sketch":
        """Return the sketch after one of the commands in EDITS, with a new seed for its noise."""
        return replace(EDITS[command](self, value), seed=self.seed + 1)

    def pictures(self, snapshot: Snapshot) -> dict[str, Picture]:
        """Return the drawing, its code, its repair and the dreams, by their plots' names."""
        (shown, code, repaired, dreamt), dataset = self._stages(snapshot), snapshot.source.dataset
        sweeps = list(map(str, SWEEPS))
        return {
            "sketch": Gallery(shown[None], ["drawn"], dataset, 1),
            "code": CodeSquares(code),
            "repaired": Gallery(repaired[None], ["repaired"], dataset, 1),
            "dream": Gallery(dreamt, sweeps, dataset, len(sweeps), captions=sweeps),
        }

    def whole_story(self, snapshot: Snapshot) -> Gallery:
        """Return the drawing, its repair and the dreams as one picture, for Export."""
        shown, _, repaired, dreamt = self._stages(snapshot)
        names = ["drawn", "repaired", *(f"sweep {count}" for count in SWEEPS)]
        vectors, dataset = np.vstack([shown, repaired, dreamt]), snapshot.source.dataset
        return Gallery(vectors, names, dataset, 6, captions=names, title="Drawn and repaired")

    def _stages(self, snapshot: Snapshot) -> tuple[np.ndarray, ...]:
        """Return the drawing, its hidden code, its repair, and the dreams from that repair.

        The drawing is grey where it has been erased.
        """
        (ink, marks), examples = self._layers(), snapshot.source.examples
        image, is_erased = ink / np.float32(255), marks & _ERASED > 0
        if not self.is_blank:
            image = np.maximum(
                image, examples[self.example % len(examples)] * (marks & _WIPED == 0)
            )
        image = np.where(marks & _FLIPPED, 1 - image, image)
        rbm, repaired = snapshot.rbm, repair(snapshot.rbm, image, is_erased)
        shown, code = np.where(is_erased, _GREY, image), rbm.hidden_mean(image[None])[0]
        return shown, code, repaired, dream(rbm, repaired, SWEEPS, self.seed)

    def _layers(self) -> np.ndarray:
        """Return writable copies of the ink and the marks, as the two rows of an array."""
        return np.frombuffer(self.ink + self.marks, np.uint8).reshape(2, -1).copy()

    def _speckled(self) -> "Sketch":
        """Return the sketch with about 5% of its pixels flipped at random."""
        _, marks = self._layers()
        marks[np.random.default_rng(self.seed).random(_PIXELS) < 0.05] ^= _FLIPPED
        return replace(self, marks=marks.tobytes())

    def _erased(self, points: list[tuple[float, float]], radius: float) -> "Sketch":
        """Return the sketch with the pixels within `radius` of a stroke erased."""
        (ink, marks), where = self._layers(), brush(SHAPE, points, radius) > 0.5
        ink[where], marks[where] = 0, _WIPED | _ERASED
        return replace(self, ink=ink.tobytes(), marks=marks.tobytes())

    def _stroked(self, points: list[tuple[float, float]]) -> "Sketch":
        """Return the sketch after a stroke of the chosen tool through `points`."""
        if self.tool == "Eraser":
            return self._erased(points, 2.5)
        (ink, marks), stroke = self._layers(), (255 * brush(SHAPE, points, 1.3)).astype(np.uint8)
        marks[stroke > 0] &= _WIPED
        return replace(self, ink=np.maximum(ink, stroke).tobytes(), marks=marks.tobytes())


EDITS: dict[str, Callable[[Sketch, object], Sketch]] = {  # by their commands
    "tool": lambda sketch, tool: replace(sketch, tool=one_of("The tool", tool, TOOLS)),
    "sketch": lambda sketch, place: sketch._stroked([point(place)]),
    "sketch.stroke": lambda sketch, points: sketch._stroked(path(points)),
    "Another digit": lambda sketch, _: Sketch(sketch.example + 1, tool=sketch.tool),
    "Erase a band": lambda sketch, _: sketch._erased([(0, 14), (SHAPE[1], 14)], 3),
    "Add speckle": lambda sketch, _: sketch._speckled(),
    "Clear": lambda sketch, _: Sketch(sketch.example, is_blank=True, tool=sketch.tool),
    "Dream again": lambda sketch, _: sketch,
}
