"""Planted features, each beside the unit that matches it."""

import math

import numpy as np

from explorer.data.dataset import Dataset
from explorer.data.truth import RECOVERED, Match
from explorer.live.frames import parts
from explorer.live.frames.bank import Bank
from explorer.live.frames.parts import Frame
from explorer.pictures import signed_bytes

PAIRS_A_ROW, MOST_PAIRS = 4, 32
_WIDTH, _HEIGHT = 2.3, 1.5  # of a pair of tiles with its caption


def matched_pairs(bank: Bank, filters: np.ndarray, dataset: Dataset, match: Match) -> Frame:
    truth = np.asarray(dataset.truth)[:MOST_PAIRS]
    shape = dataset.image_shape or (1, truth.shape[1])
    pictures, captions = [], []
    for number, planted in enumerate(signed_bytes(truth)):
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


def tapped_unit(match: Match, x: float, y: float) -> int | None:
    for number, unit in enumerate(match.units[:MOST_PAIRS]):
        left, top = _corner(number)
        if 0 <= x - left < _WIDTH and 0 <= y - top < _HEIGHT and unit >= 0:
            return int(unit)
    return None


def _corner(number: int) -> tuple[float, float]:
    row, column = divmod(number, PAIRS_A_ROW)
    return column * _WIDTH, row * _HEIGHT
