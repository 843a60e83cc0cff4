"""Holds many workspaces, and shares one thread's time among them.

All that a workspace costs is charged to it: its commands, its frames and its training. All that
goes wrong in it ends with it.
"""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from explorer.live.connection import Connection, frame_interval
from explorer.live.history.maps import MapJob, MapWork
from explorer.live.history.services import ChangeCounters, Services
from explorer.live.host import Host
from explorer.live.protocol import NEXT_FRAME, Arrival, Command
from explorer.live.screens.page import Status
from explorer.live.workspace import Workspace

SHORTEST_SLICE, LONGEST_SLICE = 0.003, 0.012
LONGEST_IN_A_CROWD = 0.04  # where each change of run costs time, and frames are further apart
LONGEST_SHOWING = 0.1  # then the frames made so far go, and commands are heard
FAVOUR_SECONDS, FAVOUR = 2.0, 6.0  # whoever has just steered gets this many shares of training
CREDIT, MOST_DEBT = 0.05, 0.12  # seconds ahead of the others. Past the first, it waits for them.
SLOW_SLICE = 0.1  # seconds. A slice is this long only if one step is, since none can be cut short.

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Tenant:
    """A workspace in the scheduler, with its connections, its inbox and the time it has used."""

    id: str
    workspace: Workspace
    connections: dict[int, Connection] = field(default_factory=dict)
    inbox: deque[tuple[int, bytes]] = field(default_factory=deque)  # which its host keeps short
    used: float = 0.0  # its weighted seconds of work
    last_slice: float = 0.0  # in seconds
    touched_at: float = -math.inf
    status: Status = Status(None)  # noqa: RUF009
    is_unattended: bool = False  # it trains even if nobody watches


