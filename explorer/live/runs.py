"""One live run, or several in lockstep."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.engine.regularisers import ActivationBias
from explorer.live.snapshot import Snapshot
from explorer.live.sources import Source
from explorer.live.task import LiveTask
from explorer.recipe import Recipe
from explorer.record import Record
from explorer.run import Run


class LiveRuns(LiveTask):
    def __init__(self, budget: int, needs_viewer: bool) -> None:
        self._runs: list[Run] = []
        self._source: Source | None = None
        super().__init__(budget, needs_viewer)

    def start(
        self, source: Source, recipes: Sequence[Recipe], record: Record | None = None
    ) -> None:
        """Begin again from each recipe's seed, or carry `record` on."""

        def command() -> None:
            feed = source.feed
            self._runs = (
                [Run.resumed(record, feed)] if record else [Run(each, feed) for each in recipes]
            )
            self._source, self._step_seconds = source, 1.0
            self._rouse()
            if self.frame is None:
                self.publish()

        self.submit(command)

    def steer(self, recipes: Sequence[Recipe]) -> None:
        def command() -> None:
            for run, recipe in zip(self._runs, recipes, strict=True):
                run.steer(recipe)
            self._step_seconds *= 2  # the new settings may be slower
            self._rouse()

        self.submit(command)

    def record(self) -> Record:
        return self.submit(lambda: self._runs[0].record()).result()

    def snapshot(self) -> Snapshot:
        return self.submit(self._snapshots).result()[0]

    def _advance(self, steps: int) -> None:
        goal = max(run.steps for run in self._runs) + steps
        for run in self._runs:
            run.step(goal - run.steps)

    def _snapshots(self) -> tuple[Snapshot, ...]:
        return tuple(Snapshot.of(run, self._source) for run in self._runs if self._source)


@dataclass(frozen=True, eq=False)
class Trace:
    """The engine's own arrays for the update that comes next."""

    v_pos: np.ndarray
    h_pos: np.ndarray
    targets: np.ndarray
    s: np.ndarray
    v_neg: np.ndarray
    h_neg: np.ndarray
    delta_w: np.ndarray  # units × inputs, before momentum and decay


class TracedRun(LiveRuns):
    """Learns for its budget, once. After that a slider changes the next update, and makes none."""

    def steer(self, recipes: Sequence[Recipe]) -> None:
        self.submit(lambda: self._runs[0].steer(recipes[0]))

    def _extra(self) -> Trace:
        return trace_of(self._runs[0])


def trace_of(run: Run) -> Trace:
    phases, change = run.trainer.next_update(run.batches)
    recipe, response = run.recipe, phases.response
    targets = ActivationBias(recipe.mu, recipe.phi, recipe.bias).targets(response)
    arrays = (
        phases.v_pos,
        response.h,
        targets,
        phases.s,
        phases.v_neg,
        phases.h_neg,
        run.rbm.split(change)[0].T,
    )
    return Trace(*map(run.feed.backend.to_host, arrays))
