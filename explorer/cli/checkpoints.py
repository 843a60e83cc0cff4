"""Trains a run towards a goal, and saves it as it goes."""

import time
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from explorer.atomic import write_atomically
from explorer.cli.stopping import stop_requests
from explorer.engine.trainer import DivergenceError
from explorer.runs import model_file
from explorer.runs.run import Run

_SLICE_SECONDS = 0.1  # about how long a request to stop waits, unless one step takes longer
_SAVING_SHARE = 0.05  # of the time, at most: a large model is saved less often


def spare_for(out: Path) -> Path:
    """Where an unfinished run is kept while `out` holds a model that must not be lost."""
    return out.with_name(f"{out.name}.checkpoint")


class Checkpoints:
    """Only a healthy run replaces a model, and only a finished one replaces another run's."""

    def __init__(self, run: Run, out: Path, details: dict[str, Any], continues_out: bool) -> None:
        self._run, self._out, self._details = run, out, details
        self._working = spare_for(out) if out.exists() else out
        self._when_stopped = out if continues_out else self._working
        self.saved_in: Path | None = None
        self.dead_units: str | None = None  # what to change, if most units had died by the end

    def train(self, goal: int, every: float) -> int | None:
        """Train to step `goal`, saving `every` few seconds. Gives the signal that stopped it."""
        run, first = self._run, self._run.steps
        with stop_requests() as requests:
            try:
                self._step(goal, every, requests)
            except DivergenceError:
                if run.steps > first or self.saved_in:
                    self._save(self._working)
                raise
            self.dead_units = run.dead_units()
            if self.dead_units:
                self._save(self._working)
            else:
                self._save(self._out if run.steps >= goal else self._when_stopped)
        return requests[0] if requests else None

    def _step(self, goal: int, every: float, requests: list[int]) -> None:
        run, count, due = self._run, 1, time.monotonic() + every
        with tqdm(total=max(goal, run.steps), initial=run.steps, unit="step") as bar:
            while run.steps < goal and not requests:
                start = time.monotonic()
                run.step(min(count, goal - run.steps))
                now = time.monotonic()
                count = 2 * count if now - start < _SLICE_SECONDS else max(1, count // 2)
                if now >= due and run.steps < goal:
                    self._save(self._working)
                    due = now + max(every, (time.monotonic() - now) / _SAVING_SHARE)
                bar.update(run.steps - bar.n)

    def _save(self, path: Path) -> None:
        model = model_file.SavedModel.of(self._run.record(), self._details)
        write_atomically(path, model_file.to_bytes(model))
        self.saved_in = path
        if path == self._out:
            spare_for(path).unlink(missing_ok=True)
