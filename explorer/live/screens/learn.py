"""The run behind a lesson. The page holds the lesson's words, and says which step to show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from explorer.errors import UserError
from explorer.live.frames import parts, run_plots
from explorer.live.frames.parts import Frame
from explorer.live.frames.run_plots import NETWORK, PARTS, RUN_PLOTS, RunView
from explorer.live.frames.wording import warning
from explorer.live.history.plan import Plan
from explorer.live.history.services import Services
from explorer.live.history.timeline import TimelineState
from explorer.live.links import Link, query
from explorer.live.protocol import Handlers, one_of, point
from explorer.live.screens import explore
from explorer.live.screens.components.playback import setting_values
from explorer.live.screens.components.uploads import Uploads
from explorer.live.screens.explore import ExploreScreen
from explorer.pictures.bank import BANK
from explorer.pictures.detail import DETAIL
from explorer.pictures.network import PIXELS, Pixels, SumOfParts
from explorer.pictures.picture import Design, Picture
from explorer.pictures.toy_grid import TARGET_CURVE, TargetCurve
from explorer.runs.families import SLIDERS, family_of
from explorer.runs.families.family import Family, Prompt

PLAIN_PARTS = "plain-parts"  # the one picture of a second run, which has no regulariser
MOST_PICTURES, RANKED_ITEMS = 2, 20
BUTTONS = {"example": "Another example", "restart": "Restart"}


class LessonPicture(NamedTuple):
    """A picture that a lesson's step can show: its design, and the function that makes it."""

    design: Design
    picture: Callable[[RunView], Picture]
    heading: str = ""  # in place of the picture's own, where that needs words from later steps
    needs_images: bool = False


def _pixels(view: RunView) -> Pixels:
    """Return the picture of the present example's pixels and their values."""
    source = view.snapshot.source
    image = source.examples[view.last_example].reshape(source.dataset.image_shape or ())
    return Pixels(image, source.are_brightnesses)


def _targets(view: RunView) -> TargetCurve:
    """Return the curve from ranks to targets, at the run's target activity or else at 0.5."""
    mu = family_of(view.recipe).target_activity(view.recipe)
    return TargetCurve(mu or 0.5, RANKED_ITEMS)


PICTURES = {
    "pixels": LessonPicture(PIXELS, _pixels, needs_images=True),
    "filters": LessonPicture(BANK, run_plots.filters),
    "unit": LessonPicture(DETAIL, run_plots.detail, "<b>The chosen unit</b>"),
    NETWORK: LessonPicture(BANK, run_plots.network, needs_images=True),
    PARTS: LessonPicture(BANK, run_plots.sum_of_parts, needs_images=True),
    PLAIN_PARTS: LessonPicture(
        BANK,
        lambda view: replace(run_plots.sum_of_parts(view), title="A plain model's parts"),
        needs_images=True,
    ),
    "raster": LessonPicture(
        RUN_PLOTS["raster"].design,
        lambda view: replace(run_plots.raster(view), chosen_unit=None, chosen_example=None),
        "<b>Responses</b> <small>A row is a unit, a column an example, and dark is active.</small>",
    ),
    "targets": LessonPicture(TARGET_CURVE, _targets, "<b>From ranks to targets</b>"),
    **{
        name: LessonPicture(RUN_PLOTS[name].design, RUN_PLOTS[name].picture)
        for name in ("lifetime", "population", "curves")
    },
}


def controls_of(family: Family[Any]) -> list[str]:
    """Return the names of the controls that a step can show for a family."""
    return [*family.recipe.sliders(), *family.menus, *BUTTONS]


@dataclass(frozen=True)
class Choices(explore.Choices):
    """Explore's choices, with the lesson's present step and what that step shows."""

    step: str = ""  # the id of the lesson's step
    run: str = ""  # the step's settings, as a link's query
    began_as: str = ""  # Explore's link to the run, before the visitor steered it
    pictures: Annotated[tuple[Annotated[str, PICTURES], ...], range(MOST_PICTURES + 1)] = ()
    controls: Annotated[tuple[str, ...], range(20)] = ()
    window: Annotated[tuple[float, ...], (2,)] = Pixels.centre
    plain_off: Annotated[tuple[int, ...], range(100)] = ()  # the second run's parts that are off


