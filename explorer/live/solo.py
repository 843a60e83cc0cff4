"""One workspace with a worker of its own, on a thread. This is what a notebook has."""

import logging
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar, cast

from explorer.engine.rbm.training import DivergenceError
from explorer.live.commands import Command
from explorer.live.errands import InlineErrands
from explorer.live.exports import make_from_copy
from explorer.live.limits import ALONE
from explorer.live.plan import Plan
from explorer.live.saving import frozen
from explorer.live.screens.explore import ExploreScreen
from explorer.live.services import Site
from explorer.live.sources import Data
from explorer.live.worker import Worker
from explorer.live.workspace import Arrival
from explorer.runs.recipe import Recipe

T = TypeVar("T")
_ID = "solo"


class Solo:
    """Any thread may call it. Once it is closed, calls run on the caller's own thread."""

    def __init__(
        self, data: Data, recipe: Recipe, device: str, budget: int, player: Callable[[bytes], bytes]
    ) -> None:
        root = Path(tempfile.mkdtemp(prefix="rbm-explorer-"))
        weakref.finalize(self, shutil.rmtree, root, ignore_errors=True)
        self._receivers: dict[int, Callable[[bytes], object]] = {}
        self._numbers = count()
        site = Site(root, ALONE, device, budget, player)
        self._worker = Worker(site, InlineErrands(), self._deliver, is_served=False)
        self._workspace = self._worker.workspace(_ID)
        self._workspace.open(Arrival("explore"))
        self._screen = cast(ExploreScreen, self._workspace.screen)
        self._screen.uploads.in_use = None if data.is_built_in else data
        self._screen.start(Plan.of(data, [recipe]))
        self._screen.settle()
        self._calls: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._is_open = True
        self._thread = threading.Thread(target=self._work, name="rbm-trainer", daemon=True)
        self._thread.start()

    @property
    def recipe(self) -> Recipe:
        return self._screen.recipe

    def read(self, reader: Callable[[ExploreScreen], T]) -> T:
        """Call `reader` between two steps."""
        if not self._is_open or threading.current_thread() is self._thread:
            return reader(self._screen)
        future: Future[T] = Future()

        def call() -> None:
            try:
                future.set_result(reader(self._screen))
            except Exception as error:
                future.set_exception(error)

        self._calls.put(call)
        return future.result()

    def apply(self, command: Command) -> None:
        """Returns when the command has had its effect, or raises why it has not."""

        def applied(screen: ExploreScreen) -> None:
            screen.apply(command)
            screen.settle()
            if command.name == "step" and screen.timeline.problem:
                raise DivergenceError(screen.timeline.problem)

        self.read(applied)

    def export(self, make: Callable[[ExploreScreen], bytes]) -> bytes:
        def copied(screen: ExploreScreen) -> bytes:
            screen.keep()
            return frozen(screen)

        services = self._workspace.services
        return make_from_copy(services.site, services.folder, self.read(copied), make)

    def attach(self, receiver: Callable[[bytes], object]) -> int:
        """`receiver` gets frames, on the worker's thread. Gives its number as a viewer."""
        self._receivers[viewer := next(self._numbers)] = receiver
        self.read(lambda _: self._worker.attach(viewer, _ID, None, None))
        return viewer

    def receive(self, viewer: int, command: Command) -> None:
        self.read(lambda _: self._worker.receive(viewer, command))

    def detach(self, viewer: int) -> None:
        self.read(lambda _: self._worker.detach(viewer))
        del self._receivers[viewer]

    def close(self) -> None:
        def stop(screen: ExploreScreen) -> None:
            screen.timeline.pause()
            self._is_open = False

        self.read(stop)
        self._thread.join()

    def _deliver(self, viewer: int, message: bytes) -> None:
        self._receivers[viewer](message)

    def _work(self) -> None:
        while self._is_open or not self._calls.empty():
            try:
                wait = self._worker.turn()
            except Exception:  # callers must never be left waiting
                logging.getLogger(__name__).exception("The notebook's worker failed.")
                wait = None
            with suppress(Empty):
                self._calls.get(timeout=wait)()
