"""The Explore page: one run, its sliders, its past and the visitor's own data."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from typing import Annotated, Any, ClassVar

from explorer.data.preprocessing import AUTO, propose
from explorer.errors import UserError
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.frames.run_plots import RUN_PLOTS
from explorer.live.history.plan import Plan
from explorer.live.history.services import Services
from explorer.live.history.timeline import Pace, TimelineState
from explorer.live.links import Link, family_values, query, recipe_values
from explorer.live.presets import (
    BUILT_IN,
    CUSTOM,
    DIGITS,
    PRESETS,
    SUBJECTS,
    in_family,
    live_recipe,
    portable,
)
from explorer.live.protocol import Handlers, one_of
from explorer.live.references import DatasetRef, DroppedModel
from explorer.live.screens.components.inspector import Inspection, Inspector
from explorer.live.screens.components.playback import Playback, family_controls
from explorer.live.screens.components.script import replay_script
from explorer.live.screens.components.uploads import Uploads
from explorer.live.screens.screen import Screen
from explorer.pictures.picture import Picture
from explorer.runs.defaults import CHOSEN_FROM_DATA
from explorer.runs.families import (
    ANY_SETTINGS,
    DEFAULT_FAMILY,
    FAMILIES,
    FAMILY,
    SLIDERS,
    family_of,
)
from explorer.runs.families.family import Family, Prompt
from explorer.runs.recipe import BaseRecipe, SettingError
from explorer.runs.unit_range import check_suits

MODES = ("continues", "restarts")
MENUS = dict.fromkeys(name for family in FAMILIES.values() for name in family.menus)
COMPARED_AFTER = 300  # steps, by which the histograms have settled
MOST_FUTURES, MOST_LINKED_STEPS = 20, 100_000


@dataclass(frozen=True)
class Choices:
    """What the visitor has chosen on the Explore page, apart from the run itself."""

    mode: Annotated[str, MODES] = MODES[0]
    futures: Annotated[
        tuple[TimelineState, ...], range(MOST_FUTURES + 1)
    ] = ()  # that branches replaced
    inspection: Inspection = field(default_factory=Inspection)
    shares_examples: bool = False  # the page to take home may show the visitor's own


def _meanings(recipe: BaseRecipe) -> str:
    """Return HTML that explains each of the recipe's settings that has no slider."""
    return "".join(
        f"<b>{each.label}.</b> {each.help}{'' if each.live else ' Restarts the run.'}<br>"
        for name, each in recipe.settings().items()
        if not each.slider
    )


def introduction(family: Family[Any], data: DatasetRef) -> str:
    """Return the HTML of the sentence that tells a stranger what the page shows."""
    subject = SUBJECTS.get(data.id) or escape(f"the examples of {data.name}")
    return f"{family.full_name} is learning, right now, to describe {subject} by their parts."


