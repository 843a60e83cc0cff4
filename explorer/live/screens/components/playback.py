"""A timeline's controls: play, pause, step, restart, seek, and the settings that steer it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape
from typing import Any

from explorer.errors import UserError
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.history.plan import Plan
from explorer.live.history.services import Services
from explorer.live.history.timeline import Pace, Timeline
from explorer.live.protocol import Handlers, one_of, whole_number
from explorer.live.references import DatasetRef
from explorer.pictures.curves import change_marks
from explorer.runs.families import ANY_SETTINGS
from explorer.runs.recipe import BaseRecipe

FAR_BEHIND = 300  # steps. A longer replay gets a progress bar.


class Playback:
    """The component that owns a screen's timeline, and gives its commands and progress line."""

    def __init__(
        self,
        services: Services,
        plan: Plan,
        pace: Callable[[], Pace],
        resting: str = "finished",
        position: Callable[[int], str] = "step {:,}".format,
    ) -> None:
        """Make a timeline on `plan`.

        `resting` is what the progress line says while the run rests, and `position` puts a step
        into words.
        """
        self._host, self._resting, self._position = services.host, resting, position
        self.timeline = Timeline(services, plan, pace)

    @property
    def data(self) -> DatasetRef:
        """The data that the run learns from."""
        return self.timeline.plan.data

    @property
    def position(self) -> str:
        """The present step in words, such as "step 1,200"."""
        return self._position(self.timeline.step)

    def check(self, data: DatasetRef, recipes: Iterable[BaseRecipe]) -> None:
        """Raise a UserError if any recipe, on this data, exceeds the host's limits."""
        for recipe in recipes:
            self._host.limits.check(data.n_features, recipe)

    def start(self, plan: Plan, plays: bool = True) -> None:
        """Start the timeline again on `plan`, after checking the host's limits.

        Without `plays`, a paused timeline stays paused.
        """
        self.check(plan.data, (run.first for run in plan.runs))
        self.timeline.start(plan)
        if plays:
            self.timeline.play()

    def restart(self, recipes: Sequence[BaseRecipe] = (), plays: bool = False) -> None:
        """Start again on the same data, with `recipes` or else with the present recipes."""
        recipes, sizes = recipes or self.timeline.recipes, self.timeline.plan.upper_sizes
        self.start(Plan.of(self.data, recipes, upper_sizes=sizes), plays)

    def steer(self, recipe: BaseRecipe) -> None:
        """Go on from the present step with `recipe`, after checking the host's limits."""
        self.check(self.data, [recipe])
        self.timeline.steer([recipe])

    def seek(self, step: int) -> None:
        """Pause the run, and go to `step`."""
        self.timeline.pause()
        self.timeline.go_to(step)

    def handlers(self, settings: Sequence[str], set: Callable[[dict[str, Any]], None]) -> Handlers:
        """Return the handlers for play, pause, step, restart, seek and each of `settings`.

        `settings` names the settings that the page has controls for. `set` is called with their new
        values, once those have been checked.
        """
        timeline = self.timeline

        def set_several(values: object) -> None:
            """Check a dict of settings from the browser, and pass it to `set`."""
            if not isinstance(values, dict):
                raise UserError("Settings are names with values.")
            names = [one_of("A setting", name, settings) for name in values]
            set({name: ANY_SETTINGS[name].checked(values[name], on_page=True) for name in names})

        def set_one(name: str, value: object) -> None:
            set_several({name: value})

        return {
            "play": lambda _: timeline.play(),
            "pause": lambda _: timeline.pause(),
            "step": lambda n: self.seek(timeline.step + whole_number("count", n or 1, 1, 1000)),
            "restart": lambda _: self.restart(),
            "seek": lambda step: self.seek(
                whole_number("The step", step, timeline.plan.first_step, timeline.end)
            ),
            "settings": set_several,
            **{name: partial(set_one, name) for name in settings},
        }

    def progress(self, recipe: BaseRecipe) -> Frame:
        """Return the parts for the Play button, the progress line and the facts that tests read.

        `recipe` is the one that the controls show.
        """
        timeline, plan = self.timeline, self.timeline.plan
        action = "pause" if timeline.is_playing else "play"
        return {
            "play": {"label": action.capitalize(), "sends": action},
            "progress": parts.html(f"<b>{self.position}</b> · {self._state()}"),
            "facts": {  # for tests and benchmarks
                "step": timeline.checkpoint.step if timeline.checkpoint else -1,
                "steered_at": plan.last_change(timeline.step),
                "status": timeline.status,
                **{name: getattr(recipe, name) for name in recipe.sliders()},
            },
        }

    def scrubber(self, everything: bool) -> Frame:
        """Return the parts for the timeline slider and, with `everything`, its change marks."""
        timeline, first = self.timeline, self.timeline.plan.first_step
        frame: Frame = {"seek": {"value": timeline.step, "least": first, "most": timeline.end}}
        if everything:
            marks = change_marks(timeline.plan.changes, (timeline.end - first) / 30)
            frame["seek.marks"] = {"marks": marks}
        return frame

    def _state(self) -> str:
        """Return HTML that says what the run is doing, such as its speed or a replay's progress."""
        timeline, backend = self.timeline, self._host.backend
        reached = timeline.checkpoint.step if timeline.checkpoint else 0
        match timeline.status:
            case "training":
                name = f'<span title="{escape(backend.reason)}">{backend.name}</span>'
                return f"{name}, {timeline.speed:,.0f} steps/s"
            case "catching up" if timeline.step - reached > FAR_BEHIND:
                return f'replaying <progress value="{reached}" max="{timeline.step}"></progress>'
            case "catching up":
                return "getting there…"
            case "preparing":
                return "preparing the data…"
            case status:
                return self._resting if status == "resting" else status


def setting_values(recipe: BaseRecipe, names: Iterable[str]) -> Frame:
    """Return the parts that set the named controls to the recipe's values."""
    return {name: parts.value(getattr(recipe, name)) for name in names}


def family_controls(recipe: BaseRecipe, names: Iterable[str]) -> Frame:
    """Return the parts that show the recipe's family's controls, and its values among `names`."""
    family: Frame = {
        "family": parts.value(recipe.family),
        "family.holder": {"shows": recipe.family},
    }
    return family | setting_values(recipe, (name for name in names if name in recipe.settings()))
