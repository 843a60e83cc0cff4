"""A small units × examples grid, with each row's and column's activity ratio beside it."""

import numpy as np

from explorer.engine.metrics import activity_ratio
from explorer.lessons.grids import SIDE
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame, word
from explorer.markup import fraction, math
from explorer.pictures import level_bytes


def toy_grid(name: str, cells: np.ndarray) -> Frame:
    lifetime, population = (enumerate(map(_short, activity_ratio(cells, axis))) for axis in (0, 1))
    return parts.named(
        name,
        images=parts.images(parts.placed(level_bytes(cells.T), 0, 0, SIDE, SIDE)),
        lifetime=parts.words(*(word(SIDE + 0.65, i + 0.5, ratio) for i, ratio in lifetime)),
        population=parts.words(*(word(i + 0.5, SIDE + 0.55, ratio) for i, ratio in population)),
    )


def _short(ratio: float) -> str:
    return "–" if np.isnan(ratio) else f"{ratio:.2f}".replace("1.00", "1").removeprefix("0")


def worked_ratio(title: str, values: np.ndarray) -> str:
    if not values.any():
        return f"<p>{title}<br>{math('0 / 0')}: all silent, so there is no ratio.</p>"
    steps = fraction(f"({values.sum():.3g} / {SIDE})²", f"{np.square(values).sum():.3g} / {SIDE}")
    return f"<p>{title}<br>{math(f'<i>a</i> = {steps} = <b>{activity_ratio(values):.2f}</b>')}</p>"
