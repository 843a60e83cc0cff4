"""The pairwise maximum-entropy model (Schneidman et al., 2006), and independent units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp

from explorer.recordings.population.enumeration import MOST_ENUMERATED, log_sum

PRIORS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # standard deviations of a coupling
CHAINS, LEARNING_STEPS, TEMPERATURES = 1000, 1000, 1000
MOST_PSEUDO_BINS = 20_000  # for the first guess. The fit that follows uses them all.


def firing_shares(on: np.ndarray) -> np.ndarray:
    """Return the share of the bins in which each unit is on.

    One imagined bin, half on, keeps each share off 0 and 1.
    """
    return (on.sum(axis=0, dtype=float) + 0.5) / (len(on) + 1)


@dataclass(frozen=True, eq=False)
class Pairwise:
    """Pr(v) ∝ exp(v·fields + ½ vᵀ couplings v). The couplings' diagonal is 0."""

    fields: np.ndarray
    couplings: np.ndarray
    seed: int = 0

    def log_weights(self, on: np.ndarray) -> np.ndarray:
        return on @ self.fields + ((on @ self.couplings) * on).sum(axis=1) / 2

    def log_likelihood(self, on: np.ndarray) -> np.ndarray:
        return self.log_weights(on) - self.log_partition

    def sweep(self, on: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return the states after one Gibbs sweep, which draws each unit given the others."""
        states, couplings = np.array(on.T, np.float32, order="C"), self.couplings.astype(np.float32)
        uniform = random.random(states.shape, np.float32).clip(1e-9)
        needed = np.log(uniform / (1 - uniform)) - self.fields[:, None].astype(np.float32)
        for unit, row in enumerate(couplings):
            states[unit] = row @ states > needed[unit]
        return states.T

    @cached_property
    def log_partition(self) -> float:
        if not self.couplings.any():
            return float(np.logaddexp(0, self.fields).sum())
        if len(self.fields) <= MOST_ENUMERATED:
            return log_sum(len(self.fields), self.log_weights)
        return self.annealed_log_partition()

    def annealed_log_partition(self) -> float:
        """Return an estimate of log Z, by annealed importance sampling (AIS).

        The annealing starts from uncoupled units with the same fields.
        """
        random = np.random.default_rng(self.seed)
        states = random.random((CHAINS, len(self.fields))) < expit(self.fields)
        gains, couplings = np.zeros(CHAINS), self.couplings.astype(np.float32)
        for step in range(TEMPERATURES):
            states = Pairwise(self.fields, couplings * (step / TEMPERATURES)).sweep(states, random)
            gains += ((states @ couplings) * states).sum(axis=1) / (2 * TEMPERATURES)
        return float(np.logaddexp(0, self.fields).sum() + logsumexp(gains) - np.log(CHAINS))


def independent(on: np.ndarray) -> Pairwise:
    """Return the model of independent units that fire as often as they do in `on`."""
    return Pairwise(logit(firing_shares(on)), np.zeros((on.shape[1], on.shape[1])))


def fit_pairwise(train: np.ndarray, validation: np.ndarray, seed: int) -> Pairwise:
    """Choose the couplings' prior on `validation`, and fit both sets of bins with it."""
    prior = max(PRIORS, key=lambda each: _pseudo_score(_first_guess(train, each), validation))
    on = np.vstack([train, validation])
    guess = _first_guess(on, prior)
    fits = Pairwise(guess.fields, guess.couplings, seed), _matched(guess, on, prior, seed)
    return max(fits, key=lambda model: model.log_likelihood(on).mean())


def _pseudo_score(model: Pairwise, on: np.ndarray) -> float:
    inputs = on @ model.couplings + model.fields
    return float((on * inputs - np.logaddexp(0, inputs)).sum())


def _first_guess(on: np.ndarray, prior: float) -> Pairwise:
    """Return a pairwise model fitted by maximum pseudo-likelihood, which needs no samples.

    Each unit is predicted from the others. `prior` is a coupling's prior standard deviation.
    """
    shares, n_bins, n_units = firing_shares(on), len(on), on.shape[1]
    on = on[:: -(-n_bins // MOST_PSEUDO_BINS)]
    centred, decay = (on - shares).astype(np.float32), 1 / (prior**2 * n_bins)
    variances = shares * (1 - shares)
    # The diagonal holds the fields. Dividing by the curvature lets rare units converge too.
    scales = 1 / np.sqrt(np.outer(variances, variances) + decay)
    np.fill_diagonal(scales, 1 / np.sqrt(variances))

    def unpacked(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        square = flat.reshape(n_units, n_units) * scales
        return logit(shares) + np.diag(square), (square + square.T) / 2 - np.diag(np.diag(square))

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        fields, couplings = unpacked(flat)
        inputs = centred @ couplings.astype(np.float32) + fields.astype(np.float32)
        errors = expit(inputs) - on
        slopes = centred.T @ errors / len(on)
        slopes = (slopes + slopes.T) / 2 + decay * couplings
        offsets = shares - on.mean(axis=0, dtype=float)  # from the imagined bin
        np.fill_diagonal(slopes, errors.mean(axis=0, dtype=float) - offsets)
        softplus = np.log1p(np.exp(-np.abs(inputs))) + np.maximum(inputs, 0)
        value = (softplus - on * inputs).sum(dtype=float) / len(on) - offsets @ fields
        return value + decay * (couplings**2).sum() / 2, (slopes * scales).ravel()

    options = {"maxiter": 100, "ftol": 1e-6}
    best = minimize(cost, np.zeros(n_units**2), jac=True, method="L-BFGS-B", options=options)
    fields, couplings = unpacked(best.x)
    return Pairwise(fields - couplings @ shares, couplings)


def _matched(guess: Pairwise, on: np.ndarray, prior: float, seed: int) -> Pairwise:
    """Return a pairwise model fitted by maximum likelihood, starting from `guess`.

    The parameters move until persistent chains have the data's rates and pair rates.
    """
    random, shares = np.random.default_rng(seed), firing_shares(on)
    centred, decay = (on - shares).astype(np.float32), 1 / (prior**2 * len(on))
    wanted, variances = centred.T @ centred / len(on), shares * (1 - shares)
    curvatures = centred.T**2 @ centred**2 / len(on) + np.outer(variances, variances) + decay
    np.fill_diagonal(curvatures, np.inf)
    first_rate = min(0.1, 0.5 / _stiffness(centred, curvatures))

    couplings, fields = guess.couplings, guess.fields + guess.couplings @ shares
    states = on[random.integers(len(on), size=CHAINS)]
    for step in range(LEARNING_STEPS):
        states = Pairwise(fields - couplings @ shares, couplings).sweep(states, random)
        drawn, rate = states - shares.astype(np.float32), first_rate * (1 - step / LEARNING_STEPS)
        slopes = wanted - drawn.T @ drawn / CHAINS - decay * couplings
        couplings = couplings + rate * slopes / curvatures
        fields = fields - rate * drawn.mean(axis=0) / (variances + 1 / CHAINS)
    return Pairwise(fields - couplings @ shares, couplings, seed)


def _stiffness(centred: np.ndarray, curvatures: np.ndarray) -> float:
    """Return how much more the likelihood curves when the couplings move together.

    The factor is found by power iteration.
    """
    direction, size = np.isfinite(curvatures).astype(float), 1.0
    for _ in range(8):
        energies = ((centred @ direction) * centred).sum(axis=1) / 2
        direction = (centred.T * (energies - energies.mean())) @ centred / len(centred) / curvatures
        size = float(np.linalg.norm(direction)) or 1.0
        direction /= size
    return size
