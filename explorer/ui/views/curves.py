"""Learning curves, with the changes of settings marked."""

from bokeh.models import BasicTicker, FixedTicker, NumeralTickFormatter

from explorer.markup import coloured
from explorer.pictures import INK, LIFETIME, POPULATION
from explorer.ui.views.canvas import Canvas

LEGEND = ", ".join(
    [coloured("Lifetime", LIFETIME), coloured("population", POPULATION), coloured("error", INK)]
)


def curves() -> Canvas:
    canvas = Canvas("curves")
    canvas.plot.y_range.update(start=0, end=1)
    ticks, short = BasicTicker(desired_num_ticks=3), NumeralTickFormatter(format="0.[0]a")
    canvas.add_axis("below", "step", ticker=ticks, formatter=short)
    canvas.add_axis("left", ticker=FixedTicker(ticks=[0, 0.5, 1]))
    canvas.boxes("changes", None, "#9AA5B1")
    canvas.words(align="left")
    canvas.line("error", INK)
    canvas.line("population", POPULATION, 4)  # wider, because the two ratios are often equal
    canvas.line("lifetime", LIFETIME)
    return canvas
