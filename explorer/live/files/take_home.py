"""A run to keep, as a model file, a table of units, a page that replays it or a GIF."""

import base64
import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from html import escape
from typing import cast

import numpy as np

from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.history.checkpoints import EARLY_UNTIL, KEYFRAME_EVERY
from explorer.live.history.services import Services
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.timeline import Timeline
from explorer.live.host import Host, InlineTasks
from explorer.live.protocol import Arrival, pack
from explorer.live.screens.explore import ExploreScreen
from explorer.live.workspace import Workspace
from explorer.pictures.bank import Room
from explorer.pictures.tables import csv_bytes, table_of_units
from explorer.pictures.tiles import signed_bytes, tiled
from explorer.runs import model_file
from explorer.runs.descriptions import describe_record
from explorer.runs.families import family_of
from explorer.runs.record import Record

RECORDING = "<recording>"  # its place in the page that plays it
PAGE_BYTES = 4_900_000
MOST_PICTURES, GIF_PICTURES, GIF_WIDTH = 60, 28, 700


def take_home(
    owner: str, state: str, suffix: str, host: Host, player: Callable[[bytes], bytes]
) -> bytes:
    """Return the run in a saved workspace as the kind of file that `suffix` names.

    The run's past is replayed in a copy of the workspace, which is made from `state`. `player`
    turns packed frames into the page that plays them.
    """
    services = Services.of(replace(host, tasks=InlineTasks()), lambda job: None)
    workspace = Workspace(replace(services, owner=owner))
    workspace.restore(state)
    workspace.open(Arrival("explore", how="reload"))
    screen = cast(ExploreScreen, workspace.page.screen)
    if suffix == ".rbm":
        return model_file.to_bytes(model_file.SavedModel.of(record_of(screen.timeline)))
    if suffix == ".csv":
        dataset = screen.playback.data.load(host, owner)
        descriptions = describe_record(record_of(screen.timeline), dataset, host.cpu)
        return csv_bytes(table_of_units(descriptions))
    return _page(screen, player) if suffix == ".html" else _gif(screen.timeline)


def with_recording(template: bytes, recording: bytes) -> bytes:
    """Return the player's HTML with the packed frames, as base 64, in place of its marker."""
    return template.replace(RECORDING.encode(), base64.b64encode(recording), 1)


def record_of(timeline: Timeline) -> Record:
    """Return the record of a timeline's run at its current step, catching up first.

    The record has the settings that the controls show, even if no update has used them yet.
    """
    return timeline.settle()[0].run(timeline.recipes[0]).record()


def _through_time(timeline: Timeline, count: int) -> Iterator[Snapshot]:
    """Yield snapshots of about `count` steps up to the current one, closer at the start.

    This pauses and moves the timeline, and drops any later changes from its plan.
    """
    first, last = timeline.plan.first_step, timeline.step
    timeline.pause()
    timeline.plan, timeline.end = timeline.plan.until(last), last
    steps = (first + (last - first) * np.linspace(0, 1, count) ** 2.5).astype(int).tolist()
    quick = (step - step % KEYFRAME_EVERY * (step > 2 * EARLY_UNTIL) for step in steps)
    for step in sorted({max(step, first) for step in quick} | {last}):
        timeline.go_to(step)
        yield timeline.settle()[0]


def _page(screen: ExploreScreen, player: Callable[[bytes], bytes]) -> bytes:
    """Return an HTML page that replays the run, with its frames thinned to fit PAGE_BYTES."""
    timeline, playback = screen.timeline, screen.playback
    shows_examples = playback.data.is_built_in or screen.choices.shares_examples

    def frame(snapshot: Snapshot) -> Frame:
        """Return the frame to record for the step that the timeline is at."""
        return {
            **playback.progress(screen.recipe),
            **playback.scrubber(everything=True),
            **screen.inspector.frame(True, shows_examples),
            "pin.note": screen.inspector.controls()["pin.note"],
            "progress": parts.html(f"<b>step {snapshot.step:,}</b>"),
            "settings": parts.html(_settings(timeline)),
        }

    room = (PAGE_BYTES - len(player(b""))) * 3 // 4  # frames go in as base 64
    count = min(MOST_PICTURES, room // len(pack(frame(timeline.settle()[0]))))
    frames = list(map(frame, _through_time(timeline, max(count, 2))))
    always = {"changes": parts.html(_changes(timeline))}
    # The first pictures are noise, and pack less well than the one that was measured.
    while len(packed := pack({"frames": frames, "always": always})) > room and len(frames) > 2:
        kept = np.linspace(0, len(frames) - 1, max(len(frames) * room // len(packed), 2))
        frames = [frames[round(place)] for place in kept]
    return player(packed)


def _settings(timeline: Timeline) -> str:
    """Return HTML that names the model and its data, with a table of its current settings."""
    [recipe] = timeline.recipes
    family = family_of(recipe)
    shown = {*recipe.sliders(), *family.menus, "n_components", "seed"}
    shown |= recipe.differences(type(recipe)()).keys()
    rows = "".join(
        f"<tr><th>{setting.label}</th><td>{setting.shown(getattr(recipe, name))}</td></tr>"
        for name, setting in recipe.settings().items()
        if name in shown
    )
    return (
        f"<p><b>The {family.title} learns from {escape(timeline.plan.data.name)}</b></p>"
        f"<table>{rows}</table>"
    )


def _changes(timeline: Timeline) -> str:
    """Return HTML that lists each change of settings, with its step."""
    lines = [
        f"Step {step:,}: {', '.join(map(timeline.plan.recipes_at(step)[0].described, settings))}"
        for step, settings in timeline.plan.changes
    ]
    return f"<p><b>Changes</b><br>{'<br>'.join(lines) or 'None.'}</p>"


def _gif(timeline: Timeline) -> bytes:
    """Return an animated GIF of the filters as they are learnt, up to the current step."""
    from PIL import Image, ImageDraw, ImageFont

    pictures = []
    for snapshot in _through_time(timeline, GIF_PICTURES):
        dataset = snapshot.source.dataset
        filters = snapshot.filters[: Room().shown(len(snapshot.filters), dataset)]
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
