"""The Share and Export drawers, and the files that are being made for a visitor to download."""

import logging
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from explorer.errors import UserError
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.history.services import Services
from explorer.live.host import Host, Lane, Task
from explorer.live.protocol import Handlers, one_of
from explorer.pictures.picture import Picture

MOST_WAITING = 4
FORMATS = ("pdf", "svg", "png", "csv")


@contextmanager
def _exporting(name: str, host: Host) -> Iterator[None]:
    """Log a fault in making the named file, and raise a UserError, so that no run is stopped."""
    try:
        yield
    except Exception as error:
        if isinstance(error, UserError) or host.is_fatal(error):
            raise
        logging.getLogger(__name__).exception("An export failed.")
        raise UserError(
            f"Sorry, {name} could not be made, through a fault in the explorer. The log has the "
            "details. Your work is as it was, and another format may succeed."
        ) from error


class Exports:
    """The files that are being made for one visitor to download, each by a slow task."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._tasks: list[tuple[str, Task[bytes]]] = []

    @property
    def waiting(self) -> list[str]:
        """The names of the files that have been asked for and not yet taken."""
        return [name for name, _ in self._tasks]

    @property
    def has_file(self) -> bool:
        """Whether any file's task has ended, so that `take_file` can be called."""
        return any(task.is_done for _, task in self._tasks)

    @property
    def is_queueing(self) -> bool:
        """Whether any file's task is waiting for its turn."""
        return any(task.is_queued for _, task in self._tasks)

    def start(self, name: str, make: Callable[[Host], bytes], lane: Lane) -> None:
        """Start a task that makes the named file, or raise a UserError if too many are waiting."""
        if len(self._tasks) >= MOST_WAITING:
            raise UserError("Please wait for the files that are being made.")
        task = Task(f"Making {name}", make, self._services.owner, lane)
        self._tasks.append((name, self._services.host.start(task)))

    def draw(self, chosen: Callable[[], Picture], file_format: str) -> None:
        """Start making a file of the chosen picture, which is named after its title."""
        host = self._services.host
        with _exporting(f"the {file_format.upper()}", host):
            picture = chosen()
            stem = re.sub(r"[^a-z0-9]+", "-", picture.title.lower()).strip("-")
            work = partial(host.files.draw, picture, file_format)
            self.start(f"{stem}.{file_format}", work, Lane.DRAWING)

    def take_file(self) -> tuple[str, bytes]:
        """Remove a file whose task has ended, and return its name and content.

        If the file could not be made, it raises a UserError that says why.
        """
        name, task = entry = next(each for each in self._tasks if each[1].is_done)
        self._tasks.remove(entry)
        self._services.counters.changes += 1
        with _exporting(name, self._services.host):
            return name, task.result()

    def resume(self) -> None:
        """Keep the files' tasks from lapsing, now that a page is open again."""
        for _, task in self._tasks:
            task.wanted_until[task.owner] = math.inf

    def leave(self) -> None:
        """Let the files' tasks lapse soon, unless another page is opened."""
        for _, task in self._tasks:
            task.give_up(task.owner, self._services.host.clock())

    def cancel(self) -> None:
        """Cancel every file's task, and forget the files."""
        for _, task in self._tasks:
            task.cancel()
        self._tasks = []


class ShareDrawer:
    """The drawer that gives a link to the page, with a choice of the controls to hide."""

    def __init__(self, words: Sequence[str], link: Callable[[Collection[str]], str]) -> None:
        """Set up the drawer with the `words` that name the page's hideable parts.

        `link` gives the page's query, with some of `words` hidden.
        """
        self._words, self._link = words, link
        self.hidden: set[str] = set()

    def handlers(self) -> Handlers:
        return {"hide": self._hide}

    def frame(self) -> Frame:
        """Return the parts for the link to share and for the choice of what it hides."""
        chosen = [word for word in self._words if word in self.hidden]
        return {"link": {"query": self._link(chosen)}, "hide": parts.value(chosen)}

    def _hide(self, words: object) -> None:
        """Set which parts of the page the shared link hides."""
        chosen = words if isinstance(words, list) else []
        self.hidden = {one_of("hide", word, self._words) for word in chosen}


class ExportDrawer:
    """The drawer in which a visitor chooses a plot, and a format to download it in."""

    def __init__(
        self, exports: Exports, pictures: Callable[[], Mapping[str, Picture]], why_none: str
    ) -> None:
        self._exports, self._pictures, self._why_none = exports, pictures, why_none
        self._plot = ""
        self.asked_format = ""  # it waits until the pictures are those of the step that is named

    def handlers(self) -> Handlers:
        return {"plot": self._choose, "export": self._ask}

    def frame(self, note: str) -> Frame:
        """Return the parts for the menu of plots, and for `note` or the files being made."""
        making, pictures = ", ".join(self._exports.waiting), self._pictures()
        options = [(name, each.title) for name, each in pictures.items()]
        return {
            "plot": parts.value(self._chosen_among(pictures), options),
            "export.note": parts.html(f"Making {making}…" if making else note),
        }

    def start(self) -> None:
        """Start making a file of the chosen plot in the requested format, and clear the request."""
        file_format, self.asked_format = self.asked_format, ""
        self._exports.draw(self._chosen_picture, file_format)

    def _chosen_picture(self) -> Picture:
        """Return the picture to export, or raise a UserError if the page has none yet."""
        if not (pictures := self._pictures()):
            raise UserError(self._why_none)
        return pictures[self._chosen_among(pictures)]

    def _chosen_among(self, names: Collection[str]) -> str:
        """Return the chosen plot's name if it is in `names`, or else the first name, or ""."""
        return self._plot if self._plot in names else next(iter(names), "")

    def _choose(self, plot: object) -> None:
        """Choose the plot to export, by its name."""
        self._plot = one_of("The plot", plot, self._pictures())

    def _ask(self, file_format: object) -> None:
        """Record a request to export in a format. The page calls `start` when its run is ready."""
        self.asked_format = one_of("The format", file_format, FORMATS)
