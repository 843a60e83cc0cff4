"""The Algorithm page: one real update in slow motion, then a digit to damage."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, cast

from explorer.lessons.demonstrations import STAGES
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.frames.update import stage_pictures
from explorer.live.history.plan import Plan
from explorer.live.history.services import Services
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.timeline import Pace, TimelineState
from explorer.live.links import Link
from explorer.live.plain import Count
from explorer.live.presets import DIGITS, DREAMER, GENTLE, live_recipe
from explorer.live.protocol import Handlers, one_of
from explorer.live.screens.components.dreams import Dreams
from explorer.live.screens.components.playback import Playback, setting_values
from explorer.live.screens.components.sketchpad import EDITS, Sketch
from explorer.live.screens.components.uploads import Uploads
from explorer.live.screens.screen import Screen
from explorer.pictures.picture import Picture
from explorer.runs.families import ANY_SETTINGS
from explorer.runs.families.rbm import Recipe

WARM_UP_STEPS = 800
STAGE_SECONDS, SWEEP_SECONDS = 2.5, 0.15
BLURRED = 0.5  # the share of the digits' variance that a reconstruction misses
PARTS = {"One update": "update", "Draw and repair": "draw", "Dream": "dream"}
_GUIDES = {
    "update": "These are the engine's own arrays. Move φ and λ: only S and ΔW change.",
    "draw": "Damage the digit, or clear it and draw your own.",
    "dream": "Watch the chains wander from digit to digit.",
}
_INVITATION = (
    "Press <b>Next stage</b> or <b>Slow motion</b> to walk through one update, "
    "from the data to the change in the weights."
)

SLIDERS = Recipe.sliders()


@dataclass(frozen=True)
class Choices:
    """What the visitor has chosen on the Algorithm page: the part, the stage and the drawing."""

    part: Annotated[str, _GUIDES] = "update"
    stage: Annotated[int, range(len(STAGES))] | None = None
    is_slow: bool = False
    sketch: Sketch = field(default_factory=Sketch)
    dream_round: Count = 0
    set_aside: TimelineState | None = (
        None  # Dream has a model of its own. This is the one not shown.
    )


class AlgorithmScreen(Screen[Choices]):
    """The screen that walks through one RBM update, repairs a drawn digit, and dreams.

    The model warms up with the usual settings. The sliders set the updates after that.
    """

    name = "algorithm"
    hideable = SLIDERS
    enlargeable = (*STAGES, "sketch", "code", "repaired", "dream", "starts", "chains")
    dragged = SLIDERS
    playback: Playback

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self.choices, self._dreams, self._clock = Choices(), Dreams(0), services.host.clock
        self._next_stage_at = 0.0
        self._next_sweeps_at: float | None = None
        self.playback = Playback(services, self._first_plan(), self._pace, "held still")
        self._timeline = self.playback.timeline

    def follow(self, link: Link) -> None:
        """Set the sliders and the open part from the link, and end any slow motion."""
        self._show_part("update")
        wanted = link.recipe(live_recipe(DIGITS, **GENTLE), SLIDERS)
        self._set({name: getattr(wanted, name) for name in SLIDERS})
        self._show_part(link.choice("part", _GUIDES, "update"))
        self.choose(stage=None, is_slow=False)

    def link_values(self) -> dict[str, Any]:
        return {name: getattr(self._sliders, name) for name in SLIDERS} | {
            "part": self.choices.part
        }

    def handlers(self) -> Handlers:
        return {
            **self.playback.handlers(SLIDERS, self._set),
            **{name: partial(self._edit_sketch, name) for name in EDITS},
            "part": lambda part: self._show_part(one_of("The part", part, _GUIDES)),
            "next-stage": lambda _: self._next_stage(),
            "dream-again": lambda _: self.choose(dream_round=self.choices.dream_round + 1),
            "slow": self._toggle_slow,
            "restart": self._restart,
        }

    def controls(self, drawer: str) -> Frame:
        """Return the parts that set the widgets, and that explain and light the present stage."""
        stage, part, story = self.choices.stage, self.choices.part, _INVITATION
        if stage is not None:
            symbol, _, happens = list(STAGES.values())[stage]
            story = f"<b>{stage + 1} of {len(STAGES)}: {symbol}</b><br>{happens}"
        frame: Frame = setting_values(self._sliders, SLIDERS) | {
            "part": parts.value(part),
            "part.holder": {"shows": part},
            "guide": parts.html(f"<small>{_GUIDES[part]}</small>"),
            "slow": {
                "label": "Show all" if self.choices.is_slow else "Slow motion",
                "visible": part == "update",
            },
            "next-stage": parts.visible(part == "update"),
            "play more": parts.visible(part != "dream"),
            "story": parts.html(story),
        }
        for n, name in enumerate(STAGES):
            look = [] if stage is None or n < stage else ["lit" if n == stage else "faded"]
            frame[f"{name}.card"] = {"css_classes": look}
        return frame

    def pictures(self, everything: bool) -> Frame:
        """Return the parts for the progress and, with `everything`, the open part's plots."""
        frame, part = self.playback.progress(self._sliders), self.choices.part
        del frame["play"]
        for snapshot in self._timeline.snapshots if everything else ():
            for name, picture in self._shown(snapshot).items():
                frame |= parts.picture(name, picture, has_heading=False)
            if part == "dream":
                frame["chains.title"] = parts.html(
                    self._dreams.heading(snapshot, self._has_learnt_to_dream)
                )
            elif part == "draw":
                frame["tool"] = parts.value(self.choices.sketch.tool)
                frame["fault"] = parts.html(_fault(snapshot))
        return frame

    def _shown(self, snapshot: Snapshot) -> dict[str, Picture]:
        """Return the pictures of the part that is open, by their plots' names."""
        if self.choices.part == "dream":
            return self._dreams.pictures(snapshot)
        if self.choices.part == "draw":
            return self.choices.sketch.pictures(snapshot)
        return stage_pictures(snapshot, self._sliders)

    def exports(self) -> dict[str, Picture]:
        """Return the open part's pictures for Export, each with a line on where it came from."""
        if not self._timeline.checkpoint:
            return {}
        [snapshot] = self._timeline.snapshots
        if self.choices.part == "draw":
            pictures: dict[str, Picture] = {"repaired": self.choices.sketch.whole_story(snapshot)}
        else:
            pictures = {
                name: each for name, each in self._shown(snapshot).items() if name != "starts"
            }
        context = f"digits, {self.playback.position}"
        if self.choices.part == "update":
            sliders = (
                f"{ANY_SETTINGS[name].label} {getattr(self._sliders, name):g}" for name in SLIDERS
            )
            context = ", ".join([context, *sliders])
        return {
            name: replace(each, context=each.context or context) for name, each in pictures.items()
        }

    def can_show(self, place: TimelineState) -> bool:
        """Return whether `place` and any run that is set aside are single RBMs on the digits.

        While Dream is open, a run must have been set aside.
        """
        places = place, self.choices.set_aside or place
        is_whole = self.choices.part != "dream" or self.choices.set_aside is not None
        return is_whole and all(Screen.can_show(self, p) and p.plan.data == DIGITS for p in places)

    def replaced(self, before: Choices, is_by_link: bool) -> str | None:
        """Return a line if the drawing was cleared, or the empty text if a run was set aside.

        Otherwise return None.
        """
        if before.sketch.has_ink and self.choices.sketch.is_untouched:
            return "Your drawing was cleared."
        is_set_aside = before.set_aside != self.choices.set_aside and not is_by_link
        return "" if is_set_aside else None

    @property
    def has_prompts(self) -> bool:
        """Whether the One update part is open, which is the only part with prompts."""
        return self.choices.part == "update"

    def due_at(self) -> float | None:
        """Return when the next stage of slow motion, or else the next Gibbs sweeps, are due."""
        return self._next_stage_at if self.choices.is_slow else self._next_sweeps_at

    def work(self, is_crowded: bool, is_held: bool) -> None:
        """Advance the slow motion by a stage, or the Gibbs chains by some sweeps, when due."""
        now, counters = self._clock(), self.services.counters
        if self.choices.is_slow and now >= self._next_stage_at:
            if not is_held:
                self._next_stage()
                counters.changes += 1
            self._next_stage_at = now + STAGE_SECONDS
        if is_held or not (self._has_learnt_to_dream and self._dreams.goes_on):
            self._next_sweeps_at = None
        elif now >= (self._next_sweeps_at or 0):
            self._dreams.advance(self._timeline.snapshots[0])
            self._next_sweeps_at, counters.advances = now + SWEEP_SECONDS, counters.advances + 1

    def refresh(self) -> None:
        """Let the Gibbs chains go on, and start new chains if another round has been chosen."""
        self._next_sweeps_at = 0.0  # `work` finds out whether there is anything to dream
        if self._dreams.round != self.choices.dream_round:
            self._dreams = Dreams(self.choices.dream_round)

    def release(self) -> None:
        """Leave the Gibbs chains ready to go on when the visitor is back. Nothing is freed."""
        self.refresh()

    def stop(self, message: str) -> None:
        """Stop the Gibbs chains and the slow motion."""
        self._next_sweeps_at = None
        self.choose(is_slow=False)

    @property
    def _sliders(self) -> Recipe:
        """The recipe that the sliders show, which is never that of Dream's own model."""
        aside = self.choices.set_aside if self.choices.part == "dream" else None
        return cast(Recipe, (aside or self._timeline).plan.runs[0].last)

    @property
    def _has_learnt_to_dream(self) -> bool:
        """Whether the Dream part is open and its model has finished training."""
        is_done = self._timeline.is_caught_up and self._timeline.step == DREAMER["schedule_steps"]
        return self.choices.part == "dream" and is_done

    def _pace(self) -> Pace:
        """Return how far the open part's model trains: Dream's whole schedule, or the warm-up."""
        steps = DREAMER["schedule_steps"]
        return Pace(steps, steps) if self.choices.part == "dream" else Pace(WARM_UP_STEPS)

    def _first_plan(self) -> Plan:
        """Return the plan of a fresh run on the digits, with the open part's usual recipe."""
        recipe = live_recipe(DIGITS, **(DREAMER if self.choices.part == "dream" else GENTLE))
        return Plan.of(DIGITS, [self.services.host.limits.fitted(DIGITS.n_features, recipe)])

    def _set(self, changes: dict[str, Any]) -> None:
        """Steer the run with changed sliders, from the end of the warm-up at the earliest.

        If Dream is open, the page goes back to One update, whose model the sliders belong to.
        """
        if self._sliders.replace(**changes) != self._sliders:
            self._show_part("update" if self.choices.part == "dream" else self.choices.part)
            recipe = self._sliders.replace(**changes)
            self._timeline.go_to(max(self._timeline.step, WARM_UP_STEPS))
            self.playback.steer(recipe)

    def _restart(self, _: object) -> None:
        """Train the open part's model again from the start.

        The sliders stay where they are, and again take effect after the warm-up. In Dream, the
        chains start again too.
        """
        plan = self._first_plan()
        if self.choices.part == "dream":
            self.choose(dream_round=self.choices.dream_round + 1)
        else:
            plan = plan.steered(WARM_UP_STEPS, [self._sliders])
        self.playback.start(plan)

    def _show_part(self, part: str) -> None:
        """Open a part of the page, and swap the two runs on entering or leaving Dream."""
        was, waiting = self.choices.part, self.choices.set_aside
        self.choose(part=part, **({} if part == "update" else {"stage": None, "is_slow": False}))
        if (was == "dream") != (part == "dream"):
            self.choose(set_aside=self._timeline.state)
            if waiting:
                self._timeline.restore(waiting)
            else:
                self.playback.start(self._first_plan())

    def _next_stage(self) -> None:
        """Light the update's next stage. After the last stage, go on to the next update."""
        self._show_part("update")
        if (stage := self.choices.stage) == len(STAGES) - 1:
            self.playback.seek(max(self._timeline.step + 1, WARM_UP_STEPS))
        self.choose(stage=0 if stage is None else (stage + 1) % len(STAGES))

    def _toggle_slow(self, _: object) -> None:
        """Start or stop the slow motion, which moves through the stages by itself."""
        if self.choices.is_slow:
            self.choose(stage=None, is_slow=False)
        else:
            self._next_stage()
            self.choose(is_slow=True)
            self._next_stage_at = self._clock() + STAGE_SECONDS

    def _edit_sketch(self, command: str, value: object) -> None:
        """Apply one of the sketchpad's commands to the drawing."""
        self.choose(sketch=self.choices.sketch.edited(command, value))


def _fault(snapshot: Snapshot) -> str:
    """Return an HTML warning if training past the warm-up has blurred the repairs."""
    if snapshot.step <= WARM_UP_STEPS or snapshot.error / snapshot.source.variance < BLURRED:
        return ""
    recipe = cast(Recipe, snapshot.record.recipe)
    return (
        f'<p class="warning">Repairs blur: this model went on learning with μ = {recipe.mu:g}, '
        f"φ = {recipe.phi:g} and λ = {recipe.lam:g}, the sliders under One update. "
        "Press Restart for the usual model.</p>"
    )
