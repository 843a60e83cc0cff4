"""Exact sums over every state of a few binary units."""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

MOST_ENUMERATED = 20
_CHUNK = 2**13


def log_sum(n_units: int, log_weights: Callable[[np.ndarray], np.ndarray]) -> float:
    """Return log Σ exp(log_weights(states)) over all states, which are rows of zeros and ones."""
    chunks = np.arange(2**n_units).reshape(-1, min(_CHUNK, 2**n_units), 1)
    states = ((chunk >> np.arange(n_units) & 1).astype(float) for chunk in chunks)
    return float(logsumexp([logsumexp(log_weights(each)) for each in states]))
