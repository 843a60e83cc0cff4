"""The Compare page: up to four runs in lockstep, with the same seed, step and axes."""

from collections.abc import Sequence
from typing import Any

from explorer.live.commands import Handlers, one_of, whole_number
from explorer.live.frames import parts, truth
from explorer.live.frames.bank import Bank
from explorer.live.frames.histogram import histograms, tallest
from explorer.live.frames.layers import reconstruction_error
from explorer.live.frames.parts import Frame
from explorer.live.frames.status import warning
from explorer.live.links import Link, recipe_values
from explorer.live.plan import Plan
from explorer.live.presets import BUILT_IN, COMPARISONS, DIGITS, live_recipe
from explorer.live.screens.inspector import match_of
from explorer.live.screens.screen import Plate
from explorer.live.screens.training import TrainingScreen
from explorer.live.snapshot import Snapshot
from explorer.live.sources import Data
from explorer.live.timeline import Pace
from explorer.runs.recipe import REGULARISER_SETTINGS, Recipe

LETTERS = "abcd"
COUNTS = ("1", "2", "3", "4")
BUDGET = 4000


def describe(recipe: Recipe) -> str:
    terms = []
    if recipe.phi:
        domain = "Both" if recipe.bias == "both" else f"{recipe.bias.capitalize()} only"
        terms.append(f"{domain}, μ {recipe.mu:g}, φ {recipe.phi:g}")
    if recipe.lam:
        terms.append(f"L1, λ {recipe.lam:g}")
    if recipe.penalty != "none":
        terms.append(f"{recipe.penalty.title()}, η {recipe.eta:g}")
    return " + ".join(terms) or "Plain RBM"


