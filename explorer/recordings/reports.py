"""A recording's answers in words and a small table. The commands and the page both show these."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.data.dataset import Dataset
from explorer.data.truth import Match
from explorer.recordings.assemblies.finding import AGREED, agreement
from explorer.recordings.assemblies.results import Assemblies
from explorer.recordings.counts import unit_names
from explorer.recordings.population import MODEL_NAMES
from explorer.recordings.population.results import PopulationFit
from explorer.recordings.reactivation import FALSE_DISCOVERIES
from explorer.recordings.sparseness import SIGNIFICANT, tuning_curves

METHOD_NAMES = {"rbm": "The RBM method", "ica": "ICA"}


class Report(NamedTuple):
    """An analysis's headline, lines, table and notes, as plain text that a page must escape."""

    headline: str
    lines: list[str]
    table: pd.DataFrame | None = None  # of text
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        has_rows = self.table is not None and len(self.table)
        table = [self.table.to_string(index=False)] if self.table is not None and has_rows else []
        return "\n".join([self.headline, *table, *self.lines, *self.notes])


def assemblies_table(found: Assemblies, other: Assemblies, recording: Dataset) -> pd.DataFrame:
    """Return a row for each assembly, including its |r| with its partner from the other method."""
    names = unit_names(recording)
    return pd.DataFrame(
        {
            "assembly": range(len(found)),
            "strength": found.strengths,
            "active_share": found.active.mean(axis=0),
            f"{other.method}_r": agreement(found, other).correlations,
            "members": ["; ".join(names[row]) for row in found.members],
            "found_by": found.found_by,
        }
    )


def assemblies_report(found: Assemblies, other: Assemblies, recording: Dataset) -> Report:
    """Return a report of the assemblies that one method found, and how far the other agrees."""
    numbers = assemblies_table(found, other, recording)
    table = pd.DataFrame(
        {
            "assembly": numbers.assembly.map(str),
            "strength": numbers.strength.map(
                ("{:.0f}" if found.method == "rbm" else "{:.2f}").format
            ),
            "active": numbers.active_share.map("{:.1%}".format),
            "found by": numbers.found_by.map("{:.0%} of fits".format),
            f"r with {other.method.upper()}": numbers[f"{other.method}_r"].map("{:.2f}".format),
            "members": numbers.members,
        }
    )
    lines = [f"Each had to beat a strength of {found.threshold:.3g}."] * bool(len(found))
    lines.append(_second_opinion(found, other, agreement(found, other)))
    headline = f"{METHOD_NAMES[found.method]} finds {_counted(found)}."
    return Report(headline, lines, table, found.notes)


def _counted(found: Assemblies) -> str:
    return {0: "no assembly", 1: "1 assembly"}.get(len(found), f"{len(found)} assemblies")


def _second_opinion(found: Assemblies, other: Assemblies, match: Match) -> str:
    said = f"{METHOD_NAMES[other.method]} finds {_counted(other)}."
    shared = np.count_nonzero(match.correlations >= AGREED)
    if len(found) and len(other):
        said += (
            f" The two agree on {shared} (|r| of {AGREED} or more), and the mean |r| of paired "
            f"patterns is {match.correlations[match.matched].mean():.2f}."
        )
    if shared < max(len(found), len(other)):
        said += " Trust less what only one method finds."
    return said


def reactivation_report(table: pd.DataFrame) -> Report:
    """Return a report of an `Assemblies.reactivation` table, claiming only what its tests show."""
    has_earlier, tests = "p_before" in table, table.filter(regex="^p_")
    claim = "stronger in rest than before the task" if has_earlier else "present in rest"
    count = table.reactivated.sum()
    headline = f"{count} of {len(table)} assemblies {'is' if count == 1 else 'are'} {claim}."
    lines = [f"The false discovery rate (q) is held to {FALSE_DISCOVERIES:.0%}."]
    if ((tests < FALSE_DISCOVERIES).all(axis=1) & ~table.reactivated).any():
        lines[0] += " An assembly can pass each test, and fail that correction for testing several."
    if not has_earlier:
        lines.append("Only a rest from before the task can show that the task left them behind.")
    shown = pd.concat(
        [
            table.filter(regex="^strength").map("{:.2f}".format),
            tests.join(table.q).map(lambda p: f"{p:.3f}" if p >= 0.001 else "<0.001"),
            table.reactivated.map({True: "yes", False: "no"}).rename(
                "stronger" if has_earlier else "present"
            ),
            table.members,
        ],
        axis=1,
    )
    return Report(
        headline, lines, shown.reset_index().map(str), tuple(table.attrs.get("notes", ()))
    )


def sparseness_report(table: pd.DataFrame) -> Report:
    """Return a report of a table from `sparseness`, with the sparsest unit first."""
    firing = table.dropna(subset="sparseness").sort_values("sparseness", ascending=False)
    if firing.empty:
        return Report("Every unit is silent in the rows that have a label.", [])
    null = {"shift": "labels shifted in time", "shuffle": "shuffled labels"}[table.null.iloc[0]]
    headline = (
        f"Of {len(firing):,} units that fire, {(firing.p < SIGNIFICANT).sum():,} are sparser than "
        f"with {null} (p < {SIGNIFICANT})."
    )
    lines = [
        f"The median sparseness over {tuning_curves(table).shape[1]:,} stimuli or places is "
        f"{firing.sparseness.median():.2f}, and the median activity ratio is "
        f"{firing.ratio.median():.2f}."
    ]
    if "information" in table:
        lines.append(
            f"Skaggs's information has a median of {firing.information.median():.2f} bits a spike, "
            f"and beats the same test in {(firing.p_information < SIGNIFICANT).sum():,} units."
        )
    shown = firing.filter(["sparseness", "low", "high", "p", "information", "p_information"])
    notes = tuple(table.attrs.get("notes", ()))
    return Report(headline, lines, shown.map("{:.3f}".format).reset_index(), notes)


def population_report(fit: PopulationFit) -> Report:
    """Return a report with the verdict on the three models, above a table of their scores."""
    scores = {
        "model": [MODEL_NAMES[name] for name in fit.log_likelihood],
        "nats a bin": [f"{value:.3f}" for value in fit.log_likelihood.values()],
    }
    line = f"The scores are the log-likelihood of {fit.held_out.sum():,} held-out bins."
    return Report(fit.verdict, [line], pd.DataFrame(scores))
