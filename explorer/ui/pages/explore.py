"""The Explore page: one run, its sliders and its live plots."""

from collections.abc import Callable
from typing import Any

import numpy as np

from explorer import storage
from explorer.data.named import BUILT_IN
from explorer.engine.backend import select_backend
from explorer.engine.metrics import Activity
from explorer.engine.ranking import attainable_mean
from explorer.live.presets import PRESETS, built_in_recipe, live_recipe
from explorer.live.runs import LiveRuns
from explorer.live.snapshot import Frame, Snapshot
from explorer.live.sources import built_in
from explorer.pictures import LIFETIME, POPULATION
from explorer.recipe import REGULARISER_SETTINGS, SETTINGS, Recipe
from explorer.ui.controls import IN_A_DRAWER, SLIDERS, button, counter, select, toggle
from explorer.ui.drawers import copyable, download, export_drawer
from explorer.ui.hosts import Host
from explorer.ui.links import Link, recipe_values
from explorer.ui.live_page import LivePage
from explorer.ui.page import Site
from explorer.ui.pages.data_drawer import DataDrawer
from explorer.ui.settings import Settings
from explorer.ui.steering import STEP_BUDGET, Steering, is_built_in
from explorer.ui.style import card, coloured, grid, label, pane, panel_card, row, text, ticking_text
from explorer.ui.views.curves import LEGEND, Curves
from explorer.ui.views.detail import Detail, example_vectors, unit_vectors
from explorer.ui.views.filters import Bank
from explorer.ui.views.histogram import Histogram
from explorer.ui.views.raster import Raster, shown_code

CUSTOM, OWN_DATA = "Custom", "your data"
_WIDE = """'controls filters raster raster raster' minmax(0, 1.55fr)
    'controls detail lifetime population curves' minmax(0, 1fr)
    / 20em minmax(0, 1.4fr) repeat(3, minmax(0, 1fr))"""
_NARROW = """'controls filters' 340px 'controls detail' 190px 'raster raster' 300px
    'lifetime population' 180px 'curves curves' 180px / repeat(2, minmax(0, 1fr))"""


