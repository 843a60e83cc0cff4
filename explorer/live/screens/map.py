"""The Map page: a grid of small runs over two settings."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from explorer.errors import UserError
from explorer.live.commands import Handlers, one_of, point
from explorer.live.frames import map as pictures
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.links import Link, query, recipe_values
from explorer.live.maps import LEASE_SECONDS, Cell, MapJob
from explorer.live.presets import BUILT_IN, live_recipe
from explorer.live.screens.screen import Plate, Screen, soonest
from explorer.live.services import Services
from explorer.live.sources import OWN_DATA, Data, Source, SourceRequest
from explorer.live.uploads import Uploads
from explorer.runs.measures import LABELS
from explorer.runs.recipe import SETTINGS, Recipe

AXES = {
    "mu": (0.01, 0.02, 0.05, 0.125, 0.3),
    "phi": (0.0, 0.1, 0.25, 0.5, 1.0),
    "lam": (0.0, 0.03, 0.1, 0.3, 1.0),
}
MEASURES = ("lifetime", "population", "reconstruction_error", "silent", "recovered")
STEPS, MOST_UNITS = 500, 64
LOOK_EVERY, LOOK_IN_A_CROWD = 0.15, 1.2  # seconds. Every look takes time from the runs.


class MapScreen(Screen):
    name = "map"
    hideable = ("data", "axes", "measure")

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self._data, self._axes, self._measure, self._seed = BUILT_IN["bars"], ("mu", "phi"), "", 0
        self._source: Source | None = None
        self._cells: list[Cell | None] = []
        self._chosen = (1, 3)  # the column and row that the keyboard opens
        self._destination: tuple[int, str] | None = None
        self._look_at: float | None = None
        self._asked_at = 0.0

    def follow(self, link: Link) -> None:
        data = self.linked_upload(link) or BUILT_IN[link.choice("data", BUILT_IN, "bars")]
        across, up = link.choice("x", AXES, "mu"), link.choice("y", AXES, "phi")
        if across == up:
            link.problems.append(f"x and y must differ, but both are {across}.")
            up = next(name for name in AXES if name != across)
        self._measure = link.choice("measure", MEASURES, "")
        self._seed = link.recipe(Recipe(), ["seed"]).seed
        self._start(data, (across, up))

    def link_values(self) -> dict[str, Any]:
        x, y = self._axes
        return self._data.link_values | {
            "x": x,
            "y": y,
            "measure": self.measure,
            "seed": self._seed,
        }

    @property
    def measures(self) -> Sequence[str]:
        return MEASURES if self._data.has_truth else MEASURES[:-1]

    @property
    def measure(self) -> str:
        usual = "recovered" if self._data.has_truth else "lifetime"
        return self._measure if self._measure in self.measures else usual

    def handlers(self) -> Handlers:
        return super().handlers() | {
            "data": self._use_data,
            "x": partial(self._set_axis, 0),
            "y": partial(self._set_axis, 1),
            "measure": self._set_measure,
            "column": partial(self._choose, 0),
            "row": partial(self._choose, 1),
            "open": lambda _: self._open(self._chosen[1] * pictures.SIDE + self._chosen[0]),
            "map": lambda place: self._open(pictures.cell_at(*point(place))),
        }

    def controls(self) -> Frame:
        frame = super().controls() | {
            "data": parts.value(
                self._data.choice, [*BUILT_IN, *[OWN_DATA] * bool(self.uploads.in_use)]
            ),
            "x": parts.value(self._axes[0]),
            "y": parts.value(self._axes[1]),
            "measure": parts.value(self.measure, [(name, LABELS[name]) for name in self.measures]),
        }
        for name, axis, place in zip(("column", "row"), self._axes, self._chosen, strict=True):
            options = [
                (str(n), f"{SETTINGS[axis].label} = {v:g}") for n, v in enumerate(AXES[axis])
            ]
            frame[name] = parts.value(str(place), options)
        if self._destination:
            frame["leave"] = {"count": self._destination[0], "for": self._destination[1]}
        return frame

    def pictures(self, everything: bool) -> Frame:
        job, base = self._job, self._base
        done = sum(map(job.is_finished, self._cells))
        fixed = next(name for name in AXES if name not in self._axes)
        state = (
            "finished" if done == len(job.recipes) else "training" if self._cells else "preparing"
        )
        across, up = ((SETTINGS[name].label, AXES[name]) for name in self._axes)
        frame = pictures.axes(across, up) | {
            "progress": parts.html(f"<b>{done} of {len(job.recipes)} runs</b> · {state}"),
            "map.title": parts.html(
                f"<b>{LABELS[self.measure]}</b> <small>Darker is more. Each run has "
                f"{base.n_components} units and {STEPS} steps, at {SETTINGS[fixed].label} = "
                f"{getattr(base, fixed):g}.</small>"
            ),
            "facts": {"step": done, "status": state},
        }
        if self._source:
            frame |= pictures.cells(self._cells, self.measure, STEPS, self._source.dataset)
        return frame

    def plots(self) -> Sequence[str]:
        return ["Map"]

    def plate(self, plot: str) -> Plate:
        from explorer.figures.map import map_plate

        if not all(map(self._job.is_finished, self._cells or [None])):
            raise UserError("The map is still training. Export it when every run has finished.")
        source = self.services.prepared.get(self._job.request, self.services.folder)
        shape = source.dataset.image_shape if source else None
        runs = [
            (r, c.filters, c.measures)
            for r, c in zip(self._job.recipes, self._cells, strict=True)
            if c
        ]
        return map_plate(runs, self._axes, self.measure, shape)

    def due_at(self) -> float | None:
        return soonest(super().due_at(), self._look_at)

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        super().work(seconds)
        if self._look_at is None or (now := time.perf_counter()) < self._look_at:
            return
        job, store, self._look_at = self._job, self.services.store, None  # an error stops it
        self._source = self._source or self.services.prepared.get(job.request, self.services.folder)
        if self._source:
            before, known = self._steps_made(), self._cells or [None] * len(job.recipes)
            self._cells = [
                cell if job.is_finished(cell) else store.read(job.path(store, recipe))
                for cell, recipe in zip(known, job.recipes, strict=True)
            ]
            self.advances += self._steps_made() != before
            if all(map(job.is_finished, self._cells)):
                return
            if now - self._asked_at > LEASE_SECONDS / 3:
                self._asked_at = now
                self.services.ask_all_workers(replace(job, folder=self.services.folder))
        self._look_at = now + (LOOK_IN_A_CROWD if is_crowded else LOOK_EVERY)

    def _steps_made(self) -> list[tuple[int, bool] | None]:
        return [cell and (cell.steps, bool(cell.measures)) for cell in self._cells]

    def leave(self) -> None:
        super().leave()
        self._source, self._destination, self._look_at = None, None, 0.0

    @property
    def _base(self) -> Recipe:
        base = live_recipe(self._data, seed=self._seed)
        return base.but(n_components=min(base.n_components, MOST_UNITS))

    def _start(self, data: Data, axes: tuple[str, str]) -> None:
        self._data, self._axes = data, axes
        self._source, self._cells, self._look_at, self._asked_at = None, [], 0.0, 0.0
        (x, y), base = axes, self._base
        recipes = tuple(base.but(**{x: a, y: b}) for b in AXES[y] for a in AXES[x])
        self._job = MapJob(SourceRequest(data, base), self.services.folder, recipes, STEPS)
        self.uploads.keep_for(self.name, data.file(self.services.folder).name)

    def _use_data(self, name: object) -> None:
        own = self.uploads.in_use
        data = own if own and name == OWN_DATA else BUILT_IN[one_of("The data", name, BUILT_IN)]
        self._start(data, self._axes)

    def _set_axis(self, which: int, name: object) -> None:
        """Choosing the other axis's setting swaps the two."""
        name, (old, other) = one_of("An axis", name, AXES), self._axes[:: 1 - 2 * which]
        other = old if name == other else other
        self._start(self._data, (other, name) if which else (name, other))

    def _set_measure(self, name: object) -> None:
        self._measure = one_of("The measure", name, self.measures)

    def _choose(self, which: int, place: object) -> None:
        number = int(one_of("The value", place, [str(n) for n in range(pictures.SIDE)]))
        self._chosen = (self._chosen[0], number) if which else (number, self._chosen[1])

    def _open(self, cell: int | None) -> None:
        if cell is not None:
            values = recipe_values(
                self._job.recipes[cell], live_recipe(self._data), [*AXES, "seed"]
            )
            self._destination = self.changes, f"./?{query(self._data.link_values | values)}"
