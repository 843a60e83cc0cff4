"""A recording's rasters, its assemblies and its sparseness."""

import math
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import NamedTuple

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.truth import Match
from explorer.live.frames import parts
from explorer.live.frames.histogram import stairs
from explorer.live.frames.parts import Frame
from explorer.pictures import RATIO_BINS, SERIES, signed_bytes
from explorer.recordings.assemblies.results import Analysis

RASTERS = ("own", "sorted", "activity")
MOST_ROWS = 300
_COLOURS = np.array([list(bytes.fromhex(each[1:])) for each in SERIES] + [[0, 0, 0]])
COLUMNS = 400  # of a raster, at any zoom
ZOOM = 4  # each level has this many times as many bins in a column as the one before
KINDS = ("lifetime", "population")
COMPARED = ("recording", "shifted_recording", "model", "shifted_model")


class Level(NamedTuple):
    """Bytes, columns × rows."""

    bins_a_column: int
    counts: np.ndarray
    activity: np.ndarray


@dataclass(frozen=True, eq=False)
class Recording:
    dataset: Dataset
    analysis: Analysis
    order: np.ndarray  # of the units, by assembly
    homes: np.ndarray  # their assemblies in that order, or -1
    levels: tuple[Level, ...]
    shares: dict[tuple[str, str], np.ndarray]  # each histogram, by what it is of and its kind
    by_ica: int  # how many assemblies the standard method finds
    agreed: int
    recovered: Match | None


def _in_colour(levels: np.ndarray, assemblies: np.ndarray) -> np.ndarray:
    """Rows of grey bytes, each in its assembly's colour. Those in none stay black."""
    inks = _COLOURS[np.where(assemblies < 0, -1, assemblies % len(SERIES))][:, None]
    return (inks + (255 - inks) * (levels[:, :, None] / 255)).astype(np.uint8)


def _fewer_rows(image: np.ndarray) -> np.ndarray:
    return np.minimum.reduceat(image, np.arange(0, len(image), math.ceil(len(image) / MOST_ROWS)))


def rasters(recording: Recording, level: Level, first_bin: int) -> Frame:
    """Their x is in seconds, or in bins if the data has no bin width."""
    first, width = first_bin // level.bins_a_column, recording.dataset.bin_width or 1
    counts, activity = (each[first : first + COLUMNS].T for each in (level.counts, level.activity))
    starts, first_bin = recording.dataset.bin_starts, first * level.bins_a_column
    left = float(first_bin if starts is None else starts[first_bin])
    span = counts.shape[1] * level.bins_a_column * width
    images = {
        "own": _fewer_rows(counts),
        "sorted": _fewer_rows(_in_colour(counts[recording.order], recording.homes)),
        "activity": _in_colour(activity, np.arange(len(activity))),
    }
    frame: Frame = {}
    for name, image in images.items():
        placed = [parts.placed(image, left, 0, span, 1)] if image.size else []
        frame[f"{name}.images"] = parts.images(*placed)
        frame[f"{name}.x"] = {"start": left - 0.025 * span, "end": left + span}
    rows = {"sorted": recording.homes.tolist(), "activity": list(range(len(activity)))}
    for name, homes in rows.items():
        numbers, top = [], 0
        for home, group in groupby(homes):
            count = len(list(group))
            if home >= 0 and count / len(homes) > 0.04:
                numbers.append(
                    parts.word(left - 0.012 * span, (top + count / 2) / len(homes), str(home))
                )
            top += count
        frame[f"{name}.words"] = parts.words(*numbers)
    return frame


def sparseness(recording: Recording) -> Frame:
    frame: Frame = {}
    for kind in KINDS:
        top = max(recording.shares[name, kind].max() for name in COMPARED) or 1
        own, *others = (recording.shares[name, kind] / top for name in COMPARED)
        frame[f"{kind}.bars"] = parts.columns(at=RATIO_BINS[:-1] + RATIO_BINS[1] / 2, to=own)
        frame |= {f"{kind}.{n}": stairs(each) for n, each in zip(COMPARED[1:], others, strict=True)}
    return frame


def patterns(recording: Recording) -> Frame:
    """A row for each assembly, with the units sorted. A planted one lies over its match."""
    rows, match = recording.analysis.found.patterns, recording.recovered
    title = "<b>Patterns</b> <small>assemblies × sorted units</small>"
    assemblies = np.arange(len(rows))
    if match and len(rows):
        assemblies = np.column_stack(
            [np.full(len(match.units), -1), match.units, match.units]
        ).ravel()[:-1]
        learnt = rows[match.units] * match.matched[:, None]
        pairs = np.stack([np.asarray(recording.dataset.truth), learnt, 0 * learnt], axis=1)
        rows = pairs.reshape(-1, rows.shape[1])[:-1]
        title = "<b>Planted</b> <small>in black, over the one found</small>"
    images = []
    if len(rows):
        darkness = 2 * np.maximum(signed_bytes(rows[:, recording.order]).astype(int) - 127, 0)
        images = [parts.placed(_in_colour(255 - darkness, assemblies), 0, 0, 1, 1)]
    return parts.named("patterns", images=parts.images(*images), title=parts.html(title))


def report(recording: Recording) -> str:
    dataset, found, match = recording.dataset, recording.analysis.found, recording.recovered
    bins, units = dataset.examples.shape
    width = f" of {1000 * dataset.bin_width:g} ms" if dataset.bin_width else ""
    lines = [
        f"{units:,} units, {bins:,} bins{width}.",
        f"<b>{len(found)} {'assembly' if len(found) == 1 else 'assemblies'}</b> beat the same "
        f"analysis of shifted data. PCA with ICA finds {recording.by_ica}, and the two agree on "
        f"{recording.agreed}.",
    ]
    if match:
        lines.append(
            f"<b>{match.recovered} of {len(match.units)}</b> planted ones are recovered, "
            f"with a mean |r| of {match.correlations.mean():.2f}."
        )
    notes = "".join(f'<p class="warning">{escape(note)}</p>' for note in found.notes)
    return "".join(f"<p>{line}</p>" for line in lines) + notes


def nothing() -> Frame:
    """Clears the pictures of another recording."""
    frame = {f"{name}.images": parts.images() for name in (*RASTERS, "patterns")}
    frame |= {f"{name}.words": parts.words() for name in RASTERS[1:]}
    for kind in KINDS:
        frame[f"{kind}.bars"] = parts.columns(at=(), to=())
        frame |= {f"{kind}.{name}": parts.columns(x=(), y=()) for name in COMPARED[1:]}
    return frame
