"""One unit with its top examples, or one example with its reconstruction and its code."""

from collections.abc import Sequence
from html import escape

import numpy as np

from explorer.live.frames import parts
from explorer.live.frames.bank import Bank
from explorer.live.frames.parts import Frame
from explorer.live.history.snapshot import Snapshot
from explorer.pictures import example_bytes, level_bytes, mosaic, signed_bytes, tiled
from explorer.runs.families import family_of

TOP_EXAMPLES = 6
_BANK = Bank("detail", most_rows=8)


def unit_vectors(snapshot: Snapshot, unit: int) -> tuple[np.ndarray, list[str]]:
    """The unit's filter, then the examples that excite it most, with their names."""
    top = np.argsort(-snapshot.code[:, unit], kind="stable")[:TOP_EXAMPLES]
    vectors = np.vstack([snapshot.filters[unit], snapshot.source.examples[top]])
    return vectors, ["weights", *(f"#{example}" for example in top)]


def example_vectors(snapshot: Snapshot, example: int) -> tuple[np.ndarray, list[str]]:
    reconstruction = snapshot.model.decode(snapshot.code[example : example + 1])
    vectors = np.vstack([snapshot.source.examples[example], reconstruction])
    return vectors, ["example", "reconstruction"]


def unit_detail(
    snapshot: Snapshot, unit: int, fit: dict[str, np.ndarray], shows_examples: bool
) -> Frame:
    """`fit` is a picture to show beside the filter, under its name."""
    activity, shape = snapshot.activity, snapshot.source.dataset.image_shape
    state = (
        family_of(snapshot.record.recipe).silent
        if activity.silent[unit]
        else "always on"
        if activity.always_on[unit]
        else ""
    )
    title = f"<b>Unit {unit}</b> · {state or 'lifetime ratio ' + _ratio(activity.lifetime[unit])}"
    vectors, names = unit_vectors(snapshot, unit)
    if not shape:
        return _bars(title, snapshot, vectors[: 3 if shows_examples else 1], names)
    pictures = {"filter": signed_bytes(vectors[:1]).reshape(shape), **fit}
    if shows_examples:
        tops = example_bytes(vectors[1 : 5 if fit else None], snapshot.source.are_brightnesses)
        pictures["top examples"] = tiled(tops, shape, 2 if fit else 3)
    return side_by_side(title, pictures)


def example_detail(snapshot: Snapshot, example: int) -> Frame:
    labels, shape = snapshot.source.labels, snapshot.source.dataset.image_shape
    label = "" if labels is None else f" ({escape(str(labels[example])[:20])})"
    ratio = _ratio(snapshot.activity.population[example])
    title = f"<b>Example {example}</b>{label} · population ratio {ratio}"
    vectors, names = example_vectors(snapshot, example)
    if not shape:
        return _bars(title, snapshot, vectors, names)
    pictures = example_bytes(vectors, snapshot.source.are_brightnesses).reshape(2, *shape)
    code = code_picture(snapshot.model.shades(snapshot.code[example]), 3)
    return side_by_side(title, {**dict(zip(names, pictures, strict=True)), "code": code})


def code_picture(code: np.ndarray, side: int) -> np.ndarray:
    """A square of `side` pixels for each unit."""
    return mosaic(np.repeat(level_bytes(code)[:, None], side * side, axis=1), (side, side))


def _ratio(value: float) -> str:
    return "none" if np.isnan(value) else f"{value:.2f}"


def _bars(title: str, snapshot: Snapshot, vectors: np.ndarray, names: Sequence[str]) -> Frame:
    bars = _BANK.frame(vectors, snapshot.source.dataset, headings=names)
    return bars | parts.named("detail", title=parts.html(title), frames=parts.boxes())


def side_by_side(title: str, pictures: dict[str, np.ndarray]) -> Frame:
    """At one height, with their names below."""
    images, frames, names, left = [], [], [], 0.02
    for name, picture in pictures.items():
        width = picture.shape[1] / picture.shape[0]
        images.append(parts.placed(picture, left, 0.02, width, 1))
        frames.append(parts.box(left, 0.02, width, 1))
        names.append(parts.word(left + width / 2, 1.15, name))
        left += width + 0.06
    return _BANK.of_pictures(images, left, 1.3, names) | parts.named(
        "detail", title=parts.html(title), frames=parts.boxes(*frames)
    )
