"""Draw or damage a digit, and see the model encode it, repair it and dream on from it."""

from typing import Any

import numpy as np

from explorer.lessons.repair import brush, dream, repair
from explorer.live.snapshot import Snapshot
from explorer.pictures import brightness_bytes, level_bytes, mosaic
from explorer.ui.controls import button, toggle
from explorer.ui.style import RULE, card, grid, label, panel_card, row, text
from explorer.ui.views.brush import Brush
from explorer.ui.views.canvas import Canvas, box, placed

SHAPE = (28, 28)
SWEEPS = [1, 2, 3, 4, 6, 9, 13, 20, 30]
_ERASED = 110  # grey
_WIDE = """'tools sketch code repaired' minmax(0, 1.7fr) 'tools dream dream dream' minmax(0, 1fr)
    / 20em repeat(3, minmax(0, 1fr))"""
_NARROW = (
    "'tools sketch' 380px 'code repaired' 340px 'dream dream' 150px / repeat(2, minmax(0, 1fr))"
)


class Sketchpad:
    def __init__(self) -> None:
        self._snapshot: Snapshot | None = None
        self._example, self._dreams = 0, 0
        self.image, self._is_erased = (
            np.zeros(SHAPE, np.float32).ravel(),
            np.zeros(SHAPE, bool).ravel(),
        )
        self.repaired, self.dreamt = self.image, self.image[None]
        self._canvases = {
            name: Canvas(name, keep_aspect=True, on_tap=self._dot if name == "sketch" else None)
            for name in ("sketch", "code", "repaired", "dream")
        }
        self._images = {name: canvas.images() for name, canvas in self._canvases.items()}
        for name in "sketch", "code", "repaired":
            self._canvases[name].set_extent(*SHAPE)
            self._canvases[name].boxes("frame", None, RULE).show_rows([box(0, 0, *SHAPE)])
        self._canvases["dream"].set_extent(len(SWEEPS), 1.25)
        self._canvases["dream"].words().show(
            np.arange(len(SWEEPS)) + 0.5, [-1.1] * len(SWEEPS), map(str, SWEEPS)
        )
        self.brush = Brush(self._canvases["sketch"], self._stroke)
        self._tool = toggle(["Pen", "Eraser"], lambda _: None)

    def layout(self) -> Any:
        look: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (3, 0)}
        actions = {
            "Another digit": self._next_digit,
            "Erase a band": self._erase_band,
            "Add speckle": self._speckle,
            "Clear": lambda: self._use(np.zeros_like(self.image)),
            "Dream again": self._refresh,
        }
        note = (
            "<p>Erased pixels are grey. The model fills them in by feeding its own guesses back."
            "</p>A dream may fade to a blur, which is the picture with no unit on. "
            "A stronger bias gets there sooner."
        )
        tools = panel_card(
            "tools",
            row(label("Drag with the"), self._tool),
            *(button(name, action, **look) for name, action in actions.items()),
            label(f"<small>{note}</small>"),
        )
        titles = {
            "sketch": "<b>Your digit</b> <small>draw here</small>",
            "code": "<b>Encoded</b> <small>each square is a unit</small>",
            "repaired": "<b>Repaired</b> <small>the reconstruction</small>",
            "dream": "<b>Dreaming on</b> <small>after this many Gibbs sweeps</small>",
        }
        cards = (
            card(name, text(title), self._canvases[name].plot) for name, title in titles.items()
        )
        return grid(tools, *cards, wide=_WIDE, narrow=_NARROW)

    def show(self, snapshot: Snapshot) -> None:
        is_first, self._snapshot = self._snapshot is None, snapshot
        if is_first:
            self.image = snapshot.source.examples[0].copy()
        self._refresh()

    def _use(self, image: np.ndarray) -> None:
        self.image, self._is_erased = image.copy(), np.zeros_like(self._is_erased)
        self._refresh()

    def _next_digit(self) -> None:
        if self._snapshot:
            self._example = (self._example + 1) % len(self._snapshot.source.examples)
            self._use(self._snapshot.source.examples[self._example])

    def _erase(self, where: np.ndarray) -> None:
        self._is_erased |= where
        self.image[where] = 0
        self._refresh()

    def _erase_band(self) -> None:
        self._erase(brush(SHAPE, [(0, 14), (SHAPE[1], 14)], 3) > 0.5)

    def _speckle(self) -> None:
        flipped = np.random.default_rng(self._dreams).random(self.image.size) < 0.05
        self.image[flipped] = 1 - self.image[flipped]
        self._refresh()

    def _dot(self, x: float, y: float) -> None:
        self._stroke([(x, y)])

    def _stroke(self, path: list[tuple[float, float]]) -> None:
        path = path[:: 1 + len(path) // 100]
        if self._tool.value == "Eraser":
            self._erase(brush(SHAPE, path, 2.5) > 0.5)
            return
        ink = brush(SHAPE, path, 1.3)
        self.image, self._is_erased = np.maximum(self.image, ink), self._is_erased & (ink == 0)
        self._refresh()

    def _refresh(self) -> None:
        if self._snapshot is None:
            return
        rbm, self._dreams = self._snapshot.rbm, self._dreams + 1
        self.repaired = repair(rbm, self.image, self._is_erased)
        self.dreamt = dream(rbm, self.repaired, SWEEPS, self._dreams)
        code = level_bytes(rbm.hidden_mean(self.image[None])[0])
        pictures = {
            "sketch": np.where(
                self._is_erased, np.uint8(_ERASED), brightness_bytes(self.image)
            ).reshape(SHAPE),
            "code": mosaic(np.repeat(code[:, None], 64, axis=1), (8, 8)),
            "repaired": brightness_bytes(self.repaired).reshape(SHAPE),
        }
        for name, picture in pictures.items():
            self._images[name].show_rows([placed(picture, 0, 0, *SHAPE)])
        strip = mosaic(brightness_bytes(self.dreamt), SHAPE, len(SWEEPS))
        self._images["dream"].show_rows([placed(strip, 0, 0, len(SWEEPS), 1)])
