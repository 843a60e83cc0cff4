"""A run as something to keep: a model file, a script, a page that replays it, or a GIF."""

import io
from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import Protocol

import numpy as np
from threadpoolctl import threadpool_info

from explorer.errors import UserError
from explorer.live.frames import parts
from explorer.live.frames.bank import Bank
from explorer.live.frames.parts import Frame
from explorer.live.moments import EARLY_UNTIL, KEYFRAME_EVERY
from explorer.live.packing import pack
from explorer.live.script import replay_script
from explorer.live.services import Services
from explorer.live.snapshot import Snapshot
from explorer.live.timeline import Timeline
from explorer.pictures import signed_bytes, tiled
from explorer.runs import model_file
from explorer.runs.recipe import SETTINGS, Recipe
from explorer.runs.record import Record

PAGE_BYTES = 4_900_000
MOST_PICTURES, GIF_PICTURES, GIF_WIDTH = 60, 28, 700


class Explored(Protocol):
    """An Explore screen. The functions that go through its past are given a copy."""

    services: Services
    timeline: Timeline

    @property
    def snapshots(self) -> Sequence[Snapshot]: ...

    def settle(self) -> Sequence[Snapshot]: ...

    def pictures(self, everything: bool) -> Frame: ...


def script(screen: Explored) -> str:
    timeline, is_served = screen.timeline, screen.services.site.limits.is_shared
    # Looking at the libraries is slow, and a served run is always on one thread.
    is_on_one_thread = is_served or any(pool["num_threads"] == 1 for pool in threadpool_info())
    dataset = screen.snapshots[0].source.dataset
    return replay_script(timeline.plan, timeline.step, dataset, is_on_one_thread)


def record_of(screen: Explored) -> Record:
    """With the settings that the controls show, even if no update has used them yet."""
    return screen.settle()[0].run(screen.timeline.recipes[0]).record()


def model_bytes(screen: Explored) -> bytes:
    return model_file.to_bytes(model_file.SavedModel("rbm", (record_of(screen),), {}))


def _through_time(screen: Explored, count: int) -> Iterator[Snapshot]:
    """Visit about `count` steps up to the one that is shown, closer together at the start."""
    timeline = screen.timeline
    first, last = timeline.plan.first_step, timeline.step
    timeline.pause()
    timeline.plan, timeline.end = timeline.plan.until(last), last
    steps = (first + (last - first) * np.linspace(0, 1, count) ** 2.5).astype(int).tolist()
    quick = (step - step % KEYFRAME_EVERY * (step > 2 * EARLY_UNTIL) for step in steps)
    for step in sorted({max(step, first) for step in quick} | {last}):
        timeline.go_to(step)
        yield screen.settle()[0]


def page(screen: Explored) -> bytes:
    if (player := screen.services.site.player) is None:
        raise UserError("Only a page or a notebook's view can export a run.")
    screen.settle()
    room = (PAGE_BYTES - len(player(b""))) * 3 // 4  # frames go in as base 64
    count = min(MOST_PICTURES, room // len(pack(screen.pictures(everything=True))))
    frames = [
        screen.pictures(everything=True)
        | {
            "progress": parts.html(f"<b>step {snapshot.step:,}</b>"),
            "settings": parts.html(_settings(screen.timeline)),
        }
        for snapshot in _through_time(screen, max(count, 2))
    ]
    always = {"changes": parts.html(_changes(screen.timeline))}
    # The first pictures are noise, and pack less well than the one that was measured.
    while len(packed := pack({"frames": frames, "always": always})) > room and len(frames) > 2:
        kept = np.linspace(0, len(frames) - 1, max(len(frames) * room // len(packed), 2))
        frames = [frames[round(place)] for place in kept]
    return player(packed)


def _listed(settings: dict[str, object]) -> str:
    return ", ".join(f"{SETTINGS[name].label} {value}" for name, value in settings.items())


def _settings(timeline: Timeline) -> str:
    [recipe] = timeline.recipes
    shown = {"mu", "phi", "lam", "bias", "n_components", "seed", *recipe.differences(Recipe())}
    rows = "".join(
        f"<tr><th>{setting.label}</th><td>{getattr(recipe, name)}</td></tr>"
        for name, setting in SETTINGS.items()
        if name in shown
    )
    return (
        f"<p><b>An RBM learns from {escape(timeline.plan.data.name)}</b></p><table>{rows}</table>"
    )


def _changes(timeline: Timeline) -> str:
    lines = [f"Step {step:,}: {_listed(settings)}" for step, settings in timeline.plan.changes]
    return f"<p><b>Changes</b><br>{'<br>'.join(lines) or 'None.'}</p>"


def gif(screen: Explored) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    pictures = []
    for snapshot in _through_time(screen, GIF_PICTURES):
        dataset = snapshot.source.dataset
        filters = snapshot.filters[: Bank("").shown(len(snapshot.filters), dataset)]
        if not dataset.image_shape:  # a row of weights for each unit
            filters = snapshot.filters[:GIF_WIDTH, :GIF_WIDTH]
        tiles = signed_bytes(filters) | 7
        columns = int(np.ceil(np.sqrt(4 * len(tiles))))  # wide, as a slide is
        image = Image.fromarray(
            tiled(tiles, dataset.image_shape, columns) if dataset.image_shape else tiles
        )
        zoom = max(1, GIF_WIDTH // max(image.size))
        image = image.resize((zoom * image.width, zoom * image.height), Image.Resampling.NEAREST)
        picture = Image.new(image.mode, (max(image.width, 140), image.height + 26), "white")
        picture.paste(image)
        font = ImageFont.load_default(18)
        ImageDraw.Draw(picture).text(
            (4, image.height + 2), f"step {snapshot.step:,}", "black", font
        )
        pictures.append(picture)
    durations = [160] * (len(pictures) - 1) + [2000]
    pictures[0].save(
        buffer := io.BytesIO(),
        "GIF",
        save_all=True,
        append_images=pictures[1:],
        duration=durations,
        loop=0,
    )
    return buffer.getvalue()


MAKERS: dict[str, Callable[[Explored], bytes]] = {".rbm": model_bytes, ".html": page, ".gif": gif}
