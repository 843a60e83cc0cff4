"""A drop zone that keeps one upload in memory, and refuses it as soon as it is too large."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import panel as pn
import param

from explorer.data.images import IMAGE_SUFFIXES


def _group(name: str) -> str:
    """Files of one group make one upload: a folder, loose images, or an IDX pair."""
    path = PurePosixPath(name)
    if len(path.parts) > 1:
        return f"{path.parts[0]}/"
    return "images" if path.suffix.lower() in IMAGE_SUFFIXES else "idx" if "-idx" in name else name


class DropZone(pn.widgets.FileDropper):
    # Previews are slow for a folder, and fail if the zone closes while they load. An empty list
    # would not be sent, and the browser would then show every kind.
    previews = param.List(["none"])

    def __init__(
        self, limit_mb: int, on_change: Callable[[], object], on_refusal: Callable[[str], object]
    ) -> None:
        super().__init__(
            multiple=True,
            chunk_size=1_000_000,
            max_file_size=f"{limit_mb}MB",  # the browser refuses before it sends anything
            sizing_mode="stretch_width",
            margin=(4, 0),
            styles={"max-height": "9em", "overflow-y": "auto"},
        )
        self._limit_mb, self._on_change, self._on_refusal = limit_mb, on_change, on_refusal
        self._group, self._size = "", 0
        self._parts: dict[str, list[bytes]] = {}
        self._files: dict[str, bytes] = {}

    def take(self) -> dict[str, bytes]:
        """The upload so far, or nothing while a file is still arriving."""
        return {} if self._parts else dict(self._files)

    def _process_event(self, event: Any) -> None:
        chunk = event.data
        name = str(chunk["name"]).lstrip("/")
        if event.event_name != "upload_event" or name.startswith("."):
            return
        if chunk["chunk"] == 1:
            if _group(name) != self._group or name in self._files:
                self._group, self._size, self._parts, self._files = _group(name), 0, {}, {}
            self._parts[name] = []
        if name not in self._parts:
            return
        self._size += len(chunk["data"])
        if self._size > self._limit_mb * 10**6:
            self._parts, self._files = {}, {}
            self._on_refusal(
                f"Sorry, this server takes uploads of up to {self._limit_mb} MB. "
                "Use a part of the data, or run rbm-explorer on your own machine."
            )
            return
        self._parts[name].append(bytes(chunk["data"]))
        if chunk["chunk"] == chunk["total_chunks"]:
            self._files[name] = b"".join(self._parts.pop(name))
            self._on_change()
