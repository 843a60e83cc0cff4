"""The Deep page: a sparse-response DBN that trains live, one layer after another."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of, point, whole_number
from explorer.live.frames import layers, parts, raster
from explorer.live.frames.bank import Bank
from explorer.live.frames.parts import Frame
from explorer.live.learners import STEPS_A_LAYER
from explorer.live.links import Link
from explorer.live.plan import Plan
from explorer.live.presets import BUILT_IN
from explorer.live.screens.screen import Plate
from explorer.live.screens.training import TrainingScreen
from explorer.live.snapshot import Snapshot
from explorer.live.sources import Data
from explorer.live.timeline import Pace
from explorer.runs.recipe import Recipe

UPPER_SIZES = (64, 36)
DEPTH = 1 + len(UPPER_SIZES)
LAYERS = tuple(str(depth + 1) for depth in range(DEPTH))
DATA = ("digits", "photos")
_BANKS = [Bank(f"features{depth}") for depth in range(DEPTH)]


def stack_recipe(data: Data, **settings: Any) -> Recipe:
    return Recipe().but(**{**data.settings, "phi": 0.0, "lam": 0.1, **settings})


class DeepScreen(TrainingScreen):
    name = "deep"
    hideable = ("data", "lam", "play")
    settings = ("lam",)

    _depth, _unit = 1, 0

    def pace(self) -> Pace:
        steps = DEPTH * STEPS_A_LAYER
        return Pace(steps, steps, top_speed=600)  # slow enough to watch each layer form

    def follow(self, link: Link) -> None:
        data = BUILT_IN[link.choice("data", DATA, DATA[0])]
        recipe = link.recipe(stack_recipe(data), ("lam", "seed"))
        self.start(Plan.of(data, [recipe], upper_sizes=UPPER_SIZES))

    def link_values(self) -> dict[str, Any]:
        return {"data": self.data.id, "lam": self.recipe.lam, "seed": self.recipe.seed}

    def set(self, changes: dict[str, Any]) -> None:
        """Each layer learns from a finished one below it, so any change starts the stack again."""
        self.restart([self.recipe.but(**changes)])

    def position(self) -> str:
        depth = max(self.timeline.step - 1, 0) // STEPS_A_LAYER
        return f"layer {depth + 1}, step {self.timeline.step - depth * STEPS_A_LAYER:,}"

    def handlers(self) -> Handlers:
        return super().handlers() | {
            "data": lambda name: self.follow(
                Link(self.link_values() | {"data": one_of("The data", name, DATA)})
            ),
            "layer": lambda layer: self._choose(LAYERS.index(one_of("The layer", layer, LAYERS))),
            "unit": lambda unit: self._choose(
                self._depth, whole_number("The unit", unit, 0, self._sizes[self._depth] - 1)
            ),
            **{f"features{d}": partial(self._tap, d, False) for d in range(DEPTH)},
            **{f"raster{d}": partial(self._tap, d, True) for d in range(DEPTH)},
        }

    def controls(self) -> Frame:
        return super().controls() | {
            "data": parts.value(self.data.id),
            "layer": parts.value(LAYERS[self._depth]),
            "unit": parts.value(self._unit),
        }

    def draw(self, snapshots: Sequence[Snapshot], everything: bool) -> Frame:
        frame = raster.raster(f"raster{len(snapshots) - 1}", snapshots[-1])
        for depth in range(DEPTH):
            is_reached = depth < len(snapshots)
            frame[f"layer{depth}"] = parts.visible(is_reached)
            if not is_reached:
                frame[f"title{depth}"] = _title(depth, "waits for the one before")
                frame[f"rate{depth}"] = parts.html("")
            elif everything:
                frame |= self._layer(snapshots, depth)
        if everything and self._depth < len(snapshots):
            frame |= layers.unit_parts(snapshots[: self._depth + 1], self._unit)
        elif everything:
            title = (
                f"<b>Layer {self._depth + 1}, unit {self._unit}</b> <small>has not started</small>"
            )
            frame |= parts.named(
                "parts", images=parts.images(), words=parts.words(), title=parts.html(title)
            )
        return frame

    def plots(self) -> Sequence[str]:
        return [f"Layer {layer} {kind}" for kind in ("features", "raster") for layer in LAYERS]

    def plate(self, plot: str) -> Plate:
        from explorer.figures import plates

        _, layer, kind = plot.split()
        if len(stack := self.settle()[: int(layer)]) < int(layer):
            raise UserError(f"Layer {layer} has not started yet.")
        if kind == "raster":
            return plates.raster_plate(*raster.shown_code(stack[-1]))
        return plates.filters_plate(
            layers.features(stack), stack[0].source.dataset, f"Layer {layer}"
        )

    @property
    def _sizes(self) -> tuple[int, ...]:
        return self.recipe.n_components, *UPPER_SIZES

    def _layer(self, snapshots: Sequence[Snapshot], depth: int) -> Frame:
        stack, top = snapshots[: depth + 1], snapshots[depth]
        unit = self._unit if depth == self._depth else None
        marked: list[int | None] = [unit]
        if depth == self._depth - 1 and self._depth < len(snapshots):
            marked = [*layers.strongest_parts(snapshots[: self._depth + 1], self._unit)]
        units, silent = top.code.shape[1], int(top.activity.silent.sum())
        state = "learning" if top.step < STEPS_A_LAYER else f"{silent} silent"
        if silent > units / 2:
            state = f"<b>{silent} silent: lower λ</b>"
        return (
            _BANKS[depth].frame(layers.features(stack), top.source.dataset, marked)
            | raster.raster(f"raster{depth}", top)
            | raster.raster_notes(f"raster{depth}", top, unit)
            | {
                f"title{depth}": _title(
                    depth, f"{units} units, λ {top.record.recipe.lam:g}, {state}"
                ),
                f"rate{depth}": parts.html(layers.rate_line(stack)),
            }
        )

    def _choose(self, depth: int, unit: int | None = None) -> None:
        self._depth = depth
        self._unit = min(self._unit if unit is None else unit, self._sizes[depth] - 1)

    def _tap(self, depth: int, is_raster: bool, place: object) -> None:
        for snapshot in self.snapshots[depth : depth + 1]:
            if is_raster:
                unit, _ = raster.tapped(snapshot, *point(place))
            else:
                unit = _BANKS[depth].tapped(
                    self._sizes[depth], snapshot.source.dataset, *point(place)
                )
            if unit is not None:
                self._choose(depth, unit)


def _title(depth: int, state: str) -> parts.Part:
    return parts.html(f"<b>Layer {depth + 1}</b> <small>{state}</small>")
