"""The Deep page: a sparse-response DBN that trains live, one layer after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, NamedTuple, Self, cast

import numpy as np

from explorer.engine.metrics import code_entropy
from explorer.engine.rbm import stack
from explorer.live.frames import parts, run_plots
from explorer.live.frames.parts import Frame
from explorer.live.history.learners import STEPS_A_LAYER
from explorer.live.history.plan import Plan
from explorer.live.history.services import Services
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.timeline import Pace, TimelineState
from explorer.live.links import Link
from explorer.live.plain import Count
from explorer.live.presets import BUILT_IN, DIGITS
from explorer.live.protocol import Handlers, one_of, point, whole_number
from explorer.live.references import DatasetRef
from explorer.live.screens.components.playback import Playback
from explorer.live.screens.components.uploads import Uploads
from explorer.live.screens.screen import Screen
from explorer.pictures.bank import Bank, Room
from explorer.pictures.detail import UnitParts
from explorer.pictures.picture import Picture
from explorer.pictures.raster import Raster
from explorer.runs.families.rbm import Recipe

UPPER_SIZES = (64, 36)
DEPTH = 1 + len(UPPER_SIZES)
LAYERS = tuple(str(depth + 1) for depth in range(DEPTH))
DATA: dict[str, dict[str, Any]] = {  # each one's settings
    "digits": {"lam": 0.1},
    "photos": {"lam": 1.0, "whitening": 3.0, "learning_rate": 0.06},  # which give edges
}
PARTS = 6  # of the layer below, that are shown beside a deep unit


class Rates(NamedTuple):
    """What a layer's code costs, and how much of the examples it loses."""

    l1: float
    bits: float
    error: float

    @classmethod
    def of(cls, layer: Snapshot) -> Self:
        """Return the L1 rate, the code's entropy and the reconstruction error of a layer."""
        code = layer.code
        return cls(float(code.sum(axis=1).mean()), float(code_entropy(code)), float(layer.error))

    def line(self) -> str:
        """Return the three measures as a line of HTML."""
        return "L1 rate <b>{:.1f}</b> · <b>{:.0f}</b> bits · error <b>{:.3f}</b>".format(*self)


def stack_recipe(data: DatasetRef, **settings: Any) -> Recipe:
    """Return the recipe of a deep stack on one of the page's data sets, with `settings`."""
    return data.recipe(**{"phi": 0.0, **DATA[data.id], **settings})


@dataclass(frozen=True)
class Choices:
    """The chosen layer and unit, and the rates of an earlier stack to compare with."""

    depth: Annotated[int, range(DEPTH)] = 1
    unit: Count = 0
    last_lam: float = 0.0
    last_rates: tuple[Rates, ...] = ()  # of the layers that were finished with that λ


