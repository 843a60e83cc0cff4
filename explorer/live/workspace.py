"""A workspace: one visitor's runs, uploads, pin and selection. It outlives its page."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from explorer.errors import UserError
from explorer.live.commands import Command
from explorer.live.links import Link
from explorer.live.saving import frozen, thawed
from explorer.live.screens.catalogue import SCREENS
from explorer.live.screens.screen import Screen
from explorer.live.services import Services
from explorer.live.store import replacing
from explorer.live.uploads import Uploads

OUR_FAULT = (
    "Sorry, something went wrong in the explorer itself. It is not your doing. "
    "The server's log has the details; Restart may help."
)
_LOST = (
    "Your run is gone, because the server has restarted or you were away for too long. "
    "The settings are back, and training has started again from the same seed."
)
_RECOVERED = (
    "The process that trained your run was lost. The run has gone on from its last keyframe."
)
_STATE_FILE = "state"


class Arrival(NamedTuple):
    """A page has been opened."""

    page: str
    query: str = ""
    is_returning: bool = False  # by a reload, the Back button or a new connection


class Workspace:
    def __init__(self, services: Services) -> None:
        self.services = services
        services.folder.mkdir(exist_ok=True)
        self._uploads = Uploads(services)
        self._screens: dict[str, Screen] = {}
        self._page = ""
        self._announcement = ""

    @property
    def screen(self) -> Screen:
        """That of the page that was opened last."""
        return self._screens[self._page]

    def open(self, arrival: Arrival) -> None:
        """Show a page as it was left, unless the visitor has followed a link to other settings."""
        self.leave()
        is_new = arrival.page not in self._screens
        if is_new:
            self._screens[arrival.page] = SCREENS[arrival.page](self.services, self._uploads)
        self._page, link = arrival.page, Link.parsed(arrival.query)
        with self.reporting():
            if is_new:
                self.screen.open(link)
            elif arrival.is_returning or link.is_same_as(self.screen.link()):
                pass
            elif link:
                self.screen.open(link)
            else:
                self.screen.hidden = set()
        if is_new and arrival.is_returning and self.screen.trains:
            self._announcement = _LOST
        if self._announcement and self.screen.trains:
            self.screen.notice = f"{self._announcement} {self.screen.notice}".strip()
            self._announcement = ""

    def apply(self, command: Command) -> None:
        """Raises a UserError, and changes nothing, if the command is refused."""
        self.screen.apply(command)

    def leave(self) -> None:
        """Nobody is looking: end the errands, and free the memory."""
        if self._page:
            self.screen.leave()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show a mistake on the page. Log any other error, and stop what caused it."""
        try:
            yield
        except UserError as error:
            self.screen.tell(str(error))
        except Exception:
            logging.getLogger(__name__).exception("A workspace failed.")
            self.screen.stop(OUR_FAULT)

    def save(self) -> None:
        """Write all but the weights, which follow from the keyframes."""
        with replacing(self.services.folder / _STATE_FILE) as draft:
            draft.write_bytes(frozen(self))

    @classmethod
    def restored(cls, services: Services, is_copy: bool = False) -> "Workspace":
        """As it was last saved, or a new one."""
        try:
            workspace: Workspace = thawed((services.folder / _STATE_FILE).read_bytes(), services)
        except OSError:
            return cls(services)
        workspace._announcement = "" if is_copy else _RECOVERED
        return workspace
