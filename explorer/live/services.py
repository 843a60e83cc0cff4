"""What a workspace borrows from its worker."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from explorer.live.errands import Errands
from explorer.live.limits import VisitorLimits
from explorer.live.moments import Moments
from explorer.live.prepared import Prepared
from explorer.live.store import Store

STEP_BUDGET = 20_000  # before a run rests


@dataclass(frozen=True)
class Site:
    """How a server or a notebook is set up. Every process gets a copy."""

    root: Path  # of the store
    limits: VisitorLimits
    device: str = "auto"
    budget: int = STEP_BUDGET
    player: Callable[[bytes], bytes] | None = None  # makes a page that plays recorded frames

    def store(self) -> Store:
        return Store(self.root, self.limits.memory_mb * 10**6)


@dataclass(frozen=True)
class Services:
    site: Site
    store: Store
    errands: Errands
    prepared: Prepared
    moments: Moments
    ask_all_workers: Callable[[Any], object]  # to help with a `MapJob`
    folder: Path  # the workspace's own

    @classmethod
    def of(cls, site: Site, errands: Errands, ask_all_workers: Callable[[Any], object]) -> Self:
        store = site.store()
        prepared = Prepared(store, errands, site.limits, site.device)
        return cls(site, store, errands, prepared, Moments(store), ask_all_workers, site.root)
