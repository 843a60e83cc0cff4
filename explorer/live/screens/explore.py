"""The Explore page: one run, its sliders, its past and the visitor's own data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from explorer.engine.metrics import Activity
from explorer.errors import UserError
from explorer.live import take_home
from explorer.live.commands import Handlers, one_of
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.links import Link, recipe_values
from explorer.live.plan import Plan
from explorer.live.presets import BUILT_IN, DIGITS, PORTABLE, PRESETS, live_recipe
from explorer.live.reading import DroppedModel
from explorer.live.screens.inspector import Inspector
from explorer.live.screens.screen import Plate
from explorer.live.screens.training import SLIDERS, TrainingScreen
from explorer.live.services import Services
from explorer.live.snapshot import Snapshot
from explorer.live.sources import OWN_DATA, Data
from explorer.live.timeline import Pace
from explorer.live.uploads import Uploads
from explorer.runs.recipe import REGULARISER_SETTINGS, SETTINGS, restarting

CUSTOM = "Custom"
MODES = ("continues", "restarts")
MOST_FUTURES = 20
_NEUTRAL = {name: SETTINGS[name].default for name in REGULARISER_SETTINGS}


class ExploreScreen(TrainingScreen):
    name = "explore"
    hideable = ("preset", "data", "bias", *SLIDERS, "more", "play", "timeline")
    drawers = ("Your data", "Share", "Export", "More settings")
    settings = tuple(SETTINGS)
    resting = "resting until a slider moves"

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self.inspector = Inspector()
        self._mode = MODES[0]
        self._futures: list[tuple[Plan, int]] = []  # those that a branch replaced, with their ends
        self._shows_script = False

    def pace(self) -> Pace:
        return Pace(self.services.site.budget)

    def follow(self, link: Link) -> None:
        data = self.linked_upload(link) or BUILT_IN[link.choice("data", BUILT_IN, DIGITS.id)]
        self._mode = link.choice("change", MODES, self._mode)
        allowed = partial(self.services.site.limits.check, data.n_features)
        recipe = link.recipe(live_recipe(data), check=allowed)
        self.start(Plan.of(data, [recipe]))

    def link_values(self) -> dict[str, Any]:
        values = recipe_values(self.recipe, live_recipe(self.data), (*SLIDERS, "seed"))
        return (
            self.data.link_values
            | values
            | ({} if self._mode == MODES[0] else {"change": self._mode})
        )

    def start(self, plan: Plan, plays: bool = True) -> None:
        super().start(plan, plays)
        self._futures = []
        files = plan.data.file(self.services.folder).name, plan.opened.file if plan.opened else ""
        self.uploads.keep_for(self.name, *files)

    def set(self, changes: dict[str, Any]) -> None:
        timeline, recipe = self.timeline, self.recipe.but(**changes)
        if recipe == self.recipe:
            return
        if restarting(recipe.differences(self.recipe)) or self._mode == "restarts":
            self.restart([recipe])
            return
        self.check(self.data, [recipe])
        if is_branch := timeline.step < timeline.end:
            self._futures = [(timeline.plan, timeline.end), *self._futures][:MOST_FUTURES]
            self.inspector.pinned = self._activity_at_end()
        self.steer(recipe)
        timeline.wake()
        if is_branch and self.drawer != "Export":
            self.play()

    def handlers(self) -> Handlers:
        return (
            super().handlers()
            | self.inspector.handlers(lambda: self.snapshots)
            | {
                "preset": self._use_preset,
                "data": self._use_data,
                "change": self._set_mode,
                "other-future": self._swap_future,
                "script": self._show_script,
                "take-home": self._take_home,
            }
        )

    def controls(self) -> Frame:
        own = [OWN_DATA] * bool(self.uploads.in_use)
        frame = super().controls() | self.inspector.controls(self.snapshots)
        frame |= {
            "preset": parts.value(self._preset()),
            "data": parts.value(self.data.choice, [*BUILT_IN, *own]),
            "change": parts.value(self._mode),
            "topography.box": parts.visible(self.data.are_patches or self.recipe.topography),
            "other-future": parts.visible(self._futures),
            "script.row": parts.visible(self._shows_script),
        }
        if self.drawer == "Export" and self.timeline.moment:
            frame["script.text"] = parts.value(take_home.script(self))
        return frame

    def draw(self, snapshots: Sequence[Snapshot], everything: bool) -> Frame:
        return self.inspector.frame(snapshots[0], self.timeline, everything)

    def glance(self) -> Frame:
        return self.progress() | (
            self.inspector.glance(self.snapshots[0]) if self.snapshots else {}
        )

    def plots(self) -> Sequence[str]:
        return self.inspector.plots(self.snapshots)

    def plate(self, plot: str) -> Plate:
        changes = self.timeline.plan.until(self.timeline.step).changes
        return self.inspector.plate(plot, self.settle()[0], changes)

    # Settings and data.

    def _preset(self) -> str:
        """A preset of this very data comes before one that suits any."""
        recipe = self.recipe
        fitting = [
            name
            for name, preset in PRESETS.items()
            if preset.data in (None, self.data.id)
            and all(
                getattr(recipe, n) == value for n, value in (_NEUTRAL | preset.settings).items()
            )
        ]
        return max(fitting, key=lambda name: bool(PRESETS[name].data), default=CUSTOM)

    def _use_preset(self, name: object) -> None:
        if name == CUSTOM:
            return
        preset = PRESETS[one_of("The preset", name, PRESETS)]
        if preset.data:
            data = BUILT_IN[preset.data]
            self.start(Plan.of(data, [live_recipe(data, **preset.settings)]))
        else:
            self.restart([self.recipe.but(**_NEUTRAL | preset.settings)], plays=True)

    def _use_data(self, name: object) -> None:
        if name != OWN_DATA:
            self._train_on(BUILT_IN[one_of("The data", name, BUILT_IN)])
        elif self.uploads.in_use:
            self._train_on(self.uploads.in_use)

    def use_upload(self, data: Data) -> None:
        self._train_on(data)

    def _train_on(self, data: Data) -> None:
        kept = {name: getattr(self.recipe, name) for name in PORTABLE}
        self.start(Plan.of(data, [live_recipe(data, **kept)]))

    def known_data(self) -> list[Data]:
        return [self.data, *super().known_data()]

    def open_model(self, model: DroppedModel) -> None:
        self.start(Plan.of(model.data, [model.recipe], model.opened))
        self.timeline.pause()
        self.set_drawer("")
        if not model.data.is_built_in:
            self.uploads.in_use = model.data
        self.tell(
            f"Opened {model.opened.name} at step {model.opened.step:,}, on {model.data.name}. "
            f"{model.caution} Press Play to go on."
        )

    def _set_mode(self, mode: object) -> None:
        self._mode = one_of("A change", mode, MODES)

    # The past.

    def _activity_at_end(self) -> Activity | None:
        moment = self.timeline.moment_near_end()
        return moment.snapshots[0].activity if moment else None

    def _swap_future(self, _: object) -> None:
        """Go to the end of the future that was replaced last. This one takes its place."""
        if not self._futures:
            raise UserError("No future has been replaced. Go back in time and change a setting.")
        timeline = self.timeline
        self.seek(timeline.end)
        timeline.keep()
        self.inspector.pinned = self._activity_at_end()
        self._futures.append((timeline.plan, timeline.end))
        timeline.plan, timeline.end = self._futures.pop(0)
        timeline.step = timeline.end

    # Taking it home.

    def _show_script(self, _: object) -> None:
        self._shows_script = True

    def _take_home(self, suffix: object) -> None:
        suffix = one_of("The suffix", suffix, take_home.MAKERS)
        self.keep()
        name = f"{'model' if suffix == '.rbm' else 'run'}{suffix}"
        self.exports.start(name, self, take_home.MAKERS[suffix])
