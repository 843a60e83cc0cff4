"""The `Files` of a browser, and the built-in data as the site's builder prepares it."""

import json
import lzma
import pickle
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.live.files.installed import Reading
from explorer.live.files.take_home import take_home, with_recording
from explorer.live.frames.answer import Answer
from explorer.live.host import Host
from explorer.live.references import (
    NAMED_SETS,
    DatasetRef,
    Preview,
    Upload,
)
from explorer.pictures.picture import Picture
from explorer.pictures.svg import svg_bytes
from explorer.pictures.tables import csv_bytes
from explorer.recordings.periods import Period

# Patches overlap, so a long memory finds most of their rows again. A shallow search is enough.
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 1 << 24, "depth": 4}]
INSTALLED = "the installed program, which you get under Install in the menu"


def packed(dataset: Dataset) -> bytes:
    """Return a built-in data set as compressed bytes, for the static site to serve.

    Pixels have few values, so each is written as its index in a list of those values.
    """
    values, places = np.unique(dataset.examples, return_inverse=True)
    places = places.astype(np.min_scalar_type(len(values) - 1))
    return lzma.compress(
        pickle.dumps((replace(dataset, examples=places), values)), filters=_FILTERS
    )


def unpacked(content: bytes) -> Dataset:
    """Return the data set that `packed` was given.

    The bytes come from where the code itself came from, so a pickle adds no risk.
    """
    dataset, values = pickle.loads(lzma.decompress(content))
    return replace(dataset, examples=values[dataset.examples])


@dataclass(frozen=True)
class BrowserFiles(Reading):
    """The `Files` of a browser, which fetches prepared data and refuses what needs more."""

    fetch: Callable[[str], bytes]  # one of the files that the site's builder prepared

    def named_set(self, name: str, options: Mapping[str, Any]) -> Dataset:
        """Fetch and return the prepared built-in data set that has this name and these options."""
        [id] = [id for id, arguments in NAMED_SETS.items() if arguments == (name, options)]
        return unpacked(self.fetch(id))

    def scorecard(self, paper: str) -> dict[str, Any]:
        """Fetch and return the scorecard of the experiments that reproduce a paper."""
        return json.loads(zlib.decompress(self.fetch("scorecards")))[paper]

    def gabor(self, image: np.ndarray) -> None:
        # A browser cannot fit Gabor functions.
        return None

    def analyse(
        self,
        dataset: Dataset,
        question: str,
        periods: tuple[Period, ...],
        progress: Callable[[float], object],
    ) -> Answer:
        """Raise a UserError, since analysing a recording needs the installed program."""
        raise UserError(f"A recording needs {INSTALLED}.")

    def read_data(
        self, upload: Upload, texts: Mapping[str, str], recording: DatasetRef | None, host: Host
    ) -> Preview:
        """Read and store uploaded data, and return a preview of it.

        Raises a UserError if the file's format needs a library that the browser lacks.
        """
        try:
            return super().read_data(upload, texts, recording, host)
        except ImportError as error:
            raise UserError(
                f"Save {upload.first_name} as npy or CSV (in Excel, as 'CSV UTF-8'). As it is, it "
                f"needs {INSTALLED}."
            ) from error

    def draw(self, picture: Picture, file_format: str, host: Host) -> bytes:
        """Return a picture as the bytes of a CSV or SVG file, or raise a UserError for a PDF.

        A PNG leaves here as SVG, which `static/page/saving.js` paints into a PNG.
        """
        if file_format == "pdf":
            raise UserError(f"A PDF needs {INSTALLED}. SVG, PNG and CSV work here.")
        return csv_bytes(picture.table()) if file_format == "csv" else svg_bytes(picture)

    def take_home(self, owner: str, state: str, suffix: str, host: Host) -> bytes:
        """Return the saved run as the kind of file that `suffix` names, but refuse a GIF."""
        if suffix == ".gif":
            raise UserError(f"A GIF needs {INSTALLED}. The page to take home works here.")
        template = zlib.decompress(self.fetch("player")) if suffix == ".html" else b""
        return take_home(
            owner, state, suffix, host, lambda packed: with_recording(template, packed)
        )
