"""One unit with its top examples, or one example with its reconstruction and its code."""

from html import escape

import numpy as np

from explorer.live.snapshot import Snapshot
from explorer.pictures import example_bytes, level_bytes, mosaic, signed_bytes
from explorer.ui.style import RULE, ticking_text
from explorer.ui.views.canvas import box, placed
from explorer.ui.views.filters import Bank

TOP_EXAMPLES = 6


def unit_vectors(snapshot: Snapshot, unit: int) -> tuple[np.ndarray, list[str]]:
    """The unit's filter, then the examples that excite it most, with their names."""
    top = np.argsort(-snapshot.code[:, unit], kind="stable")[:TOP_EXAMPLES]
    return np.vstack([snapshot.filters[unit], snapshot.source.examples[top]]), [
        "weights",
        *(f"#{i}" for i in top),
    ]


def example_vectors(snapshot: Snapshot, example: int) -> tuple[np.ndarray, list[str]]:
    reconstruction = snapshot.rbm.visible_mean(snapshot.code[example : example + 1])
    return np.vstack([snapshot.source.examples[example], reconstruction]), [
        "example",
        "reconstruction",
    ]


def _ratio(value: float) -> str:
    return "none" if np.isnan(value) else f"{value:.2f}"


class Detail:
    def __init__(self) -> None:
        self.title = ticking_text(name="detail.title")
        self._bank = Bank("detail", most_rows=8)
        self.canvas = self._bank.canvas
        self._frames = self.canvas.boxes("frames", None, RULE)

    def show_unit(self, snapshot: Snapshot, unit: int) -> None:
        activity, dataset = snapshot.activity, snapshot.source.dataset
        state = (
            "silent" if activity.silent[unit] else "always on" if activity.always_on[unit] else ""
        )
        self.title.text = (
            f"<b>Unit {unit}</b> · {state or 'lifetime ratio ' + _ratio(activity.lifetime[unit])}"
        )
        vectors, names = unit_vectors(snapshot, unit)
        if not dataset.image_shape:
            self._show_bars(snapshot, vectors[:3], names)
            return
        tops = mosaic(example_bytes(vectors[1:], snapshot.recipe.visible), dataset.image_shape, 3)
        self._show_pictures(
            {"filter": signed_bytes(vectors[:1]).reshape(dataset.image_shape), "top examples": tops}
        )

    def show_example(self, snapshot: Snapshot, example: int) -> None:
        labels, shape = snapshot.source.labels, snapshot.source.dataset.image_shape
        name = "" if labels is None else f" ({escape(str(labels[example])[:20])})"
        ratio = _ratio(snapshot.activity.population[example])
        self.title.text = f"<b>Example {example}</b>{name} · population ratio {ratio}"
        vectors, names = example_vectors(snapshot, example)
        if not shape:
            self._show_bars(snapshot, vectors, names)
            return
        pictures = example_bytes(vectors, snapshot.recipe.visible).reshape(2, *shape)
        code = mosaic(np.repeat(level_bytes(snapshot.code[example])[:, None], 9, axis=1), (3, 3))
        self._show_pictures({**dict(zip(names, pictures, strict=True)), "code": code})

    def _show_bars(self, snapshot: Snapshot, vectors: np.ndarray, names: list[str]) -> None:
        self._frames.show_rows([])
        self._bank.show(vectors, snapshot.source.dataset, headings=names)

    def _show_pictures(self, pictures: dict[str, np.ndarray]) -> None:
        """Side by side, at one height, with their names below."""
        images, frames, names, left = [], [], [], 0.02
        for name, picture in pictures.items():
            width = picture.shape[1] / picture.shape[0]
            images.append(placed(picture, left, 0.02, width, 1))
            frames.append(box(left, 0.02, width, 1))
            names.append((left + width / 2, -1.15, name))
            left += width + 0.06
        self.canvas.set_extent(round(left, 2), 1.3)
        self._bank.show_pictures(images, names)
        self._frames.show_rows(frames)
