"""Files for a visitor to download. They belong to the workspace, and outlast a change of page."""

import logging
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from explorer.errors import UserError
from explorer.live.history.services import Services
from explorer.live.host import Host
from explorer.live.tasks import Lane, Task
from explorer.pictures.picture import Picture

MOST_WAITING = 4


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
        self._services.news.changes += 1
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
