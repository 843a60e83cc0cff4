"""Assemblies found in one period, and tested in another."""

import textwrap

import numpy as np
import pandas as pd

from explorer.data.dataset import Dataset
from explorer.live.files.answers.drawing import answered, rasters_of
from explorer.live.frames import parts
from explorer.live.frames.pages.recording import NULLS, Answer, window
from explorer.live.frames.parts import Figure, Frame
from explorer.recordings.assemblies import finding
from explorer.recordings.assemblies.results import check_later
from explorer.recordings.periods import Period, period, usual_periods, without
from explorer.recordings.progress import Progress
from explorer.recordings.reactivation import FALSE_DISCOVERIES

MOST_LABELLED = 16  # assemblies


def overview(dataset: Dataset, progress: Progress) -> Answer:
    rasters = rasters_of(finding.checked_recording(dataset))
    frame = window(rasters, rasters.levels[-1], 0, own="periods", activity="returns")
    report = "<p>When both periods are as you want them, press <b>Run</b>.</p>"
    return Answer(report, frame, periods=usual_periods(dataset))


def reactivation(dataset: Dataset, find: Period, test: Period, progress: Progress) -> Answer:
    check_later(later := period(dataset, *test))
    searched = without(period(dataset, *find), *test)
    found = finding.analyse(searched, progress=lambda done: progress(0.8 * done)).found
    table, rasters = found.reactivation(later), rasters_of(dataset, found)
    lines = [
        f"<b>{table.reactivated.sum()} of {len(table)}</b> assemblies come back, at a false "
        "discovery rate of 5%.",
        f"They were sought in {len(searched.examples):,} bins from {find} {rasters.unit}, and "
        f"tested in {len(later.examples):,} other bins from {test} {rasters.unit}.",
    ]
    passes = (table.filter(regex="^p_") < FALSE_DISCOVERIES).all(axis=1)
    if (passes & ~table.reactivated).any():
        lines[0] += " A grey bar that passes its marks failed the correction for testing several."
    frame = window(rasters, rasters.levels[-1], 0, activity="returns") | _bars(table)
    figures = {"reactivation": ("Reactivation", Figure("reactivation", (table,)))}
    return answered(lines, frame, figures, () if len(found) else found.notes)


def _bars(table: pd.DataFrame) -> Frame:
    """A bar for each assembly, with its members above it and its nulls on it."""
    if table.empty:
        return {}
    height, values = 1 / len(table), table[["strength", *NULLS]].to_numpy()
    tops, most = np.arange(len(table)) * height, max(values.max(), 0.01)
    frame: Frame = {"x": {"start": min(values.min(), 0) - most / 50, "end": 1.03 * most}}
    for name, chosen in ("called", table.reactivated), ("uncalled", ~table.reactivated):
        rows = zip(tops[chosen], table.strength[chosen], strict=True)
        bars = (parts.box(0, top + 0.55 * height, value, 0.4 * height) for top, value in rows)
        frame[name] = parts.boxes(*bars)
    frame |= {
        null: parts.columns(x=table[null].to_numpy(), y=-tops - 0.75 * height) for null in NULLS
    }
    labels = [
        parts.word(0, top + 0.3 * height, f"{n} ({textwrap.shorten(names, 40, placeholder=' …')})")
        for top, (n, names) in zip(tops, table.members.items(), strict=True)
    ]
    frame["words"] = parts.words(*labels[:: -(-len(labels) // MOST_LABELLED)])
    return parts.named("reactivation", **frame)
