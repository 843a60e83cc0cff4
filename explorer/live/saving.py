"""A workspace's state as bytes, for another of this server's processes. No visitor's bytes are
ever unpickled."""

import io
import pickle
from typing import Any

from explorer.live.errands import Errand
from explorer.live.moments import Moment
from explorer.live.recordings import Recording
from explorer.live.services import Services
from explorer.live.sources import Source


class _Freezer(pickle.Pickler):
    def persistent_id(self, value: object) -> str | None:
        if isinstance(value, Services):
            return "services"
        return "found again" if isinstance(value, Moment | Source | Recording | Errand) else None


class _Thawer(pickle.Unpickler):
    services: Services

    def persistent_load(self, name: str) -> Services | None:
        return self.services if name == "services" else None


def frozen(state: object) -> bytes:
    """Moments, sources and errands are left out, and come back as None."""
    _Freezer(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(state)
    return buffer.getvalue()


def thawed(content: bytes, services: Services) -> Any:
    thawer = _Thawer(io.BytesIO(content))
    thawer.services = services
    return thawer.load()
