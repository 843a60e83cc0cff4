"""One visitor's place on a plan: playing, paused, or back at an earlier step."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from explorer.engine.trainer import DivergenceError
from explorer.errors import UserError
from explorer.live.history.checkpoints import Checkpoint, next_keyframe
from explorer.live.history.plan import Plan
from explorer.live.history.services import Services
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.sources import Source
from explorer.live.host import POLL_SECONDS
from explorer.live.plain import Count
from explorer.runs.recipe import BaseRecipe

FOLLOW_SPEED = 1000  # steps a second, through keyframes that someone else has made
MOST_REPLAYED_STEPS = 10**7  # which take hours


@dataclass(frozen=True)
class Pace:
    budget: int  # steps before a rest
    last_step: int | None = None
    top_speed: float = float("inf")  # steps a second


@dataclass(frozen=True)
class TimelineState:
    """A timeline's state. The weights follow from it."""

    plan: Plan
    step: Count
    end: Count
    rest_at: Count
    is_paused: bool = False

    def __post_init__(self) -> None:
        if not self.plan.first_step <= self.step <= self.end:
            raise ValueError("The step is not on the timeline.")


class Timeline:
    """Commands only move `step` and change `plan`. `work` then brings `checkpoint` to that step."""

    def __init__(self, services: Services, plan: Plan, pace: Callable[[], Pace]) -> None:
        self._services, self._pace, self._clock = services, pace, services.host.clock
        self.is_held = False  # it waits, as if paused, without that being the visitor's choice
        self.checkpoint: Checkpoint | None = None
        self._source: Source | None = None
        self._progress: deque[tuple[float, int]] = deque(maxlen=12)
        self.plan, self.step, self.is_paused = plan, plan.first_step, False
        self.start(plan)

    @property
    def state(self) -> TimelineState:
        return TimelineState(self.plan, self.step, self.end, self._rest_at, self.is_paused)

    @property
    def recipes(self) -> tuple[BaseRecipe, ...]:
        return self.plan.recipes_at(self.step)

    @property
    def snapshots(self) -> Sequence[Snapshot]:
        return self.checkpoint.snapshots if self.checkpoint else ()

    @property
    def is_caught_up(self) -> bool:
        return bool(
            self.checkpoint
            and self.checkpoint.step == self.step
            and self.checkpoint.is_on(self.plan)
        )

    @property
    def is_playing(self) -> bool:
        return not (self.is_paused or self.is_held or self.problem) and self.step < self._rest_at

    @property
    def status(self) -> str:
        if self._has_failed:
            return "stopped"
        if not self.is_caught_up:
            return "catching up" if self.checkpoint else "preparing"
        if self.problem:
            return "stopped"
        if self.is_paused or self.is_held:
            return "paused"
        return "training" if self.is_playing else "resting"

    @property
    def speed(self) -> float:
        """Steps a second, over the last second or so."""
        if len(self._progress) < 2:
            return 0.0
        (then, step_then), (now, step) = self._progress[0], self._progress[-1]
        return (step - step_then) / (now - then)

    # For commands.

    def start(self, plan: Plan) -> None:
        """Go to the beginning of another plan. A pause goes on."""
        first = plan.first_step
        self.restore(TimelineState(plan, first, first, first, self.is_paused))
        self.wake()

    def restore(self, place: TimelineState) -> None:
        if place.plan.key_at(0) != self.plan.key_at(0):
            self.release()
        elif place.step != self.step:
            self.keep()  # so that coming back is instant
        self.plan, self.step, self.end = place.plan, place.step, place.end
        self._rest_at = min(place.rest_at, place.end + self._pace().budget)
        self.is_paused, self.step_seconds = place.is_paused, 1.0
        self.retry()
        self._progress.clear()

    def stop(self, problem: str) -> None:
        """Do no work at all until something is changed."""
        self.problem, self._has_failed = problem, True

    def retry(self) -> None:
        self.problem, self._has_failed, self._ready_at = "", False, 0.0

    def wake(self) -> None:
        self.retry()
        self._rest_at = self._within_reach(self.step + self._pace().budget)

    def play(self) -> None:
        self.is_paused = False
        self._progress.clear()
        self.wake()

    def pause(self) -> None:
        self.is_paused = True

    def go_to(self, step: int) -> None:
        """A step past the end makes that the end."""
        if self.step == self.end and step < self.end:
            self.keep()
        self.step = self._within_reach(step)
        self.end = max(self.end, self.step)
        self.retry()
        self._progress.clear()

    def steer(self, recipes: Sequence[BaseRecipe]) -> None:
        """Go on from this step with `recipes`. Whatever came after it is dropped."""
        self.plan, self.end = self.plan.steered(self.step, recipes), self.step
        self.retry()
        self.step_seconds = min(2 * self.step_seconds, 1.0)  # the new settings may be slower

    def keep(self) -> None:
        if self.checkpoint and self.checkpoint.is_on(self.plan):
            self._services.checkpoints.keep(self.plan, self.checkpoint)

    def checkpoint_near_end(self) -> Checkpoint | None:
        """That of the end, unless its keyframe has been thinned out."""
        if self.checkpoint is None or self.checkpoint.step == self.end:
            return self.checkpoint
        checkpoints, plan = self._services.checkpoints, self.plan
        return checkpoints.latest_keyframe(plan, self.checkpoint.source, plan.first_step, self.end)

    def release(self) -> None:
        """Free the memory. The checkpoint can be found again from keyframes."""
        self.keep()
        self.checkpoint = self._source = None

    def _within_reach(self, step: int) -> int:
        return min(step, self._pace().last_step or step)

    # For the scheduler.

    def due_at(self) -> float | None:
        """When there is work to do, or None for never."""
        has_work = self.is_playing or not self.is_caught_up
        return self._ready_at if has_work and not self._has_failed else None

    @property
    def is_due(self) -> bool:
        return (at := self.due_at()) is not None and at <= self._clock()

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        """Train for about `seconds`. In a crowd, follow others' keyframes rather than compute."""
        services, before, recipes, problem = (
            self._services,
            self.checkpoint,
            self.recipes,
            self.problem,
        )
        try:
            self._source = self._source or services.cache.get(
                self.plan.source_request, services.owner
            )
            if self._source is None:
                self._ready_at = self._clock() + POLL_SECONDS
            elif self.checkpoint and self.is_caught_up:
                self._play_on(self.checkpoint, seconds, is_crowded)
            else:
                self._catch_up(self._source, seconds)
        except UserError as error:
            self.stop(str(error))
            raise
        finally:
            services.counters.advances += self.checkpoint is not before
            services.counters.changes += self.recipes is not recipes or self.problem != problem

    def settle(self) -> Sequence[Snapshot]:
        """The snapshots of exactly the present step, however long that takes."""
        while not self.is_caught_up:
            self.work(0.1)
        return self.snapshots

    def _catch_up(self, source: Source, seconds: float) -> None:
        services, plan, checkpoint = self._services, self.plan, self.checkpoint
        if checkpoint is None:  # a plan may have come from a browser, so its size is checked here
            for run in plan.runs:
                services.host.limits.check(source.examples.shape[1], run.first)
        elif not (checkpoint.step <= self.step and checkpoint.is_on(plan)):
            checkpoint = None
        checkpoints, after = (
            services.checkpoints,
            checkpoint.step if checkpoint else plan.first_step,
        )
        if keyframe := checkpoints.latest_keyframe(plan, source, after, self.step):
            self.checkpoint = keyframe
        elif checkpoint is None:
            opened = [plan.opened.load(services.host, services.owner)] if plan.opened else []
            self.checkpoint = Checkpoint.first(plan, source, opened)
        elif self.step - checkpoint.step > MOST_REPLAYED_STEPS:
            raise UserError(f"Step {self.step:,} is too far on to be replayed. Press Restart.")
        else:
            ahead = checkpoints.held_ahead(plan, checkpoint.step, self.step)
            self.checkpoint = ahead or self._computed(checkpoint, self.step, seconds)

    def _play_on(self, checkpoint: Checkpoint, seconds: float, is_crowded: bool) -> None:
        if not self.is_playing:
            return
        checkpoints, start, speed = (
            self._services.checkpoints,
            self._clock(),
            self._pace().top_speed,
        )
        later = checkpoints.held_ahead(self.plan, self.step, self._rest_at)
        if not later and is_crowded and (keyframe := next_keyframe(self.step)) <= self._rest_at:
            later = checkpoints.keyframe(self.plan, checkpoint.source, keyframe)
            speed = min(speed, FOLLOW_SPEED) if later else speed
        self.checkpoint = later or self._computed(checkpoint, self._rest_at, seconds)
        if self.problem:
            return
        self._ready_at = start + (self.checkpoint.step - self.step) / speed
        self.step, self.end = self.checkpoint.step, max(self.end, self.checkpoint.step)
        if self._progress and start - self._progress[-1][0] > 2:
            self._progress.clear()
        if not self._progress or start - self._progress[-1][0] > 0.1:
            self._progress.append((start, self.step))

    def _computed(self, checkpoint: Checkpoint, goal: int, seconds: float) -> Checkpoint:
        # Every recipe is checked as it comes into use, wherever it came from.
        for recipe in self.plan.recipes_at(checkpoint.step):
            self._services.host.limits.check(checkpoint.source.examples.shape[1], recipe)
        learner, start = checkpoint.take_learner(self.plan), self._clock()
        steps = max(1, min(goal - checkpoint.step, round(seconds / self.step_seconds)))
        try:
            later = self._services.checkpoints.advanced(self.plan, checkpoint, learner, steps)
        except DivergenceError as error:
            # The learner has gone back to its last good step. The settings stay as they were set.
            recipes, self.step = self.recipes, learner.steps
            self.steer(recipes)
            self.problem = str(error)
            return checkpoint
        self.step_seconds = max((self._clock() - start) / (later.step - checkpoint.step), 1e-6)
        if later.step == self.plan.next_change(checkpoint.step):
            self.step_seconds = 1.0  # what the next settings cost is not known
        return later