class LearnScreen(ExploreScreen):
    """A cut-down Explore screen, whose run, pictures and controls are set by a lesson's step."""

    name = "learn"
    hideable, enlargeable, drawers = (), (), ()
    choices: Choices

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self.choices = Choices()
        self.timeline.pause()  # until the page names a step

    @classmethod
    def may_have_prompts(cls) -> bool:
        return False

    @property
    def prompts(self) -> Sequence[Prompt]:
        return ()

    def follow(self, link: Link) -> None:
        """Ignore the link: a lesson's address names only its step, which the page then sends."""

    def link_values(self) -> dict[str, Any]:
        """Return no values, since a lesson's address holds no settings."""
        return {}

    def handlers(self) -> Handlers:
        inspector = self.inspector
        return self.playback.handlers((*SLIDERS, *explore.MENUS), self._set) | {
            "lesson": self._show_step,
            "restart": lambda _: self._restart(self.recipe, plays=True),
            "example": lambda _: self._show_next_example(),
            "pixels": lambda place: self.choose(
                window=tuple(min(max(x, 0.0), 1.0) for x in point(place))
            ),
            "filters": lambda place: inspector.tap(inspector.views[0], place),
            NETWORK: lambda place: inspector.tap(NETWORK, place),
            PARTS: lambda place: inspector.tap(PARTS, place),
            PLAIN_PARTS: self._tap_plain_parts,
        }

    def controls(self, drawer: str) -> Frame:
        """Return the parts that show the step's controls and pictures, and its link to Explore."""
        chosen, family = self.choices, family_of(self.recipe)
        view = {"view": chosen.pictures[0]} if chosen.pictures[:1] in ((NETWORK,), (PARTS,)) else {}
        return setting_values(self.recipe, [*family.recipe.sliders(), *family.menus]) | {
            "pictures.holder": {"shows": list(chosen.pictures)},
            "controls.holder": {"shows": [f"{family.name} {name}" for name in chosen.controls]},
            "explore-link": {"query": query(super().link_values() | view)},
        }

    def pictures(self, everything: bool) -> Frame:
        """Return the parts for the step's pictures, the training step and any warning."""
        timeline, frame = self.timeline, self.playback.progress(self.recipe)
        frame["progress"] = parts.html(f"Training step <b>{timeline.step:,}</b>")
        frame["lesson"] = {"value": self.choices.step, "is_drawn": bool(timeline.checkpoint)}
        for name in self.choices.pictures if timeline.checkpoint else ():
            frame |= parts.picture(name, self.picture(name))
            if heading := PICTURES[name].heading:
                frame[f"{name}.title"] = parts.html(heading)
        if timeline.checkpoint and everything:
            frame["status"] = parts.html(warning(timeline.snapshots[0], self.recipe))
        return frame

    def minimal_frame(self) -> Frame:
        """Return the step's pictures and the progress, without the warning."""
        return self.pictures(everything=False)

    def picture(self, name: str) -> Picture:
        """Return the picture that `name` has in PICTURES, of the run as it is now."""
        usual = self.inspector.views[0]
        view = replace(self.inspector.view(), filters_as=usual, fits_of=lambda unit: {})
        if name == PLAIN_PARTS:
            view = replace(view, snapshot=self.timeline.snapshots[-1], off=self.choices.plain_off)
        picture = PICTURES[name].picture(view)
        if isinstance(picture, Pixels):
            return replace(picture, centre=(self.choices.window[0], self.choices.window[1]))
        return picture

    def exports(self) -> dict[str, Picture]:
        """Return no pictures, since a lesson has no Export drawer."""
        return {}

    def can_show(self, place: TimelineState) -> bool:
        """Return whether `place` has the runs and the built-in data that the step needs."""
        plan = place.plan
        is_simple = plan.data.is_built_in and not (plan.upper_sizes or self.choices.futures)
        return is_simple and len(plan.runs) == self._run_count and self._suits(plan)

    @property
    def _run_count(self) -> int:
        """The number of runs that the step needs: two if it shows a plain model, or else one."""
        return 1 + (PLAIN_PARTS in self.choices.pictures)

    def _suits(self, plan: Plan) -> bool:
        """Return whether the step's pictures can be drawn from the plan's data."""
        needs_images = any(PICTURES[name].needs_images for name in self.choices.pictures)
        return plan.data.facts.are_images or not needs_images

    def _show_step(self, step: object) -> None:
        """Show a lesson's step, and start its run unless the present run can go on.

        `step` lists the step's id, its run as a query, the names of the pictures and controls that
        it shows, and whether it keeps the last run. It raises a UserError if `step` is malformed,
        or if its pictures do not suit its data.
        """
        match step:
            case [str(id), str(run), list(shown), bool(goes_on)] if len(id + run) < 5000:
                names = [str(name)[:50] for name in shown[:20]]
            case _:
                raise UserError("The page named no step of a lesson. Reload it.")
        if id == self.choices.step and run == self.choices.run:
            return
        is_unsteered = query(super().link_values()) == self.choices.began_as
        is_kept = bool(self.choices.step) and run == self.choices.run and (goes_on or is_unsteered)
        pictures = tuple(name for name in names if name in PICTURES)[:MOST_PICTURES]
        self.choose(step=id, run=run, pictures=pictures, plain_off=())
        self.inspector.switch_all_on()
        if is_kept and len(self.timeline.recipes) == self._run_count:
            self.timeline.play()
        else:
            super().follow(Link.parsed(run))
            self.choose(began_as=query(super().link_values()))
        offered = controls_of(family_of(self.recipe))
        controls = (one_of("A control", name, offered) for name in names if name not in PICTURES)
        self.choose(controls=tuple(controls))
        if not self._suits(self.timeline.plan):
            raise UserError("This step's pictures need images as their data.")

    def _start(self, plan: Plan, plays: bool = True) -> None:
        """Start a run on `plan`, beside a run with no regulariser if the step shows one."""
        if self._run_count > 1:
            recipe = plan.runs[0].first
            plan = Plan.of(plan.data, [recipe, recipe.replace(**family_of(recipe).plain)])
            self.choose(mode="restarts")  # two runs in lockstep cannot be steered
        super()._start(plan, plays)

    def _set(self, changes: dict[str, Any]) -> None:
        """Go to the end of the run, and apply the changed settings there."""
        self.timeline.go_to(self.timeline.end)  # a lesson keeps no other futures
        super()._set(changes)

    def _show_next_example(self) -> None:
        """Show the next example, with all the parts of both models switched on."""
        self.inspector.show_next_example()
        self.choose(plain_off=())

    def _tap_plain_parts(self, place: object) -> None:
        """Act on a click in the plain model's parts: switch a part, or show the next example."""
        picture = self.picture(PLAIN_PARTS) if PLAIN_PARTS in self.choices.pictures else None
        if isinstance(picture, SumOfParts):
            if picture.is_on_example(*point(place)):
                self._show_next_example()
            elif (unit := picture.tapped(*point(place))) is not None:
                self.choose(plain_off=tuple(sorted({unit} ^ set(self.choices.plain_off)))[:99])
