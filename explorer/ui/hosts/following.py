"""Lets the user's own functions follow a run's step, without ever holding the run up."""

import asyncio
import inspect
import logging
import threading
import time
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeGuard

import param
from bokeh.document import Document
from param.parameterized import Event, Watcher
from tornado.ioloop import IOLoop

from explorer.live.serving.session import NotebookSession

INTERVAL = 0.25  # the least seconds between two calls while a run trains
MOST_SHARE = 0.25  # of the time, for the calls. The rest is for training and for the plots.
Later = Callable[[Callable[[], None]], object]  # has a function called soon, on another thread

_log = logging.getLogger("explorer")


def is_served(doc: Document | None) -> TypeGuard[Document]:
    """Return whether a document is a Panel server's, and not a notebook's."""
    return doc is not None and doc.session_context is not None


def documents_thread(doc: Document | None) -> Later:
    """Return the way onto the one thread that may change a document. Call this on that thread."""
    if not is_served(doc):
        return IOLoop.current().add_callback
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:  # from Bokeh 3.10 on, a session's callbacks run on a pool of threads
        return doc.add_next_tick_callback
    return partial(loop.call_soon_threadsafe, doc.add_next_tick_callback)


class Steps(param.Parameter):
    """A parameter that is always the run's own step, however long its watchers take."""

    def __get__(self, view: Any, kind: object = None) -> int:
        follower = getattr(view, "_follower", None)
        return 0 if follower is None else int(follower.step())


class Follower:
    """Tells the watchers of an object's `steps` when it has changed.

    It calls them itself, since param would stop at the first that fails.
    """

    def __init__(self, view: param.Parameterized, session: NotebookSession) -> None:
        # Panel loses changes that another thread makes while a browser is sending, as our plots
        # always are. So where there is a document, its own thread makes the calls.
        self.later: Later | None = None
        self._view, self._session = weakref.ref(view), session
        self._told, self._cost, self._failing = 0, 0.0, set[int]()
        self._telling, self._is_telling = threading.RLock(), False
        threading.Thread(target=self._follow, name="rbm-follower", daemon=True).start()

    def step(self) -> int:
        return self._session.read(lambda screen: screen.timeline.step)

    def tell(self) -> None:
        """Call every watcher on this thread, if the step is not the one that they last had."""
        with self._telling:
            view, step = self._view(), self.step()
            if view is None or step == self._told or self._is_telling:
                return
            event = Event("value", "steps", view, type(view), self._told, step, "changed")
            self._told, self._is_telling, start = step, True, time.perf_counter()
            try:
                for watcher in _watchers(view):
                    self._call(watcher, event)
            finally:
                self._is_telling, self._cost = False, time.perf_counter() - start

    def _call(self, watcher: Watcher, event: Event) -> None:
        is_by_name = watcher.mode == "kwargs"
        call = partial(watcher.fn, steps=event.new) if is_by_name else partial(watcher.fn, event)
        try:
            if inspect.iscoroutinefunction(watcher.fn):
                param.parameterized.async_executor(call)
            else:
                call()
            self._failing.discard(id(watcher))
        except Exception:
            if id(watcher) not in self._failing:  # once, and not four times a second
                _log.exception("A function that follows `steps` failed. The run goes on.")
            self._failing.add(id(watcher))

    def _follow(self) -> None:
        while not self._session.closed.wait(max(INTERVAL, self._cost / MOST_SHARE - self._cost)):
            if self.later is None:
                self.tell()
            elif self.step() != self._told:
                self._tell_later(self.later)

    def _tell_later(self, later: Later) -> None:
        is_done = threading.Event()

        def tell() -> None:
            # The plots can ask for no frame meanwhile, which would look as if they were hidden.
            with self._session.as_if_watched():
                self.tell()
            is_done.set()

        later(tell)
        while not (is_done.wait(1) or self._session.closed.is_set()):
            pass


def _watchers(view: param.Parameterized) -> list[Watcher]:
    watchers = view.param.watchers.get("steps", {}).get("value", [])
    return sorted(watchers, key=lambda watcher: watcher.precedence)
