"""A page as an ipywidget. Frames and commands travel as the widget's own messages."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import anywidget
import traitlets

from explorer.live.serving.session import NotebookSession
from explorer.ui.hosts import documents

_CLOSED = "This view has been closed. Run its cell again for a new one."


class PageWidget(anywidget.AnyWidget):
    """Each place where it is shown is a view, with a page and a connection of its own."""

    _esm = (Path(__file__).parents[1] / "static" / "notebook.js").read_text(encoding="utf-8")
    height = traitlets.Int(640).tag(sync=True)

    def __init__(self, session: NotebookSession, on_command: Callable[[], object]) -> None:
        super().__init__()
        self._session: NotebookSession | None = session
        self._on_command = on_command
        self._connections: dict[str, int] = {}
        self.on_msg(lambda _widget, message, _buffers: self._heard(message))

    def stop(self) -> None:
        for view in list(self._connections):
            self._detach(view)
            self.send({"view": view, "closed": _CLOSED})
        self._session = None

    def _heard(self, message: Mapping[str, str]) -> None:
        view = message["view"]
        if self._session is None:
            return
        if "wants_page" in message:
            self.send({"view": view, "page": True}, [documents.notebook_page()])
        elif "command" in message and view in self._connections:
            self._session.receive(self._connections[view], message["command"].encode())
            self._on_command()
        else:  # JupyterLab loads the page again whenever it moves its cell
            self._detach(view)
            if "opened" in message:
                self._connections[view] = self._session.attach(partial(self._send_frame, view))

    def _send_frame(self, view: str, frame: bytes) -> None:
        self.send({"view": view}, [frame])

    def _detach(self, view: str) -> None:
        if self._session and view in self._connections:
            self._session.detach(self._connections.pop(view))
