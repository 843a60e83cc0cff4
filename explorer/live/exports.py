"""Files for a visitor to download. Each is made by an errand, from a copy of the screen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from explorer.errors import UserError
from explorer.live.errands import Errand, InlineErrands
from explorer.live.saving import frozen, thawed
from explorer.live.services import Services, Site

S = TypeVar("S")
MOST_WAITING = 8


def make_from_copy(site: Site, folder: Path, screen: bytes, make: Callable[[S], bytes]) -> bytes:
    services = Services.of(replace(site, device="cpu"), InlineErrands(), lambda job: None)
    return make(thawed(screen, replace(services, folder=folder)))


class Exports:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._errands: list[tuple[str, Errand[bytes] | None]] = []
        self._files: list[tuple[str, bytes]] = []

    @property
    def waiting(self) -> list[str]:
        return [name for name, errand in self._errands if errand]

    def start(self, name: str, screen: S, make: Callable[[S], bytes]) -> None:
        if len(self.waiting) >= MOST_WAITING:
            raise UserError("Please wait for the files that are being made.")
        services = self._services
        work = partial(make_from_copy, services.site, services.folder, frozen(screen), make)
        self._errands.append((name, services.errands.start(Errand(f"Making {name}", work))))

    def collect(self) -> bool:
        """Whether one has ended."""
        for place, (name, errand) in enumerate(self._errands):
            if errand and errand.is_done:
                del self._errands[place]
                self._files.append((name, errand.result()))
                return True
        return False

    def take_files(self) -> list[tuple[str, bytes]]:
        files, self._files = self._files, []
        return files

    def cancel(self) -> None:
        for _, errand in self._errands:
            if errand:
                errand.cancel()
        self._errands, self._files = [], []