class Scheduler:
    """The loop that shares one thread fairly among workspaces' commands, frames and training.

    One thread calls every method.
    """

    def __init__(
        self,
        host: Host,
        send: Callable[[int, bytes], object],
        ask_all_workers: Callable[[MapJob], object] | None = None,
        on_heard: Callable[[str, int], object] = lambda id, size: None,
        on_enter: Callable[[str], object] = lambda id: None,
    ) -> None:
        """Make an empty scheduler, which gives `send` each message and its connection's number.

        `on_heard` gets a workspace's id and the size of each message that leaves its inbox.
        `on_enter` gets a workspace's id as its turn begins, and "" as the turn ends.
        """
        self.services = Services.of(host, ask_all_workers or self.help_with)
        self._send, self._on_heard, self._on_enter = send, on_heard, on_enter
        self._host, self._clock = host, host.clock
        self._tenants: dict[str, _Tenant] = {}
        self._present: dict[int, _Tenant] = {}  # by connection
        self._unattended: list[_Tenant] = []
        self._maps = MapWork(host, self.services.cache)
        self._maps_used = self._floor = 0.0

    # What the host asks for.

    def workspace(self, id: str) -> Workspace:
        """Return the workspace that has this id, making it if there is none."""
        if id not in self._tenants:
            self._tenants[id] = _Tenant(
                id, Workspace(replace(self.services, owner=id, counters=ChangeCounters()))
            )
        return self._tenants[id].workspace

    def attach(
        self,
        number: int,
        id: str,
        arrival: Arrival | None,
        copy_of: str = "",
        plots: Sequence[str] = (),
    ) -> None:
        """Add connection `number` to workspace `id`, and open the page that `arrival` names.

        A workspace that is not here yet is made from the workspace `copy_of`, or else from the
        tab's saved state.
        """
        is_new, workspace = id not in self._tenants, self.workspace(id)
        self._present[number] = tenant = self._tenants[id]
        tenant.connections[number] = Connection(
            workspace, lambda message: self._send(number, message), plots
        )
        tenant.touched_at = self._clock()
        state = arrival.state if arrival else ""
        self._on_heard(id, len(state))
        with self._charging(tenant):
            if original := self._tenants.get(copy_of):
                state = original.workspace.saved()
                if original.workspace.page.timeline:
                    original.workspace.page.timeline.keep()
            if is_new and state:
                workspace.restore(state)
            if copy_of:
                self._host.store.share(copy_of, id)
            if arrival:
                workspace.open(arrival)

    def detach(self, number: int) -> None:
        """Remove a connection, after a last chance for its workspace's commands to be applied.

        A workspace that is left with no connection frees its memory, unless it trains unwatched.
        """
        if (tenant := self._present.get(number)) is None:
            return
        self._hear(tenant)  # its last click may have been just before it left
        for _, message in tenant.inbox:
            self._on_heard(tenant.id, len(message))
        tenant.inbox.clear()
        del self._present[number], tenant.connections[number]
        if not tenant.connections and not tenant.is_unattended:
            with self._charging(tenant):
                tenant.workspace.leave()

    def close(self, id: str) -> None:
        """Discard a workspace, cancel its exports and remove all that it owns from the store."""
        if tenant := self._tenants.pop(id, None):
            tenant.workspace.exports.cancel()
        self._host.store.keep_only(id, ())

    def receive(self, number: int, message: bytes) -> None:
        """Queue a connection's message in its workspace's inbox, for a later turn to apply."""
        if tenant := self._present.get(number):
            tenant.inbox.append((number, message))

    def let_train_unwatched(self, id: str, is_unattended: bool) -> None:
        """Set whether a workspace goes on training when no page is watching it."""
        self._tenants[id].is_unattended = is_unattended
        self._unattended = [each for each in self._tenants.values() if each.is_unattended]

    def is_watched(self, id: str) -> bool:
        """Return whether a page is watching the workspace, or the workspace trains unwatched."""
        return _is_watched(self._tenants[id], self._clock())

    def help_with(self, job: MapJob) -> None:
        """Take on this worker's share of a map's runs, logging any failure."""
        with self._logging(job.owner):
            self._maps.take(job)

    # The loop's body.

    def turn(self) -> float | None:
        """Apply waiting commands, then send the frames that are due or work for one slice.

        Returns the seconds until there is more to do, or None if nothing will come by itself.
        """
        tenants = [*dict.fromkeys([*self._present.values(), *self._unattended])]
        for tenant in tenants:
            if tenant.inbox and not self._is_ahead(tenant):
                self._hear(tenant)
        now, tasks_in = self._clock(), self._host.tasks.poll()
        for tenant in tenants:
            tenant.status = tenant.workspace.page.status()
        work = {
            t: at for t in tenants if (at := t.status.due_at) is not None and _is_watched(t, now)
        }
        crowd, ready = len(work), [tenant for tenant, at in work.items() if at <= now]
        frames = [
            (at, tenant, connection)
            for tenant in tenants
            if not self._is_ahead(tenant)
            for connection in tenant.connections.values()
            if (at := connection.due_at(tenant.status, crowd)) is not None
        ]
        if due := [frame for frame in frames if frame[0] <= now]:
            for _, tenant, connection in sorted(due, key=lambda frame: frame[0]):
                self._show(tenant, connection, now, crowd, tenant in ready)
                if self._clock() > now + LONGEST_SHOWING:
                    # Frames now take all the time, so runs that wait for a slice would starve.
                    framed = {tenant for _, tenant, _ in frames}
                    waiting = [tenant for tenant in ready if tenant not in framed]
                    if waiting or self._maps.has_work():
                        self._work(waiting, 0, crowd)
                    break
            return 0
        frame_in = min((at for at, _, _ in frames), default=math.inf) - now
        if ready or self._maps.has_work():
            self._work(ready, frame_in, crowd)
            return 0
        if any(self._is_ahead(tenant) or tenant.inbox for tenant in tenants):
            self._floor = max(tenant.used for tenant in tenants)  # nobody else wants the time
            return 0
        wait = min(frame_in, min(work.values(), default=math.inf) - now, tasks_in or math.inf)
        return None if wait == math.inf else wait

    def _is_ahead(self, tenant: _Tenant) -> bool:
        """Return whether a tenant has had so much more time than the others that it must wait."""
        return tenant.used > self._floor + CREDIT

    @contextmanager
    def _logging(self, id: str) -> Iterator[None]:
        """Run the block as workspace `id`'s turn, and log any error instead of raising it.

        An error that is fatal to the process is still raised.
        """
        self._on_enter(id)
        try:
            yield
        except Exception as error:
            if self._host.is_fatal(error):
                raise
            _log.exception("A workspace failed, and could not say so.")
        self._on_enter("")

    @contextmanager
    def _charging(self, tenant: _Tenant, weight: float = 1) -> Iterator[None]:
        """Run the block, report its errors, and charge its time ÷ `weight` to the tenant."""
        start = self._clock()
        with self._logging(tenant.id), tenant.workspace.reporting():
            yield
        used = max(tenant.used, self._floor) + (self._clock() - start) / weight
        # One slow act, such as a first compile, is forgiven. Steps that are always slow are not.
        tenant.used = min(used, self._floor + max(MOST_DEBT, tenant.last_slice))

    def _give_slice(self, tenant: _Tenant, seconds: float, crowd: int) -> None:
        """Let the tenant's page work for about `seconds`, and charge the tenant for the time."""
        start = self._clock()
        with self._charging(tenant, self._weight(tenant)):
            tenant.workspace.page.work(seconds, crowd > 1)
        tenant.last_slice = self._clock() - start

    def _hear(self, tenant: _Tenant) -> None:
        """Apply the commands in a tenant's inbox, until it is empty or a slice has passed."""
        end = self._clock() + LONGEST_SLICE
        while tenant.inbox and self._clock() <= end:
            number, message = tenant.inbox.popleft()
            self._on_heard(tenant.id, len(message))
            with self._charging(tenant):
                command, connection = Command.parsed(message), tenant.connections[number]
                if command.name == NEXT_FRAME:
                    connection.ask()
                else:
                    connection.hear(command.number)
                    tenant.touched_at = self._clock()
                    tenant.workspace.page.apply(command)

    def _show(
        self, tenant: _Tenant, connection: Connection, now: float, crowd: int, can_work: bool
    ) -> None:
        """Send a frame on a connection, first training briefly if it would show nothing new."""
        # A frame should show something new, and above all the effect of a change.
        is_behind = tenant.status.awaits_effect or connection.is_up_to_date
        if connection.is_new or (can_work and is_behind):
            self._give_slice(tenant, 0, crowd)
        with self._charging(tenant, self._weight(tenant) ** 0.5):
            connection.show(now, crowd)

    def _weight(self, tenant: _Tenant | None) -> float:
        """Return a tenant's number of shares of time, which is larger just after a command."""
        if tenant is None or tenant.last_slice > SLOW_SLICE:  # the others would get few frames
            return 1
        return FAVOUR if self._clock() - tenant.touched_at < FAVOUR_SECONDS else 1

    def _work(self, ready: list[_Tenant], frame_in: float, crowd: int) -> None:
        """Give one slice of time to the ready tenant, or to the maps, whichever has had least.

        Time spent idle earns no credit. `frame_in` is the seconds until the next frame is due.
        """
        start, weights = self._clock(), {tenant: self._weight(tenant) for tenant in ready}
        tenant = min(ready, key=lambda t: (max(t.used, self._floor), -weights[t]), default=None)
        # Slices are as long as gives everyone one between two frames.
        share = self._weight(tenant) / max(sum(weights.values()), 1)
        longest = LONGEST_IN_A_CROWD if crowd > 5 else LONGEST_SLICE
        seconds = max(min(0.85 * share * frame_interval(crowd), longest, frame_in), SHORTEST_SLICE)
        if tenant is None or (
            self._maps.has_work() and self._maps_used < max(tenant.used, self._floor)
        ):
            before = max(self._maps_used, self._floor)
            with self._logging(""):
                self._maps.work(seconds)
            self._maps_used = before + self._clock() - start
        else:
            self._give_slice(tenant, seconds, crowd)
        used = [*(each.used for each in ready), *[self._maps_used] * self._maps.has_work()]
        self._floor = max(self._floor, min(used, default=0))


def _is_watched(tenant: _Tenant, now: float) -> bool:
    """Return whether a page is watching the tenant, or the tenant trains unwatched."""
    return tenant.is_unattended or any(
        each.is_watching(now) for each in tenant.connections.values()
    )
