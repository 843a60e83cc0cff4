"""Parts of a recording. Times are in seconds, or in bins if the recording has no times."""

from dataclasses import replace

import numpy as np

from explorer.data.dataset import Dataset
from explorer.errors import UserError


def bin_edges(recording: Dataset) -> tuple[np.ndarray, float]:
    """When each bin starts, and their width."""
    if recording.bin_starts is None or not recording.bin_width:
        return np.arange(len(recording.examples), dtype=float), 1.0
    return recording.bin_starts, recording.bin_width


def within(recording: Dataset, start: float, stop: float) -> np.ndarray:
    """Whether each bin's middle is in the period."""
    starts, width = bin_edges(recording)
    return (start <= starts + width / 2) & (starts + width / 2 < stop)


def period(recording: Dataset, start: float, stop: float) -> Dataset:
    if not (chosen := within(recording, start, stop)).any():
        starts, width = bin_edges(recording)
        unit = "seconds" if recording.bin_width else "bins"
        raise UserError(
            f"{recording.name} has no bin from {start:,.10g} to {stop:,.10g}. It runs from "
            f"{starts[0]:,.10g} to {starts[-1] + width:,.10g}, in {unit}."
        )
    return only(recording, chosen, f"{recording.name} from {start:,.10g} to {stop:,.10g}")


def only(recording: Dataset, chosen: np.ndarray, name: str) -> Dataset:
    """The recording with the chosen bins alone."""

    def rows(values: np.ndarray | None) -> np.ndarray | None:
        return None if values is None else values[chosen]

    return replace(
        recording,
        name=name,
        examples=recording.examples[chosen],
        labels=rows(recording.labels),
        bin_starts=rows(recording.bin_starts),
        position=rows(recording.position),
        example_names=None,
    )
