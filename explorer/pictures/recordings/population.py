"""A population's held-out bins, beside what three models of it predict."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from explorer.pictures.axes import Axis, linear_span, log_span, span_round
from explorer.pictures.colours import INK, MODEL_COLOURS
from explorer.pictures.layers import Dots, Line, Marks
from explorer.pictures.picture import Design, Drawing, Picture
from explorer.recordings.population import MODEL_NAMES

ACTIVE_UNITS = Design(
    "How many fire at once",
    {**{name: Line(colour, 2.5) for name, colour in MODEL_COLOURS.items()}, "data": Dots(size=7)},
    Axis("Units that fire in a bin, K"),
    Axis("P(K)", is_log=True),
    decimals=9,
    print_size=(3.7, 3.4),
)


def _agreement_design(title: str, size: int) -> Design:
    (independent, pairwise, rbm) = MODEL_COLOURS.values()
    return Design(
        title,
        {
            "independent": Dots(independent, "x", size),
            "pairwise": Dots(pairwise, "square", size, f"{pairwise}80"),
            "rbm": Dots(rbm, "circle", size, f"{rbm}80"),
            "data": Line(INK, 1),
        },
        Axis("Held out"),
        Axis("In the model"),
        decimals=5,
        print_size=(3.7, 3.4),
    )


AGREEMENTS = {
    "rates": _agreement_design("Each unit's probability of firing", 7),
    "correlations": _agreement_design("Correlations of pairs", 4),
}


@dataclass(frozen=True, eq=False)
class ActiveUnits(Picture):
    counts: np.ndarray  # the values of K
    chances: Mapping[str, np.ndarray]  # P(K), for the "data" and for each model
    log_likelihood: Mapping[str, float]

    @property
    def design(self) -> Design:
        return ACTIVE_UNITS

    def legend(self) -> dict[str, str]:
        return {"data": "Held-out data"} | {
            model: f"{name}: {self.log_likelihood[model]:.3f} nats a bin"
            for model, name in MODEL_NAMES.items()
        }

    def draw(self) -> Drawing:
        marks: dict[str, Marks] = {
            source: {"x": self.counts[chances > 0], "y": chances[chances > 0]}
            for source, chances in self.chances.items()
        }
        least = min(float(each[each > 0].min()) for each in self.chances.values())
        across = linear_span(-0.5, float(self.counts.max()) + 0.5, is_whole=True)
        return Drawing(marks, across, log_span(least / 1.5, 1.2))


@dataclass(frozen=True, eq=False)
class Agreement(Picture):
    """A statistic in each model against the same in the data. A perfect model is on the line."""

    statistic: str  # "rates" or "correlations"
    values: Mapping[str, np.ndarray]  # for the "data" and for each model
    most: int | None = 1000  # of each model's points that are drawn

    @property
    def design(self) -> Design:
        return AGREEMENTS[self.statistic]

    def for_print(self) -> "Agreement":
        return replace(self, most=None)

    def draw(self) -> Drawing:
        known = np.flatnonzero(~np.isnan(list(self.values.values())).any(axis=0))
        shown = known[:: math.ceil(len(known) / self.most)] if self.most and len(known) else known
        values = {source: each[shown] for source, each in self.values.items()}
        span = span_round(np.concatenate(list(values.values())))
        marks: dict[str, Marks] = {
            model: {"x": values["data"], "y": values[model]} for model in MODEL_COLOURS
        }
        marks["data"] = {"x": [span.start, span.end], "y": [span.start, span.end]}
        return Drawing(marks, span, span)
