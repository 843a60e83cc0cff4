"""Slow, plain float64 versions of the mathematics, which share no code with the engine."""

import itertools

import numpy as np
from scipy.special import expit, logsumexp

from explorer.engine.devices import select_backend
from explorer.engine.rbm.model import RBM
from explorer.engine.rbm.visible import VISIBLE_UNITS


def states(count):
    return np.array(list(itertools.product((0.0, 1.0), repeat=count)))


def random_rbm(n_visible, n_hidden, visible="bernoulli", scale=0.7, backend=None):
    backend = backend or select_backend("cpu")
    size = (n_visible + 1) * (n_hidden + 1) - 1
    parameters = backend.to_device(np.random.default_rng(1).normal(0, scale, size))
    return RBM(backend, VISIBLE_UNITS[visible], (n_visible, n_hidden), parameters)


def unpack(rbm, parameters=None):
    return rbm.split(np.asarray(rbm.parameters if parameters is None else parameters, float))


def negative_energies(rbm, v, parameters=None):
    """−E(v, h) for each v (rows) and every h (columns)."""
    w, b, c = unpack(rbm, parameters)
    h = states(len(b))
    own = v @ c - (0.5 * (v**2).sum(axis=1) if rbm.visible.name == "gaussian" else 0)
    return v @ w @ h.T + h @ b + own[:, None]


def log_z(rbm, parameters=None):
    if rbm.visible.name == "bernoulli":
        return logsumexp(negative_energies(rbm, states(rbm.shape[0]), parameters))
    axis = np.linspace(-12, 12, 161)  # integrate on a grid
    grid = np.array(list(itertools.product(axis, repeat=rbm.shape[0])))
    cell = rbm.shape[0] * np.log(axis[1] - axis[0])
    return logsumexp(negative_energies(rbm, grid, parameters)) + cell


def log_likelihood(rbm, v, parameters=None):
    return logsumexp(negative_energies(rbm, v, parameters), axis=1).mean() - log_z(rbm, parameters)


def hidden(rbm, v, parameters=None):
    w, b, _ = unpack(rbm, parameters)
    return expit(v @ w + b)


def gradient(function, at):
    at = np.asarray(at, float)
    return np.array([(function(at + d) - function(at - d)) / 2e-5 for d in 1e-5 * np.eye(len(at))])


def targets(values, mu, bias):
    """Eq. 11, by counting what lies below each item."""

    def along(items):
        table = np.linspace(0, 1, len(items)) ** (1 / mu - 1)
        spans = ((sum(y < x for y in items), sum(y <= x for y in items)) for x in items)
        return [table[first:stop].mean() for first, stop in spans]

    rows = values.tolist()
    if bias == "sparsity":
        return np.array([along(row) for row in rows])
    if bias == "both":
        rows = [[(sum(y < x for y in row), x) for x in row] for row in rows]
    return np.array([along(column) for column in zip(*rows, strict=True)]).T
