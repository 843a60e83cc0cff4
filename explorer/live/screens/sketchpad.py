"""Draw or damage a digit, and see the model encode it, repair it and dream on from it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from explorer.lessons.repair import brush, dream, repair
from explorer.live.commands import Handlers, one_of, path, point
from explorer.live.frames import parts
from explorer.live.frames.detail import code_picture
from explorer.live.frames.parts import Frame
from explorer.live.frames.update import SHAPE
from explorer.live.snapshot import Snapshot
from explorer.pictures import brightness_bytes, mosaic

SWEEPS = [1, 2, 3, 4, 6, 9, 13, 20, 30]
TOOLS = ("Pen", "Eraser")
_ERASED = 110  # grey


class Sketchpad:
    def __init__(self) -> None:
        self._example: int | None = 0  # the digit that was drawn on; None for a blank page
        self._ink = np.zeros(SHAPE, np.float32).ravel()
        self._is_wiped, self._is_erased, self._is_flipped = np.zeros((3, self._ink.size), bool)
        self._tool, self._seed, self._digits_seen = TOOLS[0], 0, 0

    def handlers(self) -> Handlers:
        actions: Handlers = {
            "tool": self._choose_tool,
            "sketch": lambda place: self._stroke([point(place)]),
            "sketch.stroke": lambda points: self._stroke(path(points)),
            "Another digit": self._next_digit,
            "Erase a band": lambda _: self._erase([(0, 14), (SHAPE[1], 14)], 3),
            "Add speckle": self._speckle,
            "Clear": lambda _: self._start_from(None),
            "Dream again": lambda _: None,
        }
        return {name: partial(self._with_new_dream, action) for name, action in actions.items()}

    def stages(self, snapshot: Snapshot) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What was drawn, its repair, and the dreams that follow from that."""
        examples, image = snapshot.source.examples, self._ink
        if self._example is not None:
            image = np.maximum(image, examples[self._example % len(examples)] * ~self._is_wiped)
        image = np.where(self._is_flipped, 1 - image, image)
        repaired = repair(snapshot.rbm, image, self._is_erased)
        return image, repaired, dream(snapshot.rbm, repaired, SWEEPS, self._seed)

    def frame(self, snapshot: Snapshot) -> Frame:
        image, repaired, dreamt = self.stages(snapshot)
        pictures = {
            "sketch": np.where(self._is_erased, np.uint8(_ERASED), brightness_bytes(image)).reshape(
                SHAPE
            ),
            "code": code_picture(snapshot.rbm.hidden_mean(image[None])[0], 8),
            "repaired": brightness_bytes(repaired).reshape(SHAPE),
        }
        strip = mosaic(brightness_bytes(dreamt), SHAPE, len(SWEEPS))
        return {
            **{
                f"{n}.images": parts.images(parts.placed(p, 0, 0, *SHAPE))
                for n, p in pictures.items()
            },
            "dream.images": parts.images(parts.placed(strip, 0, 0, len(SWEEPS), 1)),
            "tool": parts.value(self._tool),
        }

    def _with_new_dream(self, action: Callable[[object], object], value: object) -> None:
        action(value)
        self._seed += 1

    def _choose_tool(self, tool: object) -> None:
        self._tool = one_of("The tool", tool, TOOLS)

    def _start_from(self, example: int | None) -> None:
        self._example = example
        for layer in self._ink, self._is_wiped, self._is_erased, self._is_flipped:
            layer[:] = 0

    def _next_digit(self, _: object) -> None:
        self._digits_seen += 1
        self._start_from(self._digits_seen)

    def _speckle(self, _: object) -> None:
        self._is_flipped ^= np.random.default_rng(self._seed).random(self._ink.size) < 0.05

    def _erase(self, points: list[tuple[float, float]], radius: float) -> None:
        where = brush(SHAPE, points, radius) > 0.5
        self._is_erased[where] = self._is_wiped[where] = True
        self._ink[where] = self._is_flipped[where] = 0

    def _stroke(self, points: list[tuple[float, float]]) -> None:
        if self._tool == "Eraser":
            self._erase(points, 2.5)
            return
        ink = brush(SHAPE, points, 1.3)
        np.maximum(self._ink, ink, out=self._ink)
        self._is_erased[ink > 0] = self._is_flipped[ink > 0] = False
