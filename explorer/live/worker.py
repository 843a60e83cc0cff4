"""A worker holds many workspaces, and shares its time among them."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from explorer.live.commands import Command
from explorer.live.errands import Errands
from explorer.live.maps import MapJob, MapWork
from explorer.live.services import Services, Site
from explorer.live.viewer import Viewer, frame_interval
from explorer.live.workspace import Arrival, Workspace

NEXT_FRAME = "next"  # the one command that is the viewer's, and not the workspace's
SHORTEST_SLICE, LONGEST_SLICE = 0.003, 0.012
LONGEST_IN_A_CROWD = 0.04  # where each change of run costs time, and frames are further apart
LONGEST_SHOWING = 0.1  # then the frames made so far go, and commands are heard
FAVOUR_SECONDS, FAVOUR = 2.0, 6.0  # whoever has just steered gets this many shares
SAVE_EVERY = 2.0


@dataclass(eq=False)
class _Visit:
    workspace: Workspace
    viewers: dict[int, Viewer] = field(default_factory=dict)
    used: float = 0.0  # its weighted seconds of work
    touched_at: float = -math.inf
    saved_at: float = -math.inf
    saved: object = None


class Worker:
    """One thread calls every method. With `is_served` false, runs train unwatched and unsaved."""

    def __init__(
        self,
        site: Site,
        errands: Errands,
        send: Callable[[int, bytes], object],
        ask_all_workers: Callable[[MapJob], object] | None = None,
        is_served: bool = True,
    ) -> None:
        self.services = Services.of(site, errands, ask_all_workers or self.help_with)
        self._send, self._is_served = send, is_served
        self._visits: dict[str, _Visit] = {}
        self._present: dict[int, _Visit] = {}  # by viewer
        self._maps = MapWork(self.services)
        self._maps_used = self._floor = 0.0

    # What the host asks for.

    def workspace(self, id: str, copy_of: str | None = None) -> Workspace:
        """Makes it if need be: as a copy, from what a lost worker saved, or new."""
        if id not in self._visits:
            store = self.services.store
            if original := self._visits.get(copy_of or ""):
                original.workspace.screen.keep()
                original.workspace.save()
                store.copy_workspace(copy_of or "", id)
            services = replace(self.services, folder=store.folder(id))
            self._visits[id] = _Visit(Workspace.restored(services, is_copy=bool(original)))
        return self._visits[id].workspace

    def attach(self, viewer: int, id: str, arrival: Arrival | None, copy_of: str | None) -> None:
        workspace = self.workspace(id, copy_of)
        if arrival:
            workspace.open(arrival)
        self._present[viewer] = visit = self._visits[id]
        visit.viewers[viewer] = Viewer(lambda message: self._send(viewer, message))
        visit.touched_at = time.perf_counter()

    def detach(self, viewer: int) -> None:
        if visit := self._present.pop(viewer, None):
            del visit.viewers[viewer]
            if self._is_served and not visit.viewers:
                with visit.workspace.reporting():
                    visit.workspace.leave()
                    visit.workspace.save()

    def close(self, id: str) -> None:
        self._visits.pop(id, None)
        self.services.store.remove_workspace(id)

    def receive(self, viewer: int, command: Command) -> None:
        if (visit := self._present.get(viewer)) is None:
            return
        if command.name == NEXT_FRAME:
            visit.viewers[viewer].ask()
            return
        visit.viewers[viewer].hear(command.number)
        visit.touched_at = time.perf_counter()
        with visit.workspace.reporting():
            visit.workspace.apply(command)

    def help_with(self, job: MapJob) -> None:
        self._maps.take(job)

    # The loop's body.

    def turn(self) -> float | None:
        """Send the frames that are due, or work for a slice. Says when there is more to do."""
        now = time.perf_counter()
        visits = [*dict.fromkeys((self._present if self._is_served else self._visits).values())]
        work = {
            visit: at
            for visit in visits
            if self._is_watched(visit, now) and (at := visit.workspace.screen.due_at()) is not None
        }
        crowd = len(work)
        frames = [
            (at, visit, viewer)
            for visit in visits
            for viewer in visit.viewers.values()
            if (at := viewer.due_at(visit.workspace.screen, crowd)) is not None
        ]
        errands_in = self.services.errands.poll()
        ready = [visit for visit, at in work.items() if at <= now]
        if due := [frame for frame in frames if frame[0] <= now]:
            for _, visit, viewer in sorted(due, key=lambda frame: frame[0]):
                self._show(visit, viewer, now, crowd, visit in ready)
                if time.perf_counter() > now + LONGEST_SHOWING:
                    # Frames now take all the time, so runs that wait for a slice would starve.
                    framed = {visit for _, visit, _ in frames}
                    waiting = [visit for visit in ready if visit not in framed]
                    if waiting or self._maps.has_work():
                        self._work(waiting, 0, crowd)
                    break
            return 0
        frame_in = min((at for at, _, _ in frames), default=math.inf) - now
        if ready or self._maps.has_work():
            self._work(ready, frame_in, crowd)
            return 0
        wait = min(frame_in, min(work.values(), default=math.inf) - now, errands_in or math.inf)
        return None if wait == math.inf else wait

    def _is_watched(self, visit: _Visit, now: float) -> bool:
        return not self._is_served or any(each.is_watching(now) for each in visit.viewers.values())

    def _show(self, visit: _Visit, viewer: Viewer, now: float, crowd: int, can_work: bool) -> None:
        workspace, screen = visit.workspace, visit.workspace.screen
        with workspace.reporting():
            # A frame should show something new, and above all the effect of a change.
            if viewer.is_new or (
                can_work and (screen.awaits_effect or viewer.is_up_to_date(screen))
            ):
                screen.work(0, crowd > 1)
        with workspace.reporting():
            viewer.show(screen, now, crowd)
            for name, content in screen.exports.take_files():
                viewer.give_file(name, content)
            is_due = now - visit.saved_at > SAVE_EVERY or not screen.is_moving
            if self._is_served and is_due and visit.saved != screen.news:
                visit.saved_at, visit.saved = now, screen.news
                workspace.save()

    def _work(self, ready: list[_Visit], frame_in: float, crowd: int) -> None:
        """Give the slice to whoever has had least. Time spent idle earns no credit."""
        start = time.perf_counter()

        def is_favoured(visit: _Visit) -> bool:
            return start - visit.touched_at < FAVOUR_SECONDS

        def turn_order(visit: _Visit) -> tuple[float, bool]:
            return max(visit.used, self._floor), not is_favoured(visit)

        def weight(visit: _Visit | None) -> float:
            return FAVOUR if visit and is_favoured(visit) else 1

        # Slices are as long as gives everyone one between two frames.
        visit = min(ready, key=turn_order, default=None)
        share = weight(visit) / max(sum(map(weight, ready)), 1)
        longest = LONGEST_IN_A_CROWD if crowd > 5 else LONGEST_SLICE
        seconds = max(min(0.85 * share * frame_interval(crowd), longest, frame_in), SHORTEST_SLICE)
        if visit is None or (self._maps.has_work() and self._maps_used < turn_order(visit)[0]):
            self._floor = max(self._maps_used, self._floor)
            self._maps.work(seconds)
            self._maps_used = self._floor + time.perf_counter() - start
            return
        self._floor = max(visit.used, self._floor)
        with visit.workspace.reporting():
            visit.workspace.screen.work(seconds, crowd > 1)
        cost = time.perf_counter() - start
        visit.used = self._floor + cost / weight(visit)
