"""One visitor's place on a plan: playing, paused, or back at an earlier step."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from explorer.engine.rbm.training import DivergenceError
from explorer.live.errands import POLL_SECONDS
from explorer.live.moments import Moment, next_keyframe
from explorer.live.plan import Plan
from explorer.live.services import Services
from explorer.live.sources import Source
from explorer.runs.recipe import Recipe

FOLLOW_SPEED = 1000  # steps a second, through keyframes that someone else has made


@dataclass(frozen=True)
class Pace:
    budget: int  # steps before a rest
    last_step: int | None = None
    top_speed: float = float("inf")  # steps a second


class Timeline:
    """Commands only move `step` and change `plan`. `work` then brings `moment` to that step.

    The moment can always be found again from keyframes, so it is neither saved nor kept for a
    visitor who has left.
    """

    def __init__(self, services: Services, plan: Plan, pace: Pace) -> None:
        self._services, self.plan, self._pace = services, plan, pace
        self.step = self.end = self._rest_at = plan.first_step
        self.is_paused = self._has_failed = False
        self.problem = ""
        self.moment: Moment | None = None
        self._source: Source | None = None
        self.step_seconds = 1.0
        self._ready_at = 0.0
        self._progress: deque[tuple[float, int]] = deque(maxlen=12)
        self.wake()

    @property
    def recipes(self) -> tuple[Recipe, ...]:
        return self.plan.leg_at(self.step).recipes

    @property
    def is_caught_up(self) -> bool:
        return bool(self.moment and self.moment.step == self.step and self.moment.is_on(self.plan))

    @property
    def is_playing(self) -> bool:
        return not (self.is_paused or self.problem) and self.step < self._rest_at

    @property
    def status(self) -> str:
        if self._has_failed:
            return "stopped"
        if self.moment is None:
            return "preparing"
        if not self.is_caught_up:
            return "catching up"
        if self.problem:
            return "stopped"
        return "training" if self.is_playing else "paused" if self.is_paused else "resting"

    @property
    def speed(self) -> float:
        """Steps a second, over the last second or so."""
        if len(self._progress) < 2:
            return 0.0
        (then, step_then), (now, step) = self._progress[0], self._progress[-1]
        return (step - step_then) / (now - then)

    # For commands.

    def stop(self, problem: str) -> None:
        """Do no work at all until the next command."""
        self.problem, self._has_failed = problem, True

    def wake(self) -> None:
        self._forget_problem()
        self._rest_at = self._within_reach(self.step + self._pace.budget)

    def play(self) -> None:
        self.is_paused = False
        self._progress.clear()
        self.wake()

    def pause(self) -> None:
        self.is_paused = True

    def go_to(self, step: int) -> None:
        """A step past the end makes that the end."""
        if self.step == self.end and step < self.end:
            self.keep()  # so that coming back is instant
        self.step = self._within_reach(step)
        self.end = max(self.end, self.step)
        self._forget_problem()
        self._progress.clear()

    def steer(self, recipes: Sequence[Recipe]) -> None:
        """Go on from this step with `recipes`. Whatever came after it is dropped."""
        self.plan, self.end = self.plan.steered(self.step, recipes), self.step
        self._forget_problem()
        self.step_seconds = min(2 * self.step_seconds, 1.0)  # the new settings may be slower

    def keep(self) -> None:
        if self.moment and self.moment.is_on(self.plan):
            self._services.moments.keep(self.plan, self.moment)

    def moment_near_end(self) -> Moment | None:
        """That of the end, unless its keyframe has been thinned out."""
        if self.moment is None or self.moment.step == self.end:
            return self.moment
        moments, plan = self._services.moments, self.plan
        return moments.latest_keyframe(plan, self.moment.source, plan.first_step, self.end)

    def release(self) -> None:
        """Free the memory, for a visitor who has left."""
        self.keep()
        self.moment = self._source = None

    def _forget_problem(self) -> None:
        self.problem, self._has_failed, self._ready_at = "", False, 0.0

    def _within_reach(self, step: int) -> int:
        return min(step, self._pace.last_step or step)

    # For the worker.

    def due_at(self) -> float | None:
        """When there is work to do, or None for never."""
        has_work = self.is_playing or not self.is_caught_up
        return self._ready_at if has_work and not self._has_failed else None

    @property
    def is_due(self) -> bool:
        return (at := self.due_at()) is not None and at <= time.perf_counter()

    def work(self, seconds: float, is_crowded: bool = False) -> None:
        """Train for about `seconds`. In a crowd, follow others' keyframes rather than compute."""
        services = self._services
        self._source = self._source or services.prepared.get(
            self.plan.source_request, services.folder
        )
        if (source := self._source) is None:
            self._ready_at = time.perf_counter() + POLL_SECONDS
        elif self.moment and self.is_caught_up:
            self._play_on(self.moment, seconds, is_crowded)
        else:
            self._catch_up(source, seconds)

    def _catch_up(self, source: Source, seconds: float) -> None:
        moments, plan, moment = self._services.moments, self.plan, self.moment
        if moment and not (moment.step <= self.step and moment.is_on(plan)):
            moment = None
        after = moment.step if moment else plan.first_step
        if keyframe := moments.latest_keyframe(plan, source, after, self.step):
            self.moment = keyframe
        elif moment is None:
            self.moment = moments.first(plan, source, self._services.folder)
        else:
            self.moment = moments.held_ahead(plan, moment.step, self.step) or self._computed(
                moment, self.step, seconds
            )

    def _play_on(self, moment: Moment, seconds: float, is_crowded: bool) -> None:
        if not self.is_playing:
            return
        moments, start, speed = self._services.moments, time.perf_counter(), self._pace.top_speed
        later = moments.held_ahead(self.plan, self.step, self._rest_at)
        if not later and is_crowded and (keyframe := next_keyframe(self.step)) <= self._rest_at:
            later = moments.keyframe(self.plan, moment.source, keyframe)
            speed = min(speed, FOLLOW_SPEED) if later else speed
        self.moment = later or self._computed(moment, self._rest_at, seconds)
        if self.problem:
            return
        self._ready_at = start + (self.moment.step - self.step) / speed
        self.step, self.end = self.moment.step, max(self.end, self.moment.step)
        if self._progress and start - self._progress[-1][0] > 2:
            self._progress.clear()
        if not self._progress or start - self._progress[-1][0] > 0.1:
            self._progress.append((start, self.step))

    def _computed(self, moment: Moment, goal: int, seconds: float) -> Moment:
        learner, start = moment.take_learner(self.plan), time.perf_counter()
        steps = max(1, min(goal - moment.step, round(seconds / self.step_seconds)))
        try:
            later = self._services.moments.advanced(self.plan, moment, learner, steps)
        except DivergenceError as error:
            # The learner has gone back to its last good step. The settings stay as they were set.
            recipes, self.step = self.recipes, learner.steps
            self.steer(recipes)
            self.problem = str(error)
            return moment
        self.step_seconds = (time.perf_counter() - start) / (later.step - moment.step)
        return later