class DeepScreen(Screen[Choices]):
    """The screen that trains a stack of three RBMs and shows each layer's features."""

    name = "deep"
    hideable = ("data", "lam", "play")
    enlargeable = tuple(f"{plot}{d}" for d in range(DEPTH) for plot in ("features", "raster"))
    dragged = ("lam",)
    playback: Playback

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self.choices, steps = Choices(), DEPTH * STEPS_A_LAYER
        plan = Plan.of(DIGITS, [self._usual(DIGITS)], upper_sizes=UPPER_SIZES)
        pace = partial(Pace, steps, steps, top_speed=600)  # slow enough to watch each layer form
        self.playback = Playback(services, plan, pace, position=_position)
        self._timeline = self.playback.timeline

    def follow(self, link: Link) -> None:
        """Start a new stack with the link's data, λ and seed."""
        data = BUILT_IN[link.choice("data", DATA, DIGITS.id)]
        self._start(data, link.recipe(self._usual(data), ("lam", "seed")), plays=True)

    def keep_for_comparison(self) -> bool:
        """Return whether the whole stack has finished training.

        Nothing is stored here, since `_start` keeps a finished stack's rates when λ changes.
        """
        return self._timeline.is_caught_up and self._timeline.step == DEPTH * STEPS_A_LAYER

    def link_values(self) -> dict[str, Any]:
        return {"data": self.playback.data.id, "lam": self._recipe.lam, "seed": self._recipe.seed}

    def handlers(self) -> Handlers:
        return {
            **self.playback.handlers(["lam"], self._set),
            "data": lambda name: self.follow(
                Link({"data": one_of("The data", name, DATA), "seed": self._recipe.seed})
            ),
            "layer": lambda layer: self.choose(depth=int(one_of("The layer", layer, LAYERS)) - 1),
            "unit": lambda n: self.choose(unit=whole_number("The unit", n, 0, self._size - 1)),
            **{f"features{d}": partial(self._tap, d, False) for d in range(DEPTH)},
            **{f"raster{d}": partial(self._tap, d, True) for d in range(DEPTH)},
        }

    def controls(self, drawer: str) -> Frame:
        values = self.link_values() | {"layer": LAYERS[self.choices.depth], "unit": self._unit}
        return {name: parts.value(values[name]) for name in ("data", "lam", "layer", "unit")}

    def pictures(self, everything: bool) -> Frame:
        """Return the parts for the progress, each layer's plots and the chosen unit's parts.

        Without `everything`, the only plot is the raster of the highest layer so far.
        """
        frame, snapshots = self.playback.progress(self._recipe), self._timeline.snapshots
        if not snapshots:
            return frame
        if not everything:
            top = len(snapshots) - 1
            frame |= parts.picture(f"raster{top}", self._raster(top), has_heading=False)
        for depth in range(DEPTH):
            frame[f"layer{depth}"] = parts.visible(depth < len(snapshots))
            if depth >= len(snapshots):
                frame[f"title{depth}"] = _title(depth, "waits for the one before")
                frame[f"rate{depth}"] = parts.html(self._last_rates(depth))
            elif everything:
                frame |= self._layer(snapshots, depth)
        return frame | (parts.picture("parts", self._unit_parts()) if everything else {})

    def exports(self) -> dict[str, Picture]:
        """Return the features and the raster of each layer that has started, by plot name."""
        context = f"{self.playback.data.name}, λ {self._recipe.lam:g}, {self.playback.position}"
        return {
            f"{plot}{depth}": replace(
                picture(depth), title=f"Layer {depth + 1} {plot}", context=context
            )
            for plot, picture in (("features", self._features), ("raster", self._raster))
            for depth in range(len(self._timeline.snapshots))
        }

    def can_show(self, place: TimelineState) -> bool:
        """Return whether `place` is one unsteered stack with this page's sizes, data and length."""
        plan = place.plan
        is_plain = len(plan.runs) == 1 and not (plan.changes or plan.opened)
        is_ours = plan.upper_sizes == UPPER_SIZES and plan.data.id in DATA
        return is_plain and is_ours and place.end <= DEPTH * STEPS_A_LAYER

    @property
    def _recipe(self) -> Recipe:
        """The settings with which the stack is trained."""
        return cast(Recipe, self._timeline.recipes[0])

    @property
    def _size(self) -> int:
        """The number of units in the chosen layer."""
        return (self._recipe.n_components, *UPPER_SIZES)[self.choices.depth]

    @property
    def _unit(self) -> int:
        """The index of the chosen unit, kept within the chosen layer."""
        return min(self.choices.unit, self._size - 1)

    def _usual(self, data: DatasetRef) -> Recipe:
        """Return the stack's usual recipe for `data`, cut down to the host's limits."""
        return self.services.host.limits.fitted(data.n_features, stack_recipe(data))

    def _set(self, changes: dict[str, Any]) -> None:
        """Restart the stack with changed settings, if they differ from the present ones.

        Each layer learns from a finished one below it, so any change starts the stack again.
        """
        if (recipe := self._recipe.replace(**changes)) != self._recipe:
            self._start(self.playback.data, recipe, plays=False)

    def _start(self, data: DatasetRef, recipe: Recipe, plays: bool) -> None:
        """Start a new stack, and keep the finished layers' rates if λ changes on the same data."""
        finished = [each for each in self._timeline.snapshots if each.step == STEPS_A_LAYER]
        if data != self.playback.data:
            self.choose(last_rates=())
        elif finished and recipe.lam != self._recipe.lam:
            self.choose(last_lam=self._recipe.lam, last_rates=tuple(map(Rates.of, finished)))
        self.playback.start(Plan.of(data, [recipe], upper_sizes=UPPER_SIZES), plays)

    def _last_rates(self, depth: int) -> str:
        """Return the HTML of a layer's rates at the previous λ, or "" if none were kept."""
        lam, rates = self.choices.last_lam, self.choices.last_rates
        return f"<small>At λ {lam:g}: {rates[depth].line()}</small>" if depth < len(rates) else ""

    def _layer(self, snapshots: Sequence[Snapshot], depth: int) -> Frame:
        """Return the frame parts for one layer's features, raster, title and rates."""
        top = snapshots[depth]
        units, silent = top.code.shape[1], int(top.activity.silent.sum())
        state = "learning" if top.step < STEPS_A_LAYER else f"{silent} silent"
        if silent > units / 2:
            state = f"<b>{silent} silent: lower λ</b>"
        return (
            parts.picture(f"features{depth}", self._features(depth), has_heading=False)
            | parts.picture(f"raster{depth}", self._raster(depth), has_heading=False)
            | {
                f"title{depth}": _title(
                    depth, f"{units} units, λ {cast(Recipe, top.record.recipe).lam:g}, {state}"
                ),
                f"rate{depth}": parts.html(f"{Rates.of(top).line()}<br>{self._last_rates(depth)}"),
            }
        )

    def _features(self, depth: int) -> Bank:
        """Return a layer's units as pixels, with the chosen unit or its parts marked."""
        layers, chosen = self._timeline.snapshots, self.choices.depth
        marked = [self._unit] if depth == chosen else []
        if depth == chosen - 1 and chosen < len(layers):
            marked = _strongest_parts(layers[chosen], self._unit)
        room = Room(aspect=self.aspects.get(f"features{depth}", 1))
        features = stack.input_features(layers[depth].stack)
        return Bank(features, layers[depth].source.dataset, room, marked)

    def _raster(self, depth: int) -> Raster:
        """Return the raster of a layer's responses, with the chosen unit marked if it is there."""
        unit = self._unit if depth == self.choices.depth else None
        return replace(run_plots.raster_of(self._timeline.snapshots[depth]), chosen_unit=unit)

    def _unit_parts(self) -> UnitParts:
        """Return a picture of the chosen unit beside the lower units that excite it most."""
        layers, depth, unit = self._timeline.snapshots, self.choices.depth, self._unit
        title, shape = f"Layer {depth + 1}, unit {unit}", layers[0].source.dataset.image_shape or ()
        if depth >= len(layers):
            return UnitParts(np.zeros((0, 1)), np.zeros(0), shape, "has not started", title=title)
        layer, below = layers[depth], _strongest_parts(layers[depth], unit)
        features, about = stack.input_features(layer.stack)[[unit]], "is made of pixels"
        if layer.below:
            features = np.vstack([features, stack.input_features(layer.below.stack)[below]])
            about = f"and the layer {depth} units that excite it most"
        return UnitParts(features, layer.filters[unit, below], shape, about, title=title)

    def _tap(self, depth: int, is_raster: bool, place: object) -> None:
        """Choose the unit that was clicked in a layer's raster or features, and its layer."""
        if depth < len(self._timeline.snapshots):
            x, y = point(place)
            unit = (
                self._raster(depth).tapped(x, y)[0]
                if is_raster
                else self._features(depth).tapped(x, y)
            )
            if unit is not None:
                self.choose(depth=depth, unit=unit)


def _strongest_parts(layer: Snapshot, unit: int) -> list[int]:
    """Return the units of the layer below that excite `unit` most."""
    return np.argsort(-layer.filters[unit])[:PARTS].tolist() if layer.below else []


def _position(step: int) -> str:
    """Return a step of the whole stack as words, such as "layer 2, step 150"."""
    depth = max(step - 1, 0) // STEPS_A_LAYER
    return f"layer {depth + 1}, step {step - depth * STEPS_A_LAYER:,}"


def _title(depth: int, state: str) -> parts.Part:
    """Return the frame part for a layer's heading, with `state` in small type."""
    return parts.html(f"<b>Layer {depth + 1}</b> <small>{state}</small>")