class ExplorePage(LivePage):
    name = "explore"
    guide = (
        "Drag μ or φ, and watch the histograms follow. Click a filter, a row or a column's margin."
    )
    hideable = ("preset", "data", "bias", "mu", "phi", "lam", "more", "play")

    def __init__(self, site: Site, host: Host, steering: Steering | None = None) -> None:
        steering = steering or Steering(
            LiveRuns(STEP_BUDGET, True),
            [Settings()],
            built_in("digits"),
            site.device,
            host,
            site.limits,
        )
        super().__init__(site, host, steering)
        self.settings = steering.columns[0]
        self._unit: int | None = 0
        self._example: int | None = None
        self._pinned: Activity | None = None
        self._is_showing = False

        self._filters, self._detail = Bank("filters", self._choose_unit), Detail()
        self._raster, self._curves = (
            Raster("raster", self._choose_unit, self._choose_example),
            Curves(),
        )
        self._histograms = Histogram("lifetime"), Histogram("population")
        self._filters_title, self._raster_title = text("<b>Filters</b>"), text("<b>Activations</b>")
        self._status = ticking_text(
            name="status", margin=(4, 8, 0, 8), styles={"min-height": "1.45em"}
        )

        self._preset = select("Preset", [*PRESETS, CUSTOM], self._use_preset)
        self._data = select("Data", list(BUILT_IN), self._use_data)
        self._pin = button("Pin", self._toggle_pin)
        self._states = toggle(
            {"Probabilities": False, "Sampled": True}, lambda _: self.stream.redraw()
        )
        self._data_drawer = DataDrawer(self) if site.is_served else None
        self.settings_changed()

    def apply(self, link: Link) -> None:
        if own := link.text("own"):
            self.tell(
                f"These settings were used with uploaded data ({own:.60}). "
                "Drop it again under Your data."
            )
            dataset = built_in("digits")
            for name in set(SETTINGS) - {*REGULARISER_SETTINGS, "seed"}:
                link.text(name)  # read and dropped: these suit the other data
        else:
            dataset = built_in(link.choice("data", BUILT_IN, "digits"))
        if not self.steering.start(dataset, [link.recipe(live_recipe(dataset))]):
            self.steering.start(dataset, [live_recipe(dataset)])

    def link_values(self) -> dict[str, Any]:
        dataset, [recipe] = self.steering.dataset, self.steering.recipes
        base, data = Recipe(), {"own": dataset.name}
        if is_built_in(dataset):
            base, data = built_in_recipe(dataset.name), {"data": dataset.name}
        return {**data, **recipe_values(recipe, base, (*SLIDERS, "seed"))}

    def settings_changed(self) -> None:
        super().settings_changed()
        dataset, [recipe] = self.steering.dataset, self.steering.recipes
        name = dataset.name if is_built_in(dataset) else OWN_DATA
        matching = (
            n
            for n, preset in PRESETS.items()
            if self._with_preset(n) == recipe and preset.data in (None, name)
        )
        self._is_showing = True
        if self._data.value != name:
            self._data.param.update(options=list(dict.fromkeys([*BUILT_IN, name])), value=name)
        self._preset.value = next(matching, CUSTOM)
        self._is_showing = False

    def _with_preset(self, name: str) -> Recipe:
        neutral = {each: SETTINGS[each].default for each in REGULARISER_SETTINGS}
        return self.steering.recipes[0].but(**neutral | PRESETS[name].settings)

    def _use_preset(self, name: str) -> None:
        if self._is_showing or name == CUSTOM:
            return
        preset, recipe = PRESETS[name], self._with_preset(name)
        if preset.data:
            self.steering.start(
                built_in(preset.data), [live_recipe(built_in(preset.data), **preset.settings)]
            )
        else:
            self.steering.start(self.steering.dataset, [recipe])

    def _use_data(self, name: str) -> None:
        if not self._is_showing and name in BUILT_IN:
            self.steering.start(
                built_in(name), [live_recipe(built_in(name), **self.kept_settings())]
            )

    def kept_settings(self) -> dict[str, Any]:
        """The settings that make sense on any data."""
        return {name: getattr(self.settings, name) for name in (*REGULARISER_SETTINGS, "seed")}

    def _choose_unit(self, unit: int) -> None:
        self._unit, self._example = unit, None
        self.stream.redraw()

    def _choose_example(self, example: int) -> None:
        self._unit, self._example = None, example
        self.stream.redraw()

    def _toggle_pin(self) -> None:
        self._pinned = self.frame.snapshots[0].activity if self.frame and not self._pinned else None
        self._pin.label = "Unpin" if self._pinned else "Pin"
        self.stream.redraw()

    def tools(self) -> list[Any]:
        *buttons, progress = super().tools()
        return [*buttons, self._pin, self._states, progress]

    def body(self) -> list[Any]:
        def set_mode(restarts: bool) -> None:
            self.steering.restarts_on_change = restarts

        mode = toggle(
            {"continues": False, "restarts": True}, set_mode, value=self.steering.restarts_on_change
        )
        more = button(
            "More settings…",
            lambda: self.toggle_drawer("More settings", self._more),
            margin=(4, 0),
            sizing_mode="stretch_width",
        )
        controls = panel_card(
            "controls",
            self.can_hide("preset", self._preset),
            row(
                self.can_hide("data", self._data),
                self.can_hide("bias", self.binder.field(self.settings, "bias")),
            ),
            *(self.can_hide(name, self.binder.slider(self.settings, name)) for name in SLIDERS),
            self.can_hide("more", row(label("A change"), mode)),
            self.can_hide("more", more),
        )
        lifetime, population = self._histograms
        plots = grid(
            controls,
            card("filters", self._filters_title, self._filters.canvas.plot),
            card("raster", self._raster_title, self._raster.canvas.plot),
            card("detail", self._detail.title, self._detail.canvas.plot),
            card(
                "lifetime",
                text(f"{coloured('Lifetime ratio', LIFETIME)} of units"),
                lifetime.canvas.plot,
            ),
            card(
                "population",
                text(f"{coloured('Population ratio', POPULATION)} of examples"),
                population.canvas.plot,
            ),
            card("curves", text(LEGEND), self._curves.canvas.plot),
            wide=_WIDE,
            narrow=_NARROW,
        )
        return [plots, pane(self._status)]

    def _more(self) -> list[Any]:
        folded = [name for name in SETTINGS if name not in (*SLIDERS, "bias")]
        fields = [self.binder.field(self.settings, name, **IN_A_DRAWER) for name in folded]
        choosers = (
            counter("Show unit", self._choose_unit, **IN_A_DRAWER),
            counter("Show example", self._choose_example, **IN_A_DRAWER),
        )
        backend = select_backend(self.site.device)
        meanings = "".join(
            f"<b>{SETTINGS[name].label}.</b> "
            f"{SETTINGS[name].help}{'' if SETTINGS[name].live else ' Restarts the run.'}<br>"
            for name in folded
        )
        about = (
            f"Running on {backend.name}, because {backend.reason}.<details><summary>What these "
            f"mean</summary>{meanings}</details>"
        )
        return [row(*fields, *choosers, flex_wrap="wrap"), label(about)]

    def drawers(self) -> dict[str, Callable[[], list[Any]]]:
        own = {"Your data": self._data_drawer.build} if self._data_drawer else {}
        return {**own, **super().drawers(), "Export": self._export}

    def _export(self) -> list[Any]:
        def model_file() -> bytes:
            return storage.to_bytes(storage.SavedModel("rbm", (self.task.record(),), {}))

        def script() -> str:
            from explorer.live.script import replay_script  # loads scikit-learn

            return replay_script(self.task.record(), self.steering.dataset, self.steering.opened)

        def write_script() -> None:
            self.task.pause()  # so that the script and a downloaded model are of the same step
            self.host.in_background(script, lambda value: code.param.update(value=value), self.tell)
            script_row.visible = True

        code, copy = copyable("Copy", "", rows=8)
        script_row = row(copy, code)
        script_row.visible = False
        [plots] = export_drawer(self)
        plots.extend(
            [
                download(self, "Download model", "model.rbm", model_file),
                button("Copy as Python", write_script, align="end"),
            ]
        )
        return [plots, script_row]

    def plates(self) -> dict[str, Callable[[], Any]]:
        from explorer.figures import plates  # loads Matplotlib

        def now() -> Snapshot:
            return self.shown().snapshots[0]

        def histogram(kind: str) -> Any:
            return plates.histogram_plate(
                kind,
                {"this run": now().activity} | ({"pinned": self._pinned} if self._pinned else {}),
            )

        def chosen() -> Any:
            unit, example = self._chosen(now())
            vectors = (
                unit_vectors(now(), unit) if unit is not None else example_vectors(now(), example)
            )
            title = (
                f"Unit {unit} and its top examples"
                if unit is not None
                else f"Example {example} and its reconstruction"
            )
            return plates.vectors_plate(*vectors, now().source.dataset, title)

        return {
            "Filters": lambda: plates.filters_plate(now().filters, now().source.dataset),
            "Raster": lambda: plates.raster_plate(*shown_code(now(), self._states.value)),
            "Lifetime histogram": lambda: histogram("lifetime"),
            "Population histogram": lambda: histogram("population"),
            "Learning curves": lambda: plates.curves_plate(now().history, now().changes),
            "Chosen unit or example": chosen,
        }

    def _chosen(self, snapshot: Snapshot) -> tuple[Any, Any]:
        examples, units = snapshot.code.shape
        if self._example is not None:
            return None, min(self._example, examples - 1)
        return min(self._unit or 0, units - 1), None

    def draw(self, frame: Frame, everything: bool) -> None:
        [snapshot] = frame.snapshots
        self._raster.show(snapshot, self._states.value)
        for histogram in self._histograms:
            histogram.show(snapshot.activity, self._pinned)
        if not everything:
            return
        (examples, units), source = snapshot.code.shape, snapshot.source
        unit, example = self._chosen(snapshot)
        self._filters.show(snapshot.filters, source.dataset)
        self._filters.mark(unit)
        self._raster.mark(unit, example)
        if unit is None:
            self._detail.show_example(snapshot, example)
        else:
            self._detail.show_unit(snapshot, unit)
        self._curves.show(snapshot)
        self._filters_title.text = (
            f"<b>Filters</b> <small>of {self._filters.shown} of {units} units</small>"
        )
        kind = "held-out" if source.feed.is_held_out else "training"
        rows = shown_code(snapshot)[0].shape
        self._raster_title.text = (
            f"<b>Activations</b> <small>{rows[1]} units (rows) × {rows[0]} of {examples} {kind} "
            "examples (columns). Dark is active.</small>"
        )
        self._status.text = status_line(snapshot, self.site.device)


def status_line(snapshot: Snapshot, device: str) -> str:
    recipe, activity, units = snapshot.recipe, snapshot.activity, snapshot.code.shape[1]
    silent, always_on = int(np.sum(activity.silent)), int(np.sum(activity.always_on))
    if silent > units / 2:
        cause = "λ is too large" if recipe.lam else "The pull towards silence is too strong"
        return (
            f"<b>{silent} of {units} units are silent.</b> {cause}. Lower it, then press Restart: "
            "silent units rarely recover."
        )
    measured = f"<b>measured {activity.mean:.3f}</b>"
    if recipe.phi:
        attainable = attainable_mean((snapshot.batch_size, units), recipe.mu, recipe.bias)
        measured = f"requested {recipe.mu:g}, attainable {attainable:.3f}, {measured}"
    elif recipe.penalty == "none":
        measured += " (μ has no effect while φ = 0)"
    backend = select_backend(device)
    return (
        f"Mean activity: {measured}. Units: {silent} silent, {always_on} always on. "
        f"<small>On {backend.name}: {backend.reason:.70}.</small>"
    )
