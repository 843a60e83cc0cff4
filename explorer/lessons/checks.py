"""Self-checks for the notebooks' exercises. A known slip gets its own hint."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from explorer.engine.metrics import activity_ratio
from explorer.engine.ranking import attainable_mean, rank_targets
from explorer.errors import UserError


@dataclass(frozen=True)
class Feedback:
    is_right: bool
    message: str

    def __bool__(self) -> bool:
        return self.is_right

    def __repr__(self) -> str:
        return f"{'✓' if self.is_right else '✗'} {self.message}"


RIGHT = Feedback(True, "Right.")
UNANSWERED = Feedback(False, "Not answered yet: replace the ... with your code.")


@dataclass(frozen=True)
class _Formula:
    """An exercise whose answer is a function."""

    arguments: tuple[Any, ...]
    solution: Callable[..., Any]
    hint: str
    slips: dict[str, Callable[..., Any]] = field(default_factory=dict)

    def __call__(self, answer: Any) -> Feedback:
        if not callable(answer):
            return Feedback(False, "Pass the function itself, without brackets after its name.")
        try:
            result = answer(*(np.copy(each) if np.ndim(each) else each for each in self.arguments))
            if result is ...:
                return UNANSWERED
            if result is None:
                return Feedback(False, "Your function returns nothing. Does it end with return?")
            result = np.asarray(result, dtype=float)
        except Exception as error:  # whatever a student's code does, the notebook goes on
            return Feedback(
                False, f"Your function raised {type(error).__name__}: {error}. {self.hint}"
            )

        def agrees(function: Callable[..., Any]) -> bool:
            expected = np.asarray(function(*self.arguments))
            return expected.shape == result.shape and np.allclose(result, expected, atol=1e-5)

        if agrees(self.solution):
            return RIGHT
        if slip := next((hint for hint, wrong in self.slips.items() if agrees(wrong)), None):
            return Feedback(False, slip)
        shape = np.shape(self.solution(*self.arguments))
        problem = (
            "The values differ."
            if shape == result.shape
            else f"The shape is {result.shape}, not {shape}."
        )
        return Feedback(False, f"{problem} {self.hint}")


def _selective_not_sparse(answer: Any) -> Feedback:
    code = np.asarray(answer)
    if code.shape != (10, 10) or code.dtype.kind not in "biuf" or code.min() < 0:
        return Feedback(False, "Give a 10 × 10 array of activations, none of them negative.")
    lifetime, population = activity_ratio(code, 0), activity_ratio(code, 1)
    if np.isnan(lifetime).any():
        return Feedback(False, "Some unit (a column here) never fires. Silent is not selective.")
    if lifetime.max() > 0.3:
        return Feedback(
            False, "Some unit answers too many examples. Each column needs a ratio of 0.3 or less."
        )
    if np.nanmean(population) < 0.8:
        return Feedback(
            False, "That code is sparse too. Make all the units like the same examples."
        )
    return RIGHT


def _batch_size(answer: Any) -> Feedback:
    if not isinstance(answer, int | np.integer) or not 2 <= answer <= 10**6:
        return Feedback(False, "Give a whole number of examples, from 2 to a million.")
    mean = attainable_mean((int(answer), 2), 0.002, "selectivity")
    if mean > 0.003:
        return Feedback(
            False, f"The targets would average {mean:.4f}. The top example alone adds 1/N."
        )
    return (
        RIGHT
        if answer <= 1500
        else Feedback(False, "That is enough, but a far smaller batch would do.")
    )


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


_random = np.random.default_rng(0)
_V, _V2, _H, _H2 = (_random.random(shape) for shape in [(6, 5), (6, 5), (6, 4), (6, 4)])
_W, _B = _random.normal(size=(5, 4)), _random.normal(size=4)

EXERCISES: dict[str, Callable[[Any], Feedback]] = {
    "ratio": _Formula(
        (_V[0],),
        activity_ratio,
        "Divide the square of the mean by the mean of the squares.",
        {
            "That is upside down: the ratio is at most 1.": lambda x: 1 / activity_ratio(x),
            "Use means, not sums: yours is N times too large.": lambda x: (
                len(x) * activity_ratio(x)
            ),
            "The mean on top must be squared.": lambda x: x.mean() / (x**2).mean(),
        },
    ),
    "selective_not_sparse": _selective_not_sparse,
    "hidden": _Formula(
        (_V, _W, _B),
        lambda v, w, b: _sigmoid(v @ w + b),
        "Apply 1 / (1 + exp(−x)) to v @ W + b.",
        {
            "The bias b is missing.": lambda v, w, b: _sigmoid(v @ w),
            "Check the sign inside exp: a large input must give 1.": lambda v, w, b: _sigmoid(
                -v @ w - b
            ),
            "That is the input. A probability needs the sigmoid.": lambda v, w, b: v @ w + b,
        },
    ),
    "contrast": _Formula(
        (_V, _H, _V2, _H2),
        lambda v, h, v2, h2: (v.T @ h - v2.T @ h2) / len(v),
        "v.T @ h sums vᵢhⱼ over the examples.",
        {
            "⟨·⟩ is a mean: divide by the number of examples.": lambda v, h, v2, h2: (
                v.T @ h - v2.T @ h2
            ),
            "The sign is reversed: it is data minus reconstruction.": lambda v, h, v2, h2: (
                (v2.T @ h2 - v.T @ h) / len(v)
            ),
        },
    ),
    "targets": _Formula(
        (_V[:, 0], 0.2),
        lambda h, mu: rank_targets(h[:, None], mu, "selectivity")[:, 0],
        "The rank is position / (N − 1), and the power is 1/μ − 1.",
        {
            "argsort gives the order, not the ranks. Apply it twice.": lambda h, mu: (
                (h.argsort() / 5) ** (1 / mu - 1)
            ),
            "Divide by N − 1, so that the top rank is 1.": lambda h, mu: (
                (h.argsort().argsort() / 6) ** (1 / mu - 1)
            ),
            "The power is 1/μ − 1, not 1/μ.": lambda h, mu: (h.argsort().argsort() / 5) ** (1 / mu),
        },
    ),
    "batch_size": _batch_size,
    "remove_means": _Formula(
        (_V,),
        lambda x: x - x.mean(axis=1, keepdims=True),
        "Each row is a patch. keepdims=True keeps the means as a column.",
        {
            "That removes each pixel's mean. Use each patch's own: axis 1.": lambda x: (
                x - x.mean(axis=0)
            ),
            "That removes one mean from all. Each patch needs its own.": lambda x: x - x.mean(),
        },
    ),
    "l1_rate": _Formula(
        (_H,),
        lambda h: h.sum(axis=1).mean(),
        "Sum over the units, then average over the examples.",
        {
            "That is the mean activity. Sum over the units first.": lambda h: h.mean(),
            "The axes are swapped: units are axis 1.": lambda h: h.sum(axis=0).mean(),
        },
    ),
    "sparse_response": _Formula(
        (_H, 0.3),
        lambda h, lam: h - lam * h * (1 - h),
        "The sigmoid's derivative is h(1 − h).",
        {
            "The cost must lower activity: subtract it.": lambda h, lam: h + lam * h * (1 - h),
            "The chain rule brings in the sigmoid's derivative, h(1 − h).": lambda h, lam: h - lam,
        },
    ),
    "label_targets": _Formula(
        (np.array([2, 0, 1, 2]), 6, 3),
        lambda labels, units, classes: np.arange(units) % classes == labels[:, None],
        "Compare labels[:, None] with np.arange(n_units) % n_classes.",
        {
            "Only one unit has each class. Use j % n_classes.": lambda labels, units, _: (
                np.arange(units) == labels[:, None]
            )
        },
    ),
}


def check_answer(exercise: str, answer: Any) -> Feedback:
    """Check an answer to one of the notebooks' exercises. The result is true if it is right."""
    if exercise not in EXERCISES:
        raise UserError(f"There is no exercise {exercise!r}. They are {', '.join(EXERCISES)}.")
    return UNANSWERED if answer is ... else EXERCISES[exercise](answer)
