"""Runs independent jobs on the local cores or a Dask cluster, and remembers the finished ones."""

import hashlib
import io
import json
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from explorer.atomic import write_atomically
from explorer.engine.devices import select_backend
from explorer.engine.trainer import DivergenceError
from explorer.errors import UserError
from explorer.studies.provenance import CODE

Job = dict[str, Any]  # plain JSON
Result = dict[str, Any]  # numbers, text and arrays
Work = Callable[[Any, Job], Result]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runner:
    journal: Path | None = None  # where finished jobs are kept, so that an interrupted run resumes
    workers: int | None = None
    scheduler: str | None = None
    device: str = "auto"
    progress: bool = True
    clock: Callable[[], float] = time.perf_counter  # for each job's "seconds"

    def run(self, title: str, work: Work, data: Any, jobs: list[Job]) -> list[Result]:
        """`work(data, job)` for each job. `data.fingerprint` tells one data set from another."""
        keys = [self._key(work, data, job) for job in jobs]
        results = {key: found for key in keys if (found := self._recall(key)) is not None}
        if unusable := sum(self._has_file(key) for key in set(keys) - set(results)):
            log.warning(
                f"{unusable:,} of the runs in {self.journal} will be made again: "
                "the code has changed since, or their files are damaged."
            )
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
        codes = {CODE}
        with bar:
            for key, code, result in self._outcomes(work, data, waiting) if waiting else ():
                results[key] = result
                self._remember(key, code, result)
                bar.update()
                codes.add(code)
        if len(codes) > 1:
            log.warning(
                "Some workers have other code or libraries than this process, so their runs "
                "cannot be resumed. Install the same versions everywhere, and restart."
            )
        return [results[key] for key in keys]

    def _outcomes(
        self, work: Work, data: Any, jobs: dict[str, Job]
    ) -> Iterator[tuple[str, str, Result]]:
        if self.scheduler:
            try:
                from explorer.studies.cluster import on_cluster
            except ModuleNotFoundError as error:
                raise UserError(
                    'A scheduler needs Dask: pip install ".[dask]" in the checkout.'
                ) from error
            calls = [(work, self.clock, *each) for each in jobs.items()]
            yield from on_cluster(self.scheduler, _attempt, data, calls)
            return
        parallel = Parallel(
            self.workers or (-1 if select_backend(self.device).xp is np else 1),
            return_as="generator_unordered",
            batch_size=1,
            initializer=_end_with,
            initargs=(os.getpid(),),
        )
        try:
            yield from parallel(
                delayed(_attempt)(data, work, self.clock, *each) for each in jobs.items()
            )
        except BrokenExecutor as error:
            raise UserError(
                "A worker was killed, perhaps for lack of memory. Try again with fewer workers."
            ) from error

    @staticmethod
    def _key(work: Work, data: Any, job: Job) -> str:
        text = json.dumps([work.__name__, data.fingerprint, job], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    def _has_file(self, key: str) -> bool:
        return self.journal is not None and (self.journal / f"{key}.npz").is_file()

    def _recall(self, key: str) -> Result | None:
        """The job's result, if this very code made it and its file is whole."""
        if self.journal is None:
            return None
        try:
            with (self.journal / f"{key}.npz").open("rb") as stream:
                stored = np.load(stream, allow_pickle=False)
                result = {name: each if each.ndim else each.item() for name, each in stored.items()}
        except Exception:  # missing; or damaged, which zip and NumPy report in many ways
            return None
        return result if result.pop("code", None) == CODE else None

    def _remember(self, key: str, code: str, result: Result) -> None:
        if self.journal is not None:
            self.journal.mkdir(parents=True, exist_ok=True)
            buffer = io.BytesIO()
            np.savez(buffer, **result, code=code)
            write_atomically(self.journal / f"{key}.npz", buffer.getvalue())


def without_arrays(result: Result) -> Result:
    return {name: value for name, value in result.items() if not isinstance(value, np.ndarray)}


def _attempt(
    data: Any, work: Work, clock: Callable[[], float], key: str, job: Job
) -> tuple[str, str, Result]:
    start = clock()
    try:
        result = {"status": "ok", **work(data, job)}
    except DivergenceError as error:
        result = {"status": "diverged", "message": str(error)}
    return key, CODE, {**result, "seconds": clock() - start}


def _end_with(parent_id: int) -> None:
    """Have this worker end when its parent does. A parent that is killed cannot tell it to."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
