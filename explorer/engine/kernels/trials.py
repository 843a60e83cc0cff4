"""Fixed inputs on which fast kernels must match the plain formulas before they are used."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import Kernels
from explorer.engine.ranking import DOMAINS

# A function that runs some kernels, and yields each kernel's name with its result.
Trials = Callable[[Kernels], Iterator[tuple[str, Array]]]


def verified(make_kernels: Callable[[], Kernels], trials: Trials, name: str) -> Kernels | None:
    """Return the kernels if they match the formulas in every trial. If not, warn and return None.

    `name` says in the warning which kernels these are.
    """
    try:
        fast = make_kernels()
        results = zip(trials(fast), trials(Kernels(fast.xp)), strict=True)
        for (kernel, ours), (_, expected) in results:
            if not bool(fast.xp.allclose(ours, expected, rtol=1e-4, atol=1e-6)):
                raise ArithmeticError(f"{kernel} disagrees with the generic path")
    except Exception as error:  # compilers and drivers raise many unrelated types
        warnings.warn(
            f"The {name} kernels are not used ({error}). Training uses the slower generic path.",
            RuntimeWarning,
            stacklevel=2,
        )
        return None
    return fast


def _matrices(kernels: Kernels, shape: tuple[int, int], count: int) -> list[Array]:
    """Return matrices of eighths, which have many ties and whose products are exact."""
    values = np.random.default_rng(shape).normal(size=(count, *shape))
    return [kernels.xp.asarray(each) for each in (np.round(8 * values) / 8).astype(np.float32)]


def rbm_trials(kernels: Kernels) -> Iterator[tuple[str, Array]]:
    """Run the kernels of an RBM's step, on odd shapes that span several tiles and blocks."""
    for shape in (19, 1301), (1100, 5):
        a, b, c = _matrices(kernels, shape, 3)
        for axes in DOMAINS.values():
            yield "rank_targets", kernels.rank_targets(a, 0.05, axes)
        yield "uniform", kernels.uniform(shape, 2**63 + 5)
        yield "bernoulli", kernels.bernoulli(a, 7)
        yield "add_difference", kernels.add_difference(a, 0.3, b, c)
        yield "stack", kernels.stack(a, 0.5, b[:3], -2.0)
        kernels.contrast_means(a, b[:3], 0.1, c[0])
        yield "contrast_means", c
        yield "activate", kernels.activate(a, b[0])
        yield "activate", a
        kernels.ascend(a.ravel(), b.ravel(), c.ravel(), 0.9, 0.1, 1000)
        yield "ascend", a
        yield "ascend", b

    v_pos, v_neg = (each * (each > 1) for each in _matrices(kernels, (19, 211), 2))
    s, h_neg = _matrices(kernels, (19, 301), 2)
    [weights] = _matrices(kernels, (211, 301), 1)
    yield "product", kernels.product(v_pos, weights)
    yield "product", kernels.product(s * (s > 1), weights.T)
    kernels.contrast_products(v_pos, s, v_neg, h_neg, 0.1, weights)
    yield "contrast_products", weights


def autoencoder_trials(kernels: Kernels) -> Iterator[tuple[str, Array]]:
    """Run the kernels that only an autoencoder's step needs."""
    z, mean, root, gradient = _matrices(kernels, (37, 211), 4)
    [residuals], [decoder] = (_matrices(kernels, (rows, 75), 1) for rows in z.shape)
    yield "product_where", kernels.product_where(z * (z > 1.5), residuals, decoder)

    # Ties would send the choice of winners down the generic path.
    untied = kernels.uniform(z.shape, 3)
    yield "winners", kernels.winners(untied, 5, axis=1)

    square = root * root
    kernels.adam(z.ravel(), mean.ravel(), square.ravel(), gradient.ravel(), 0.1, 0.01)
    for result in z, mean, square:
        yield "adam", result


def free_energy_trials(kernels: Kernels) -> Iterator[tuple[str, Array]]:
    """Run the kernels that sum log(1 + eˣ) for free energies."""
    [inputs], [moves], [weights] = (
        _matrices(kernels, shape, 1) for shape in ((11, 1001), (11, 19), (19, 1001))
    )
    yield "softplus_sums", kernels.softplus_sums(inputs, 0.5)
    yield "moved_softplus_sums", kernels.moved_softplus_sums(inputs, moves, weights)
