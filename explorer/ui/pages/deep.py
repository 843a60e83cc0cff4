"""The Deep page: a sparse-response DBN that trains live, one layer after another."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from explorer.data.named import BUILT_IN
from explorer.engine import stack
from explorer.engine.metrics import code_entropy, squared_error
from explorer.live.snapshot import Frame, Snapshot
from explorer.live.sources import built_in
from explorer.live.stack import STEPS_A_LAYER, UPPER_SIZES, LiveStack, stack_recipe
from explorer.pictures import mosaic, signed_bytes
from explorer.ui.controls import counter, select
from explorer.ui.hosts import Host
from explorer.ui.links import Link
from explorer.ui.live_page import LivePage
from explorer.ui.page import Site
from explorer.ui.settings import Settings
from explorer.ui.steering import Steering
from explorer.ui.style import card, grid, pane, panel_card, row, text, ticking_text
from explorer.ui.views.canvas import Canvas, placed
from explorer.ui.views.filters import Bank
from explorer.ui.views.raster import Raster, shown_code

DEPTH = 1 + len(UPPER_SIZES)
PARTS = 6
_WIDE = """'controls features0 features1 features2' minmax(0, 1.6fr)
    'controls raster0 raster1 raster2' minmax(0, 1fr)
    / 21em repeat(3, minmax(0, 1fr))"""
_NARROW = """'controls controls' 430px 'features0 raster0' 320px
    'features1 raster1' 320px 'features2 raster2' 320px
    / repeat(2, minmax(0, 1fr))"""


def _features(snapshots: tuple[Snapshot, ...]) -> np.ndarray:
    return stack.input_features([each.rbm for each in snapshots])


class DeepPage(LivePage):
    name = "deep"
    guide = (
        "Each layer learns from the code of the one before. All units are drawn as pixels: "
        "click a deep one to see its parts."
    )
    hideable = ("data", "lam", "play")
    resting = "finished"

    def __init__(self, site: Site, host: Host) -> None:
        self.settings = Settings()
        super().__init__(
            site,
            host,
            Steering(
                LiveStack(True), [self.settings], built_in("digits"), site.device, host, site.limits
            ),
        )
        self._banks = [Bank(f"features{d}", partial(self._choose, d)) for d in range(DEPTH)]
        self._rasters = [Raster(f"raster{d}", partial(self._choose, d)) for d in range(DEPTH)]
        self._titles, self._rates = (
            [ticking_text(name=f"{kind}{d}") for d in range(DEPTH)] for kind in ("title", "rate")
        )
        self._parts, self._parts_title = Canvas("parts", keep_aspect=True), text(name="parts.title")
        self._parts.set_extent(5.4, 2.9)
        self._part_images, self._part_weights = self._parts.images(), self._parts.words()
        self._depth, self._unit = 1, 0
        self._drawn: list[Snapshot | None] = [None] * DEPTH
        self._data = select("Data", list(BUILT_IN), self._use_data)

    def apply(self, link: Link) -> None:
        self._data.value = link.choice("data", BUILT_IN, "digits")
        dataset = built_in(self._data.value)
        self.steering.start(dataset, [link.recipe(stack_recipe(dataset), ("lam", "seed"))])

    def link_values(self) -> dict[str, Any]:
        return {"data": self._data.value, "lam": self.settings.lam, "seed": self.settings.seed}

    def _use_data(self, name: str) -> None:
        self.steering.start(
            built_in(name),
            [stack_recipe(built_in(name)).but(lam=self.settings.lam, seed=self.settings.seed)],
        )

    def _choose(self, depth: int, unit: int) -> None:
        self._depth, self._unit = depth, unit
        self.stream.redraw()

    def position(self, frame: Frame) -> str:
        return f"layer {len(frame.snapshots)}, step {frame.snapshots[-1].step:,}"

    def body(self) -> list[Any]:
        layers = {str(depth + 1): depth for depth in range(DEPTH)}
        choosers = row(
            select("Layer", layers, lambda depth: self._choose(depth, self._unit), value=1),
            counter("Unit", lambda unit: self._choose(self._depth, unit)),
        )
        controls = panel_card(
            "controls",
            self.can_hide("data", self._data),
            self.can_hide("lam", self.binder.slider(self.settings, "lam")),
            choosers,
            pane(self._parts_title),
            pane(self._parts.plot),
        )
        features = [
            card(f"features{d}", self._titles[d], self._banks[d].canvas.plot) for d in range(DEPTH)
        ]
        rasters = [
            card(f"raster{d}", self._rates[d], self._rasters[d].canvas.plot) for d in range(DEPTH)
        ]
        return [grid(controls, *features, *rasters, wide=_WIDE, narrow=_NARROW)]

    def _show_title(self, depth: int, state: str) -> None:
        self._titles[depth].text = f"<b>Layer {depth + 1}</b> <small>{state}</small>"

    def draw(self, frame: Frame, everything: bool) -> None:
        snapshots = frame.snapshots
        for depth in range(DEPTH):
            is_reached = depth < len(snapshots)
            for view in self._banks[depth], self._rasters[depth]:
                view.canvas.plot.visible = is_reached
            if not is_reached:
                self._show_title(depth, "waits for the one before")
                self._rates[depth].text = ""
            elif snapshots[depth] is not self._drawn[depth]:
                self._rasters[depth].show(snapshots[depth])
                if everything:
                    self._draw_layer(snapshots[: depth + 1])
        if everything:
            self._draw_parts(snapshots)

    def _draw_layer(self, snapshots: tuple[Snapshot, ...]) -> None:
        depth, top = len(snapshots) - 1, snapshots[-1]
        self._drawn[depth] = top
        self._banks[depth].show(_features(snapshots), top.source.dataset)
        state = (
            "learning" if top.step < STEPS_A_LAYER else f"{int(top.activity.silent.sum())} silent"
        )
        self._show_title(depth, f"{top.code.shape[1]} units, {state}")
        error = squared_error(
            top.source.examples[:100],
            stack.decode([each.rbm for each in snapshots], top.code[:100]),
        )
        rate = (
            f"L1 rate <b>{top.code.sum(axis=1).mean():.1f}</b> · "
            f"<b>{code_entropy(top.code):.0f}</b> bits"
        )
        self._rates[depth].text = f"{rate} · error <b>{error:.3f}</b>"

    def _draw_parts(self, snapshots: tuple[Snapshot, ...]) -> None:
        depth = min(self._depth, len(snapshots) - 1)
        snapshot = snapshots[depth]
        unit, shape = (
            min(self._unit, snapshot.code.shape[1] - 1),
            snapshot.source.dataset.image_shape or (1, 1),
        )
        images = [
            placed(
                signed_bytes(_features(snapshots[: depth + 1])[unit : unit + 1]).reshape(shape),
                0,
                0.2,
                2.2,
                2.2,
            )
        ]
        weights, words = snapshot.filters[unit], []
        parts = np.argsort(-weights)[:PARTS] if depth else np.arange(0)
        if depth:
            for place, tile in enumerate(signed_bytes(_features(snapshots[:depth])[parts])):
                left, top = 2.35 + place % 3 * 1.03, place // 3 * 1.45
                images.append(placed(mosaic(tile[None], shape), left, top, 1, 1))
                words.append((left + 0.5, -top - 1.2, f"{weights[parts[place]]:+.1f}"))
        self._part_images.show_rows(images)
        self._part_weights.show_rows(words)
        made_of = (
            f"and the layer {depth} units that excite it most" if depth else "is made of pixels"
        )
        self._parts_title.text = f"<b>Layer {depth + 1}, unit {unit}</b> <small>{made_of}</small>"
        for number, bank in enumerate(self._banks):
            bank.mark(*([unit] if number == depth else parts if number == depth - 1 else []))

    def plates(self) -> dict[str, Callable[[], Any]]:
        from explorer.figures import plates  # loads Matplotlib

        def plate(depth: int, is_raster: bool) -> Any:
            snapshots = self.shown().snapshots[: depth + 1]
            if len(snapshots) <= depth:
                raise ValueError(f"Layer {depth + 1} has not started yet.")
            if is_raster:
                return plates.raster_plate(*shown_code(snapshots[-1]))
            return plates.filters_plate(
                _features(snapshots), self.steering.dataset, f"Layer {depth + 1}"
            )

        return {
            f"Layer {depth + 1} {kind}": partial(plate, depth, kind == "raster")
            for kind in ("features", "raster")
            for depth in range(DEPTH)
        }
