"""The Map page: a grid of small runs over two settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.history.maps import LEASE_SECONDS, MapJob
from explorer.live.history.services import Services
from explorer.live.history.sources import Source, SourceRequest
from explorer.live.links import Link, family_values, query, recipe_values
from explorer.live.presets import BUILT_IN, live_recipe
from explorer.live.protocol import Handlers, one_of, point
from explorer.live.references import DatasetRef
from explorer.live.screens.components.uploads import Uploads
from explorer.live.screens.screen import Screen
from explorer.pictures.map import SIDE, Cell, Map, cell_at
from explorer.pictures.picture import Picture
from explorer.runs.families import DEFAULT_FAMILY, FAMILIES, FAMILY
from explorer.runs.families.rbm import Recipe
from explorer.runs.measures import LABELS

MEASURES = ("lifetime", "population", "reconstruction_error", "silent", "recovered")
PLACES = [str(number) for number in range(SIDE)]
STEPS, MOST_UNITS = 500, 64
LOOK_EVERY, LOOK_IN_A_CROWD = 0.15, 1.2  # seconds. Every look takes time from the runs.


@dataclass(frozen=True)
class Choices:
    """What the visitor has chosen on the Map page: data, model, axes and measure."""

    data: DatasetRef = BUILT_IN["bars"]
    family: Annotated[str, FAMILIES] = DEFAULT_FAMILY
    x: str = "mu"
    y: str = "phi"
    seed: Annotated[int, range(2**32)] = 0
    measure: str = ""
    column: Annotated[str, PLACES] = "1"  # of the cell that the keyboard opens
    row: Annotated[str, PLACES] = "3"

    def __post_init__(self) -> None:
        """Raise a ValueError unless `x` and `y` are two different axes of the model family."""
        if len({self.x, self.y} & set(self.axes)) < 2:
            raise ValueError("The axes must be two of the family's.")

    @property
    def axes(self) -> Mapping[str, tuple[float, ...]]:
        """The values that the map tries for each setting that can be an axis, by setting name."""
        return FAMILIES[self.family].map_axes


class MapScreen(Screen[Choices]):
    """The screen that has the workers train a grid of runs, and shows a measure of each run."""

    name = "map"
    hideable = ("data", "family", "axes", "measure")
    enlargeable = ("map",)
    why_no_export = "The map is still training. Export it when every run has finished."

    _source: Source | None
    _cells: list[Cell | None]
    _destination: tuple[int, str] | None  # a count that tells one click from the next, and a link
    _look_at: float | None
    _asked_at: float

    def __init__(self, services: Services, uploads: Uploads) -> None:
        super().__init__(services, uploads)
        self.choices, self._job = Choices(), self._job_of(Choices())
        self.release()

    def follow(self, link: Link) -> None:
        """Set the data, model family, axes, measure and seed from the link."""
        data = self.uploads.linked(link) or BUILT_IN[link.choice("data", BUILT_IN, "bars")]
        family = link.choice("family", FAMILIES, DEFAULT_FAMILY)
        axes = list(FAMILIES[family].map_axes)
        x, y = link.choice("x", axes, axes[0]), link.choice("y", axes, axes[1])
        if x == y:
            link.problems.append(f"x and y must differ, but both are {x}.")
            y = next(name for name in axes if name != x)
        measure, seed = link.choice("measure", MEASURES, ""), link.recipe(Recipe(), ["seed"]).seed
        self.choose(data=data, family=family, x=x, y=y, measure=measure, seed=seed)

    def link_values(self) -> dict[str, Any]:
        chosen = self.choices
        values = {"x": chosen.x, "y": chosen.y, "measure": self._measure, "seed": chosen.seed}
        return chosen.data.link_values | family_values(chosen.family) | values

    def handlers(self) -> Handlers:
        return {
            "data": lambda id: self.choose(data=self.uploads.chosen(id, BUILT_IN)),
            "family": self._use_family,
            "x": partial(self._set_axis, "x", "y"),
            "y": partial(self._set_axis, "y", "x"),
            "measure": lambda name: self.choose(
                measure=one_of("The measure", name, self._measures)
            ),
            "column": lambda place: self.choose(column=one_of("The column", place, PLACES)),
            "row": lambda place: self.choose(row=one_of("The row", place, PLACES)),
            "open": lambda _: self._open(
                int(self.choices.row) * len(PLACES) + int(self.choices.column)
            ),
            "map": lambda place: self._open(cell_at(*point(place))),
        }

    def controls(self, drawer: str) -> Frame:
        """Return the parts that set the menus, and that send the browser to an opened cell."""
        chosen, settings = self.choices, FAMILIES[self.choices.family].settings
        named = [(name, settings[name].label) for name in chosen.axes]
        frame = {
            "data": parts.value(chosen.data.id, self.uploads.choices(list(BUILT_IN), chosen.data)),
            "family": parts.value(chosen.family),
            "x": parts.value(chosen.x, named),
            "y": parts.value(chosen.y, named),
            "measure": parts.value(
                self._measure, [(name, LABELS[name]) for name in self._measures]
            ),
        }
        for name, axis in ("column", chosen.x), ("row", chosen.y):
            labels = (f"{settings[axis].symbol} = {value:g}" for value in chosen.axes[axis])
            frame[name] = parts.value(getattr(chosen, name), list(zip(PLACES, labels, strict=True)))
        if self._destination:
            frame["leave"] = {"count": self._destination[0], "for": self._destination[1]}
        return frame

    def pictures(self, everything: bool) -> Frame:
        """Return the parts for the map and the count of finished runs."""
        done = sum(map(self._job.is_finished, self._cells))
        state = "finished" if self._is_finished else "training" if self._cells else "preparing"
        state = state if self._is_finished or self._look_at is not None else "stopped"
        return parts.picture("map", self._picture()) | {
            "progress": parts.html(f"<b>{done} of {len(self._job.recipes)} runs</b> · {state}"),
            "facts": {"step": done, "status": state},
        }

    def exports(self) -> dict[str, Picture]:
        """Return the map by its name once every run has finished, and no picture before then."""
        return {"map": self._picture()} if self._is_finished else {}

    def due_at(self) -> float | None:
        """Return when to read the runs' results again, or None if finished or stopped."""
        return self._look_at

    def work(self, is_crowded: bool, is_held: bool) -> None:
        """Read the runs' latest results from the store, and ask the workers to train the rest."""
        services, host = self.services, self.services.host
        if self._look_at is None or (now := host.clock()) < self._look_at:
            return
        job, self._look_at = self._job, None  # an error stops it
        self._source = self._source or services.cache.get(job.request, services.owner)
        if self._source:
            host.limits.check(self._source.examples.shape[1], job.request.recipe)
            before, known = self._steps_made(), self._cells or [None] * len(job.recipes)
            self._cells = [
                cell if job.is_finished(cell) else host.store.read(job.key(recipe))
                for cell, recipe in zip(known, job.recipes, strict=True)
            ]
            services.counters.advances += self._steps_made() != before
            if self._is_finished:
                services.counters.changes += 1  # Export's menu now has the map
                return
            if now - self._asked_at > LEASE_SECONDS / 3:
                self._asked_at = now
                services.ask_all_workers(job)
        self._look_at = now + (LOOK_IN_A_CROWD if is_crowded else LOOK_EVERY)

    def refresh(self) -> None:
        """Go on reading results, and switch to a new job if the choices need other runs."""
        if (job := self._job_of(self.choices)) != self._job:
            self._job = job
            self.release()
        self._look_at = self._look_at or 0.0

    def release(self) -> None:
        """Forget the data, the cells and any opened link. `work` will read the cells again."""
        self._source, self._cells, self._destination = None, [], None
        self._look_at, self._asked_at = 0.0, -LEASE_SECONDS

    @property
    def _measures(self) -> tuple[str, ...]:
        """The measures that the data allows. "recovered" needs data whose true parts are known."""
        return MEASURES if self.choices.data.has_truth else MEASURES[:-1]

    @property
    def _measure(self) -> str:
        """The measure that is shown: the chosen one if the data allows it, or else the usual."""
        usual = "recovered" if self.choices.data.has_truth else "lifetime"
        return self.choices.measure if self.choices.measure in self._measures else usual

    @property
    def _is_finished(self) -> bool:
        """Whether every run of the map has finished."""
        return all(map(self._job.is_finished, self._cells or [None]))

    def _job_of(self, chosen: Choices) -> MapJob:
        """Return the job that trains one small run for each cell of the chosen map."""
        data, limits = chosen.data, self.services.host.limits
        base = limits.fitted(data.n_features, live_recipe(data, chosen.family, seed=chosen.seed))
        base = base.replace(n_components=min(base.n_components, MOST_UNITS))
        points = (
            {chosen.x: x, chosen.y: y} for y in chosen.axes[chosen.y] for x in chosen.axes[chosen.x]
        )
        recipes = tuple(base.replace(**each) for each in points)
        return MapJob(SourceRequest(data, base), self.services.owner, recipes, STEPS)

    def _steps_made(self) -> list[tuple[int, bool] | None]:
        """Return each cell's steps and whether it has measures, or None if it has no result."""
        return [cell and (cell.steps, bool(cell.measures)) for cell in self._cells]

    def _use_family(self, name: object) -> None:
        """Switch to the named model family, with its first two settings as the axes."""
        if (family := FAMILY.checked(name)) != self.choices.family:
            x, y, *_ = FAMILIES[family].map_axes
            self.choose(family=family, x=x, y=y)

    def _set_axis(self, axis: str, other: str, name: object) -> None:
        """Put the named setting on an axis. Choosing the other axis's setting swaps the two."""
        name, was, kept = (
            one_of("An axis", name, self.choices.axes),
            *(getattr(self.choices, n) for n in (axis, other)),
        )
        self.choose(**{axis: name, other: was if name == kept else kept})

    def _open(self, number: int | None) -> None:
        """Set the link that sends the browser to a cell's run on the Explore page.

        The link leads to exactly what the cell shows: that run, paused at that step. If `number` is
        None, nothing happens.
        """
        if number is not None:
            data, cell = self.choices.data, self._cells[number] if self._cells else None
            family = self.choices.family
            usual = self.services.host.limits.fitted(data.n_features, live_recipe(data, family))
            values = family_values(family)
            values |= recipe_values(self._job.recipes[number], usual, [*self.choices.axes, "seed"])
            values |= {"step": cell.steps if cell else STEPS}
            self._destination = (
                self.services.counters.changes,
                f"./?{query(data.link_values | values)}",
            )

    def _picture(self) -> Map:
        """Return the picture of the map, with the results that have come so far."""
        recipes, chosen = self._job.recipes, self.choices
        cells = self._cells or [None] * len(recipes)
        shape = self._source.dataset.image_shape if self._source else None
        context = f"{FAMILIES[chosen.family].title} on {chosen.data.name}, seed {chosen.seed}"
        return Map(
            recipes, cells, (chosen.x, chosen.y), self._measure, STEPS, shape, context=context
        )
