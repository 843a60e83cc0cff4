"""What a workspace's parts borrow: the host, and what the worker keeps for all of its visitors."""

from collections.abc import Callable
from dataclasses import dataclass, field

from explorer.live.history.cache import DataCache
from explorer.live.history.checkpoints import Checkpoints
from explorer.live.history.maps import MapJob
from explorer.live.host import Host


@dataclass
class ChangeCounters:
    """Counts of the changes in a workspace, by which a connection knows that a frame is due.

    `changes` rises when the controls change, `redraws` when the large pictures do, and `advances`
    when the weights do.
    """

    changes: int = 0
    redraws: int = 0
    advances: int = 0


@dataclass(frozen=True)
class Services:
    """The host and the worker's shared caches, with one workspace's id and change counters."""

    host: Host
    cache: DataCache
    checkpoints: Checkpoints
    ask_all_workers: Callable[[MapJob], object]
    owner: str = ""  # the workspace's id
    counters: ChangeCounters = field(default_factory=ChangeCounters)

    @classmethod
    def of(cls, host: Host, ask_all_workers: Callable[[MapJob], object]) -> "Services":
        """Return a host's services, with empty caches and no owner yet."""
        return cls(host, DataCache(host), Checkpoints(host.store), ask_all_workers)
