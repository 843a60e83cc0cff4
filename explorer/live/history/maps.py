"""A map's small runs. Each worker trains its share, and leaves the results in the store."""

from dataclasses import dataclass

import numpy as np

from explorer.engine.trainer import DivergenceError
from explorer.live.history.cache import DataCache
from explorer.live.history.sources import Source, SourceRequest
from explorer.live.host import Host
from explorer.live.references import short_hash
from explorer.live.store import Key
from explorer.pictures.map import FILTERS_SHOWN, Cell
from explorer.runs.measures import measure_model
from explorer.runs.recipe import BaseRecipe
from explorer.runs.run import Run

REPORT_EVERY = 0.4  # seconds of a cell's training
LEASE_SECONDS = 3.0  # a map is dropped when nobody has asked for it for this long
CELL_PRIORITY = 7


@dataclass(frozen=True)
class MapJob:
    """A request to train each recipe of a map for `steps` steps, as one cell each."""

    request: SourceRequest
    owner: str
    recipes: tuple[BaseRecipe, ...]
    steps: int
    share: tuple[int, int] = (0, 1)  # this worker's place, and how many there are

    def key(self, recipe: BaseRecipe) -> Key:
        """Return the store's key for a recipe's cell. Maps that have a run in common share it."""
        return Key(self.request.data.id, short_hash(recipe, self.steps), CELL_PRIORITY)

    def is_finished(self, cell: Cell | None) -> bool:
        """Return whether a cell's run has made all of its steps, or has diverged."""
        return cell is not None and (cell.steps == self.steps or not cell.measures)


@dataclass(eq=False)
class _Share:
    """The recipes of one map that this worker has yet to train, and the run in progress."""

    job: MapJob
    waiting: list[BaseRecipe]
    until: float
    source: Source
    run: Run | None = None
    step_seconds: float = 1.0
    unreported: float = 0.0


class MapWork:
    """One worker's shares of the maps that are being watched. They take turns."""

    def __init__(self, host: Host, cache: DataCache) -> None:
        self._host, self._cache = host, cache
        self._shares: dict[str, _Share] = {}
        self._wanted: dict[str, str] = {}  # by each workspace

    def take(self, job: MapJob) -> None:
        """Queue this worker's unfinished share of a map, or renew its lease if it is queued.

        Nothing is queued while the data is still being scaled, so the workspace must ask again.
        """
        # A workspace has one map at a time, so it cannot take a larger share by asking for more.
        key, store = short_hash(job.request.data.id, job.recipes, job.steps), self._host.store
        self._wanted[job.owner] = key
        until, (place, count) = self._host.clock() + LEASE_SECONDS, job.share
        if share := self._shares.get(key):
            share.until = until
            return
        own = dict.fromkeys(job.recipes[place::count])
        waiting = [each for each in own if not job.is_finished(store.read(job.key(each)))]
        source = self._cache.get(job.request, job.owner)
        if waiting and source:
            self._shares[key] = _Share(job, waiting, until, source)

    def has_work(self) -> bool:
        """Drop the shares that are finished or no longer wanted, and return whether any remain."""
        if self._shares:
            now, wanted = self._host.clock(), set(self._wanted.values())
            alive = ((key, s) for key, s in self._shares.items() if s.waiting and s.until > now)
            self._shares = {key: share for key, share in alive if key in wanted}
            self._wanted = {o: key for o, key in self._wanted.items() if key in self._shares}
        return bool(self._shares)

    def work(self, seconds: float) -> None:
        """Train the first share in the queue for about `seconds`, then move it to the back."""
        key = next(iter(self._shares))
        self._work_on(share := self._shares.pop(key), seconds)
        self._shares[key] = share  # to the back of the queue, unless it has failed

    def _work_on(self, share: _Share, seconds: float) -> None:
        """Train a share's current run for about `seconds`, and store its cell if a report is due.

        A run that diverges gets a cell with no filters and no measures.
        """
        job, start = share.job, self._host.clock()
        run = share.run = share.run or Run(share.waiting[0], share.source.data)
        steps = min(max(1, int(seconds / share.step_seconds)), job.steps - run.steps)
        try:
            run.step(steps)
        except DivergenceError:
            self._report(share, Cell(run.steps, np.zeros((0, run.model.shape[0])), {}))
            return
        share.step_seconds = max((self._host.clock() - start) / steps, 1e-6)
        share.unreported += steps * share.step_seconds
        if run.steps == job.steps or share.unreported > REPORT_EVERY:
            filters = run.data.backend.to_host(run.model.filters[:FILTERS_SHOWN])
            measures = measure_model(run.model, run.data.held, share.source.dataset.truth)
            self._report(share, Cell(run.steps, filters, measures))

    def _report(self, share: _Share, cell: Cell) -> None:
        """Store the current run's cell, and move on to the next recipe if the run is finished."""
        store, share.unreported = self._host.store, 0.0
        store.write(share.job.key(share.waiting[0]), cell, cell.filters.nbytes)
        if share.job.is_finished(cell):
            share.waiting, share.run = share.waiting[1:], None
