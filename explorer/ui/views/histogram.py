"""A histogram of lifetime or population activity ratios."""

from bokeh.models import FixedTicker

from explorer.pictures import INK, LIFETIME, POPULATION, RATIO_BINS
from explorer.ui.views.canvas import Canvas

KINDS = {  # colour, and what a low ratio means
    "lifetime": (LIFETIME, "more selective"),
    "population": (POPULATION, "sparser"),
}


def histogram(kind: str, prefix: str = "", titled: bool = False) -> Canvas:
    colour, low_means = KINDS[kind]
    canvas = Canvas(prefix + kind)
    canvas.plot.y_range.update(start=0, end=1.05)
    ticks = FixedTicker(ticks=[0, 0.25, 0.5, 0.75, 1])
    canvas.add_axis("below", f"← {low_means}" + f" ({kind} ratio)" * titled, ticker=ticks)
    canvas.bars("bars", colour, 0, step=RATIO_BINS[1])
    canvas.line("pinned", INK, 1.5)
    canvas.words(align="right", colour=INK, text_baseline="top")
    return canvas
