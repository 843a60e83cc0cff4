"""The `Files` of the installed program. A library is loaded only by a process that uses it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.data.dataset import Dataset
from explorer.live.frames.answer import Answer
from explorer.live.host import Host
from explorer.live.references import DataAtHand, DatasetRef, DroppedModel, Preview, Upload
from explorer.pictures.picture import Picture
from explorer.pictures.tables import csv_bytes
from explorer.recordings.periods import Period
from explorer.shipped import shipped


class Reading:
    """Reads what is dropped, on any host. The readers load only when a file arrives."""

    def read_data(
        self, upload: Upload, texts: Mapping[str, str], recording: DatasetRef | None, host: Host
    ) -> Preview:
        """Read and store uploaded data with the options typed in `texts`, and return a preview."""
        from explorer.live.files.reading import read_data

        return read_data(upload, texts, recording, host)

    def read_model(self, upload: Upload, at_hand: DataAtHand, host: Host) -> DroppedModel:
        """Read and store an uploaded model file, and return it with the data that it will use."""
        from explorer.live.files.reading import read_model

        return read_model(upload, at_hand, host)


@dataclass(frozen=True)
class InstalledFiles(Reading):
    """The `Files` of the installed program, which imports each library when first needed."""

    player: Callable[[bytes], bytes]  # makes a page that plays recorded frames

    def named_set(self, name: str, options: Mapping[str, Any]) -> Dataset:
        """Return the built-in data set of this name, loaded with these options."""
        from explorer.data.loading import load_data

        return load_data(name, **options)

    def scorecard(self, paper: str) -> dict[str, Any]:
        """Return the shipped scorecard of the experiments that reproduce a paper."""
        return json.loads((shipped("docs/results") / paper / "scorecard.json").read_bytes())

    def gabor(self, image: np.ndarray) -> tuple[str, np.ndarray] | None:
        """Return a caption and an image of the Gabor function that best fits `image`."""
        from explorer.studies.gabor import drawn, fit_gabor

        fit = fit_gabor(image)
        verdict = "Gabor" if fit.is_good else "poor fit"
        return f"{verdict}, R² {max(fit.r_squared, 0):.2f}", drawn(fit, image)

    def analyse(
        self,
        dataset: Dataset,
        question: str,
        periods: tuple[Period, ...],
        progress: Callable[[float], object],
    ) -> Answer:
        """Return the answer to the named question about a spike recording."""
        from explorer.live.files.answers import answer

        return answer(dataset, question, periods, progress)

    def draw(self, picture: Picture, file_format: str, host: Host) -> bytes:
        """Return a picture as the bytes of a CSV table, or of a figure in the given format."""
        if file_format == "csv":
            return csv_bytes(picture.table())
        from explorer.figures.drawing import figure_bytes
        from explorer.figures.rendering import figure_of

        return figure_bytes(figure_of(picture), file_format)

    def take_home(self, owner: str, state: str, suffix: str, host: Host) -> bytes:
        """Return the run in a saved workspace as the kind of file that `suffix` names."""
        from explorer.live.files.take_home import take_home

        return take_home(owner, state, suffix, host, self.player)
