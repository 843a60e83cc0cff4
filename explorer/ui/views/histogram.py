"""A histogram of lifetime or population activity ratios."""

import numpy as np
from bokeh.models import FixedTicker

from explorer.engine.metrics import Activity, mean_and_sd
from explorer.pictures import INK, LIFETIME, POPULATION, RATIO_BINS, ratio_shares
from explorer.ui.views.canvas import Canvas

KINDS = {  # colour, and what a low ratio means
    "lifetime": (LIFETIME, "more selective"),
    "population": (POPULATION, "sparser"),
}


class Histogram:
    def __init__(self, kind: str, name: str | None = None, titled: bool = False) -> None:
        self.kind = kind
        colour, low_means = KINDS[kind]
        self.canvas = canvas = Canvas(name or kind)
        canvas.plot.y_range.update(start=0, end=1.05)
        canvas.add_axis(
            "below",
            f"← {low_means}" + f" ({kind} ratio)" * titled,
            ticker=FixedTicker(ticks=[0, 0.25, 0.5, 0.75, 1]),
        )
        self._bars = canvas.bars("bars", colour, 0, step=RATIO_BINS[1])
        self._pinned = canvas.line("pinned", INK, 1.5)
        self._words = canvas.words(align="right", colour=INK, text_baseline="top")

    def tallest(self, activity: Activity) -> float:
        return float(ratio_shares(getattr(activity, self.kind)).max())

    def show(
        self, activity: Activity, pinned: Activity | None = None, top: float | None = None
    ) -> None:
        """Bars are scaled so that a share of `top` fills the height."""
        ratios = getattr(activity, self.kind)
        shares = ratio_shares(ratios)
        top = top or max(shares.max(), self.tallest(pinned) if pinned else 0) or 1
        filled = np.flatnonzero(shares)
        self._bars.show(RATIO_BINS[filled] + RATIO_BINS[1] / 2, shares[filled] / top)
        if pinned:
            outline = np.pad(np.repeat(ratio_shares(getattr(pinned, self.kind)) / top, 2), 1)
            self._pinned.show(np.repeat(RATIO_BINS, 2), outline)
        else:
            self._pinned.show_rows([])

        mean, sd = mean_and_sd(ratios)
        lines = [] if np.isnan(mean) else [f"{mean:.2f} ± {sd:.2f}"]
        if left_out := int(np.isnan(ratios).sum()):
            why = "silent or stuck" if self.kind == "lifetime" else "unanswered"
            lines.append(f"{left_out} {why}")
        self._words.show([1], [1.04], ["\n".join(lines)])
