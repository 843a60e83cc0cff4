"""How probable an RBM finds examples, by annealed importance sampling."""

import numpy as np

from explorer.engine import Array
from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.samplers import Tempered


def log_partition(rbm: RBM, chains: int, temperatures: int, seed: int) -> tuple[float, float]:
    """An estimate of log Z, and its standard error across the chains.

    The chains anneal from independent visible units that have the training data's mean. Chains
    that miss a mode make log Z too low, which the standard error cannot show.
    """
    backend, model = rbm.backend, Tempered(rbm)
    noise = Noise(backend.kernels, seed, "annealing")
    h = backend.xp.zeros((chains, rbm.shape[1]), dtype=np.float32)
    log_weights = backend.xp.zeros(chains, dtype=np.float64)
    with backend.kernels.threads_for(chains * rbm.weights.size):
        for step in range(temperatures):
            beta, cooler = step / temperatures, (step + 1) / temperatures
            at = model.position(model.draw_visible(h, beta, noise))
            log_weights += model.gain(at, beta, cooler)
            h = model.hidden_mean(at, cooler)

    log_weights = backend.to_host(log_weights)
    weights = np.exp(log_weights - log_weights.max())
    log_z = model.base_log_partition() + log_weights.max() + np.log(weights.mean())
    return float(log_z), _standard_error(weights / weights.mean())


def reverse_log_partition(rbm: RBM, v: Array, temperatures: int, seed: int) -> tuple[float, float]:
    """log Z by reverse AIS (Burda, Grosse and Salakhutdinov, 2015), and its standard error.

    One chain starts from each example in `v` and is heated to the base. On average that
    understates the example's probability under the annealing process, so log Z tends to be high.
    """
    backend, model = rbm.backend, Tempered(rbm)
    noise = Noise(backend.kernels, seed, "heating")
    at = model.position(rbm.visible.sample(v, noise) if rbm.visible.is_binary else v)
    gains = backend.xp.zeros(len(v), dtype=np.float64)
    with backend.kernels.threads_for(len(v) * rbm.weights.size):
        for step in reversed(range(temperatures)):
            hotter, beta = step / temperatures, (step + 1) / temperatures
            at = model.position(model.draw_visible(model.hidden_mean(at, beta), beta, noise))
            gains += model.gain(at, hotter, beta)
    gains = backend.to_host(gains)
    return model.base_log_partition() + float(gains.mean()), _standard_error(gains)


def _standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else np.nan


def pseudo_likelihood(rbm: RBM, v: Array) -> Array:
    """Return Σᵢ log Pr(vᵢ | the other units) for each example of Bernoulli units, exactly.

    A grey vᵢ counts as a probability, and adds −KL(vᵢ ‖ Pr(vᵢ = 1 | the others)). That is the same
    for 0 and 1, and is highest for the grey that the model expects rather than for black or white.
    """
    kernels, xp = rbm.backend.kernels, rbm.backend.xp
    inputs = v @ rbm.weights + rbm.hidden_bias

    def sums_after(moves: Array) -> Array:
        return kernels.moved_softplus_sums(inputs, moves, rbm.weights)

    if float((v * (1 - v)).max()) > 0:
        log_odds = sums_after(1 - v) - sums_after(-v)
    else:  # each unit is already at one of its two ends, which halves the work
        flips = 1 - 2 * v
        log_odds = flips * (sums_after(flips) - kernels.softplus_sums(inputs, 1)[:, None])
    log_odds += rbm.visible_bias
    divergence = xp.zeros_like(log_odds)
    for share, odds in (v, log_odds), (1 - v, -log_odds):
        divergence += share * (xp.log(xp.maximum(share, 1e-30)) + xp.logaddexp(0, -odds))
    return -divergence.sum(axis=1).astype(np.float32)
