"""Self-checks for the notebooks' exercises. A known slip gets its own hint."""

from collections.abc import Callable

import numpy as np

from explorer.engine.metrics import SILENT_BELOW, activity_ratio
from explorer.engine.ranking import attainable_mean, rank_targets
from explorer.errors import UserError
from explorer.lessons.feedback import RIGHT, UNANSWERED, Feedback, Formula, as_numbers


def _selective_not_sparse(answer: object) -> Feedback:
    code = as_numbers(answer)
    if code is None or code.shape != (10, 10) or not np.isfinite(code).all() or code.min() < 0:
        return Feedback(False, "Give a 10 × 10 array of activations, none of them negative.")
    # The ratio ignores scale, so a row or a column that is nearly silent must not count.
    answered = code[code.max(axis=1) >= SILENT_BELOW]
    if _is_selective(code):
        if activity_ratio(answered, 1).min() >= 0.8:
            return RIGHT
        return Feedback(
            False,
            "That code is sparse too. Make all the units like the same examples: each row that "
            "is not silent needs a ratio of 0.8 or more.",
        )
    if _is_selective(code.T):
        return Feedback(
            False, "That is sparse but not selective. Is it transposed? Rows are examples here."
        )
    if code.max(axis=0).min() < SILENT_BELOW:
        return Feedback(
            False,
            f"Some unit (a column here) never reaches {SILENT_BELOW}. Silent is not selective.",
        )
    return Feedback(
        False, "Some unit answers too many examples. Each column needs a ratio of 0.3 or less."
    )


def _is_selective(code: np.ndarray) -> bool:
    return code.max(axis=0).min() >= SILENT_BELOW and activity_ratio(code, 0).max() <= 0.3 + 1e-9


def _batch_size(answer: object) -> Feedback:
    size = as_numbers(answer)
    if size is None or size.ndim or not 2 <= size <= 10**6 or size % 1:
        return Feedback(False, "Give a whole number of examples, from 2 to a million.")
    mean, with_one_fewer = (
        attainable_mean((count, 2), 0.002, "selectivity") for count in (int(size), int(size) - 1)
    )
    average = f"The targets would average {mean:.8f}"
    if mean > 0.003:
        return Feedback(False, f"{average}, which is over 0.003. The top example alone adds 1/N.")
    if with_one_fewer <= 0.003:
        return Feedback(False, f"{average}. That is enough, but a smaller batch would do.")
    return RIGHT


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def _places(h: np.ndarray) -> np.ndarray:
    return h.argsort().argsort()


def _ranks(h: np.ndarray) -> np.ndarray:
    return _places(h) / (len(h) - 1)


_random = np.random.default_rng(0)
_SIZES = (7, 5, 4), (11, 3, 6)  # examples, pixels and units: all unlike, to expose a wrong axis
_V, _V2 = ([_random.random((n, pixels)) for n, pixels, _ in _SIZES] for _ in range(2))
_H, _H2 = ([_random.random((n, units)) for n, _, units in _SIZES] for _ in range(2))
_W = [_random.normal(size=size[1:]) for size in _SIZES]
_B = [_random.normal(size=units) for *_, units in _SIZES]
# Orders that differ from their own ranks, so that one argsort cannot pass for two.
_UNITS = np.array([0.3, 0.9, 0.1, 0.7, 0.8, 0.4]), np.array([5, 1, 8, 2, 9, 7, 3, 6, 4]) / 10

_WHOLE_POWER = "Check your brackets: the whole of 1/μ − 1 is the power."
_WHOLE_SLOPE = "Check your brackets: λ multiplies the whole of h(1 − h), and nothing else."

