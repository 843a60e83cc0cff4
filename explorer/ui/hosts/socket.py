"""The one WebSocket of a page: commands come up it, and frames go down. It only relays them."""

import asyncio
from contextlib import suppress

from tornado.ioloop import PeriodicCallback
from tornado.web import HTTPError
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from explorer.errors import UserError
from explorer.live.protocol import MOST_BYTES, MOST_STATE_BYTES, Arrival, Command
from explorer.live.serving.admission import Admission
from explorer.ui.hosts.access import Guarded

HEARTBEAT_SECONDS = 2  # a page that hears nothing for a few of these knows that it is cut off


class FrameSocket(Guarded, WebSocketHandler):
    """Nothing is read from a page while its last messages are unheard, or its frames unsent."""

    def initialize(self, admission: Admission) -> None:
        self._admission = admission
        self._connection: int | None = None
        self._sending: asyncio.Future[None] | None = None
        self._heartbeat = PeriodicCallback(lambda: self.send({}), 1000 * HEARTBEAT_SECONDS)

    @property
    def max_message_size(self) -> int:
        return MOST_BYTES

    def prepare(self) -> None:
        if not self.current_user:
            raise HTTPError(403)

    def check_origin(self, origin: str) -> bool:
        return self.door.allows(origin)

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self._heartbeat.start()

    async def on_message(self, message: str | bytes) -> None:
        content = message.encode() if isinstance(message, str) else message
        if self._connection is None:
            self._greet(content[: 2 * MOST_STATE_BYTES])
            return
        await self._admission.relay(self._connection, content)
        if self._sending and not self._sending.done():
            await asyncio.wait([self._sending])

    def on_close(self) -> None:
        self._heartbeat.stop()
        if self._connection is not None:
            self._admission.leave(self._connection)

    def send(self, message: bytes | dict[str, str]) -> None:
        with suppress(WebSocketClosedError):
            self._sending = self.write_message(message, binary=isinstance(message, bytes))
            self._sending.add_done_callback(lambda sent: sent.exception())  # it may close meanwhile

    def hang_up(self, reason: str) -> None:
        self.close(reason=reason)

    def _greet(self, hello: bytes) -> None:
        try:
            arrival = Arrival.of(Command.parsed(hello).value)
            self._connection, id = self._admission.arrive(self, arrival)
            self.send({"workspace": id})
        except UserError as error:
            self.send({"refusal": str(error)})
            self.hang_up("refused")
