"""Learning curves, with the changes of settings marked."""

import math
from collections.abc import Sequence

from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.live.history.snapshot import Snapshot
from explorer.runs.recipe import SETTINGS
from explorer.runs.steering import Change

MAX_POINTS = 60
LINES = ("error", "population", "lifetime")


def change_marks(changes: Sequence[Change], apart: float) -> list[tuple[int, str]]:
    """Steps and symbols. A drag makes many changes, so those that are close are named together."""
    marks: list[tuple[int, set[str]]] = []
    for change in changes:
        if not marks or change.step - marks[-1][0] >= apart:
            marks.append((change.step, set()))
        marks[-1][1].update(change.settings)
    return [(step, "".join(sorted(set(map(_symbol, names))))) for step, names in marks]


def _symbol(name: str) -> str:
    return SETTINGS[name].label if len(SETTINGS[name].label) == 1 else "*"


def curves(snapshot: Snapshot, changes: Sequence[Change], last_step: int) -> Frame:
    end = 1000 * 2 ** math.ceil(math.log2(max(last_step, 1000) / 1000))  # few rescalings
    history = snapshot.record.history
    points = history[:: 1 + len(history) // MAX_POINTS] + history[-1:]
    frame: Frame = {"curves.x": {"end": end}}
    for name in LINES:
        scale = snapshot.source.variance if name == "error" else 1  # the share left unexplained
        known = [each for each in points if not math.isnan(getattr(each, name))]
        frame[f"curves.{name}"] = parts.columns(
            x=[each.step for each in known],
            y=[round(getattr(each, name) / scale, 3) for each in known],
        )
    lines, marks = change_marks(changes, end / 200), change_marks(changes, end / 9)
    return frame | parts.named(
        "curves",
        changes=parts.boxes(*((step, step, 1, 0) for step, _ in lines)),
        words=parts.words(*((step + end / 150, 0.92, symbols) for step, symbols in marks)),
    )
