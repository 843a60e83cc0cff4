"""What views draw: immutable copies of a run, on the host."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.engine.backend import select_backend
from explorer.engine.metrics import Activity
from explorer.engine.rbm import RBM
from explorer.live.sources import Source
from explorer.recipe import Recipe
from explorer.record import Change, Point
from explorer.run import Run


@dataclass(frozen=True, eq=False)
class Snapshot:
    source: Source
    step: int
    recipe: Recipe
    changes: tuple[Change, ...]
    history: tuple[Point, ...]
    batch_size: int
    rbm: RBM  # a copy on the CPU
    code: np.ndarray  # the held-out examples' hidden probabilities
    activity: Activity

    @classmethod
    def of(cls, run: Run, source: Source) -> "Snapshot":
        backend = run.feed.backend
        rbm = RBM(
            select_backend("cpu"),
            run.rbm.visible,
            run.rbm.shape,
            backend.to_host(run.rbm.parameters),
        )
        # The fast product may need compiling, which the first picture must not wait for.
        multiply = backend.kernels.product if run.steps else backend.xp.matmul
        inputs = multiply(run.feed.held, run.rbm.weights)
        code = backend.to_host(backend.formulas.activate(inputs, run.rbm.hidden_bias))
        changes, history = tuple(run.changes), tuple(run.history)
        return cls(
            source,
            run.steps,
            run.recipe,
            changes,
            history,
            run.batches.size,
            rbm,
            code,
            Activity(code),
        )

    @property
    def filters(self) -> np.ndarray:
        return self.rbm.weights.T


@dataclass(frozen=True, eq=False)
class Frame:
    """One moment of a live task: a snapshot for each of its runs, or for each layer."""

    snapshots: tuple[Snapshot, ...]
    status: str  # "training", "paused", "resting" or "stopped"
    problem: str  # why it stopped
    steps_a_second: float
    extra: Any = None
