"""Held-out bins beside three models of the population."""

import numpy as np

from explorer.data.dataset import Dataset
from explorer.live.files.answers.drawing import answered
from explorer.live.frames import parts
from explorer.live.frames.pages.recording import Answer
from explorer.live.frames.parts import Figure, Frame
from explorer.markup import coloured
from explorer.pictures import MODEL_COLOURS, MODEL_NAMES
from explorer.recordings.population.fitting import checked_population, compare_models
from explorer.recordings.progress import Progress

MOST_POINTS = 1000  # of each model, in a plot. Export has them all.


def population(dataset: Dataset, progress: Progress) -> Answer:
    fit = compare_models(checked_population(dataset), progress=progress)
    frame: Frame = {}
    logs = np.log10(fit.active_units.replace(0, np.nan))
    for source, column in logs.items():
        seen = column.dropna()
        frame[f"active_units.{source}"] = parts.columns(x=seen.index.to_numpy(), y=seen.to_numpy())
    frame["active_units.x"] = _range(logs.index.to_numpy())
    frame["active_units.y"] = _range(logs.to_numpy())
    for plot, table in ("rates", fit.rates), ("correlations", fit.correlations):
        if (shown := table.dropna()).empty:
            continue
        shown = shown.iloc[:: -(-len(shown) // MOST_POINTS)]
        both = frame[f"{plot}.x"] = frame[f"{plot}.y"] = _range(shown.to_numpy())
        frame[f"{plot}.data"] = parts.columns(x=both.values(), y=both.values())
        for model in MODEL_COLOURS:
            frame[f"{plot}.{model}"] = parts.columns(x=shown.data.round(5), y=shown[model].round(5))
    scores = "<br>".join(
        f"{coloured(MODEL_NAMES[model], colour)} {fit.log_likelihood[model]:.3f}"
        for model, colour in MODEL_COLOURS.items()
    )
    lines = [f"Log-likelihood of {fit.held_out.sum():,} held-out bins, in nats a bin:<br>{scores}"]
    figures = {"active_units": ("Population models", Figure("population", (fit,)))}
    return answered([*lines, fit.verdict], frame, figures)


def _range(values: np.ndarray) -> parts.Part:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = (high - low or 1) / 25
    return {"start": low - margin, "end": high + margin}
