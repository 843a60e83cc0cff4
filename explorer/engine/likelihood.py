"""The log-likelihood of an RBM, by annealed importance sampling (AIS)."""

import numpy as np

from explorer.engine import Array
from explorer.engine.noise import Noise
from explorer.engine.rbm import RBM


def log_partition(
    rbm: RBM, data_mean: np.ndarray, chains: int = 100, temperatures: int = 5000, seed: int = 0
) -> tuple[float, float]:
    """An estimate of log Z, and its standard error across the chains.

    The chains anneal from independent visible units that have the data's mean. Chains that miss
    a mode make log Z too low, which the standard error cannot show.
    """
    backend, visible = rbm.backend, rbm.visible
    xp, kernels = backend.xp, backend.kernels
    noise = Noise(kernels, seed, "annealing")
    base = backend.to_device(visible.bias_for(data_mean))
    shift = rbm.visible_bias - base

    silence = xp.zeros((chains, rbm.shape[0]), dtype=np.float32)
    v = visible.sample(visible.mean(kernels, silence, base), noise)
    log_weights = xp.zeros(chains, dtype=np.float64)
    for step in range(1, temperatures + 1):
        before, beta = (step - 1) / temperatures, step / temperatures
        inputs = v @ rbm.weights + rbm.hidden_bias
        gain = xp.logaddexp(0, beta * inputs) - xp.logaddexp(0, before * inputs)
        log_weights += gain.sum(axis=1) + (beta - before) * (v @ shift)
        h = noise.bernoulli(kernels.activate(beta * inputs, 0 * rbm.hidden_bias))
        mean = visible.mean(kernels, (beta * h) @ rbm.weights.T, base + beta * shift)
        v = visible.sample(mean, noise)

    log_weights = backend.to_host(log_weights)
    weights = np.exp(log_weights - log_weights.max())
    base_log_z = float(visible.log_partition(xp, base)) + rbm.shape[1] * np.log(2)
    log_z = base_log_z + log_weights.max() + np.log(weights.mean())
    return float(log_z), float(weights.std() / weights.mean() / np.sqrt(chains))


def mean_log_likelihood(rbm: RBM, v: Array, log_z: float) -> float:
    """The mean of log Pr(v) = −F(v) − log Z, in nats."""
    return -float(rbm.free_energy(v).mean()) - log_z
