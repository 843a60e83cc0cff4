"""Things that take seconds to make, such as scaled data. An errand makes each once, and every
worker then maps the same file into its memory."""

import time
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar
from weakref import WeakValueDictionary

import joblib

from explorer.live.errands import Errand, Errands
from explorer.live.limits import VisitorLimits
from explorer.live.store import Store, replacing

T_co = TypeVar("T_co", covariant=True)
PREPARED_WORTH = 9


class Request(Protocol[T_co]):
    patience: ClassVar[float]  # seconds for which it is still made after it was last asked for

    @property
    def name(self) -> str:
        """The same for the same thing, and starting with its data's id."""

    @property
    def what(self) -> str:
        """For messages, as in "Scaling digits"."""

    def make(self, folder: Path, store: Store, device: str) -> T_co: ...


def _make(request: Request[object], folder: Path, store: Store, device: str) -> None:
    made = request.make(folder, store, device)
    store.tidy()  # first, so that this file is not thinned out before it is read
    with replacing(store.path(request.name, PREPARED_WORTH)) as draft:
        joblib.dump(made, draft)


class Prepared:
    def __init__(self, store: Store, errands: Errands, limits: VisitorLimits, device: str) -> None:
        self._store, self._errands, self._limits, self._device = store, errands, limits, device
        self._loaded: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._making: dict[str, Errand[None]] = {}

    def get(self, request: Request[T_co], folder: Path) -> T_co | None:
        """The thing, or None while it is being made. `folder` is the asking workspace's."""
        name, now = request.name, time.perf_counter()
        if (loaded := self._loaded.get(name)) is not None:
            return loaded
        if (path := self._store.path(name, PREPARED_WORTH)).exists():
            return self._loaded.setdefault(name, joblib.load(path, mmap_mode="c"))
        self._making = {key: each for key, each in self._making.items() if each.wanted_until > now}
        if (errand := self._making.get(name)) is None:
            work = partial(_make, request, folder, self._store, self._device)
            errand = Errand(request.what, work, memory=self._limits.read_bytes)
            self._making[name] = self._errands.start(errand)
        errand.wanted_until = time.perf_counter() + request.patience
        if not errand.is_done:
            return None
        del self._making[name]
        errand.result()
        return self.get(request, folder)
