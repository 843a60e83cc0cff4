"""Checkpoints: a plan's weights at one step. They never change, so visitors can share them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self
from weakref import WeakSet

from explorer.live.history.learners import Learner, learner_for
from explorer.live.history.plan import Plan
from explorer.live.history.snapshot import Snapshot
from explorer.live.history.sources import Source
from explorer.live.store import Key, Store
from explorer.runs.record import Record

KEYFRAME_EVERY = 250
EARLY_EVERY, EARLY_UNTIL = 50, 500  # filters change fastest at first
LOOKS_AT_A_SPACING = 16  # in a search for a keyframe, before the spacing doubles
PARKED_PRIORITY = 3  # of a keyframe made where a visitor stopped


class Checkpoint:
    """A plan's weights and training state at one step, as a record for each run or layer."""

    def __init__(
        self,
        plan: Plan,
        source: Source,
        step: int,
        records: tuple[Record, ...],
        learner: Learner | None = None,
    ) -> None:
        self.source, self.step, self.records = source, step, records
        self.key = plan.key_at(step)
        self._is_stack, self._learner = bool(plan.upper_sizes), learner

    @classmethod
    def first(cls, plan: Plan, source: Source, opened: Sequence[Record]) -> Self:
        """Return the checkpoint at a plan's first step, from `opened` records or from the seed."""
        learner = learner_for(plan, source, opened)
        return cls(plan, source, plan.first_step, learner.records(), learner)

    def is_on(self, plan: Plan) -> bool:
        """Return whether `plan` leads to these same weights at this checkpoint's step."""
        return plan.key_at(self.step) == self.key

    def take_learner(self, plan: Plan) -> Learner:
        """Return a learner that trains on from this checkpoint.

        The first caller gets the learner that made the checkpoint. Others get a new one.
        """
        learner, self._learner = self._learner, None
        return learner or learner_for(plan, self.source, self.records)

    @cached_property
    def snapshots(self) -> tuple[Snapshot, ...]:
        """A snapshot for each run, or for each layer that a stack has so far."""
        made: list[Snapshot] = []
        for record in self.records:
            below = made[-1] if made and self._is_stack else None
            made.append(Snapshot(record, self.source, below))
        return tuple(made)


def next_keyframe(step: int) -> int:
    """Return the first step after `step` at which a keyframe is stored."""
    every = EARLY_EVERY if step < EARLY_UNTIL else KEYFRAME_EVERY
    return (step // every + 1) * every


def _keyframes_back_from(step: int) -> Iterator[int]:
    """Yield `step` and earlier keyframes' steps, ever further apart, so that a search is short."""
    for looks in itertools.count():
        yield step
        if step <= 0:
            return
        spacing = KEYFRAME_EVERY << looks // LOOKS_AT_A_SPACING
        every = EARLY_EVERY if step <= EARLY_UNTIL else spacing
        step = (step - 1) // every * every


def _eviction_priority(step: int) -> int:
    """Return the eviction priority of the keyframe at `step`, where the lowest goes first.

    Every second keyframe goes first, then every second of the rest, so they thin out evenly. An
    early keyframe goes before any of those, and one where a visitor stopped has PARKED_PRIORITY.
    """
    if step % KEYFRAME_EVERY:
        return 0 if next_keyframe(step - 1) == step else PARKED_PRIORITY
    count = step // KEYFRAME_EVERY
    return min((count & -count).bit_length(), 8)


class Checkpoints:
    """Finds checkpoints that are computed already, in this worker or as stored keyframes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: WeakSet[Checkpoint] = WeakSet()
        self.steps_computed = 0

    def advanced(
        self, plan: Plan, checkpoint: Checkpoint, learner: Learner, steps: int
    ) -> Checkpoint:
        """Train up to `steps` steps on from `checkpoint`, and return the new checkpoint.

        `learner` must be that checkpoint's. Training stops early at a change of settings, or at a
        keyframe, which is then stored.
        """
        keyframe = next_keyframe(checkpoint.step)
        goal = min(checkpoint.step + steps, keyframe, plan.next_change(checkpoint.step) or keyframe)
        learner.advance(plan.recipes_at(checkpoint.step), goal - checkpoint.step)
        self.steps_computed += goal - checkpoint.step
        self._held.add(
            later := Checkpoint(plan, checkpoint.source, goal, learner.records(), learner)
        )
        if goal == keyframe:
            self.keep(plan, later)
        return later

    def held_ahead(self, plan: Plan, step: int, goal: int) -> Checkpoint | None:
        """Return the plan's furthest checkpoint in memory after `step` and up to `goal`, if any.

        This finds how far another visitor has come. It looks at most KEYFRAME_EVERY steps ahead.
        """
        key, goal = plan.key_at(step + 1), min(goal, step + KEYFRAME_EVERY)
        near = (each for each in self._held if each.key == key and step < each.step <= goal)
        return max((each for each in near if each.is_on(plan)), key=_step_of, default=None)

    def keep(self, plan: Plan, checkpoint: Checkpoint) -> None:
        """Store a checkpoint as a keyframe, unless it is the plan's first or is stored already."""
        if checkpoint.step > plan.first_step and not self._store.has(
            key := _key(plan, checkpoint.step)
        ):
            # The first layer's scaling can be large, and is the source's.
            first, *others = checkpoint.records
            size = sum(each.state.nbytes for each in checkpoint.records)
            self._store.write(key, (_scaled_by(first, None), *others), size)

    def keyframe(self, plan: Plan, source: Source, step: int) -> Checkpoint | None:
        """Return the checkpoint that is stored for exactly `step`, or None."""
        if (kept := self._store.read(_key(plan, step))) is None:
            return None
        records = _scaled_by(kept[0], source), *kept[1:]
        self._held.add(checkpoint := Checkpoint(plan, source, step, records))
        return checkpoint

    def latest_keyframe(
        self, plan: Plan, source: Source, after: int, step: int
    ) -> Checkpoint | None:
        """Return a stored checkpoint later than `after`: the last up to `step`, or one near it."""
        for earlier in _keyframes_back_from(step):
            if earlier <= after:
                break
            if checkpoint := self.keyframe(plan, source, earlier):
                return checkpoint
        following = next_keyframe(after)  # which a search from far ahead steps over
        return self.keyframe(plan, source, following) if following < step else None


def _key(plan: Plan, step: int) -> Key:
    """Return the store's key for the plan's keyframe at `step`."""
    return Key(plan.data.id, f"{plan.key_at(step)}-{step}", _eviction_priority(step))


def _step_of(checkpoint: Checkpoint) -> int:
    return checkpoint.step


def _scaled_by(record: Record, source: Source | None) -> Record:
    """Return a copy of the record with the source's preprocessing, or with none for None."""
    return replace(record, preprocessing=source and source.data.preprocessing)  # type: ignore[arg-type]
