"""A page in a frame, as an ipywidget or a Panel component. Frames travel as their own messages."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import anywidget
import panel as pn
import param
import traitlets
from bokeh.model import Model

from explorer.live.protocol import NEXT_FRAME
from explorer.live.serving.session import NotebookSession
from explorer.ui.hosts import documents
from explorer.ui.hosts.following import Follower, Later, documents_thread, is_served

PAGE_HEIGHT, PLOT_HEIGHT = 720, 320
_CLOSED = "This view has been closed. Run its cell again for a new one."
_SCRIPT = (Path(__file__).parents[1] / "static" / "notebook.js").read_text(encoding="utf-8")
_ASKS = f'["{NEXT_FRAME}",'.encode()
Message = dict[str, object]


class _Views:
    """Each place where a widget is shown is a view, with a page and a connection of its own."""

    def __init__(
        self,
        session: NotebookSession,
        part: str | None,
        send: Callable[[Message, bytes], object],
        on_command: Callable[[], object],
    ) -> None:
        """`part` names the one plot to show. Without it, they show the Explore page."""
        self._session: NotebookSession | None = session
        self._part, self._send, self._on_command = part, send, on_command
        self._connections: dict[str, int] = {}

    def stop(self) -> None:
        for view in list(self._connections):
            self._detach(view)
            self._send({"view": view, "closed": _CLOSED}, b"")
        self._session = None

    def leave(self) -> None:
        for view in list(self._connections):
            self._detach(view)

    def hear(self, message: Mapping[str, str]) -> None:
        view = message["view"]
        if self._session is None:
            return
        if "wants_page" in message:
            self._send({"view": view, "page": True}, documents.notebook_page(self._part))
        elif "command" in message and view in self._connections:
            command = message["command"].encode()
            if command.startswith(_ASKS):  # which changes nothing, so nobody need wait for it
                self._session.post(self._connections[view], command)
            else:
                self._session.receive(self._connections[view], command)
                self._on_command()
        else:  # JupyterLab loads the page again whenever it moves its cell
            self._detach(view)
            if "opened" in message:
                plots, send = (
                    [self._part] if self._part else [],
                    partial(self._send, {"view": view}),
                )
                self._connections[view] = self._session.attach(send, plots)

    def _detach(self, view: str) -> None:
        if self._session and view in self._connections:
            self._session.detach(self._connections.pop(view))


class PageWidget(anywidget.AnyWidget):
    _esm = _SCRIPT
    height = traitlets.Int(PAGE_HEIGHT).tag(sync=True)
    still = traitlets.Unicode().tag(sync=True)  # the class of the picture that it hides

    def __init__(
        self, session: NotebookSession, part: str | None, on_command: Callable[[], object]
    ) -> None:
        super().__init__(height=PLOT_HEIGHT if part else PAGE_HEIGHT)
        if part:  # so that plots share the width of an HBox
            self.layout.flex = "1 1 auto"
        self.views = _Views(
            session, part, lambda message, content: self.send(message, [content]), on_command
        )
        self.on_msg(lambda _widget, message, _buffers: self.views.hear(message))


class PagePane(pn.custom.JSComponent):
    _esm = _SCRIPT
    still = param.String()

    def __init__(
        self, session: NotebookSession, follower: Follower, on_command: Callable[[], object]
    ) -> None:
        super().__init__(height=PAGE_HEIGHT, min_width=320, sizing_mode="stretch_width")
        self._follower, self._later = follower, dict[object, Later]()
        self.views = _Views(session, None, self._send, on_command)

    def _handle_msg(self, message: Mapping[str, str]) -> None:
        later = self._later[message["view"]] = documents_thread(pn.state.curdoc)
        if not is_served(pn.state.curdoc):
            self._follower.later = later
        self.views.hear(message)

    def _cleanup(self, root: Model | None = None) -> None:
        super()._cleanup(root)
        if not self._models:
            self.views.leave()

    def _send(self, message: Message, content: bytes) -> None:
        self._later[message["view"]](partial(self._send_msg, message | {"content": content}))
