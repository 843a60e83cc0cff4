"""A deep belief network: RBMs in a list, each modelling the code of the one before."""

from collections.abc import Sequence

from explorer.engine import Array
from explorer.engine.noise import Noise
from explorer.engine.rbm.model import RBM


def decode(layers: Sequence[RBM], code: Array) -> Array:
    for layer in reversed(layers):
        code = layer.visible_mean(code)
    return code


def sample(layers: Sequence[RBM], start: Array, sweeps: int, noise: Noise) -> Array:
    """Run the top RBM's chains from the hidden probabilities `start`, then pass down.

    Gives visible means, one for each row of `start`.
    """
    *lower, top = layers
    mean = top.visible_mean(noise.bernoulli(start))
    for _ in range(sweeps):
        h = top.hidden_mean(top.visible.sample(mean, noise))
        mean = top.visible_mean(noise.bernoulli(h))
    for layer in reversed(lower):
        mean = layer.visible_mean(noise.bernoulli(mean))
    return mean


def input_features(layers: Sequence[RBM]) -> Array:
    """The top units in the input's space (units × inputs): weighted sums of the filters below.

    Each unit's weights are centred first. A sparse unit's are mostly negative, and their sum
    would draw the same average image under every unit.
    """
    features = layers[0].weights
    for layer in layers[1:]:
        features = features @ (layer.weights - layer.weights.mean(axis=0))
    return features.T
