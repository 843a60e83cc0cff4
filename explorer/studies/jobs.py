"""Runs independent jobs on the local cores or a Dask cluster, and remembers the finished ones."""

import hashlib
import io
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from explorer.engine.backend import select_backend
from explorer.engine.training import DivergenceError
from explorer.errors import UserError
from explorer.storage import write_atomically

Job = dict[str, Any]  # plain JSON
Result = dict[str, Any]  # numbers, text and arrays
Work = Callable[[Any, Job], Result]


@dataclass(frozen=True)
class Runner:
    journal: Path | None = None  # where finished jobs are kept, so that an interrupted run resumes
    workers: int | None = None
    scheduler: str | None = None
    device: str = "auto"
    progress: bool = True

    def run(self, title: str, work: Work, data: Any, jobs: list[Job]) -> list[Result]:
        """`work(data, job)` for each job. `data.fingerprint` tells one data set from another."""
        keys = [self._key(work, data, job) for job in jobs]
        results = {key: found for key in keys if (found := self._recall(key)) is not None}
        waiting = {
            key: {**job, "device": self.device}
            for key, job in zip(keys, jobs, strict=True)
            if key not in results
        }
        bar = tqdm(
            desc=title,
            total=len(set(keys)),
            initial=len(results),
            unit="run",
            disable=not self.progress,
        )
        with bar:
            for key, result in self._outcomes(work, data, waiting) if waiting else ():
                results[key] = result
                self._remember(key, result)
                bar.update()
        return [results[key] for key in keys]

    def _outcomes(
        self, work: Work, data: Any, jobs: dict[str, Job]
    ) -> Iterator[tuple[str, Result]]:
        if self.scheduler:
            try:
                from explorer.studies.cluster import on_cluster
            except ModuleNotFoundError as error:
                raise UserError(
                    'A scheduler needs Dask: pip install ".[dask]" in the checkout.'
                ) from error
            return on_cluster(
                self.scheduler, _attempt, data, [(work, *each) for each in jobs.items()]
            )
        workers = self.workers or (-1 if select_backend(self.device).xp is np else 1)
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1)
        return parallel(delayed(_attempt)(data, work, *each) for each in jobs.items())

    @staticmethod
    def _key(work: Work, data: Any, job: Job) -> str:
        text = json.dumps([work.__name__, data.fingerprint, job], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    def _recall(self, key: str) -> Result | None:
        if self.journal is None or not (path := self.journal / f"{key}.npz").is_file():
            return None
        with np.load(path, allow_pickle=False) as stored:
            return {name: value if value.ndim else value.item() for name, value in stored.items()}

    def _remember(self, key: str, result: Result) -> None:
        if self.journal is not None:
            self.journal.mkdir(parents=True, exist_ok=True)
            buffer = io.BytesIO()
            np.savez(buffer, **result)
            write_atomically(self.journal / f"{key}.npz", buffer.getvalue())


def _attempt(data: Any, work: Work, key: str, job: Job) -> tuple[str, Result]:
    start = time.perf_counter()
    try:
        result = {"status": "ok", **work(data, job)}
    except DivergenceError as error:
        result = {"status": "diverged", "message": str(error)}
    return key, {**result, "seconds": time.perf_counter() - start}