class ExploreScreen(Screen[Choices]):
    """The screen on which one run trains live, and the visitor steers and rewinds it."""

    name = "explore"
    hideable = ("preset", "family", "data", *MENUS, *SLIDERS, "more", "play", "timeline")
    enlargeable = tuple(RUN_PLOTS)
    drawers: ClassVar[Sequence[str]] = ("Your data", "Share", "Export", "More settings")
    dragged = (*SLIDERS, "topography")
    families = tuple(FAMILIES)
    playback: Playback

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self.choices, self._shows_script = Choices(), False
        plan, pace = Plan.of(DIGITS, [self._usual(DIGITS)]), partial(Pace, services.host.budget)
        self.playback = Playback(services, plan, pace, "resting until a slider moves")
        self.timeline = self.playback.timeline
        self.inspector = Inspector(
            self.timeline,
            services.host.files,
            lambda: self.choices.inspection,
            lambda inspection: self.choose(inspection=inspection),
            lambda: self.aspects,
            lambda: self.is_narrow,
        )

    @property
    def recipe(self) -> BaseRecipe:
        """The run's settings at the present step."""
        return self.timeline.recipes[0]

    @property
    def prompts(self) -> Sequence[Prompt]:
        """The prompts of the run's model family, each of which also selects that family."""
        family = family_of(self.recipe)
        return [each.with_controls(family_values(family.name)) for each in family.prompts]

    @classmethod
    def may_have_prompts(cls) -> bool:
        return True

    def follow(self, link: Link) -> None:
        """Start a new run with the link's data, settings and view.

        If the link names a step, the run goes to that step and pauses.
        """
        data = self.uploads.linked(link) or BUILT_IN[link.choice("data", BUILT_IN, DIGITS.id)]
        self.choose(mode=link.choice("change", MODES, MODES[0]))
        usual = self._usual(data, family=link.choice("family", FAMILIES, DEFAULT_FAMILY))
        usual = self._with_linked_scaling(usual, data, link)
        self._start(Plan.of(data, [link.recipe(usual, check=partial(self._check, data))]))
        self.inspector.show_view(link.choice("view", self.inspector.views, self.inspector.views[0]))
        if (step := link.count("step", MOST_LINKED_STEPS)) is not None:
            self.playback.seek(step)

    def link_values(self) -> dict[str, Any]:
        """Return the data, the sliders, the seed and any unusual choices, as query values."""
        data, mode = self.playback.data, self.choices.mode
        family = self.recipe.family
        values = family_values(family)
        values |= recipe_values(self.recipe, self._usual(data, family=family), (*SLIDERS, "seed"))
        if self.inspector.shown_view != self.inspector.views[0]:
            values["view"] = self.inspector.shown_view
        return data.link_values | values | ({} if mode == MODES[0] else {"change": mode})

    def handlers(self) -> Handlers:
        return {
            **self.playback.handlers(tuple(ANY_SETTINGS), self._set),
            **self.inspector.handlers(),
            "restart": lambda _: self._restart(self.recipe),
            "family": self._use_family,
            "preset": self._use_preset,
            "data": lambda id: self._train_on(self.uploads.chosen(id, BUILT_IN)),
            "change": lambda mode: self.choose(mode=one_of("A change", mode, MODES)),
            "other-future": self._swap_future,
            "script": self._show_script,
            "own-examples": lambda is_ticked: self.choose(shares_examples=is_ticked is True),
        }

    def controls(self, drawer: str) -> Frame:
        """Return the parts that set the widgets, and the open drawer's help text or script."""
        data, choices = self.playback.data, self.choices
        spread = getattr(self.recipe, "topography", None)
        frame = family_controls(self.recipe, ANY_SETTINGS) | self.inspector.controls()
        frame |= {
            "introduction": parts.html(introduction(family_of(self.recipe), data)),
            "preset": parts.value(self._preset()),
            "data": parts.value(data.id, self.uploads.choices(list(BUILT_IN), data)),
            "change": parts.value(choices.mode),
            "topography.slider": parts.visible(
                spread is not None and (data.facts.are_patches or spread)
            ),
            "other-future": parts.visible(choices.futures),
            "script.row": parts.visible(self._shows_script),
            "own-examples": parts.value(choices.shares_examples)
            | parts.visible(not data.is_built_in),
        }
        if drawer == "More settings":
            frame["meanings"] = parts.html(_meanings(self.recipe))
        if drawer == "Export" and self.timeline.checkpoint:
            frame["script.text"] = parts.value(self.script())
        return frame

    def pictures(self, everything: bool) -> Frame:
        """Return the parts for the run's progress, its timeline slider and its plots."""
        frame = self.playback.progress(self.recipe) | self.playback.scrubber(everything)
        return frame | self.inspector.frame(everything)

    def minimal_frame(self) -> Frame:
        """Return the parts for only the progress, the timeline slider and the raster's image."""
        frame = self.playback.progress(self.recipe) | self.playback.scrubber(False)
        return frame | self.inspector.minimal_frame()

    def plots(self, names: Sequence[str]) -> Frame:
        """Return the parts of the named plots, with any problem of the run as their titles."""
        frame = self.inspector.plots(names) if self.timeline.checkpoint else {}
        if problem := self.timeline.problem:  # these plots have no notice bar to show it in
            warning = parts.html(f'<p class="warning">{escape(problem)}</p>')
            frame |= {f"{name}.title": warning for name in names}
        return frame

    def printed(self, name: str) -> Picture:
        """Return one plot as Export would draw it, at exactly the present step."""
        self.timeline.settle()
        return self.inspector.printed(name)

    def exports(self) -> dict[str, Picture]:
        return self.inspector.exports()

    def keep_for_comparison(self) -> bool:
        """Pin the run's histograms if they have settled, and return whether they were pinned."""
        timeline = self.timeline
        is_ready = timeline.step >= COMPARED_AFTER or timeline.status == "resting"
        if is_ready := is_ready and timeline.is_caught_up:
            self.inspector.keep_outline()
        return is_ready

    def can_show(self, place: TimelineState) -> bool:
        """Return whether this page could have made `place` and each of the replaced futures."""
        return all(map(super().can_show, (place, *self.choices.futures)))

    def replaced(self, before: Choices, is_by_link: bool) -> str | None:
        """Return the empty text if two futures were only swapped, and otherwise None.

        A swap needs no line, since both futures are still there.
        """
        is_swapped = before.futures and before.futures[0].plan == self.timeline.plan
        return (
            "" if is_swapped and before.futures != self.choices.futures and not is_by_link else None
        )

    def without_branches(self, choices: Choices) -> Choices:
        """Return the choices without the futures that branches replaced."""
        return replace(choices, futures=())

    def script(self) -> str:
        """Return a Python script that replays the run up to the present step."""
        timeline, is_on_one_thread = self.timeline, self.services.host.is_on_one_thread
        dataset = (timeline.snapshots or timeline.settle())[0].source.dataset
        return replay_script(timeline.plan, timeline.step, dataset, is_on_one_thread)

    # Settings and data.

    def _usual(self, data: DatasetRef, **settings: Any) -> BaseRecipe:
        """Return the usual recipe for `data`, with `settings`, cut down to the host's limits."""
        return self.services.host.limits.fitted(data.n_features, live_recipe(data, **settings))

    def _with_linked_scaling(self, usual: BaseRecipe, data: DatasetRef, link: Link) -> BaseRecipe:
        """Return `usual` with the link's visible units and scaling.

        If the link gives only one of the two, the other is chosen to suit. A refused pair is added
        to the link's problems.
        """
        if given := link.settings(usual, CHOSEN_FROM_DATA):
            chosen = family_of(usual).known(propose(data.facts, **given))
            try:
                return self._usual(data, family=usual.family, **chosen)
            except SettingError as error:
                link.problems.append(f"{query(given)} was refused. {error}")
        return usual

    def _check(self, data: DatasetRef, recipe: BaseRecipe) -> None:
        """Raise a UserError if the recipe does not suit the data, or exceeds the host's limits."""
        check_suits(recipe, data.facts)
        self.playback.check(data, [recipe])

    def _start(self, plan: Plan, plays: bool = True) -> None:
        """Start a new run on `plan`, and drop the replaced futures and any pin of other data."""
        if plan.data.id != self.playback.data.id:
            self.inspector.unpin()  # ratios on other data are no measure for these
        self.playback.start(plan, plays)
        self.inspector.switch_all_on()
        self.choose(futures=())

    def _restart(self, recipe: BaseRecipe, plays: bool = False) -> None:
        """Restart the run with `recipe`, on the same data."""
        self._start(Plan.of(self.playback.data, [recipe]), plays)

    def _set(self, changes: dict[str, Any]) -> None:
        """Apply changed settings, by steering the run from this step or else by restarting it.

        The run restarts if a setting or the chosen mode requires it. Steering from an earlier step
        makes a branch, and the future that it replaces is kept in the choices.
        """
        timeline, recipe = self.timeline, self._suited(changes)
        if recipe == self.recipe:
            return
        if recipe.restarting(recipe.differences(self.recipe)) or self.choices.mode == "restarts":
            self._restart(recipe)
            return
        if timeline.step < timeline.end:
            self.choose(futures=(timeline.state, *self.choices.futures)[:MOST_FUTURES])
            self.inspector.outline_the_end()
            timeline.play()
        self.playback.steer(recipe)
        timeline.wake()

    def _suited(self, changes: dict[str, Any]) -> BaseRecipe:
        """Return the recipe with `changes`, and with units and a scaling that go together.

        A scaling that was automatic follows new units. A scaling that the visitor chose changes
        only if the units cannot take it, and so do the units, so that every pair can be reached.
        """
        recipe, facts = self.recipe, self.playback.data.facts
        recipe.check_names(changes)
        if not (given := {name: changes[name] for name in CHOSEN_FROM_DATA if name in changes}):
            return recipe.replace(**changes)
        automatic = recipe.replace(**changes | family_of(recipe).known(propose(facts, **given)))
        was_automatic = (
            recipe.scaling == propose(facts, getattr(recipe, "visible", AUTO))["scaling"]
        )
        if "scaling" in given or not was_automatic:
            with suppress(SettingError):
                check_suits(kept := recipe.replace(**changes), facts)
                return kept
        check_suits(automatic, facts)
        return automatic

    def _preset(self) -> str:
        """Return the name of the preset that the run's settings match, or CUSTOM if none does.

        A preset of this very data comes before one that suits any data.
        """
        recipe = self.recipe
        fitting = [
            name
            for name, preset in PRESETS.items()
            if preset.data in (None, self.playback.data.id)
            and all(getattr(recipe, n, None) == v for n, v in preset.whole.items())
        ]
        return max(fitting, key=lambda name: bool(PRESETS[name].data), default=CUSTOM)

    def _use_preset(self, name: object) -> None:
        """Start a new run with the named preset's settings, and with its data if it has any."""
        if name == CUSTOM:
            return
        preset = PRESETS[one_of("The preset", name, PRESETS)]
        if preset.data:
            data = BUILT_IN[preset.data]
            self._start(Plan.of(data, [self._usual(data, **preset.settings)]))
        else:
            settings = preset.whole
            self._restart(self._in_family(settings.pop("family")).replace(**settings), plays=True)

    def _in_family(self, family: str) -> BaseRecipe:
        """Return the run's recipe converted to a model family, cut down to the host's limits."""
        data = self.playback.data
        return self.services.host.limits.fitted(
            data.n_features, in_family(self.recipe, data, family)
        )

    def _use_family(self, name: object) -> None:
        """Restart the run as a model of the named family, unless it is one already."""
        if (family := FAMILY.checked(name)) != self.recipe.family:
            self._restart(self._in_family(family), plays=True)

    def _train_on(self, data: DatasetRef) -> None:
        """Start a new run on `data`, keeping the model family, the regularisers and the seed."""
        self._start(Plan.of(data, [self._usual(data, **portable(self.recipe))]))

    def use_upload(self, data: DatasetRef) -> None:
        self._train_on(data)

    def open_model(self, model: DroppedModel) -> str:
        """Start a paused run from a dropped model, and return a message for the visitor.

        If the present run has been waiting for this model, nothing changes and the text is empty.
        """
        if model.opened == self.timeline.plan.opened and not self.timeline.checkpoint:
            return ""  # the run has been waiting for it
        self._start(Plan.of(model.data, [model.recipe], model.opened))
        self.timeline.pause()
        return (
            f"Opened {model.opened.name} at step {model.opened.step:,}, on {model.data.name}. "
            f"{model.caution} Press Play to go on."
        )

    def _swap_future(self, _: object) -> None:
        """Swap the present run for the first of the replaced futures, paused at its end.

        That future is the one that a branch replaced last. The present run goes to the back of the
        list. It raises a UserError if no future has been replaced.
        """
        if not self.choices.futures:
            raise UserError("No future has been replaced. Go back in time and change a setting.")
        other, *rest = self.choices.futures
        self.inspector.outline_the_end()
        self.choose(futures=(*rest, self.timeline.state))
        self.timeline.restore(
            TimelineState(other.plan, other.end, other.end, other.end, is_paused=True)
        )

    def _show_script(self, _: object) -> None:
        """Reveal the replay script in the Export drawer."""
        self._shows_script = True
