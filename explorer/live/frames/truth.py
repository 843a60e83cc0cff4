"""Planted features, each beside the unit that matches it."""

import math

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.truth import RECOVERED, Match
from explorer.live.frames import parts
from explorer.live.frames.bank import Bank
from explorer.live.frames.parts import Frame
from explorer.pictures import signed_bytes

PAIRS_A_ROW, MOST_PAIRS = 4, 24
_WIDTH, _HEIGHT = 2.3, 1.55  # of a pair of tiles with its caption
_LIGHTEST = 225  # so that a bar on the edge shows against the white page


def matched_pairs(bank: Bank, filters: np.ndarray, dataset: Dataset, match: Match) -> Frame:
    truth = np.asarray(dataset.truth)[:MOST_PAIRS]
    shape = dataset.image_shape or (1, truth.shape[1])
    pictures, captions = [], []
    for number, planted in enumerate(np.minimum(signed_bytes(truth), _LIGHTEST)):
        left, top = _corner(number)
        pictures.append(parts.placed(planted.reshape(shape), left, top, 1, 1))
        if match.matched[number]:
            learnt = signed_bytes(filters[[match.units[number]]])
            pictures.append(parts.placed(learnt.reshape(shape), left + 1.04, top, 1, 1))
        r = match.correlations[number]
        caption = f"{math.floor(100 * r) / 100:.2f}" + " ✓" * bool(r >= RECOVERED)
        captions.append(parts.word(left + 1, top + 1.24, caption))
    rows = math.ceil(len(truth) / PAIRS_A_ROW)
    return bank.of_pictures(pictures, PAIRS_A_ROW * _WIDTH - 0.2, rows * _HEIGHT, captions)


def matched_columns(bank: Bank, filters: np.ndarray, dataset: Dataset, match: Match) -> Frame:
    """For a small space: each planted feature over its match. Those recovered are outlined."""
    planted, per_row = (
        np.minimum(signed_bytes(np.asarray(dataset.truth)), _LIGHTEST),
        bank.columns or 8,
    )
    learnt = signed_bytes(filters[match.units] * match.matched[:, None])
    shape, pictures, marks = dataset.image_shape or (1, planted.shape[1]), [], []
    for number, pair in enumerate(zip(planted, learnt, strict=True)):
        left, top = 0.1 + number % per_row * 1.3, 0.1 + number // per_row * 2.35
        pictures += [
            parts.placed(t.reshape(shape), left, top + 1.05 * n, 1, 1) for n, t in enumerate(pair)
        ]
        marks += [parts.box(left, top, 1, 2.05)] * bool(match.correlations[number] >= RECOVERED)
    frame = bank.of_pictures(pictures, 1.3 * per_row, 2.35 * math.ceil(len(planted) / per_row))
    return frame | parts.named(bank.name, marks=parts.boxes(*marks))


def tapped_unit(match: Match, x: float, y: float) -> int | None:
    for number, unit in enumerate(match.units[:MOST_PAIRS]):
        left, top = _corner(number)
        if 0 <= x - left < _WIDTH and 0 <= y - top < _HEIGHT and unit >= 0:
            return int(unit)
    return None


def _corner(number: int) -> tuple[float, float]:
    row, column = divmod(number, PAIRS_A_ROW)
    return column * _WIDTH, row * _HEIGHT
