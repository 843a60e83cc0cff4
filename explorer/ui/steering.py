"""Connects settings to a live task: slider → Recipe → the worker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

from explorer.data.dataset import Dataset
from explorer.data.named import BUILT_IN
from explorer.live.sources import Source, built_in, source_for
from explorer.recipe import SETTINGS, Recipe, check_size, restarting
from explorer.record import Record
from explorer.ui.hosts import Host
from explorer.ui.limits import VisitorLimits
from explorer.ui.settings import Settings, recipe_of

STEP_BUDGET = 20_000


def is_built_in(dataset: Dataset) -> bool:
    return dataset.name in BUILT_IN and dataset is built_in(dataset.name)


class Steering:
    """With a `host`, it serves a visitor: limits apply, and refusals become messages."""

    def __init__(
        self,
        task: Any,
        columns: Sequence[Settings],
        dataset: Dataset,
        device: str,
        host: Host | None = None,
        limits: VisitorLimits | None = None,
    ) -> None:
        self.task, self.columns, self.dataset, self.device = task, list(columns), dataset, device
        self.restarts_on_change = False
        self.opened: tuple[str, Record] | None = None  # the model file that the run went on from
        self.listeners: list[Callable[[], object]] = []
        self.tell: Callable[[str], object] = lambda message: None
        self._host, self._limits = host, limits
        self._recipes = [recipe_of(column) for column in columns]
        self._is_writing = False
        self._preparing: object | None = None
        self._active: tuple[Dataset, list[Recipe]] | None = None
        for column in columns:
            column.param.watch(partial(self._edited, column), list(SETTINGS))

    @property
    def recipes(self) -> list[Recipe]:
        return self._recipes

    def start(
        self, dataset: Dataset, recipes: Sequence[Recipe], opened: tuple[str, Record] | None = None
    ) -> bool:
        """Begin again. False if that was refused."""
        with self._refusing():
            self._check(dataset, recipes)
            record = opened[1] if opened else None
            prepare = partial(
                source_for,
                dataset,
                recipes[0],
                self.device,
                record.preprocessing if record else None,
            )
            # Scaling a large upload takes seconds, which other visitors must not wait for.
            source = None if self._host and not is_built_in(dataset) else prepare()
            self.dataset, self.opened, self._preparing = dataset, opened, prepare
            self._write(recipes)
            begin = partial(self._begin, prepare, record)
            if source:
                begin(source)
            elif self._host:
                self._host.in_background(prepare, begin, partial(self._failed, prepare))
            return True
        return False

    def restart(self) -> None:
        self.start(self.dataset, self._recipes)

    def _begin(self, request: object, record: Record | None, source: Source) -> None:
        if request is self._preparing:
            self._preparing, self._active = None, (self.dataset, self._recipes)
            self.task.start(source, self._recipes, record)

    def _failed(self, request: object, message: str) -> None:
        if request is self._preparing and self._active:
            self._preparing, self.dataset = None, self._active[0]
            self._write(self._active[1])
        self.tell(message)

    def _edited(self, column: Settings, *events: Any) -> None:
        if self._is_writing:
            return
        changes = {event.name: event.new for event in events}
        recipes = list(self._recipes)
        place = self.columns.index(column)
        recipes[place] = recipes[place].but(**changes)
        if restarting(changes) or self.restarts_on_change:
            self.start(self.dataset, recipes)
            return
        with self._refusing():
            self._check(self.dataset, recipes)
            self._write(recipes)
            if self._preparing is None:
                self._active = self.dataset, recipes
                self.task.steer(recipes)

    def _check(self, dataset: Dataset, recipes: Sequence[Recipe]) -> None:
        for recipe in recipes:
            for name, value in asdict(recipe).items():
                SETTINGS[name].checked(value, on_page=True)
            check_size(dataset.examples.shape[1], recipe.n_components)
            if self._limits:
                self._limits.check(dataset.examples.shape[1], recipe)

    def _write(self, recipes: Sequence[Recipe]) -> None:
        self._recipes, self._is_writing = list(recipes), True
        try:
            for column, recipe in zip(self.columns, recipes, strict=False):
                if changes := recipe.differences(recipe_of(column)):
                    column.param.update(**changes)
        finally:
            self._is_writing = False
        for listener in self.listeners:
            listener()

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self._write(self._recipes)
            if self._host is None:
                raise
            self.tell(str(error))
