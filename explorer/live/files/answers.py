"""Tasks' work for the Recording page: each question's analysis, with its report and pictures."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from html import escape

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.truth import match_truth
from explorer.errors import UserError
from explorer.figures import recordings as drawn
from explorer.live.frames import parts
from explorer.live.frames.answer import Answer
from explorer.live.frames.parts import Frame
from explorer.markup import coloured
from explorer.pictures.colours import MODEL_COLOURS
from explorer.pictures.histogram import KINDS
from explorer.pictures.picture import Picture
from explorer.pictures.recordings.population import MODEL_NAMES
from explorer.pictures.recordings.timeline import Timeline
from explorer.recordings.assemblies import finding
from explorer.recordings.assemblies.results import check_later
from explorer.recordings.periods import Period, period, usual_periods, without
from explorer.recordings.population.fitting import checked_population, compare_models
from explorer.recordings.progress import Progress
from explorer.recordings.reactivation import FALSE_DISCOVERIES
from explorer.recordings.sparseness import sparseness, summary

_FOR_PROGRAMS = re.compile(r" \(\w+=[^()]*--[^()]*\)")  # as in "(transpose=True, or --transpose)"


def answer(
    dataset: Dataset, question: str, periods: tuple[Period, ...], progress: Progress
) -> Answer:
    """Return the answer to the named question. A refusal is worded for a page."""
    try:
        if question == "reactivation":
            return _reactivation(dataset, periods[0], periods[1], progress)
        return _ANSWERS[question](dataset, progress)
    except UserError as error:
        raise UserError(_FOR_PROGRAMS.sub("", str(error))) from error


def _report(lines: Iterable[str], notes: Iterable[str] = ()) -> str:
    """Return paragraphs of HTML. `lines` are HTML already, and `notes` are text."""
    paragraphs = [f"<p>{line}</p>" for line in lines]
    return "".join(paragraphs + [f'<p class="warning">{escape(note)}</p>' for note in notes])


def _frame(plots: Mapping[str, Picture]) -> Frame:
    frame: Frame = {}
    for name, picture in plots.items():
        frame |= parts.picture(name, picture)
    return frame


def _assemblies(dataset: Dataset, progress: Progress) -> Answer:
    analysis = finding.analyse(dataset, progress=progress)
    found, standard = analysis.found, finding.find_assemblies(dataset, "ica")
    agreed = (finding.agreement(found, standard).correlations >= finding.AGREED).sum()
    bins, units = dataset.examples.shape
    width = f" of {1000 * dataset.bin_width:g} ms" if dataset.bin_width else ""
    lines = [
        f"{units:,} units, {bins:,} bins{width}.",
        f"<b>{len(found)} {'assembly' if len(found) == 1 else 'assemblies'}</b> beat the same "
        f"analysis of shifted data. PCA with ICA finds {len(standard)}, and the two agree on "
        f"{agreed}.",
    ]
    patterns = drawn.patterns_picture(found, dataset)
    if dataset.truth is not None:
        match, planted = match_truth(dataset.truth, found.patterns), np.zeros_like(found.patterns)
        planted[match.units[match.matched]] = dataset.truth[match.matched]
        patterns = replace(patterns, planted=planted)
        lines.append(
            f"<b>{match.recovered} of {len(match.units)}</b> planted ones are recovered, "
            f"with a mean |r| of {match.correlations.mean():.2f}."
        )
    rasters, ratios = drawn.rasters_of(dataset, found), drawn.ratio_panels(analysis.sparseness)
    plots = {"patterns": patterns, **dict(zip(KINDS, ratios.rows[0], strict=True))}
    activity = drawn.activity_panels(found, dataset, rasters)
    exports = {"patterns": patterns, "activity": activity, "lifetime": ratios}
    return Answer(_report(lines, found.notes), _frame(plots), exports, rasters)


def _overview(dataset: Dataset, progress: Progress) -> Answer:
    rasters = drawn.rasters_of(finding.checked_recording(dataset))
    rasters = rasters._replace(levels=rasters.levels[-1:])
    return Answer(
        _report(["When both periods are as you want them, press <b>Run</b>."]),
        _frame({"returns": Timeline(rasters, "activity")}),
        overview=Timeline(rasters, "own"),
        periods=usual_periods(dataset),
    )


def _reactivation(dataset: Dataset, find: Period, test: Period, progress: Progress) -> Answer:
    check_later(later := period(dataset, *test))
    searched = without(period(dataset, *find), *test)
    found = finding.analyse(searched, progress=lambda done: progress(0.8 * done)).found
    table, rasters = found.reactivation(later), drawn.rasters_of(dataset, found)
    lines = [
        f"<b>{table.reactivated.sum()} of {len(table)}</b> assemblies come back, at a false "
        "discovery rate of 5%.",
        f"They were sought in {len(searched.examples):,} bins from {find} {rasters.unit}, and "
        f"tested in {len(later.examples):,} other bins from {test} {rasters.unit}.",
    ]
    passes = (table.filter(regex="^p_") < FALSE_DISCOVERIES).all(axis=1)
    if (passes & ~table.reactivated).any():
        lines[0] += " A grey bar that passes its marks failed the correction for testing several."
    bars = {"reactivation": drawn.reactivation_picture(table)}
    frame = _frame({"returns": Timeline(rasters, "activity"), **bars})
    return Answer(_report(lines, () if len(found) else found.notes), frame, bars)


def _selectivity(dataset: Dataset, progress: Progress) -> Answer:
    if dataset.labels is None and dataset.position is None:
        raise UserError(
            f"Selectivity is measured over stimuli or places, and {dataset.name} has none. Under "
            "Your data, name a spike table's `trial` and `stimulus` columns, or set `label` to a "
            "table's column of stimuli or positions."
        )
    panels = drawn.tuning_panels(table := sparseness(dataset))
    plots = dict(zip(("tuning", "selectivity"), panels.rows[0], strict=True))
    return Answer(_report([summary(table)]), _frame(plots), {"tuning": panels})


def _population(dataset: Dataset, progress: Progress) -> Answer:
    fit = compare_models(checked_population(dataset), progress=progress)
    panels = drawn.population_panels(fit)
    scores = "<br>".join(
        f"{coloured(MODEL_NAMES[model], colour)} {fit.log_likelihood[model]:.3f}"
        for model, colour in MODEL_COLOURS.items()
    )
    lines = [f"Log-likelihood of {fit.held_out.sum():,} held-out bins, in nats a bin:<br>{scores}"]
    plots = dict(zip(("active_units", "rates", "correlations"), panels.rows[0], strict=True))
    return Answer(_report([*lines, fit.verdict]), _frame(plots), {"active_units": panels})


_ANSWERS = {
    "assemblies": _assemblies,
    "overview": _overview,
    "selectivity": _selectivity,
    "population": _population,
}
