"""The Compare page: up to four runs in lockstep, with the same seed, step and axes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from explorer.data.named import BUILT_IN
from explorer.engine.metrics import squared_error
from explorer.live.presets import COMPARISONS, live_recipe
from explorer.live.runs import LiveRuns
from explorer.live.snapshot import Frame
from explorer.live.sources import built_in
from explorer.recipe import REGULARISER_SETTINGS, Recipe
from explorer.ui.controls import IN_A_DRAWER, SLIDERS, button, select
from explorer.ui.hosts import Host
from explorer.ui.links import Link, recipe_values
from explorer.ui.live_page import LivePage
from explorer.ui.page import Site
from explorer.ui.settings import Settings
from explorer.ui.steering import Steering
from explorer.ui.style import grid, label, pane, panel_card, row, text, ticking_text
from explorer.ui.views.filters import Bank
from explorer.ui.views.histogram import Histogram

LETTERS = "abcd"
BUDGET = 4000
_INLINE: dict[str, Any] = {"sizing_mode": None, "width": None, "margin": 0, "align": "center"}


def describe(recipe: Recipe) -> str:
    parts = []
    if recipe.phi:
        domain = "Both" if recipe.bias == "both" else f"{recipe.bias.capitalize()} only"
        parts.append(f"{domain}, μ {recipe.mu:g}, φ {recipe.phi:g}")
    if recipe.lam:
        parts.append(f"L1, λ {recipe.lam:g}")
    if recipe.penalty != "none":
        parts.append(f"{recipe.penalty.title()}, η {recipe.eta:g}")
    return " + ".join(parts) or "Plain RBM"


class _RunColumn:
    def __init__(self, letter: str) -> None:
        # Room for two lines, so that the plots of all columns are level.
        self.title = text(name=f"{letter}.title", styles={"min-height": "2.9em"})
        self.figures = ticking_text(name=f"{letter}.figures")
        self.bank = Bank(f"{letter}.filters", most=32, most_rows=8)
        self.histograms = [
            Histogram(kind, f"{letter}.{kind}", titled=True) for kind in ("lifetime", "population")
        ]


class ComparePage(LivePage):
    name = "compare"
    guide = (
        "Same seed, same batches, same axes. Compare how wide the histograms are, "
        "not only where they sit."
    )
    hideable = ("preset", "edit", "play")
    resting = "finished"

    def __init__(self, site: Site, host: Host) -> None:
        columns = [Settings() for _ in LETTERS]
        super().__init__(
            site,
            host,
            Steering(
                LiveRuns(BUDGET, True), columns, built_in("digits"), site.device, host, site.limits
            ),
        )
        self.steering.restarts_on_change = True  # or the columns would have different pasts
        self._columns = [_RunColumn(letter) for letter in LETTERS]
        self._cards: list[Any] = []
        self._is_applying, self._seed = False, 0
        titles = {title: name for name, (title, _) in COMPARISONS.items()}
        self._preset = select("", titles, lambda _: self._start(), **_INLINE)
        self._data = select("", list(BUILT_IN), lambda _: self._start(keep_edits=True), **_INLINE)
        counts = {f"{count} run{'s' * (count > 1)}": count for count in range(1, 5)}
        self._count = select("", counts, lambda _: self._start(keep_edits=True), value=4, **_INLINE)

    def _preset_recipes(self) -> list[Recipe]:
        dataset, (_, columns) = built_in(self._data.value), COMPARISONS[self._preset.value]
        return [
            live_recipe(dataset, seed=self._seed, **settings)
            for settings in columns[: self._count.value]
        ]

    def _start(self, keep_edits: bool = False) -> None:
        if self._is_applying:
            return
        recipes = self._preset_recipes()
        for place, edited in enumerate(self.steering.recipes[: len(recipes)] if keep_edits else []):
            recipes[place] = recipes[place].but(
                **{name: getattr(edited, name) for name in REGULARISER_SETTINGS}
            )
        self.steering.start(built_in(self._data.value), recipes)

    def apply(self, link: Link) -> None:
        self._is_applying = True
        self._preset.value = link.choice("preset", COMPARISONS, "domains")
        self._data.value = link.choice("data", BUILT_IN, "digits")
        self._count.value = int(link.choice("runs", ("1", "2", "3", "4"), 4))
        self._seed, self._is_applying = link.recipe(Recipe(), ["seed"]).seed, False
        recipes = zip(self._preset_recipes(), LETTERS, strict=False)
        edited = [
            link.recipe(recipe, REGULARISER_SETTINGS, f"{letter}.") for recipe, letter in recipes
        ]
        self.steering.start(built_in(self._data.value), edited)

    def link_values(self) -> dict[str, Any]:
        values = {
            "preset": self._preset.value,
            "data": self._data.value,
            "runs": self._count.value,
            "seed": self._seed,
        }
        for recipe, preset, letter in zip(
            self.steering.recipes, self._preset_recipes(), LETTERS, strict=False
        ):
            values |= recipe_values(recipe, preset, prefix=f"{letter}.")
        return values

    def settings_changed(self) -> None:
        super().settings_changed()
        for column, recipe in zip(self._columns, self.steering.recipes, strict=False):
            name, _, settings = describe(recipe).partition(", ")
            column.title.text = f"<b>{name}</b><br>{settings}"
        for place, each in enumerate(self._cards):
            each.visible = place < len(self.steering.recipes)

    def tools(self) -> list[Any]:
        return [
            *(self.can_hide("preset", each) for each in (self._preset, self._data, self._count)),
            *super().tools(),
        ]

    def body(self) -> list[Any]:
        for place, column in enumerate(self._columns):
            editor = partial(self._editor, place)
            edit = button("Edit", partial(self.toggle_drawer, f"Edit run {place + 1}", editor))
            views: list[Bank | Histogram] = [column.bank, *column.histograms]
            plots = (pane(view.canvas.plot) for view in views)
            self._cards.append(
                panel_card(
                    "auto",
                    row(pane(column.title), self.can_hide("edit", edit)),
                    *plots,
                    pane(column.figures),
                )
            )
        self.settings_changed()
        wide = "minmax(0, 1fr) / none; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr)"
        narrow = "480px / repeat(2, minmax(0, 1fr)); grid-auto-flow: row; grid-auto-rows: 480px"
        return [grid(*self._cards, wide=wide, narrow=narrow)]

    def _editor(self, place: int) -> list[Any]:
        settings = self.steering.columns[place]
        sliders = [self.binder.slider(settings, name) for name in SLIDERS]
        others = [
            self.binder.field(settings, name, **IN_A_DRAWER)
            for name in REGULARISER_SETTINGS
            if name not in SLIDERS
        ]
        note = label(
            "<small>A change starts every run again, so that they stay comparable.</small>"
        )
        return [
            row(*sliders, gap="20px"),
            pn.Row(
                *others,
                note,
                sizing_mode="stretch_width",
                styles={"gap": "8px", "align-items": "end"},
            ),
        ]

    def draw(self, frame: Frame, everything: bool) -> None:
        tallest = max(
            view.tallest(each.activity)
            for each in frame.snapshots
            for view in self._columns[0].histograms
        )
        for column, snapshot in zip(self._columns, frame.snapshots, strict=False):
            for histogram in column.histograms:
                histogram.show(snapshot.activity, top=tallest)
            if everything:
                column.bank.show(snapshot.filters, snapshot.source.dataset, columns=8)
                error = squared_error(
                    snapshot.source.examples[:100], snapshot.rbm.visible_mean(snapshot.code[:100])
                )
                column.figures.text = (
                    f"Mean activity <b>{snapshot.activity.mean:.3f}</b> · error <b>{error:.4f}</b>"
                )

    def plates(self) -> dict[str, Callable[[], Any]]:
        from explorer.figures import plates  # loads Matplotlib

        def histograms(kind: str) -> Any:
            runs = enumerate(self.shown().snapshots, 1)
            return plates.histogram_plate(
                kind, {f"{n}: {describe(each.recipe)}": each.activity for n, each in runs}
            )

        def filters(place: int) -> Any:
            snapshot = self.shown().snapshots[min(place, len(self.shown().snapshots) - 1)]
            return plates.filters_plate(
                snapshot.filters, snapshot.source.dataset, describe(snapshot.recipe)
            )

        return {
            "Lifetime histograms": lambda: histograms("lifetime"),
            "Population histograms": lambda: histograms("population"),
            **{
                f"Filters of run {place + 1}": partial(filters, place)
                for place in range(len(self.steering.recipes))
            },
        }