class CompareScreen(TrainingScreen):
    name = "compare"
    hideable = ("preset", "edit", "play", "timeline")
    drawers = ("Share", "Export", "Edit")
    settings = REGULARISER_SETTINGS

    _preset, _edited = "domains", 0

    def pace(self) -> Pace:
        return Pace(min(BUDGET, self.services.site.budget))

    @property
    def recipe(self) -> Recipe:
        return self.timeline.recipes[min(self._edited, len(self.timeline.recipes) - 1)]

    def follow(self, link: Link) -> None:
        self._preset = link.choice("preset", COMPARISONS, "domains")
        data = BUILT_IN[link.choice("data", BUILT_IN, DIGITS.id)]
        count, seed = int(link.choice("runs", COUNTS, 4)), link.recipe(Recipe(), ["seed"]).seed
        presets = zip(self._preset_recipes(data, seed)[:count], LETTERS, strict=False)
        recipes = [link.recipe(each, REGULARISER_SETTINGS, f"{x}.") for each, x in presets]
        self.start(Plan.of(data, recipes))

    def link_values(self) -> dict[str, Any]:
        recipes, seed = self.timeline.recipes, self.recipe.seed
        values = {"preset": self._preset, "data": self.data.id, "runs": len(recipes), "seed": seed}
        for recipe, preset, letter in zip(
            recipes, self._preset_recipes(self.data, seed), LETTERS, strict=False
        ):
            values |= recipe_values(recipe, preset, prefix=f"{letter}.")
        return values

    def start(self, plan: Plan, plays: bool = True) -> None:
        super().start(plan, plays)
        if self.drawer == "Edit" and self._edited >= len(self.timeline.recipes):
            self.set_drawer("")

    def set(self, changes: dict[str, Any]) -> None:
        """Every run starts again, or they would have different pasts."""
        edited = self.recipe
        self.restart([r.but(**changes) if r is edited else r for r in self.timeline.recipes])

    def handlers(self) -> Handlers:
        return super().handlers() | {
            "preset": self._use_preset,
            "data": lambda name: self._rebuild(BUILT_IN[one_of("The data", name, BUILT_IN)]),
            "runs": lambda count: self._rebuild(self.data, int(one_of("runs", count, COUNTS))),
            "edit": self._edit,
        }

    def controls(self) -> Frame:
        recipes = self.timeline.recipes
        frame = super().controls() | {
            "preset": parts.value(self._preset),
            "data": parts.value(self.data.id),
            "runs": parts.value(str(len(recipes))),
            "edit.title": parts.html(f"<b>Run {self._edited + 1}</b>"),
            **{f"{x}.card": parts.visible(n < len(recipes)) for n, x in enumerate(LETTERS)},
        }
        for letter, recipe in zip(LETTERS, recipes, strict=False):
            name, _, settings = describe(recipe).partition(", ")
            frame[f"{letter}.title"] = parts.html(f"<b>{name}</b><br>{settings}")
        return frame

    def draw(self, snapshots: Sequence[Snapshot], everything: bool) -> Frame:
        frame: Frame = {}
        top = tallest(each.activity for each in snapshots)
        for letter, snapshot, recipe in zip(
            LETTERS, snapshots, self.timeline.recipes, strict=False
        ):
            frame |= histograms(snapshot.activity, top=top, prefix=f"{letter}.")
            if everything:
                frame |= _filters_and_figures(letter, snapshot, recipe)
        return frame

    def plots(self) -> Sequence[str]:
        filters = (f"Filters of run {n + 1}" for n in range(len(self.timeline.recipes)))
        return ("Lifetime histograms", "Population histograms", *filters)

    def plate(self, plot: str) -> Plate:
        from explorer.figures import plates

        runs = list(zip(self.settle(), map(describe, self.timeline.recipes), strict=True))
        if plot.startswith("Filters"):
            snapshot, title = runs[int(plot.split()[-1]) - 1]
            return plates.filters_plate(snapshot.filters, snapshot.source.dataset, title)
        named = {f"{n}: {title}": each.activity for n, (each, title) in enumerate(runs, 1)}
        return plates.histogram_plate(plot.split()[0].lower(), named)

    def _preset_recipes(self, data: Data, seed: int) -> list[Recipe]:
        return [live_recipe(data, seed=seed, **each) for each in COMPARISONS[self._preset][1]]

    def _use_preset(self, name: object) -> None:
        self._preset = one_of("The preset", name, COMPARISONS)
        recipes = self._preset_recipes(self.data, self.recipe.seed)
        self.restart(recipes[: len(self.timeline.recipes)], plays=True)

    def _rebuild(self, data: Data, count: int | None = None) -> None:
        """On other data or with more or fewer runs, keeping the edits."""
        edited = self.timeline.recipes
        recipes = self._preset_recipes(data, self.recipe.seed)[: count or len(edited)]
        for place, recipe in enumerate(edited[: len(recipes)]):
            kept = {name: getattr(recipe, name) for name in REGULARISER_SETTINGS}
            recipes[place] = recipes[place].but(**kept)
        self.start(Plan.of(data, recipes))

    def _edit(self, place: object) -> None:
        place = whole_number("The run", place, 0, len(self.timeline.recipes) - 1)
        self.set_drawer("" if self.drawer == "Edit" and place == self._edited else "Edit")
        self._edited = place


def _filters_and_figures(letter: str, snapshot: Snapshot, recipe: Recipe) -> Frame:
    bank = Bank(f"{letter}.filters", most=32, most_rows=8, columns=8)
    dataset, error = snapshot.source.dataset, reconstruction_error([snapshot])
    lead = f"Mean activity <b>{snapshot.activity.mean:.3f}</b>"
    if match := match_of(snapshot):
        lead = f"<b>{match.recovered} of {len(match.units)}</b> recovered"
        frame = truth.matched_columns(bank, snapshot.filters, dataset, match)
    else:
        frame = bank.frame(snapshot.filters, dataset)
    figures = warning(snapshot, recipe) or f"{lead} · error <b>{error:.4f}</b>"
    return frame | {f"{letter}.figures": parts.html(figures)}
