"""One workspace with a scheduler of its own, on a thread. This is what a notebook has."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import TypeVar, cast

from threadpoolctl import threadpool_info

from explorer.data.dataset import Dataset
from explorer.engine.devices import select_backend
from explorer.engine.trainer import DivergenceError
from explorer.live.host import Files, Host, InlineTasks
from explorer.live.limits import ALONE
from explorer.live.links import query
from explorer.live.protocol import Arrival, Command
from explorer.live.references import DatasetRef
from explorer.live.scheduler import Scheduler
from explorer.live.screens.explore import ExploreScreen
from explorer.live.store import MemoryStore
from explorer.runs.recipe import BaseRecipe

T = TypeVar("T")
_ID = "notebook"


class NotebookSession:
    """A notebook's workspace, which a scheduler trains on a background thread.

    Any thread may call its methods. Once it is closed, calls run on the caller's own thread.
    """

    def __init__(
        self,
        data: DatasetRef,
        dataset: Dataset | None,
        recipe: BaseRecipe,
        device: str,
        budget: int,
        files: Files,
    ) -> None:
        """Open the Explore page on the data and the recipe, and start the scheduler's thread.

        `dataset` is the data set that `data` names, or None if that is built in.
        """
        store, backends = MemoryStore(ALONE.memory_mb * 10**6), map(select_backend, (device, "cpu"))
        is_on_one_thread = any(pool["num_threads"] == 1 for pool in threadpool_info())
        self._host = Host(
            store,
            InlineTasks(),
            time.perf_counter,
            next(backends),
            next(backends),
            files,
            ALONE,
            budget,
            is_on_one_thread,
        )
        ALONE.check(data.n_features, recipe)
        self._receivers: dict[int, Callable[[bytes], object]] = {}
        self._numbers = count()
        self._scheduler = Scheduler(self._host, lambda n, frame: self._receivers[n](frame))
        self._workspace = self._scheduler.workspace(_ID)
        if dataset:
            store.write(data.key(_ID), dataset)
            data = self._workspace.uploads.add(data)
        settings = {name: getattr(recipe, name) for name in ("family", *recipe.settings())}
        self._workspace.open(Arrival("explore", query(data.link_values | settings)))
        self._screen = cast(ExploreScreen, self._workspace.page.screen)
        self._screen.timeline.settle()
        self._calls: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self.closed, self._closing = threading.Event(), threading.RLock()
        self._is_played = False
        self._thread = threading.Thread(target=self._work, name="rbm-trainer", daemon=True)
        self._thread.start()

    def read(self, reader: Callable[[ExploreScreen], T]) -> T:
        """Call `reader` on the scheduler's thread between two steps, and return its result."""
        if threading.current_thread() is self._thread:
            return reader(self._screen)
        future: Future[T] = Future()

        def call() -> None:
            """Call the reader, and put its result or its error in the future."""
            try:
                future.set_result(reader(self._screen))
            except Exception as error:
                future.set_exception(error)

        with self._closing:
            if self.closed.is_set():
                return reader(self._screen)
            self._calls.put(call)
        return future.result()

    def apply(self, command: Command) -> None:
        """Apply a command and wait until it has had its effect, or raise the reason why not."""

        def applied(screen: ExploreScreen) -> None:
            """Apply the command and let the page catch up, raising if a "step" diverges."""
            self._workspace.page.apply(command)
            if command.name in ("play", "pause"):
                self._is_played = command.name == "play"
                self._scheduler.let_train_unwatched(_ID, self._is_played)
            self._workspace.page.settle()
            if command.name == "step" and screen.timeline.problem:
                raise DivergenceError(screen.timeline.problem)

        self.read(applied)

    def take_home(self, suffix: str) -> bytes:
        """Return the run as the kind of file that `suffix` names."""

        def made(screen: ExploreScreen) -> bytes:
            """Store the current checkpoint, and return the file's bytes."""
            screen.timeline.keep()
            return self._host.files.take_home(_ID, self._workspace.saved(), suffix, self._host)

        return self.read(made)

    @contextmanager
    def as_if_watched(self) -> Iterator[None]:
        """Keep a run that is being watched going, while its watchers can ask for no frame."""
        scheduler = self._scheduler
        self._calls.put(lambda: scheduler.let_train_unwatched(_ID, scheduler.is_watched(_ID)))
        try:
            yield
        finally:
            self._calls.put(lambda: scheduler.let_train_unwatched(_ID, self._is_played))

    def attach(self, receiver: Callable[[bytes], object], plots: Sequence[str] = ()) -> int:
        """Add a connection whose frames go to `receiver`, and return the connection's number.

        `receiver` is called on the scheduler's thread.
        """
        self._receivers[number := next(self._numbers)] = receiver
        self.read(lambda _: self._scheduler.attach(number, _ID, None, plots=plots))
        return number

    def post(self, number: int, message: bytes) -> None:
        """Pass on a connection's message, and return at once."""
        if not self.closed.is_set():
            self._calls.put(lambda: self._scheduler.receive(number, message))

    def receive(self, number: int, message: bytes) -> None:
        """Pass on a connection's message, and return when it has been heard."""
        self.post(number, message)
        self.read(lambda _: None)  # a turn comes between the two, and hears it

    def detach(self, number: int) -> None:
        """Remove a connection, so that its receiver gets no more frames."""
        self.read(lambda _: self._scheduler.detach(number))
        del self._receivers[number]

    def close(self) -> None:
        """Ask the scheduler's thread to stop, and return at once.

        This does not wait, since the garbage collector may call it on any thread.
        """

        def stop() -> None:
            with self._closing:
                self.closed.set()

        self._calls.put(stop)

    def _work(self) -> None:
        """Alternate the scheduler's turns with queued calls, until the session is closed."""
        while not (self.closed.is_set() and self._calls.empty()):
            try:
                wait = 0 if self.closed.is_set() else self._scheduler.turn()
            except Exception:  # callers must never be left waiting
                logging.getLogger(__name__).exception("The notebook's scheduler failed.")
                wait = None
            with suppress(Empty):
                self._calls.get(timeout=wait)()
