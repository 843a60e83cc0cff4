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
    def __init__(self, services: Services) -> None:
        self._services = services
        self._tasks: list[tuple[str, Task[bytes]]] = []

    @property
    def waiting(self) -> list[str]:
        return [name for name, _ in self._tasks]

    @property
    def has_file(self) -> bool:
        return any(task.is_done for _, task in self._tasks)

    @property
    def is_queueing(self) -> bool:
        return any(task.is_queued for _, task in self._tasks)

    def start(self, name: str, make: Callable[[Host], bytes], lane: Lane) -> None:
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
        """One that has ended, with its name. It raises why a file could not be made."""
        name, task = entry = next(each for each in self._tasks if each[1].is_done)
        self._tasks.remove(entry)
        self._services.counters.changes += 1
        with _exporting(name, self._services.host):
            return name, task.result()

    def resume(self) -> None:
        """Go on wanting the files, now that a page is open again."""
        for _, task in self._tasks:
            task.wanted_until[task.owner] = math.inf

    def leave(self) -> None:
        """Soon stop making the files, unless another page is opened."""
        for _, task in self._tasks:
            task.give_up(task.owner, self._services.host.clock())

    def cancel(self) -> None:
        for _, task in self._tasks:
            task.cancel()
        self._tasks = []


class ShareDrawer:
    def __init__(self, words: Sequence[str], link: Callable[[Collection[str]], str]) -> None:
        """`link` gives the page's query, with some of `words` hidden."""
        self._words, self._link = words, link
        self.hidden: set[str] = set()

    def handlers(self) -> Handlers:
        return {"hide": self._hide}

    def frame(self) -> Frame:
        chosen = [word for word in self._words if word in self.hidden]
        return {"link": {"query": self._link(chosen)}, "hide": parts.value(chosen)}

    def _hide(self, words: object) -> None:
        chosen = words if isinstance(words, list) else []
        self.hidden = {one_of("hide", word, self._words) for word in chosen}


class ExportDrawer:
    def __init__(
        self, exports: Exports, pictures: Callable[[], Mapping[str, Picture]], why_none: str
    ) -> None:
        self._exports, self._pictures, self._why_none = exports, pictures, why_none
        self._plot = ""
        self.asked_format = ""  # it waits until the pictures are those of the step that is named

    def handlers(self) -> Handlers:
        return {"plot": self._choose, "export": self._ask}

    def frame(self, note: str) -> Frame:
        making, pictures = ", ".join(self._exports.waiting), self._pictures()
        options = [(name, each.title) for name, each in pictures.items()]
        return {
            "plot": parts.value(self._chosen_among(pictures), options),
            "export.note": parts.html(f"Making {making}…" if making else note),
        }

    def start(self) -> None:
        file_format, self.asked_format = self.asked_format, ""
        self._exports.draw(self._chosen_picture, file_format)

    def _chosen_picture(self) -> Picture:
        if not (pictures := self._pictures()):
            raise UserError(self._why_none)
        return pictures[self._chosen_among(pictures)]

    def _chosen_among(self, names: Collection[str]) -> str:
        return self._plot if self._plot in names else next(iter(names), "")

    def _choose(self, plot: object) -> None:
        self._plot = one_of("The plot", plot, self._pictures())

    def _ask(self, file_format: object) -> None:
        self.asked_format = one_of("The format", file_format, FORMATS)
