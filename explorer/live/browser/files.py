"""The `Files` of a browser. What needs a library that it lacks says where to get that done."""

import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.live.browser.prepared import unpacked
from explorer.live.files.take_home import take_home, with_recording
from explorer.live.frames.answer import Answer
from explorer.live.history.sources import NAMED_SETS, DatasetRef
from explorer.live.host import Host
from explorer.live.screens.components.uploads import DataAtHand, DroppedModel, Preview, Upload
from explorer.pictures.picture import Picture
from explorer.pictures.svg import svg_bytes
from explorer.pictures.tables import csv_bytes
from explorer.recordings.periods import Period

INSTALLED = "the installed program, which you get under Install in the menu"


@dataclass(frozen=True)
class BrowserFiles:
    fetch: Callable[[str], bytes]  # one of the files that the site's builder prepared

    def named_set(self, name: str, options: Mapping[str, Any]) -> Dataset:
        [id] = [id for id, arguments in NAMED_SETS.items() if arguments == (name, options)]
        return unpacked(self.fetch(id))

    def scorecard(self, paper: str) -> dict[str, Any]:
        return json.loads(zlib.decompress(self.fetch("scorecards")))[paper]

    def gabor(self, image: np.ndarray) -> None:
        return None

    def analyse(
        self,
        dataset: Dataset,
        question: str,
        periods: tuple[Period, ...],
        progress: Callable[[float], object],
    ) -> Answer:
        raise UserError(f"A recording needs {INSTALLED}.")

    def read_data(
        self, upload: Upload, texts: Mapping[str, str], recording: DatasetRef | None, host: Host
    ) -> Preview:
        from explorer.live.files.reading import read_data

        try:
            return read_data(upload, texts, recording, host)
        except ImportError as error:
            raise UserError(
                f"Save {upload.first_name} as npy or CSV (in Excel, as 'CSV UTF-8'). As it is, it "
                f"needs {INSTALLED}."
            ) from error

    def read_model(self, upload: Upload, at_hand: DataAtHand, host: Host) -> DroppedModel:
        from explorer.live.files.reading import read_model

        return read_model(upload, at_hand, host)

    def draw(self, picture: Picture, file_format: str, host: Host) -> bytes:
        """A PNG leaves here as SVG, which `static/page/saving.js` paints into a PNG."""
        if file_format == "pdf":
            raise UserError(f"A PDF needs {INSTALLED}. SVG, PNG and CSV work here.")
        return csv_bytes(picture.table()) if file_format == "csv" else svg_bytes(picture)

    def take_home(self, owner: str, state: str, suffix: str, host: Host) -> bytes:
        if suffix == ".gif":
            raise UserError(f"A GIF needs {INSTALLED}. The page to take home works here.")
        template = zlib.decompress(self.fetch("player")) if suffix == ".html" else b""
        return take_home(
            owner, state, suffix, host, lambda packed: with_recording(template, packed)
        )
