"""How the SR-DBN's λ trades the rate of a code against its distortion."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps

from explorer.figures.drawing import MEASURE_LABELS, Plate, panels
from explorer.pictures.colours import INK
from explorer.studies.papers.claims import Claim, below, by_point, rising, spread
from explorer.studies.papers.srdbn import NO_FIGURE, tasks
from explorer.studies.papers.srdbn_causes import why_likelihood_rises
from explorer.studies.papers.study import Study, listed
from explorer.studies.trial import PLAIN


def rate_distortion(study: Study) -> Iterator[Claim]:
    lams = study.size((0, 0.1, 0.3, 0.5, 0.8), (0, 0.1, 0.3, 0.6))
    temperatures = study.size(10_000, 1000)
    for task in tasks(study):
        base = {
            **PLAIN,
            **task.first_layer,
            "n_components": task.sizes[0],
            "learning_rate": task.rates[0],
            "n_iter": task.epochs,
        }
        data = study.binary_digits if task.name == "digits" else task.data
        table = study.curve(
            f"Rate on {task.name}",
            data,
            [{**base, "lam": lam} for lam in lams],
            seeded=lambda run: run["lam"] in (lams[0], lams[-1]),
            rate={"temperatures": temperatures},
        )
        study.keep(
            f"rate-distortion-{task.name}",
            f"Rate and distortion of the first layer on {task.name}, as λ varies.",
            _plate(table),
        )

        rate, error, likelihood = (
            by_point(table, "lam", measure)
            for measure in ("l1_rate", "reconstruction_error", "log_likelihood")
        )
        first, last = lams[0], lams[-1]
        rises = task.name == "patches" and below(likelihood[first], likelihood[last])
        gain = likelihood[last].mean() - likelihood[first].mean()
        yield Claim(
            f"λ trades rate against distortion ({task.name})",
            NO_FIGURE,
            f"From λ = {first} to {last}: L1 rate {spread(rate[first], 1)} to "
            f"{spread(rate[last], 1)}, reconstruction error {spread(error[first], 3)} to "
            f"{spread(error[last], 3)}, log-likelihood {spread(likelihood[first], 1)} to "
            f"{spread(likelihood[last], 1)} nats.",
            "The rate falls as λ rises; the error ends higher; the log-likelihood ends lower.",
            [
                rising(reversed(rate.values())),
                below(error[first], error[last]),
                below(likelihood[last], likelihood[first]),
            ],
            f"Judged where there are three seeds: λ = {listed(rate)}. CD-1. Annealed importance "
            f"sampling with 100 chains and {temperatures:,} temperatures.",
            why_likelihood_rises(study, data, base, last, temperatures, gain) if rises else "",
        )


def _plate(table: pd.DataFrame) -> Plate:
    means = table.groupby("lam").mean(numeric_only=True)
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(means)))
    figure, axes = panels(2, 2, 4, 3)
    pairs = [
        (x, y)
        for y in ("reconstruction_error", "log_likelihood")
        for x in ("l1_rate", "code_entropy")
    ]
    for each, (x, y) in zip(axes, pairs, strict=True):
        each.plot(means[x], means[y], color=INK, linewidth=1)
        for (lam, rows), colour in zip(table.groupby("lam"), colours, strict=True):
            each.plot(rows[x], rows[y], "o", color=colour, markersize=7, label=f"{lam:g}")
        each.set(xlabel=MEASURE_LABELS[x], ylabel=MEASURE_LABELS[y])
    figure.legend(
        *axes[0].get_legend_handles_labels(), title="λ", loc="outside right upper", frameon=False
    )
    return Plate(figure, table)
