"""A workspace: one visitor's pages, uploads and exports. Its state is plain, versioned JSON."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from explorer.errors import UserError
from explorer.live.history.services import Services
from explorer.live.host import Lane
from explorer.live.plain import from_plain, to_json, to_plain
from explorer.live.protocol import MOST_STATE_BYTES, Arrival, one_of
from explorer.live.screens.catalogue import SCREENS
from explorer.live.screens.components.drawers import Exports
from explorer.live.screens.components.uploads import Uploads, UploadsState
from explorer.live.screens.page import UNREADABLE, Page, PageState, SavedExtras

STATE_VERSION = 1
_MOST_PRESENT, _MOST_HISTORY = MOST_STATE_BYTES - 30_000, 250_000  # characters of a saved state
TAKE_HOME = {".rbm": "model.rbm", ".csv": "model-units.csv", ".html": "run.html", ".gif": "run.gif"}
OUR_FAULT = (
    "Sorry, something went wrong in the explorer itself. It is not your doing. "
    "The log has the details. Undo or Restart may help."
)
_LOST = "What this tab had kept of your work could not be read, so it has started afresh."


class Workspace:
    """One visitor's pages, uploads and exports."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.uploads, self.exports = Uploads(services), Exports(services)
        self._pages: dict[str, Page] = {}
        self._is_lost = False
        self.page = self._new_page("results")  # that which was opened last

    def open(self, arrival: Arrival) -> None:
        """Leave the current page and open the page that the arrival names, making it if new."""
        name = one_of("The page", arrival.page, SCREENS)
        self.leave()
        self.exports.resume()
        is_new = name not in self._pages
        self.page = self._pages[name] = self._pages.get(name) or self._new_page(name)
        self.page.open(arrival, is_new)
        if self._is_lost:
            self._is_lost = False
            self.page.tell(_LOST)

    def leave(self) -> None:
        """Free the page's memory and soon end the workspace's tasks, as nobody is looking."""
        self.services.cache.give_up(self.services.owner)
        self.exports.leave()
        self.uploads.leave()
        self.page.leave()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Catch errors in the block, and show a UserError's message on the page.

        Any other error is logged, and stops the uploads and the page. An error that is fatal to the
        process is raised again.
        """
        try:
            yield
        except UserError as error:
            self.page.tell(str(error))
        except Exception as error:
            if self.services.host.is_fatal(error):
                raise
            logging.getLogger(__name__).exception("A workspace failed.")
            self.uploads.stop(OUR_FAULT)
            self.page.stop(OUR_FAULT)

    def saved(self) -> str:
        """Return the workspace as JSON of bounded size, without its weights and its uploads.

        The weights follow from the plans. What does not fit is the oldest of the history, and then
        the branches that runs have left behind.
        """
        states = {name: page.state for name, page in self._pages.items()}
        state = {"version": STATE_VERSION, "uploads": to_plain(self.uploads.state)}
        is_cut = len(present := to_json(state | _pages_of(states))) > _MOST_PRESENT
        if is_cut:
            for name, page in self._pages.items():
                lighter = page.screen.without_branches(states[name].choices)
                states[name] = states[name]._replace(choices=lighter)
            present = to_json(state | _pages_of(states))
        room, extras = min(_MOST_HISTORY, _MOST_PRESENT - len(present)), {}
        for name, page in sorted(self._pages.items(), key=lambda each: each[1] is not self.page):
            own = page.saved_extras(room, is_cut and states[name].choices != page.screen.choices)
            extras[name], room = to_plain(own), room - own.history.size
        return f'{present.removesuffix("}")},"extras":{to_json(extras)}}}'

    def restore(self, saved: str) -> None:
        """Replace the pages and the uploads' state with those in JSON that `saved()` gave.

        The JSON may come from any browser, so all of it is checked first. If it cannot be read,
        nothing is replaced, and the next page to open says that the work was lost.
        """
        try:
            state = json.loads(saved)
            if state["version"] != STATE_VERSION:
                raise ValueError("It is of another version.")
            uploads = from_plain(UploadsState, state["uploads"])
            pages = {name: self._restored(name, each) for name, each in state["pages"].items()}
            for name, extras in state.get("extras", {}).items():
                pages[name].restore_extras(from_plain(SavedExtras, extras))
        except UNREADABLE:
            self._is_lost = True
        else:
            self.uploads.state, self._pages = uploads, pages

    def _restored(self, name: str, plain: object) -> Page:
        """Return a new page restored from its saved state, or raise if that state is invalid."""
        page = self._new_page(name)
        page.restore(page.read_state(plain))
        page.link()  # which fails if the parts do not go together
        return page

    def _new_page(self, name: str) -> Page:
        """Return a fresh page with the named screen."""
        page = Page(SCREENS[name](self.services, self.uploads), self.exports)
        if name == "explore":
            page.handlers["take-home"] = self._take_home
        return page

    def _take_home(self, suffix: Any) -> None:
        """Start a task that exports the run as the kind of file that `suffix` names.

        The task goes through the run's past in a copy of this workspace.
        """
        suffix, files = one_of("The suffix", suffix, TAKE_HOME), self.services.host.files
        if timeline := self.page.timeline:
            timeline.keep()
        is_at_hand = suffix in (".rbm", ".csv") and timeline and timeline.is_caught_up
        work = partial(files.take_home, self.services.owner, self.saved(), suffix)
        self.exports.start(TAKE_HOME[suffix], work, Lane.DRAWING if is_at_hand else Lane.REPLAYING)


def _pages_of(states: dict[str, PageState]) -> dict[str, object]:
    """Return the "pages" entry of a saved workspace, from each page's state."""
    return {"pages": {name: to_plain(state[:3]) for name, state in states.items()}}
