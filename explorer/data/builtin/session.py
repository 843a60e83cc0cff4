"""A made-up session in which the answer to each of a recording's questions is known."""

import numpy as np

from explorer.data.dataset import Dataset

NAME, BIN_WIDTH, TRACK_LENGTH = "session", 0.025, 200
UNITS, ASSEMBLIES, MEMBERS, RETURNING = 80, 8, 12, 4
RUN, REST = (0, 300), (400, 600)  # seconds. Nothing is recorded between them.
EVENT_SHARE, JOINING = 0.02, 0.6


def session(seed: int = 0) -> Dataset:
    """Simulate a rat that runs laps and then rests. `truth` marks the members of 8 assemblies.

    In the run each assembly fires near its own place, so its members are tuned and the other
    units are flat. In rest only the first 4 come back, and all the units share a rate that is
    higher than before and changes four times a second.
    """
    random = np.random.default_rng(seed)
    run, rest = (
        np.arange(start / BIN_WIDTH, stop / BIN_WIDTH) * BIN_WIDTH for start, stop in (RUN, REST)
    )
    travelled = np.cumsum(np.repeat(random.gamma(2, 0.5, len(run) // 40), 40))
    position = np.abs(travelled % (2 * TRACK_LENGTH) - TRACK_LENGTH)
    centres = (np.arange(ASSEMBLIES) + 0.5) * TRACK_LENGTH / ASSEMBLIES
    nearness = np.exp(-(((position[:, None] - random.permutation(centres)) / 15) ** 2))
    in_rest = np.tile(np.arange(ASSEMBLIES) < RETURNING, (len(rest), 1))
    chances = EVENT_SHARE * np.vstack([nearness / nearness.mean(axis=0), in_rest])

    gains = np.concatenate(
        [np.ones(len(run)), np.repeat(random.gamma(2, 0.75, len(rest) // 10), 10)]
    )
    rates = random.lognormal(np.log(2), 0.6, UNITS)
    counts = random.poisson(np.outer(gains, rates) * BIN_WIDTH).astype(np.float32)
    truth = np.zeros((ASSEMBLIES, UNITS), np.float32)
    for pattern, chance in zip(truth, chances.T, strict=True):
        members = random.choice(UNITS, MEMBERS, replace=False)
        events = np.flatnonzero(random.random(len(counts)) < chance)
        pattern[members] = 1
        counts[np.ix_(events, members)] += random.random((len(events), MEMBERS)) < JOINING
    along = np.concatenate([position, np.full(len(rest), np.nan)])
    return Dataset(
        NAME,
        counts,
        feature_names=tuple(map(str, range(UNITS))),
        truth=truth,
        bin_width=BIN_WIDTH,
        bin_starts=np.concatenate([run, rest]),
        position=np.column_stack([along, 0 * along]),
    )
