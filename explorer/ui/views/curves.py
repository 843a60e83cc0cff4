"""Learning curves, with the slider changes marked."""

import numpy as np
from bokeh.models import BasicTicker, FixedTicker, NumeralTickFormatter

from explorer.live.snapshot import Snapshot
from explorer.pictures import INK, LIFETIME, POPULATION
from explorer.recipe import SETTINGS
from explorer.ui.style import MUTED, coloured
from explorer.ui.views.canvas import Canvas

MAX_POINTS = 60
LEGEND = ", ".join(
    [coloured("Lifetime", LIFETIME), coloured("population", POPULATION), coloured("error", INK)]
)


class Curves:
    def __init__(self) -> None:
        self.canvas = canvas = Canvas("curves")
        canvas.plot.y_range.update(start=0, end=1)
        ticks = BasicTicker(desired_num_ticks=3)
        canvas.add_axis(
            "below", "step", ticker=ticks, formatter=NumeralTickFormatter(format="0.[0]a")
        )
        canvas.add_axis("left", ticker=FixedTicker(ticks=[0, 0.5, 1]))
        self._changes, self._names = (
            canvas.boxes("changes", None, "#9AA5B1"),
            canvas.words(colour=MUTED, align="left"),
        )
        self._lines = {
            "error": canvas.line("error", INK),
            "population": canvas.line("population", POPULATION, 4),
            "lifetime": canvas.line("lifetime", LIFETIME),
        }

    def show(self, snapshot: Snapshot) -> None:
        end = 1000 * 2 ** int(np.ceil(np.log2(max(snapshot.step, 1000) / 1000)))  # few rescalings
        self.canvas.plot.x_range.end = end
        points = (
            snapshot.history[:: 1 + len(snapshot.history) // MAX_POINTS] + snapshot.history[-1:]
        )
        for name, line in self._lines.items():
            scale = snapshot.source.variance if name == "error" else 1  # the share left unexplained
            known = [
                (p.step, round(getattr(p, name) / scale, 3))
                for p in points
                if not np.isnan(getattr(p, name))
            ]
            line.show_rows(known)

        # A drag makes many changes. Those that would overlap share one mark.
        marks: list[tuple[int, set[str]]] = []
        for change in snapshot.changes:
            names = {
                SETTINGS[name].label if len(SETTINGS[name].label) == 1 else "*"
                for name in change.settings
            }
            if marks and change.step - marks[-1][0] < end / 9:
                marks[-1][1].update(names)
            else:
                marks.append((change.step, names))
        self._changes.show_rows([(step, step, 1, 0) for step, _ in marks])
        self._names.show_rows(
            [(step + end / 150, 0.92, "".join(sorted(names))) for step, names in marks]
        )
