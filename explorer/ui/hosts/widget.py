"""A page as an ipywidget. Frames and commands travel as the widget's own messages."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import anywidget
import traitlets

from explorer.live.commands import Command
from explorer.live.solo import Solo
from explorer.ui.hosts import documents

_CLOSED = "This view has been closed. Run its cell again for a new one."


class PageWidget(anywidget.AnyWidget):
    """Each place where it is shown is a view, with a page and a viewer of its own."""

    _esm = (Path(__file__).parents[1] / "static" / "notebook.js").read_text(encoding="utf-8")
    height = traitlets.Int(640).tag(sync=True)

    def __init__(self, solo: Solo, on_command: Callable[[], object]) -> None:
        super().__init__()
        self._solo: Solo | None = solo
        self._on_command = on_command
        self._viewers: dict[str, int] = {}
        self.on_msg(lambda _widget, message, _buffers: self._heard(message))

    def stop(self) -> None:
        for view in list(self._viewers):
            self._detach(view)
            self.send({"view": view, "closed": _CLOSED})
        self._solo = None

    def _heard(self, message: Mapping[str, str]) -> None:
        view = message["view"]
        if self._solo is None:
            return
        if "wants_page" in message:
            self.send({"view": view, "page": True}, [documents.notebook_page()])
        elif "command" in message and view in self._viewers:
            self._solo.receive(self._viewers[view], Command.parsed(message["command"].encode()))
            self._on_command()
        else:  # JupyterLab loads the page again whenever it moves its cell
            self._detach(view)
            if "opened" in message:
                self._viewers[view] = self._solo.attach(partial(self._send_frame, view))

    def _send_frame(self, view: str, frame: bytes) -> None:
        self.send({"view": view}, [frame])

    def _detach(self, view: str) -> None:
        if self._solo and view in self._viewers:
            self._solo.detach(self._viewers.pop(view))
