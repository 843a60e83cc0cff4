"""What a workspace's parts borrow: the host, and what the worker keeps for all of its visitors."""

from collections.abc import Callable
from dataclasses import dataclass, field

from explorer.live.history.cache import DataCache
from explorer.live.history.checkpoints import Checkpoints
from explorer.live.history.maps import MapJob
from explorer.live.host import Host


@dataclass
class ChangeCounters:
    """These count up when the controls, the large pictures or the weights have changed."""

    changes: int = 0
    redraws: int = 0
    advances: int = 0


@dataclass(frozen=True)
class Services:
    host: Host
    cache: DataCache
    checkpoints: Checkpoints
    ask_all_workers: Callable[[MapJob], object]
    owner: str = ""  # the workspace's id
    counters: ChangeCounters = field(default_factory=ChangeCounters)

    @classmethod
    def of(cls, host: Host, ask_all_workers: Callable[[MapJob], object]) -> "Services":
        return cls(host, DataCache(host), Checkpoints(host.store), ask_all_workers)
