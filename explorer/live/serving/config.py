"""How a server is set up. Each of its processes gets a copy, and makes its own host from it."""

import time
from dataclasses import dataclass
from pathlib import Path

from explorer.engine.devices import is_device_lost, select_backend
from explorer.live.host import Files, Host, Tasks
from explorer.live.limits import VisitorLimits
from explorer.live.serving.scratch import Scratch


@dataclass(frozen=True)
class ServerConfig:
    root: Path  # of the scratch folder
    limits: VisitorLimits
    device: str
    budget: int
    files: Files

    def scratch(self) -> Scratch:
        """Return a store on the server's shared scratch folder."""
        return Scratch(self.root, self.limits.memory_mb * 10**6)

    def host(self, tasks: Tasks, device: str) -> Host:
        """Return a host for this process, which trains on `device` and runs tasks with `tasks`."""
        backends, clock = (select_backend(device), select_backend("cpu")), time.perf_counter
        limits = self.limits, self.budget
        return Host(
            self.scratch(), tasks, clock, *backends, self.files, *limits, is_fatal=is_device_lost
        )
