"""The Algorithm page: one real update in slow motion, then a digit to damage."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.engine.metrics import activity_ratio
from explorer.lessons.stages import STAGES
from explorer.live.commands import Command, Handlers, one_of
from explorer.live.frames import parts
from explorer.live.frames.layers import reconstruction_error
from explorer.live.frames.parts import Frame
from explorer.live.frames.update import trace_of, update
from explorer.live.links import Link, recipe_values
from explorer.live.plan import Plan
from explorer.live.presets import DIGITS, DREAMER, GENTLE, live_recipe
from explorer.live.screens.dreams import SWEEP_SECONDS, Dreams
from explorer.live.screens.screen import Plate, soonest
from explorer.live.screens.sketchpad import SWEEPS, Sketchpad
from explorer.live.screens.training import SLIDERS, TrainingScreen
from explorer.live.services import Services
from explorer.live.snapshot import Snapshot
from explorer.live.timeline import Pace, Timeline
from explorer.live.uploads import Uploads

WARM_UP_STEPS = 800
STAGE_SECONDS = 2.5
BLURRED = 0.5  # the share of the digits' variance that a reconstruction misses
PARTS = {"One update": "update", "Draw and repair": "draw", "Dream": "dream"}
_USUAL, _DREAMER = live_recipe(DIGITS, **GENTLE), live_recipe(DIGITS, **DREAMER)
_INVITATION = (
    "Press <b>Next stage</b> or <b>Slow motion</b> to walk through one update, "
    "from the data to the change in the weights."
)


class AlgorithmScreen(TrainingScreen):
    """The model warms up with the usual settings. The sliders set the updates after that."""

    name = "algorithm"
    hideable = settings = SLIDERS
    steering = ()
    resting = "held still"

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self._sketchpad, self._part = Sketchpad(), "update"
        self._stage: int | None = None
        self._next_stage_at: float | None = None  # in slow motion
        self._next_sweeps_at: float | None = None
        self._set_aside: Timeline | None = None  # the model of the parts that are not shown
        self._start_again()

    def pace(self) -> Pace:
        steps = _DREAMER.schedule_steps
        return Pace(steps, steps) if self._part == "dream" else Pace(WARM_UP_STEPS)

    def follow(self, link: Link) -> None:
        self._show_part("update")
        self.set(link.recipe(_USUAL, SLIDERS).differences(self.recipe))
        self._show_part(link.choice("part", PARTS.values(), "update"))
        self._show_all()

    def link_values(self) -> dict[str, Any]:
        usual = self._set_aside if self._part == "dream" else None
        recipe = (usual or self.timeline).recipes[0]
        return {**recipe_values(recipe, _USUAL, SLIDERS), "part": self._part}

    def set(self, changes: dict[str, Any]) -> None:
        if changes:
            self._show_part("update" if self._part == "dream" else self._part)
            self.timeline.go_to(max(self.timeline.step, WARM_UP_STEPS))
            self.steer(self.recipe.but(**changes))

    def handlers(self) -> Handlers:
        return (
            super().handlers()
            | self._sketchpad.handlers()
            | {
                "part": self._show_part,
                "next-stage": self._next_stage,
                "dream-again": lambda _: self._dreams.start_again(),
                "slow": self._toggle_slow,
                "restart": self._start_again,
            }
        )

    def controls(self) -> Frame:
        stage, story = self._stage, _INVITATION
        if stage is not None:
            symbol, _, happens = list(STAGES.values())[stage]
            story = f"<b>{stage + 1} of {len(STAGES)}: {symbol}</b><br>{happens}"
        frame: Frame = super().controls() | {
            "part": parts.value(self._part),
            "part.holder": {"shows": self._part},
            "slow": {"label": "Slow motion" if self._next_stage_at is None else "Show all"},
            "story": parts.html(story),
        }
        for number, name in enumerate(STAGES):
            look = (
                [] if stage is None or number < stage else ["lit" if number == stage else "faded"]
            )
            frame[f"{name}.card"] = {"css_classes": look}
        return frame

    def draw(self, snapshots: Sequence[Snapshot], everything: bool) -> Frame:
        [snapshot] = snapshots
        if not everything:
            return {}
        if self._part == "dream":
            return self._dreams.frame(snapshot, self._has_learnt_to_dream)
        if self._part == "update":
            return update(trace_of(snapshot, self.recipe))
        return self._sketchpad.frame(snapshot) | {"fault": parts.html(self._fault(snapshot))}

    def plots(self) -> Sequence[str]:
        if self._part == "dream":
            return ["Dreams"]
        stages = (f"Stage {n}: {symbol}" for n, (symbol, *_) in enumerate(STAGES.values(), 1))
        return (*stages, "Drawn and repaired")

    def plate(self, plot: str) -> Plate:
        from explorer.figures import plates

        [snapshot], place = self.settle(), self.plots().index(plot)
        dataset = snapshot.source.dataset
        if plot == "Dreams":
            means = self._dreams.means(snapshot)
            titles = [f"chain {number}" for number in range(len(means))]
            return plates.vectors_plate(
                means, titles, dataset, f"After {self._dreams.sweeps:,} sweeps"
            )
        if place == len(STAGES):
            titles = ["drawn", "repaired", *(f"sweep {n}" for n in SWEEPS)]
            pictures = np.vstack(self._sketchpad.stages(snapshot))
            return plates.vectors_plate(pictures, titles, dataset, "Drawn, repaired, then dreamt")
        name, array = list(STAGES)[place], trace_of(snapshot, self.recipe)[place]
        if name == "delta_w":
            return plates.filters_plate(array, dataset, STAGES[name][0])
        if name.startswith("v"):
            titles = [f"example {number}" for number in range(len(array))]
            return plates.vectors_plate(array, titles, dataset, STAGES[name][0])
        return plates.raster_plate(array, activity_ratio(array, 0), activity_ratio(array, 1))

    def set_drawer(self, name: str) -> None:
        if name == "Export":
            self._next_stage_at = None
        super().set_drawer(name)

    def due_at(self) -> float | None:
        return soonest(super().due_at(), self._next_stage_at, self._next_sweeps_at)

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        if self._next_stage_at is not None and self._next_stage_at <= time.perf_counter():
            self._next_stage()
            self._next_stage_at = time.perf_counter() + STAGE_SECONDS
            self.changes += 1
        super().work(seconds, is_crowded)
        now = time.perf_counter()
        if not (self._has_learnt_to_dream and self._dreams.goes_on and self.drawer != "Export"):
            self._next_sweeps_at = None
        elif now >= (self._next_sweeps_at or 0):
            self._dreams.advance(self.snapshots[0])
            self._next_sweeps_at, self.advances = now + SWEEP_SECONDS, self.advances + 1

    def apply(self, command: Command) -> None:
        super().apply(command)
        self._next_sweeps_at = 0.0  # `work` finds out whether there is anything to dream

    def leave(self) -> None:
        super().leave()
        self._next_sweeps_at = 0.0

    @property
    def _has_learnt_to_dream(self) -> bool:
        is_done = self.timeline.is_caught_up and self.timeline.step == _DREAMER.schedule_steps
        return self._part == "dream" and is_done

    def _fault(self, snapshot: Snapshot) -> str:
        unexplained = reconstruction_error([snapshot]) / snapshot.source.variance
        if snapshot.step <= WARM_UP_STEPS or unexplained < BLURRED:
            return ""
        recipe = snapshot.record.recipe
        return (
            f'<p class="warning">Repairs blur: this model went on learning with μ = {recipe.mu:g}, '
            f"φ = {recipe.phi:g} and λ = {recipe.lam:g}, the sliders under One update. "
            "Press Restart for the usual model.</p>"
        )

    def _start_again(self, _: object = None) -> None:
        self._dreams = Dreams()
        self.start(Plan.of(DIGITS, [_DREAMER if self._part == "dream" else _USUAL]))

    def _show_part(self, part: object) -> None:
        """Dream has a model of its own."""
        was, self._part = self._part, one_of("The part", part, PARTS.values())
        if (was == "dream") != (self._part == "dream"):
            self.set_drawer("")
            self.timeline.release()
            waiting, self._set_aside = self._set_aside, self.timeline
            if waiting:
                self.timeline = waiting
            else:
                self._start_again()
        if self._part != "update":
            self._show_all()

    def _show_all(self) -> None:
        self._stage = self._next_stage_at = None

    def _next_stage(self, _: object = None) -> None:
        self._show_part("update")
        if self._stage == len(STAGES) - 1:
            self.seek(max(self.timeline.step + 1, WARM_UP_STEPS))
        self._stage = 0 if self._stage is None else (self._stage + 1) % len(STAGES)

    def _toggle_slow(self, _: object) -> None:
        if self._next_stage_at is None:
            self._next_stage()
            self._next_stage_at = time.perf_counter() + STAGE_SECONDS
        else:
            self._show_all()
