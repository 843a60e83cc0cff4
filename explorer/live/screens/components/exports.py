"""Files for a visitor to download. They belong to the workspace, and outlast a change of page."""

from collections.abc import Callable

from explorer.errors import UserError
from explorer.live.history.services import Services
from explorer.live.host import Host
from explorer.live.tasks import Task

MOST_WAITING = 4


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

    def start(self, name: str, make: Callable[[Host], bytes]) -> None:
        if len(self._tasks) >= MOST_WAITING:
            raise UserError("Please wait for the files that are being made.")
        task = Task(f"Making {name}", make, self._services.owner, is_long=True)
        self._tasks.append((name, self._services.host.start(task)))

    def take_file(self) -> tuple[str, bytes]:
        """One that has ended, with its name. It raises why a file could not be made."""
        name, task = entry = next(each for each in self._tasks if each[1].is_done)
        self._tasks.remove(entry)
        self._services.news.changes += 1
        return name, task.result()

    def cancel(self) -> None:
        for _, task in self._tasks:
            task.cancel()
        self._tasks = []
