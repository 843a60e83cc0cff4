"""Tuning curves sorted by sparseness, beside each unit's interval."""

import numpy as np

from explorer.data.dataset import Dataset
from explorer.errors import UserError
from explorer.live.files.answers.drawing import answered
from explorer.live.frames import parts
from explorer.live.frames.pages.recording import Answer, fewer_rows, in_colour
from explorer.live.frames.parts import Figure, Frame
from explorer.pictures import level_bytes, shortened
from explorer.recordings.progress import Progress
from explorer.recordings.sparseness import SIGNIFICANT, sparseness, summary, tuning_curves

MOST_NAMED_UNITS, MOST_NAMED_LABELS, LONGEST_NAME = 32, 6, 9


def selectivity(dataset: Dataset, progress: Progress) -> Answer:
    if dataset.labels is None and dataset.position is None:
        raise UserError(
            f"Selectivity is measured over stimuli or places, and {dataset.name} has none. Under "
            "Your data, name a spike table's `trial` and `stimulus` columns, or set `label` to a "
            "table's column of stimuli or positions."
        )
    table = sparseness(dataset)
    figures = {"tuning": ("Tuning and sparseness", Figure("tuning", (table,)))}
    shown = table.dropna(subset="sparseness").sort_values("sparseness", ascending=False)
    if shown.empty:
        return answered([summary(table)], {}, figures)
    curves, height = tuning_curves(shown), 1 / len(shown)
    middles, n_labels = (np.arange(len(shown)) + 0.5) * height, curves.shape[1]
    peaked = level_bytes(curves.div(curves.max(axis=1), axis=0).to_numpy())
    image = fewer_rows(in_colour(peaked, np.zeros(len(shown), int)))
    down, across = ([shortened(name, LONGEST_NAME) for name in axis] for axis in curves.axes)
    units = [parts.word(-0.01, y, name) for y, name in zip(middles, down, strict=True)]
    labels = [parts.word((n + 0.5) / n_labels, 1.03, name) for n, name in enumerate(across)]
    frame: Frame = parts.named(
        "tuning",
        images=parts.images(parts.placed(image, 0, 0, 1, 1)),
        words=parts.words(*units[:: -(-len(units) // MOST_NAMED_UNITS)]),
        labels=parts.words(*labels[:: -(-n_labels // MOST_NAMED_LABELS)]),
    )
    is_called = (shown.p < SIGNIFICANT).to_numpy()
    for name, chosen in ("called", is_called), ("uncalled", ~is_called):
        rows, ys = shown[chosen], middles[chosen]
        spans = zip(rows.low, ys, rows.high - rows.low, strict=True)
        frame[f"selectivity.{name}"] = parts.boxes(*(parts.box(*span, 0) for span in spans))
        frame[f"selectivity.{name}.dots"] = parts.columns(x=rows.sparseness.to_numpy(), y=-ys)
    return answered([summary(table)], frame, figures)
