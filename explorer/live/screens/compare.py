"""The Compare page: up to four runs in lockstep, with the same seed, step and axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar

from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.frames.run_plots import filter_bank, matches_of
from explorer.live.frames.wording import warning
from explorer.live.history.plan import Plan
from explorer.live.history.services import Services
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.timeline import Pace, TimelineState
from explorer.live.links import Link, family_values, recipe_values
from explorer.live.presets import (
    BUILT_IN,
    COMPARISONS,
    CUSTOM,
    DIGITS,
    in_family,
    live_recipe,
    portable,
)
from explorer.live.protocol import Handlers, one_of, whole_number
from explorer.live.references import DatasetRef
from explorer.live.screens.components.playback import Playback, family_controls
from explorer.live.screens.components.uploads import Uploads
from explorer.live.screens.screen import Screen
from explorer.pictures.bank import Room
from explorer.pictures.histogram import KINDS, Histogram, least_ratio, ratio_shares
from explorer.pictures.picture import Picture
from explorer.runs.families import FAMILIES, FAMILY, REGULARISERS, SLIDERS, family_of
from explorer.runs.families.rbm import Recipe
from explorer.runs.recipe import BaseRecipe

LETTERS = "abcd"
COUNTS = ("1", "2", "3", "4")
BUDGET = 4000
SMALL_ROOM, SMALL_ASPECT = Room(tiles=32, bar_features=8, columns=8), 1.8  # of a column's filters


@dataclass(frozen=True)
class Choices:
    """What the visitor has chosen on the Compare page, apart from the runs that are shown."""

    preset: Annotated[str, COMPARISONS] = "domains"
    edited: Annotated[int, range(len(LETTERS))] = 0
    unshown: Annotated[tuple[BaseRecipe, ...], range(len(LETTERS))] = ()  # they keep their edits


def titles(recipes: Sequence[BaseRecipe]) -> list[tuple[str, str]]:
    """Return two lines of title for each run: its number and method, and its settings.

    Runs that differ never read the same.
    """
    described = [family_of(recipe).method(recipe) for recipe in recipes]
    lines = []
    for number, (recipe, (method, names)) in enumerate(zip(recipes, described, strict=True), 1):
        alike = (other for other, each in zip(recipes, described, strict=True) if each[0] == method)
        shown = dict.fromkeys([*names, *(n for other in alike for n in recipe.differences(other))])
        settings = (f"{recipe.settings()[name].symbol} {getattr(recipe, name)}" for name in shown)
        family = family_of(recipe).title
        if len({each.family for each in recipes}) > 1 and family.lower() not in method.lower():
            method = f"{family}: {method}"
        lines.append(
            (f"{number}. {method}", ", ".join(each.removesuffix(".0") for each in settings))
        )
    return lines


class CompareScreen(Screen[Choices]):
    """The screen that trains up to four runs side by side."""

    name = "compare"
    hideable = ("preset", "edit", "play", "timeline")
    enlargeable = tuple(f"{x}.{plot}" for x in LETTERS for plot in ("filters", *KINDS))
    drawers = ("Share", "Export", "Edit")
    opens: ClassVar = {"edit": "Edit"}
    dragged = (*SLIDERS, "topography")
    playback: Playback

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self.choices, pace = Choices(), partial(Pace, min(BUDGET, services.host.budget))
        self.playback = Playback(services, Plan.of(DIGITS, self._usual(DIGITS, 0)), pace)
        self._timeline = self.playback.timeline

    def follow(self, link: Link) -> None:
        """Start new runs with the link's preset, data, seed and settings for each run."""
        self.choose(preset=link.choice("preset", COMPARISONS, "domains"))
        data = BUILT_IN[link.choice("data", BUILT_IN, DIGITS.id)]
        count, seed = int(link.choice("runs", COUNTS, 4)), link.recipe(Recipe(), ["seed"]).seed
        recipes = []
        for usual, letter in zip(self._usual(data, seed), LETTERS, strict=True):
            base = in_family(usual, data, link.choice(f"{letter}.family", FAMILIES, usual.family))
            recipes.append(link.recipe(base, REGULARISERS, f"{letter}."))
        self._start(data, recipes, count)

    def link_values(self) -> dict[str, Any]:
        """Return the shared choices, and each run's differences from the preset, for a link."""
        data, recipes, seed = self.playback.data, self._timeline.recipes, self._recipe.seed
        values = {
            "preset": self.choices.preset,
            "data": data.id,
            "runs": len(recipes),
            "seed": seed,
        }
        for recipe, usual, letter in zip(recipes, self._usual(data, seed), LETTERS, strict=False):
            values |= family_values(recipe.family, usual.family, f"{letter}.")
            values |= recipe_values(recipe, in_family(usual, data, recipe.family), (), f"{letter}.")
        return values

    def handlers(self) -> Handlers:
        return {
            **self.playback.handlers(REGULARISERS, self._set),
            "preset": self._use_preset,
            "data": lambda name: self._rebuild(BUILT_IN[one_of("The data", name, BUILT_IN)]),
            "runs": lambda n: self._rebuild(self.playback.data, int(one_of("The runs", n, COUNTS))),
            "edit": self._edit,
            "family": self._use_family,
        }

    def controls(self, drawer: str) -> Frame:
        """Return the parts that set the menus, the edited run's controls and each run's title."""
        data, recipes = self.playback.data, self._timeline.recipes
        is_edited = list(recipes) != self._usual(data, self._recipe.seed)[: len(recipes)]
        frame = family_controls(self._recipe, REGULARISERS) | {
            "preset": parts.value(CUSTOM if is_edited else self.choices.preset),
            "data": parts.value(data.id),
            "runs": parts.value(str(len(recipes))),
            "edit.title": parts.html(f"<b>Run {self.choices.edited + 1}</b>"),
            **{f"{x}.card": parts.visible(n < len(recipes)) for n, x in enumerate(LETTERS)},
        }
        for letter, (method, settings) in zip(LETTERS, titles(recipes), strict=False):
            frame[f"{letter}.title"] = parts.html(f"<b>{method}</b><br>{settings}")
        return frame

    def pictures(self, everything: bool) -> Frame:
        """Return the parts for the progress and for each run's histograms.

        With `everything`, each run's filters and its line of measures are added.
        """
        frame = self.playback.progress(self._recipe) | self.playback.scrubber(everything)
        snapshots, recipes = self._timeline.snapshots, self._timeline.recipes
        for name, histogram in self._histograms().items():
            frame |= parts.picture(name, histogram, has_heading=False)
        for letter, snapshot, recipe in zip(LETTERS * everything, snapshots, recipes, strict=False):
            filters = _filters(snapshot, self.aspects.get(f"{letter}.filters"))
            frame |= parts.picture(f"{letter}.filters", filters, has_heading=False)
            frame[f"{letter}.figures"] = parts.html(_figures(snapshot, recipe))
        return frame

    def _histograms(self) -> dict[str, Histogram]:
        """Return each run's histograms by their plots' names.

        Histograms of one kind share their axes.
        """
        least, histograms = self._least_ratio, {}
        for kind in KINDS:
            ratios = [getattr(each.activity, kind) for each in self._timeline.snapshots]
            top = max((ratio_shares(each, least).max() for each in ratios), default=0)
            for letter, each in zip(LETTERS, ratios, strict=False):
                histograms[f"{letter}.{kind}"] = Histogram(kind, {letter: each}, least, top)
        return histograms

    @property
    def _least_ratio(self) -> float:
        """The lower end of the ratio axis that all the histograms share."""
        return least_ratio(*(side for each in self._timeline.snapshots for side in each.code.shape))

    def exports(self) -> dict[str, Picture]:
        """Return one histogram of each kind that holds all the runs, and each run's filters."""
        names = (", ".join(filter(None, each)) for each in titles(self._timeline.recipes))
        runs = dict(zip(names, self._timeline.snapshots, strict=False))
        context, found = (
            f"{self.playback.data.name}, {self.playback.position}",
            dict[str, Picture](),
        )
        for kind in KINDS if runs else ():
            ratios = {name: getattr(each.activity, kind) for name, each in runs.items()}
            title = f"{kind.capitalize()} histograms"
            found[f"a.{kind}"] = Histogram(
                kind, ratios, self._least_ratio, is_compared=True, title=title, context=context
            )
        for number, (name, snapshot) in enumerate(runs.items()):
            found[f"{LETTERS[number]}.filters"] = replace(
                filter_bank(snapshot),
                title=f"Filters of run {number + 1}",
                context=f"{name}; {context}",
            )
        return found

    def can_show(self, place: TimelineState) -> bool:
        """Return whether `place` has unsteered runs of one layer, as many as the choices say."""
        plan, choices = place.plan, self.choices
        is_whole = choices.edited < len(plan.runs) == len(LETTERS) - len(choices.unshown)
        return is_whole and not (plan.upper_sizes or plan.opened or plan.changes)

    def can_enlarge(self, name: str) -> bool:
        """Return whether the named plot belongs to one of the runs that are shown."""
        return name[:1] in LETTERS[: len(self._timeline.recipes)]

    @property
    def _recipe(self) -> BaseRecipe:
        """The recipe of the run that is being edited, which the controls show."""
        return self._timeline.recipes[self.choices.edited]

    def _usual(self, data: DatasetRef, seed: int) -> list[BaseRecipe]:
        """Return the chosen preset's recipes for `data`, all with the same number of units.

        That number is cut down to fit the host's limits.
        """
        recipes = (
            live_recipe(data, seed=seed, **each) for each in COMPARISONS[self.choices.preset][1]
        )
        fitted = [self.services.host.limits.fitted(data.n_features, each) for each in recipes]
        return [each.replace(n_components=min(r.n_components for r in fitted)) for each in fitted]

    def _start(
        self, data: DatasetRef, recipes: Sequence[BaseRecipe], count: int | None = None
    ) -> None:
        """Start runs of the first `count` recipes on `data`, and keep the others in reserve.

        Without `count`, the number of runs stays as it is.
        """
        count = count or len(self._timeline.recipes)
        self.choose(unshown=tuple(recipes[count:]), edited=min(self.choices.edited, count - 1))
        self.playback.start(Plan.of(data, recipes[:count]))

    def _set(self, changes: dict[str, Any]) -> None:
        """Change settings of the run that is being edited, and restart every run."""
        self._replace_edited(self._recipe.replace(**changes))

    def _use_family(self, name: object) -> None:
        """Convert the run that is being edited to the named model family, and restart every run."""
        self._replace_edited(in_family(self._recipe, self.playback.data, FAMILY.checked(name)))

    def _replace_edited(self, recipe: BaseRecipe) -> None:
        """Give the edited run a new recipe and restart every run, if the recipe differs.

        Every run starts again, or they would have different pasts.
        """
        recipes = list(self._timeline.recipes)
        if recipe != self._recipe:
            recipes[self.choices.edited] = recipe
            self.playback.restart(recipes)

    def _use_preset(self, name: object) -> None:
        """Restart with the recipes of the named comparison, dropping any edits."""
        if name != CUSTOM:
            self.choose(preset=one_of("The preset", name, COMPARISONS))
            self._start(self.playback.data, self._usual(self.playback.data, self._recipe.seed))

    def _rebuild(self, data: DatasetRef, count: int | None = None) -> None:
        """Restart the runs on other data, or with more or fewer runs, keeping the edits."""
        edited = (*self._timeline.recipes, *self.choices.unshown)
        recipes = []
        for usual, kept in zip(
            self._usual(data, self._recipe.seed), map(portable, edited), strict=True
        ):
            recipes.append(in_family(usual, data, kept.pop("family")).replace(**kept))
        self._start(data, recipes, count)

    def _edit(self, place: object) -> None:
        """Choose, by its index, the run that the Edit drawer changes."""
        self.choose(edited=whole_number("The run", place, 0, len(self._timeline.recipes) - 1))


def _filters(snapshot: Snapshot, enlarged_aspect: float | None) -> Picture:
    """Return a few of a run's filters or matches, or all of them if their plot is enlarged."""
    if matches := matches_of(snapshot):
        aspect = enlarged_aspect or SMALL_ASPECT
        return replace(matches, most=len(matches.truth), aspect=aspect, has_figures=False)
    room = Room(aspect=enlarged_aspect) if enlarged_aspect else SMALL_ROOM
    return replace(filter_bank(snapshot), room=room)


def _figures(snapshot: Snapshot, recipe: BaseRecipe) -> str:
    """Return a line of HTML with a run's main measures, or a warning if the run has one."""
    lead = f"Activity <b>{snapshot.activity.mean:.3f}</b>"
    if match := snapshot.match:
        lead = f"<b>{match.recovered} of {len(match.units)}</b> recovered"
    if silent := snapshot.activity.silent.sum():
        lead += f" · <b>{silent}</b> {family_of(recipe).silent}"
    return warning(snapshot, recipe) or f"{lead} · error <b>{snapshot.error:.4f}</b>"
