"""The one WebSocket of a page: commands come up it, and frames go down. It only relays them."""

from contextlib import suppress

from tornado.ioloop import PeriodicCallback
from tornado.web import HTTPError
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from explorer.errors import UserError
from explorer.live.commands import Command
from explorer.live.screens.catalogue import SCREENS
from explorer.live.visitors import Visitors
from explorer.live.workspace import Arrival
from explorer.ui.hosts.access import Guarded

HEARTBEAT_SECONDS = 2  # a page that hears nothing for a few of these knows that it is cut off


class FrameSocket(Guarded, WebSocketHandler):
    def initialize(self, visitors: Visitors) -> None:
        self._visitors = visitors
        self._viewer: int | None = None
        self._heartbeat = PeriodicCallback(lambda: self.send({}), 1000 * HEARTBEAT_SECONDS)

    def prepare(self) -> None:
        if not self.current_user:
            raise HTTPError(403)

    def check_origin(self, origin: str) -> bool:
        return self.door.allows(origin)

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self._heartbeat.start()

    def on_message(self, message: str | bytes) -> None:
        try:
            command = Command.parsed(message.encode() if isinstance(message, str) else message)
        except (ValueError, TypeError):
            self.hang_up("not a command")
            return
        if self._viewer is None:
            self._greet(command.value)
        else:
            self._visitors.relay(self._viewer, command)

    def on_close(self) -> None:
        self._heartbeat.stop()
        if self._viewer is not None:
            self._visitors.leave(self._viewer)

    def send(self, message: bytes | dict[str, str]) -> None:
        with suppress(WebSocketClosedError):
            sending = self.write_message(message, binary=isinstance(message, bytes))
            sending.add_done_callback(lambda sent: sent.exception())  # it may close meanwhile

    def hang_up(self, reason: str) -> None:
        self.close(reason=reason)

    def _greet(self, hello: object) -> None:
        match hello:
            case {"page": str(page), "query": str(query), "workspace": str(id), **how} if (
                page in SCREENS
            ):
                arrival = Arrival(page, query[:10_000], bool(how.get("is_returning")))
            case _:
                self.hang_up("not a greeting")
                return
        try:
            self._viewer, id = self._visitors.arrive(self, arrival, id, bool(how.get("is_copy")))
            self.send({"workspace": id})
        except UserError as error:
            self.send({"refusal": str(error)})
            self.hang_up("full")
