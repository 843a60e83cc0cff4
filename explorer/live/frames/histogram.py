"""Histograms of lifetime and population activity ratios."""

from collections.abc import Iterable, Mapping

import numpy as np

from explorer.engine.metrics import Activity, mean_and_sd
from explorer.live.frames import parts
from explorer.live.frames.parts import Frame
from explorer.pictures import RATIO_BINS, ratio_shares

# What to call those with no ratio. A unit that these examples leave silent need not be dead.
KINDS = {"lifetime": "left out", "population": "unanswered"}


def tallest(activities: Iterable[Activity]) -> float:
    return max(ratio_shares(getattr(each, kind)).max() for each in activities for kind in KINDS)


def histograms(
    activity: Activity,
    pinned: Mapping[str, np.ndarray] | None = None,
    top: float = 0,
    prefix: str = "",
) -> Frame:
    """A share of `top` fills the height. By default, each histogram's tallest bar does."""
    frame: Frame = {}
    for kind, why in KINDS.items():
        ratios = getattr(activity, kind)
        shares = ratio_shares(ratios)
        outline = ratio_shares(pinned[kind]) if pinned else np.zeros(0)
        full = top or max(shares.max(), outline.max(initial=0)) or 1
        filled = np.flatnonzero(shares)
        mean, sd = mean_and_sd(ratios)
        lines = [] if np.isnan(mean) else [f"{mean:.2f} ± {sd:.2f}"]
        if left_out := int(np.isnan(ratios).sum()):
            lines.append(f"{left_out} {why}")
        frame |= parts.named(
            prefix + kind,
            bars=parts.columns(at=RATIO_BINS[filled] + RATIO_BINS[1] / 2, to=shares[filled] / full),
            pinned=stairs(outline / full) if pinned else parts.columns(x=(), y=()),
            words=parts.words((1, 1.04, "\n".join(lines))),
        )
    return frame


def stairs(heights: np.ndarray) -> parts.Part:
    """The outline of a histogram over RATIO_BINS."""
    return parts.columns(x=np.repeat(RATIO_BINS, 2), y=np.pad(np.repeat(heights, 2), 1))
