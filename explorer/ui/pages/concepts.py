"""The Concepts page: the paper's Figure 2, by hand. Nothing trains here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.engine.metrics import activity_ratio
from explorer.engine.ranking import rank_targets, target_table
from explorer.lessons.grids import GRID_NAMES, SIDE, toy_grid
from explorer.pictures import INK, LIFETIME, POPULATION
from explorer.recipe import Recipe
from explorer.ui.controls import button, counter, select, toggle
from explorer.ui.hosts import Host
from explorer.ui.links import Link
from explorer.ui.page import Page, Site
from explorer.ui.settings import Settings
from explorer.ui.style import card, coloured, fraction, grid, label, math, panel_card, row, text
from explorer.ui.views.brush import Brush
from explorer.ui.views.canvas import Canvas
from explorer.ui.views.toy_grid import ToyGrid

OWN = "own"
_WIDE = """'controls grid first second' minmax(0, 1.25fr)
    'controls grid worked curve' minmax(0, 1fr)
    / 20em minmax(0, 1.5fr) repeat(2, minmax(0, 1fr))"""
_NARROW = (
    "'controls grid' 430px 'worked curve' 260px 'first second' 360px / repeat(2, minmax(0, 1fr))"
)


class ConceptsPage(Page):
    name = "concepts"
    guide = (
        "Click or paint the grid. A row's ratio says how selective that unit is, "
        "and a column's how "
        "sparse that example's code is. Lower is more so. Can you lower one and not the other?"
    )
    hideable = ("grid", "mu")

    def __init__(self, site: Site, host: Host) -> None:
        super().__init__(site, host)
        self.settings = Settings(mu=0.2)
        self.settings.param.watch(lambda _: self._refresh(), "mu")
        self._cells, self._unit, self._example = toy_grid("b"), 0, 0
        self._grid = ToyGrid("grid", self._clicked)
        self._brush = Brush(self._grid.canvas, self._painted)
        self._passes = ToyGrid("first"), ToyGrid("second")
        self._worked = text(name="worked")
        self._curve = Canvas("curve")
        self._curve.plot.y_range.update(start=-0.04, end=1.05)
        self._curve.plot.x_range.update(start=-0.02, end=1.02)
        self._curve.add_axis("below", "rank")
        self._curve.add_axis("left", "target p")
        self._line, self._targets = (
            self._curve.line("line"),
            self._curve.bars("targets", "#9AA5B1", 0, step=0.03),
        )
        self._curve_title = text()
        names = {title: name for name, title in GRID_NAMES.items()} | {"Your own": OWN}
        self._preset = select("Grid", names, self._use_preset)
        self._ink = toggle({"On": 1.0, "Half": 0.5, "Off": 0.0}, lambda _: None)
        self._choosers = (
            counter("Unit (row)", lambda unit: self._choose(unit, self._example), SIDE - 1),
            counter(
                "Example (column)", lambda example: self._choose(self._unit, example), SIDE - 1
            ),
        )

    def apply(self, link: Link) -> None:
        name, cells = link.choice("grid", [*GRID_NAMES, OWN], "b"), link.text("cells").split("-")
        self.settings.mu = link.recipe(Recipe(mu=0.2), ["mu"]).mu
        if (
            name == OWN
            and len(cells) == SIDE * SIDE
            and all(c.isdecimal() and int(c) <= 100 for c in cells)
        ):
            self._cells = np.array(cells, dtype=float).reshape(SIDE, SIDE) / 100
        elif name == OWN:
            link.problems.append(
                f"cells must be {SIDE * SIDE} percentages, with dashes between them."
            )
        self._preset.value = name
        self._refresh()

    def link_values(self) -> dict[str, Any]:
        cells = {"cells": "-".join(f"{100 * cell:.0f}" for cell in self._cells.ravel())}
        return {"grid": self._preset.value, "mu": self.settings.mu} | (
            cells if self._preset.value == OWN else {}
        )

    def _use_preset(self, name: str) -> None:
        if name != OWN:
            self._cells = toy_grid(name)
        self._refresh()

    def _choose(self, unit: int, example: int) -> None:
        self._unit, self._example = min(max(unit, 0), SIDE - 1), min(max(example, 0), SIDE - 1)
        self._refresh()

    def _clicked(self, unit: int | None, example: int | None) -> None:
        self._choosers[0].value = self._unit if unit is None else unit
        self._choosers[1].value = self._example if example is None else example
        if unit is not None and example is not None:
            self._flip()

    def _flip(self) -> None:
        cell, ink = (self._example, self._unit), self._ink.value
        self._cells[cell] = 0 if self._cells[cell] == ink else ink
        self._preset.value = OWN
        self._refresh()

    def _painted(self, path: list[tuple[float, float]]) -> None:
        for x, y in path:
            if 0 <= x < SIDE and 0 <= y < SIDE:
                self._cells[int(x), int(y)] = self._ink.value
        self._preset.value = OWN
        self._refresh()

    def _ranked(self) -> list[np.ndarray]:
        return [rank_targets(self._cells, self.settings.mu, bias) for bias in ("sparsity", "both")]

    def _refresh(self) -> None:
        mu = self.settings.mu
        self._grid.show(self._cells)
        self._grid.mark(self._unit, self._example)
        for view, targets in zip(self._passes, self._ranked(), strict=True):
            view.show(targets)
        ranks, table = np.linspace(0, 1, 60) ** 0.5, target_table(SIDE, mu)
        self._line.show(ranks, ranks ** (1 / mu - 1))
        self._targets.show(np.linspace(0, 1, SIDE), table)
        self._curve_title.text = (
            f"<b>Eq. 11</b> <small>mean of {SIDE} targets: {table.mean():.2f}</small>"
        )
        self._worked.text = _worked(
            coloured(f"Unit {self._unit}'s lifetime ratio", LIFETIME), self._cells[:, self._unit]
        ) + _worked(
            coloured(f"Example {self._example}'s population ratio", POPULATION),
            self._cells[self._example],
        )
        self.show_link()

    def body(self) -> list[Any]:
        controls = panel_card(
            "controls",
            self.can_hide("grid", self._preset),
            row(label("Paint with"), self._ink, margin_top="8px"),
            row(*self._choosers),
            button("Flip that cell", self._flip, margin=(4, 0, 12, 0), sizing_mode="stretch_width"),
            self.can_hide("mu", self.binder.slider(self.settings, "mu")),
            label(
                "<small>Equal values share their targets, "
                "so ranking cannot choose between identical rows or columns.</small>"
            ),
        )
        first, second = (view.canvas.plot for view in self._passes)
        equation = math(f"<i>a</i> = {fraction('(mean of <i>x</i>)²', 'mean of <i>x</i>²')}")
        return [
            grid(
                controls,
                card(
                    "grid",
                    text("<b>Activations</b> <small>units (rows) × examples (columns)</small>"),
                    self._grid.canvas.plot,
                ),
                card("first", text("<b>Pass 1</b> <small>ranks within each column</small>"), first),
                card(
                    "second",
                    text("<b>Pass 2</b> <small>then within each row, giving P</small>"),
                    second,
                ),
                card(
                    "worked",
                    text(f"<p><b>Eq. 12</b> &nbsp; {equation}</p>", styles={"color": INK}),
                    self._worked,
                ),
                card("curve", self._curve_title, self._curve.plot),
                wide=_WIDE,
                narrow=_NARROW,
            )
        ]

    def plates(self) -> dict[str, Callable[[], Any]]:
        from explorer.figures import plates  # loads Matplotlib

        def raster(cells: np.ndarray) -> Any:
            return plates.raster_plate(cells, activity_ratio(cells, 0), activity_ratio(cells, 1))

        ranks = np.linspace(0, 1, 201)
        return {
            "Activations": lambda: raster(self._cells),
            "Pass 1": lambda: raster(self._ranked()[0]),
            "Pass 2": lambda: raster(self._ranked()[1]),
            "Target curve": lambda: plates.line_plate(
                ranks, target_table(len(ranks), self.settings.mu), "Rank", "Target"
            ),
        }


def _worked(title: str, values: np.ndarray) -> str:
    if not values.any():
        return f"<p>{title}<br>{math('0 / 0')}: all silent, so there is no ratio.</p>"
    steps = fraction(f"({values.sum():.3g} / {SIDE})²", f"{np.square(values).sum():.3g} / {SIDE}")
    return f"<p>{title}<br>{math(f'<i>a</i> = {steps} = <b>{activity_ratio(values):.2f}</b>')}</p>"
