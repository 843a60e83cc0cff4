"""A deep belief network that trains live, one layer after another."""

from explorer.data.dataset import Dataset
from explorer.feed import Feed
from explorer.live.snapshot import Snapshot
from explorer.live.sources import Source
from explorer.live.task import LiveTask
from explorer.recipe import Recipe, recipe_for
from explorer.run import Run

UPPER_SIZES = (64, 36)
STEPS_A_LAYER = 1500


def stack_recipe(dataset: Dataset) -> Recipe:
    return recipe_for(dataset, phi=0.0, lam=0.1)


class LiveStack(LiveTask):
    top_speed = 600  # slow enough to watch each layer form

    def __init__(self, needs_viewer: bool) -> None:
        self._finished: list[Snapshot] = []
        self._run: Run | None = None
        super().__init__(STEPS_A_LAYER * (1 + len(UPPER_SIZES)), needs_viewer)

    def start(self, source: Source, recipes: list[Recipe], record: None = None) -> None:
        def command() -> None:
            self._source, self._finished, self._run = source, [], Run(recipes[0], source.feed)
            self._rouse()
            if self.frame is None:
                self.publish()

        self.submit(command)

    def steer(self, recipes: list[Recipe]) -> None:
        """Each layer learns from a finished one below it, so any change starts the stack again."""
        self.submit(lambda: self.start(self._source, recipes))

    def _advance(self, steps: int) -> None:
        while self._run and steps:
            now = min(steps, STEPS_A_LAYER - self._run.steps)
            self._run.step(now)
            steps -= now
            if self._run.steps == STEPS_A_LAYER:
                self._finished.append(Snapshot.of(self._run, self._source))
                has_next = len(self._finished) <= len(UPPER_SIZES)
                self._run = (
                    layer_above(self._run, UPPER_SIZES[len(self._finished) - 1])
                    if has_next
                    else None
                )
        if self._run is None:
            self._steps_left = 0

    def _snapshots(self) -> tuple[Snapshot, ...]:
        return (*self._finished, *([Snapshot.of(self._run, self._source)] if self._run else []))


def layer_above(run: Run, size: int) -> Run:
    """A new run on `run`'s code, with the same examples held out."""
    below = run.feed
    recipe = run.recipe.but(
        n_components=size,
        visible="bernoulli",
        scaling="none",
        holdout=0.0,
        seed=(run.recipe.seed + 1) % 2**32,
    )
    feed = Feed(below.backend.to_host(run.rbm.hidden_mean(below.train)), recipe, below.backend)
    feed.held = run.rbm.hidden_mean(below.held)
    return Run(recipe, feed)
