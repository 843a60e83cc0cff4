"""Tasks' work for the Recording page: each question's analysis, with its report and pictures."""

import re
from collections.abc import Mapping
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
from explorer.pictures.histogram import KINDS
from explorer.pictures.picture import Picture
from explorer.pictures.recordings.timeline import Timeline
from explorer.recordings import reports
from explorer.recordings.assemblies import finding
from explorer.recordings.assemblies.results import check_later
from explorer.recordings.counts import Progress
from explorer.recordings.periods import Period, apart, period, usual_periods
from explorer.recordings.population.fitting import checked_population, compare_models
from explorer.recordings.sparseness import sparseness

_FOR_PROGRAMS = re.compile(r" \(\w+=[^()]*--[^()]*\)")  # as in "(transpose=True, or --transpose)"


def answer(
    dataset: Dataset, question: str, periods: tuple[Period, ...], progress: Progress
) -> Answer:
    """Return the answer to the named question. A refusal is worded for a page."""
    try:
        if question == "reactivation":
            return _reactivation(dataset, progress, *periods)
        return _ANSWERS[question](dataset, progress)
    except UserError as error:
        raise UserError(_FOR_PROGRAMS.sub("", str(error))) from error


def _html(report: reports.Report, *more: str) -> str:
    """Return a report's sentences, with `more` of the page's own, as paragraphs."""
    lines = "".join(f"<p>{escape(line)}</p>" for line in (*report.lines, *more))
    notes = "".join(f'<p class="warning">{escape(note)}</p>' for note in report.notes)
    return f"<p><b>{escape(report.headline)}</b></p>{lines}{notes}"


def _table_html(report: reports.Report) -> str:
    """Return a report's table as HTML, or "" if it has no rows."""
    if report.table is None or report.table.empty:
        return ""
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in report.table.columns)
    rows = (
        "".join(f"<td>{escape(cell)}</td>" for cell in row)
        for row in report.table.itertuples(index=False)
    )
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _frame(plots: Mapping[str, Picture]) -> Frame:
    """Return one frame that fills each named plot with its picture."""
    frame: Frame = {}
    for name, picture in plots.items():
        frame |= parts.picture(name, picture)
    return frame


def _assemblies(dataset: Dataset, progress: Progress) -> Answer:
    """Find the assemblies in a recording, and return their report, patterns and activity."""
    analysis = finding.analyse(dataset, progress=progress)
    found = analysis.found
    report = reports.assemblies_report(found, finding.find_assemblies(dataset, "ica"), dataset)
    bins, units = dataset.examples.shape
    width = f" of {1000 * dataset.bin_width:g} ms" if dataset.bin_width else ""
    lines = [f"The recording has {units:,} units, and {bins:,} bins{width}."]
    patterns = drawn.patterns_picture(found, dataset)
    if dataset.truth is not None:
        match, planted = match_truth(dataset.truth, found.patterns), np.zeros_like(found.patterns)
        planted[match.units[match.matched]] = dataset.truth[match.matched]
        patterns = replace(patterns, planted=planted)
        lines.append(
            f"{match.recovered} of {len(match.units)} planted ones are recovered, "
            f"with a mean |r| of {match.correlations.mean():.2f}."
        )
    rasters, ratios = drawn.rasters_of(dataset, found), drawn.ratio_panels(analysis.sparseness)
    plots = {"patterns": patterns, **dict(zip(KINDS, ratios.rows[0], strict=True))}
    activity = drawn.activity_panels(found, dataset, rasters)
    exports = {"patterns": patterns, "activity": activity, "lifetime": ratios}
    return Answer(_html(report, *lines), _frame(plots), exports, rasters, table=_table_html(report))


def _overview(dataset: Dataset, progress: Progress) -> Answer:
    """Return the spikes alone, which are shown while a search runs and while periods are chosen."""
    rasters = drawn.rasters_of(finding.checked_recording(dataset))
    return Answer(
        "<p>When the periods are as you want them, press <b>Run</b>.</p>",
        _frame({"returns": Timeline(rasters, "activity")}),
        rasters=rasters,
        periods=usual_periods(dataset),
    )


def _reactivation(
    dataset: Dataset, progress: Progress, find: Period, test: Period, before: Period | None = None
) -> Answer:
    """Find assemblies in the period `find`, and return how they reactivate in `test`.

    `before` is an optional earlier period to compare with.
    """
    searched, later, earlier = apart(period(dataset, *find), dataset, test, before)
    for rest in filter(None, (later, earlier)):
        check_later(rest)
    found = finding.analyse(searched, progress=lambda done: progress(0.9 * done)).found
    table, rasters = found.reactivation(later, before=earlier), drawn.rasters_of(dataset, found)
    report = reports.reactivation_report(table)
    where = (
        f"They were sought in {len(searched.examples):,} bins from {find} {rasters.unit}, and "
        f"tested in {len(later.examples):,} other bins from {test} {rasters.unit}."
    )
    bars = {"reactivation": drawn.reactivation_picture(table)}
    frame = _frame({"returns": Timeline(rasters, "activity"), **bars})
    html = _html(report._replace(notes=(*found.notes, *report.notes)), where)
    return Answer(html, frame, bars, table=_table_html(report))


def _selectivity(dataset: Dataset, progress: Progress) -> Answer:
    """Return the units' tuning and selectivity over stimuli or places.

    Raises a UserError if the recording has neither labels nor positions.
    """
    if dataset.labels is None and dataset.position is None:
        raise UserError(
            f"Selectivity is measured over stimuli or places, and {dataset.name} has none. "
            f"{_how_to_label(dataset)}"
        )
    panels = drawn.tuning_panels(table := sparseness(dataset))
    plots = dict(zip(("tuning", "selectivity"), panels.rows[0], strict=True))
    return Answer(_html(reports.sparseness_report(table)), _frame(plots), {"tuning": panels})


def _how_to_label(dataset: Dataset) -> str:
    """Return a sentence on how to give this recording stimuli or places under Your data."""
    roles = {column.role for column in dataset.layout.columns}
    ways = []
    if dataset.bin_starts is not None:
        ways.append("drop a second table, with the columns time and x (and y) or time and stimulus")
    if "Separator" in dataset.layout.facts or "time" in roles:
        role = "stimulus" if "time" in roles else "label"
        ways.append(f"choose “{role}” in the menu above this table's own column of stimuli")
    return f"Under Your data, {', or '.join(ways) or 'drop a table with a column called label'}."


def _population(dataset: Dataset, progress: Progress) -> Answer:
    """Fit models of the population's activity, and return how they compare with the recording."""
    fit = compare_models(checked_population(dataset), progress=progress)
    panels, report = drawn.population_panels(fit), reports.population_report(fit)
    plots = dict(zip(("active_units", "rates", "correlations"), panels.rows[0], strict=True))
    return Answer(_html(report) + _table_html(report), _frame(plots), {"active_units": panels})


_ANSWERS = {
    "assemblies": _assemblies,
    "overview": _overview,
    "selectivity": _selectivity,
    "population": _population,
}
