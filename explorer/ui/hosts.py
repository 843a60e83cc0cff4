"""Where a page lives: a server's session or a notebook's output. Each has its own way to send."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import panel as pn

Callback = Callable[[], object]
_HELPERS = ThreadPoolExecutor(3, "rbm-helper")


class Host(ABC):
    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self._loop = loop or asyncio.get_running_loop()
        self.is_closed = False

    @abstractmethod
    def call_soon(self, callback: Callback) -> None:
        """From any thread: call `callback` where it may change the page, and send the changes."""

    def call_later(self, seconds: float, callback: Callback) -> None:
        self._loop.call_soon_threadsafe(self._loop.call_later, seconds, self.call_soon, callback)

    def in_background(
        self,
        work: Callable[[], Any],
        then: Callable[[Any], object],
        failed: Callable[[str], object],
    ) -> None:
        """Do slow `work` where it holds up no other visitor."""

        def attempt() -> None:
            try:
                result = work()
            except Exception as error:
                if not isinstance(error, ValueError):
                    logging.getLogger(__name__).exception("Background work failed.")
                message = str(error) or type(error).__name__
                self.call_soon(lambda: failed(message))
            else:
                self.call_soon(lambda: then(result))

        _HELPERS.submit(attempt)


class ServerHost(Host):
    def __init__(self, document: Any) -> None:
        # From Bokeh 3.10, pages are built and called back on worker threads, which have no loop.
        application = document.session_context.server_context.application_context
        super().__init__(application.io_loop.asyncio_loop)
        self._document = document

    def call_soon(self, callback: Callback) -> None:
        def held() -> None:
            if not self.is_closed:
                with pn.io.hold(self._document):
                    callback()

        def schedule() -> None:
            if not self.is_closed:
                self._document.add_next_tick_callback(held)

        self._loop.call_soon_threadsafe(schedule)


class NotebookHost(Host):
    layout: Any = None

    def call_soon(self, callback: Callback) -> None:
        def pushed() -> None:
            if not self.is_closed:
                callback()
                pn.io.push_notebook(self.layout)

        self._loop.call_soon_threadsafe(pushed)
