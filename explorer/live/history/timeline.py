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
    """The limits on how far and how fast a timeline trains."""

    budget: int  # steps before a rest
    last_step: int | None = None
    top_speed: float = float("inf")  # steps a second


@dataclass(frozen=True)
class TimelineState:
    """The part of a timeline that is saved and restored. The weights follow from it."""

    plan: Plan
    step: Count
    end: Count
    rest_at: Count
    is_paused: bool = False

    def __post_init__(self) -> None:
        """Raise a ValueError unless the step lies between the plan's first step and the end."""
        if not self.plan.first_step <= self.step <= self.end:
            raise ValueError("The step is not on the timeline.")


class Timeline:
    """One visitor's position on a plan, with the checkpoint that is shown there.

    Commands only move `step` and change `plan`. `work` then brings `checkpoint` to that step.
    """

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
        """The plan, the position and the pause, as a value that `restore` takes."""
        return TimelineState(self.plan, self.step, self.end, self._rest_at, self.is_paused)

    @property
    def recipes(self) -> tuple[BaseRecipe, ...]:
        """The recipes, one for each run, that the next update will use."""
        return self.plan.recipes_at(self.step)

    @property
    def snapshots(self) -> Sequence[Snapshot]:
        """The current checkpoint's snapshots, if there is one. They may not be at `step` yet."""
        return self.checkpoint.snapshots if self.checkpoint else ()

    @property
    def is_caught_up(self) -> bool:
        """Whether the checkpoint holds the plan's weights at exactly `step`."""
        return bool(
            self.checkpoint
            and self.checkpoint.step == self.step
            and self.checkpoint.is_on(self.plan)
        )

    @property
    def is_playing(self) -> bool:
        """Whether training should go on: it is not paused, held, stopped or due for a rest."""
        return not (self.is_paused or self.is_held or self.problem) and self.step < self._rest_at

    @property
    def status(self) -> str:
        """A word or two for what the timeline is doing, such as "training" or "catching up"."""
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
        """The training speed in steps a second, over the last second or so."""
        if len(self._progress) < 2:
            return 0.0
        (then, step_then), (now, step) = self._progress[0], self._progress[-1]
        return (step - step_then) / (now - then)

    # For commands.

    def start(self, plan: Plan) -> None:
        """Go to the beginning of another plan. A paused timeline stays paused."""
        first = plan.first_step
        self.restore(TimelineState(plan, first, first, first, self.is_paused))
        self.wake()

    def restore(self, place: TimelineState) -> None:
        """Take the plan, the position and the pause from a saved state, and clear any problem.

        If the run or the step is another one, the current checkpoint is first stored as a keyframe.
        """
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
        """Record a problem, and do no work at all until something is changed."""
        self.problem, self._has_failed = problem, True

    def retry(self) -> None:
        """Clear any problem, so that work can go on at once."""
        self.problem, self._has_failed, self._ready_at = "", False, 0.0

    def wake(self) -> None:
        """Clear any problem, and allow a full budget of steps from here before the next rest."""
        self.retry()
        self._rest_at = self._within_reach(self.step + self._pace().budget)

    def play(self) -> None:
        """End any pause, and train on with a fresh budget of steps."""
        self.is_paused = False
        self._progress.clear()
        self.wake()

    def pause(self) -> None:
        self.is_paused = True

    def go_to(self, step: int) -> None:
        """Move to `step`, or to the pace's last step if that comes first.

        A step past the end becomes the new end. `work` brings the checkpoint there later.
        """
        if self.step == self.end and step < self.end:
            self.keep()
        self.step = self._within_reach(step)
        self.end = max(self.end, self.step)
        self.retry()
        self._progress.clear()

    def steer(self, recipes: Sequence[BaseRecipe]) -> None:
        """Use `recipes` from the current step on, and drop whatever came after that step."""
        self.plan, self.end = self.plan.steered(self.step, recipes), self.step
        self.retry()
        self.step_seconds = min(2 * self.step_seconds, 1.0)  # the new settings may be slower

    def keep(self) -> None:
        """Store the current checkpoint as a keyframe, if it belongs to the current plan."""
        if self.checkpoint and self.checkpoint.is_on(self.plan):
            self._services.checkpoints.keep(self.plan, self.checkpoint)

    def checkpoint_near_end(self) -> Checkpoint | None:
        """Return the checkpoint at the timeline's end, or else a stored one shortly before it.

        The end's own keyframe may have been evicted. Returns None if no checkpoint is found.
        """
        if self.checkpoint is None or self.checkpoint.step == self.end:
            return self.checkpoint
        checkpoints, plan = self._services.checkpoints, self.plan
        return checkpoints.latest_keyframe(plan, self.checkpoint.source, plan.first_step, self.end)

    def release(self) -> None:
        """Store the checkpoint as a keyframe, then let go of it and the data to free memory.

        Free the memory. The checkpoint can be found again from keyframes.
        """
        self.keep()
        self.checkpoint = self._source = None

    def _within_reach(self, step: int) -> int:
        """Return `step`, capped at the pace's last step if there is one."""
        return min(step, self._pace().last_step or step)

    # For the scheduler.

    def due_at(self) -> float | None:
        """Return the time from which there is work to do, or None if there is no work."""
        has_work = self.is_playing or not self.is_caught_up
        return self._ready_at if has_work and not self._has_failed else None

    @property
    def is_due(self) -> bool:
        """Whether there is work to do now."""
        return (at := self.due_at()) is not None and at <= self._clock()

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        """Spend about `seconds` on catching up with `step`, or else on training further.

        In a crowd, the timeline follows others' keyframes rather than compute. A UserError stops
        the timeline, and is raised again.
        """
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
        """Catch up with the current step, however long that takes, and return its snapshots."""
        while not self.is_caught_up:
            self.work(0.1)
        return self.snapshots

    def _catch_up(self, source: Source, seconds: float) -> None:
        """Bring the checkpoint nearer to `step`, by loading a keyframe or replaying for a slice.

        Raises a UserError if the model passes the host's limits, or the replay is too long.
        """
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
        """Move `step` on if playing, by training or by taking a checkpoint that others made."""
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
        """Train towards step `goal` for about `seconds`, and return the checkpoint reached.

        If training diverges, the timeline ends at the last good step, the problem is recorded, and
        the given checkpoint is returned.
        """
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
