"""A page with a timeline: play, pause, step, restart, seek, and settings that steer."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from html import escape
from typing import Any, ClassVar

from explorer.engine.devices import select_backend
from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of, whole_number
from explorer.live.frames import parts
from explorer.live.frames.curves import change_marks
from explorer.live.frames.parts import Frame
from explorer.live.plan import Plan
from explorer.live.screens.screen import Screen, soonest
from explorer.live.snapshot import Snapshot
from explorer.live.sources import Data
from explorer.live.timeline import Pace, Timeline
from explorer.runs.recipe import SETTINGS, Recipe

SLIDERS = ("mu", "phi", "lam")
QUICK_STEP = 0.006  # seconds
_STATES = {"preparing": "preparing the data…", "catching up": "getting there…"}


class TrainingScreen(Screen):
    trains = True
    steering: ClassVar[Collection[str]] = (*SLIDERS, "topography", "upload.piece")
    settings: ClassVar[Sequence[str]]  # those that the page has controls for
    resting: ClassVar[str] = "finished"

    timeline: Timeline
    _fallback: Timeline | None = None  # to go back to, if the new one's data cannot be prepared
    _plays_after_export = False

    # For each page to fill in.

    def pace(self) -> Pace:
        raise NotImplementedError

    def set(self, changes: dict[str, Any]) -> None:
        """Take new values of `settings`."""
        raise NotImplementedError

    def draw(self, snapshots: Sequence[Snapshot], everything: bool) -> Frame:
        raise NotImplementedError

    # For the pages to use.

    @property
    def data(self) -> Data:
        return self.timeline.plan.data

    @property
    def recipe(self) -> Recipe:
        """The one that the controls show."""
        return self.timeline.recipes[0]

    @property
    def snapshots(self) -> Sequence[Snapshot]:
        return self.timeline.moment.snapshots if self.timeline.moment else ()

    def check(self, data: Data, recipes: Iterable[Recipe]) -> None:
        for recipe in recipes:
            self.services.site.limits.check(data.n_features, recipe)

    def start(self, plan: Plan, plays: bool = True) -> None:
        """Begin again. Without `plays`, a pause goes on."""
        self.check(plan.data, plan.legs[0].recipes)
        before: Timeline | None = getattr(self, "timeline", None)
        if before:
            self._clear_problem()
            self._fallback = before if before.moment else self._fallback
        self.timeline = Timeline(self.services, plan, self.pace())
        self.redraws += 1
        if plays:
            self.play()
        elif before and before.is_paused:
            self.timeline.pause()

    def restart(self, recipes: Sequence[Recipe] = (), plays: bool = False) -> None:
        recipes, sizes = recipes or self.timeline.recipes, self.timeline.plan.upper_sizes
        self.start(Plan.of(self.data, recipes, upper_sizes=sizes), plays)

    def steer(self, recipe: Recipe) -> None:
        self.check(self.data, [recipe])
        self._clear_problem()
        self.timeline.steer([recipe])

    def play(self) -> None:
        if self.drawer == "Export":
            self.set_drawer("")
        self._clear_problem()
        self.timeline.play()

    def step(self, count: int = 1) -> None:
        self.seek(self.timeline.step + count)

    def seek(self, step: int) -> None:
        self._clear_problem()
        self._plays_after_export = False
        self.timeline.pause()
        self.timeline.go_to(step)

    def position(self) -> str:
        return f"step {self.timeline.step:,}"

    # As a screen.

    def handlers(self) -> Handlers:
        return super().handlers() | {
            "play": lambda _: self.play(),
            "pause": lambda _: self.timeline.pause(),
            "step": lambda count: self.step(whole_number("count", count or 1, 1, 1000)),
            "restart": lambda _: self.restart(),
            "seek": self._seek,
            "settings": self._set_several,
            **{name: partial(self._set_one, name) for name in self.settings},
        }

    def controls(self) -> Frame:
        recipe = self.recipe
        return super().controls() | {n: parts.value(getattr(recipe, n)) for n in self.settings}

    def pictures(self, everything: bool) -> Frame:
        timeline, plan, frame = self.timeline, self.timeline.plan, self.progress()
        if everything:
            marks = change_marks(plan.changes, (timeline.end - plan.first_step) / 30)
            frame["seek.marks"] = {"marks": marks}
        return frame | (self.draw(self.snapshots, everything) if timeline.moment else {})

    def progress(self) -> Frame:
        timeline, plan = self.timeline, self.timeline.plan
        leg, action = plan.leg_at(timeline.step), "pause" if timeline.is_playing else "play"
        return {
            "play": {"label": action.capitalize(), "sends": action},
            "progress": parts.html(f"<b>{self.position()}</b> · {self._state()}"),
            "seek": {"value": timeline.step, "least": plan.first_step, "most": timeline.end},
            "facts": {  # for tests and benchmarks
                "step": timeline.moment.step if timeline.moment else -1,
                "steered_at": leg.start,
                "status": timeline.status,
                **{name: getattr(self.recipe, name) for name in SLIDERS},
            },
        }

    def export_note(self) -> str:
        return f"The run is paused, so that everything here is of {self.position()}."

    def set_drawer(self, name: str) -> None:
        """The run waits while Export is open, so that all that is exported is of one step."""
        was_exporting = self.drawer == "Export"
        super().set_drawer(name)
        if name == "Export":
            self._plays_after_export = self.timeline.is_playing
            self.timeline.pause()
        elif was_exporting and self._plays_after_export:
            self.timeline.play()

    def due_at(self) -> float | None:
        return soonest(super().due_at(), self.timeline.due_at())

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        super().work(seconds, is_crowded)
        if self.timeline.is_due:
            self._advance(seconds, is_crowded)

    def settle(self) -> Sequence[Snapshot]:
        """The snapshots of exactly the present step, however long that takes."""
        while not self.timeline.is_caught_up:
            self._advance(0.1, is_crowded=False)
        return self.snapshots

    def keep(self) -> None:
        self.timeline.keep()

    def leave(self) -> None:
        super().leave()
        self.timeline.release()
        self._fallback = None

    def stop(self, message: str) -> None:
        super().stop(message)
        self.timeline.stop(message)

    @property
    def is_moving(self) -> bool:
        return self.timeline.is_playing

    @property
    def has_learnt(self) -> bool:
        return self.timeline.step > 0

    @property
    def is_quick_to_advance(self) -> bool:
        return self.timeline.step_seconds < QUICK_STEP and self.timeline.is_due

    @property
    def awaits_effect(self) -> bool:
        timeline = self.timeline
        return not timeline.is_caught_up or timeline.plan.legs[-1].start == timeline.step

    def _advance(self, seconds: float, is_crowded: bool) -> None:
        timeline, before = self.timeline, self.timeline.moment
        recipes, problem = timeline.recipes, timeline.problem
        try:
            timeline.work(seconds, is_crowded)
        except UserError as error:  # the data cannot be scaled like that
            timeline.stop(str(error))
            self.timeline, self._fallback = self._fallback or timeline, None
            raise
        if timeline.moment is not before:
            self._fallback = None
            self.advances += 1
        self.changes += timeline.recipes is not recipes  # it has played through a change
        if timeline.problem != problem:
            self.tell(timeline.problem)

    def _clear_problem(self) -> None:
        if self.timeline.problem and self.notice == self.timeline.problem:
            self.tell("")

    def _set_one(self, name: str, value: object) -> None:
        self._set_several({name: value})

    def _set_several(self, values: object) -> None:
        if not isinstance(values, dict):
            raise UserError("Settings are names with values.")
        names = [one_of("A setting", name, self.settings) for name in values]
        self.set({name: SETTINGS[name].checked(values[name], on_page=True) for name in names})

    def _seek(self, step: object) -> None:
        timeline = self.timeline
        self.seek(whole_number("The step", step, timeline.plan.first_step, timeline.end))

    def _state(self) -> str:
        status = self.timeline.status
        if status != "training":
            return self.resting if status == "resting" else _STATES.get(status, status)
        backend = select_backend(self.services.site.device)
        name = f'<span title="{escape(backend.reason)}">{backend.name}</span>'
        return f"{name}, {self.timeline.speed:,.0f} steps/s"