# fmt: off
EXERCISES: dict[str, Callable[[object], Feedback]] = {
    "ratio": Formula(
        [(v[0],) for v in _V],
        activity_ratio,
        "Divide the square of the mean by the mean of the squares.",
        [
            ("That is upside down: the ratio is at most 1.", lambda x: 1 / activity_ratio(x)),
            ("Use means, not sums: yours is N times too large.",
             lambda x: len(x) * activity_ratio(x)),
            ("Divide by the mean of the squares, not by their sum.",
             lambda x: activity_ratio(x) / len(x)),
            ("The mean on top must be squared.", lambda x: x.mean() / (x**2).mean()),
            ("Check your brackets: square after the mean on top, and before it below.",
             lambda x: 1.0),
        ],
    ),
    "selective_not_sparse": _selective_not_sparse,
    "hidden": Formula(
        list(zip(_V, _W, _B, strict=True)),
        lambda v, w, b: _sigmoid(v @ w + b),
        "Apply 1 / (1 + exp(−x)) to v @ W + b.",
        [
            ("The bias b is missing.", lambda v, w, b: _sigmoid(v @ w)),
            ("Check the sign inside exp: a large input must give 1.",
             lambda v, w, b: _sigmoid(-v @ w - b)),
            ("That is the input. A probability needs the sigmoid.", lambda v, w, b: v @ w + b),
            ("Check your brackets: the minus must reach b too, as in −(v @ W + b).",
             lambda v, w, b: _sigmoid(v @ w - b)),
            ("Check your brackets: divide 1 by the whole of 1 + exp(−x).",
             lambda v, w, b: 1 + np.exp(-v @ w - b)),
            ("Check your brackets: b goes inside the sigmoid.",
             lambda v, w, b: _sigmoid(v @ w) + b),
        ],
    ),
    "contrast": Formula(
        list(zip(_V, _H, _V2, _H2, strict=True)),
        lambda v, h, v2, h2: (v.T @ h - v2.T @ h2) / len(v),
        "v.T @ h sums vᵢhⱼ over the len(v) examples.",
        [
            ("⟨·⟩ is a mean: divide by the number of examples.",
             lambda v, h, v2, h2: v.T @ h - v2.T @ h2),
            ("The sign is reversed: it is data minus reconstruction.",
             lambda v, h, v2, h2: (v2.T @ h2 - v.T @ h) / len(v)),
            ("Check your brackets: both terms are divided by the number of examples.",
             lambda v, h, v2, h2: v.T @ h - v2.T @ h2 / len(v)),
        ],
    ),
    "targets": Formula(
        list(zip(_UNITS, (0.2, 0.125), strict=True)),
        lambda h, mu: rank_targets(h[:, None], mu, "selectivity")[:, 0],
        "The rank is position / (N − 1), and the power is 1/μ − 1.",
        [
            *(
                ("argsort gives the order, not the ranks. Apply it twice.",
                 lambda h, mu, less=less: (h.argsort() / (len(h) - less)) ** (1 / mu - 1))
                for less in (0, 1)
            ),
            ("Divide by N − 1, so that the top rank is 1.",
             lambda h, mu: (_places(h) / len(h)) ** (1 / mu - 1)),
            ("Count positions from 0 and divide by N − 1, so that the lowest rank is 0.",
             lambda h, mu: ((_places(h) + 1) / len(h)) ** (1 / mu - 1)),
            ("Check your brackets: divide by the whole of N − 1.",
             lambda h, mu: (_places(h) / len(h) - 1) ** (1 / mu - 1)),
            ("Check your brackets: divide by N − 1 first, and then take the power.",
             lambda h, mu: _places(h) / (len(h) - 1) ** (1 / mu - 1)),
            ("The ranks are reversed: the strongest gets 1.",
             lambda h, mu: _ranks(-h) ** (1 / mu - 1)),
            ("The power is 1/μ − 1, not 1/μ.", lambda h, mu: _ranks(h) ** (1 / mu)),
            (_WHOLE_POWER, lambda h, mu: _ranks(h) / mu - 1),
            (_WHOLE_POWER, lambda h, mu: _ranks(h) ** (1 / mu) - 1),
        ],
    ),
    "batch_size": _batch_size,
    "remove_means": Formula(
        [(v,) for v in _V],
        lambda x: x - x.mean(axis=1, keepdims=True),
        "Each row is a patch. keepdims=True keeps the means as a column.",
        [
            ("That removes each pixel's mean. Use each patch's own: axis 1.",
             lambda x: x - x.mean(axis=0)),
            ("That removes one mean from all. Each patch needs its own.", lambda x: x - x.mean()),
            ("Divide each patch's sum by its number of pixels, not by the number of patches.",
             lambda x: x - x.sum(axis=1, keepdims=True) / len(x)),
        ],
    ),
    "l1_rate": Formula(
        [(h,) for h in _H],
        lambda h: h.sum(axis=1).mean(),
        "Sum over the units, then average over the examples.",
        [
            ("That is the mean activity. Sum over the units first.", lambda h: h.mean()),
            ("The axes are swapped: units are axis 1.", lambda h: h.sum(axis=0).mean()),
            ("That is the total. Divide by the number of examples.", lambda h: h.sum()),
        ],
    ),
    "sparse_response": Formula(
        list(zip(_H, (0.3, 0.7), strict=True)),
        lambda h, lam: h - lam * h * (1 - h),
        "The sigmoid's derivative is h(1 − h).",
        [
            ("The cost must lower activity: subtract it.", lambda h, lam: h + lam * h * (1 - h)),
            ("The chain rule brings in the sigmoid's derivative, h(1 − h).",
             lambda h, lam: h - lam),
            (_WHOLE_SLOPE, lambda h, lam: h - lam * h * 1 - h),
            (_WHOLE_SLOPE, lambda h, lam: (h - lam) * h * (1 - h)),
        ],
    ),
    "label_targets": Formula(
        [(np.array([2, 0, 1, 2]), 6, 3), (np.array([3, 0, 1, 2, 1]), 9, 4)],
        lambda labels, units, classes: np.arange(units) % classes == labels[:, None],
        "Compare labels[:, None] with np.arange(n_units) % n_classes.",
        [
            ("Only one unit has each class. Use j % n_classes.",
             lambda labels, units, _: np.arange(units) == labels[:, None]),
        ],
    ),
    "top_k": Formula(
        [(h - 0.55, k) for h, k in zip(_H, (2, 3), strict=True)],
        lambda z, k: z >= np.sort(z, axis=1)[:, [-k]],
        "Compare each row of z with its own k-th largest value.",
        [
            ("That keeps one too few. The k-th largest must be kept too.",
             lambda z, k: z > np.sort(z, axis=1)[:, [-k]]),
            ("That keeps each unit's top examples. Units are axis 1.",
             lambda z, k: z >= np.sort(z, axis=0)[-k]),
            ("That keeps the smallest. Sorting puts the largest last.",
             lambda z, k: z <= np.sort(z, axis=1)[:, [k - 1]]),
            ("That keeps the largest in size. A very negative response must lose.",
             lambda z, k: abs(z) >= np.sort(abs(z), axis=1)[:, [-k]]),
            ("argsort gives the order, not the ranks. Apply it twice.",
             lambda z, k: (-z).argsort(axis=1) < k),
            ("Return the mask of True and False, not the values that it keeps.",
             lambda z, k: z * (z >= np.sort(z, axis=1)[:, [-k]])),
        ],
    ),
    "unexplained": Formula(
        list(zip(_V, _V2, strict=True)),
        lambda x, y: ((x - y) ** 2).sum() / ((x - x.mean(axis=0)) ** 2).sum(),
        "Divide the summed squared error by that of always guessing the mean example.",
        [
            ("Guess each feature's own mean: take it along axis 0.",
             lambda x, y: ((x - y) ** 2).mean() / x.var()),
            ("Take the mean example away below the line, so that guessing it scores 1.",
             lambda x, y: ((x - y) ** 2).sum() / (x**2).sum()),
            ("That is the explained share. Give 1 minus it.",
             lambda x, y: 1 - ((x - y) ** 2).mean() / x.var(axis=0).mean()),
            ("Sum over all the examples first, and divide once.",
             lambda x, y: (((x - y) ** 2).sum(1) / ((x - x.mean(0)) ** 2).sum(1)).mean()),
        ],
    ),
}
# fmt: on


def check_answer(exercise: str, answer: object) -> Feedback:
    """Check an answer to one of the notebooks' exercises.

    Parameters
    ----------
    exercise : str
        The exercise's name, as its notebook gives it.
    answer : callable, array or number
        What the exercise asks for. A function is tried on several small inputs.

    Returns
    -------
    Feedback
        True if the answer is right. Its `message` has a hint if not, and a notebook shows it.

    Examples
    --------
    >>> check_answer("l1_rate", lambda h: h.sum(axis=1).mean())
    ✓ Right.
    >>> check_answer("l1_rate", lambda h: h.mean())
    ✗ That is the mean activity. Sum over the units first.
    """
    if exercise not in EXERCISES:
        raise UserError(f"There is no exercise {exercise!r}. They are {', '.join(EXERCISES)}.")
    return UNANSWERED if answer is ... else EXERCISES[exercise](answer)
