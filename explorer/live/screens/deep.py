"""The Deep page: a sparse-response DBN that trains live, one layer after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from explorer.live.commands import Handlers, one_of, point, whole_number
from explorer.live.frames import parts, raster
from explorer.live.frames.bank import Bank
from explorer.live.frames.pages import deep as layers
from explorer.live.frames.pages.deep import Rates
from explorer.live.frames.parts import Figure, Frame, Printable
from explorer.live.history.learners import STEPS_A_LAYER
from explorer.live.history.plan import Plan
from explorer.live.history.services import Services
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.sources import DatasetRef
from explorer.live.history.timeline import Pace, Place
from explorer.live.links import Link
from explorer.live.plain import Count
from explorer.live.presets import BUILT_IN, DIGITS
from explorer.live.screens.components.playback import Playback
from explorer.live.screens.components.uploads import Uploads
from explorer.live.screens.screen import Screen
from explorer.runs.recipe import BaseRecipe

UPPER_SIZES = (64, 36)
DEPTH = 1 + len(UPPER_SIZES)
LAYERS = tuple(str(depth + 1) for depth in range(DEPTH))
DATA: dict[str, dict[str, Any]] = {  # each one's settings
    "digits": {"lam": 0.1},
    "photos": {"lam": 1.0, "whitening": 3.0, "learning_rate": 0.06},  # which give edges
}
_BANKS = [Bank(f"features{depth}") for depth in range(DEPTH)]


def stack_recipe(data: DatasetRef, **settings: Any) -> BaseRecipe:
    return data.recipe(**{"phi": 0.0, **DATA[data.id], **settings})


@dataclass(frozen=True)
class Choices:
    depth: Annotated[int, range(DEPTH)] = 1
    unit: Count = 0
    last_lam: float = 0.0
    last_rates: tuple[Rates, ...] = ()  # of the layers that were finished with that λ


class DeepScreen(Screen[Choices]):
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
        data = BUILT_IN[link.choice("data", DATA, DIGITS.id)]
        self._start(data, link.recipe(self._usual(data), ("lam", "seed")), plays=True)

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
        frame, snapshots = self.playback.progress(self._recipe), self._timeline.snapshots
        if not snapshots:
            return frame
        frame |= raster.raster(f"raster{len(snapshots) - 1}", snapshots[-1])
        for depth in range(DEPTH):
            frame[f"layer{depth}"] = parts.visible(depth < len(snapshots))
            if depth >= len(snapshots):
                frame[f"title{depth}"] = _title(depth, "waits for the one before")
                frame[f"rate{depth}"] = parts.html(self._last_rates(depth))
            elif everything:
                frame |= self._layer(snapshots, depth)
        return frame | (
            layers.unit_parts(snapshots, self.choices.depth, self._unit) if everything else {}
        )

    def printables(self) -> dict[str, Printable]:
        def features(snapshot: Snapshot, title: str) -> Figure:
            return Figure("filters", (layers.features(snapshot), snapshot.source.dataset, title))

        def code(snapshot: Snapshot, _: str) -> Figure:
            return Figure("raster", raster.shown_code(snapshot))

        return {
            f"{plot}{d}": Printable(
                f"Layer {d + 1} {plot}", partial(figure, each, f"Layer {d + 1}")
            )
            for plot, figure in (("features", features), ("raster", code))
            for d, each in enumerate(self._timeline.snapshots)
        }

    def can_show(self, place: Place) -> bool:
        plan = place.plan
        is_plain = len(plan.runs) == 1 and not (plan.changes or plan.opened)
        is_ours = plan.upper_sizes == UPPER_SIZES and plan.data.id in DATA
        return is_plain and is_ours and place.end <= DEPTH * STEPS_A_LAYER

    @property
    def _recipe(self) -> BaseRecipe:
        return self._timeline.recipes[0]

    @property
    def _size(self) -> int:
        return (self._recipe.n_components, *UPPER_SIZES)[self.choices.depth]

    @property
    def _unit(self) -> int:
        return min(self.choices.unit, self._size - 1)

    def _usual(self, data: DatasetRef) -> BaseRecipe:
        return self.services.host.limits.fitted(data.n_features, stack_recipe(data))

    def _set(self, changes: dict[str, Any]) -> None:
        """Each layer learns from a finished one below it, so any change starts the stack again."""
        if (recipe := self._recipe.but(**changes)) != self._recipe:
            self._start(self.playback.data, recipe, plays=False)

    def _start(self, data: DatasetRef, recipe: BaseRecipe, plays: bool) -> None:
        finished = [each for each in self._timeline.snapshots if each.step == STEPS_A_LAYER]
        if data != self.playback.data:
            self.choose(last_rates=())
        elif finished and recipe.lam != self._recipe.lam:
            self.choose(last_lam=self._recipe.lam, last_rates=tuple(map(Rates.of, finished)))
        self.playback.start(Plan.of(data, [recipe], upper_sizes=UPPER_SIZES), plays)

    def _last_rates(self, depth: int) -> str:
        lam, rates = self.choices.last_lam, self.choices.last_rates
        return f"<small>At λ {lam:g}: {rates[depth].line()}</small>" if depth < len(rates) else ""

    def _layer(self, snapshots: Sequence[Snapshot], depth: int) -> Frame:
        top, chosen = snapshots[depth], self.choices.depth
        unit = self._unit if depth == chosen else None
        marked: list[int | None] = [unit]
        if depth == chosen - 1 and chosen < len(snapshots):
            marked = [*layers.strongest_parts(snapshots[chosen], self._unit)]
        units, silent = top.code.shape[1], int(top.activity.silent.sum())
        state = "learning" if top.step < STEPS_A_LAYER else f"{silent} silent"
        if silent > units / 2:
            state = f"<b>{silent} silent: lower λ</b>"
        return (
            _BANKS[depth].frame(layers.features(top), top.source.dataset, marked)
            | raster.raster(f"raster{depth}", top)
            | raster.raster_notes(f"raster{depth}", top, unit)
            | {
                f"title{depth}": _title(
                    depth, f"{units} units, λ {top.record.recipe.lam:g}, {state}"
                ),
                f"rate{depth}": parts.html(f"{Rates.of(top).line()}<br>{self._last_rates(depth)}"),
            }
        )

    def _tap(self, depth: int, is_raster: bool, place: object) -> None:
        for snapshot in self._timeline.snapshots[depth : depth + 1]:
            if is_raster:
                unit, _ = raster.tapped(snapshot, *point(place))
            else:
                count, dataset = snapshot.code.shape[1], snapshot.source.dataset
                unit = _BANKS[depth].tapped(count, dataset, *point(place))
            if unit is not None:
                self.choose(depth=depth, unit=unit)


def _position(step: int) -> str:
    depth = max(step - 1, 0) // STEPS_A_LAYER
    return f"layer {depth + 1}, step {step - depth * STEPS_A_LAYER:,}"


def _title(depth: int, state: str) -> parts.Part:
    return parts.html(f"<b>Layer {depth + 1}</b> <small>{state}</small>")
