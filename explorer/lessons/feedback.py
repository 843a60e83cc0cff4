"""What a student is told about an answer, and how a function is checked against a formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike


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

Case = tuple[np.ndarray | float, ...]
Function = Callable[..., ArrayLike]


@dataclass(frozen=True)
class Formula:
    """An exercise whose answer is a function.

    The `cases` differ in every size and number, so that no answer passes by fixing one.
    `slips` pairs each known mistake's hint with a function that makes it.
    """

    cases: Sequence[Case]
    solution: Function
    hint: str
    slips: Sequence[tuple[str, Function]] = field(default_factory=tuple)

    def __call__(self, answer: object) -> Feedback:
        if not callable(answer):
            return Feedback(False, "Pass the function itself, without brackets after its name.")
        with np.errstate(all="ignore"):  # the hint says more than NumPy's warning would
            faults = [self._fault(answer, case) for case in self.cases]
        if not any(faults):
            return RIGHT
        if not all(faults):
            return Feedback(
                False,
                "That is right for some inputs only. Take sizes and numbers from the arguments.",
            )
        return Feedback(False, str(faults[0]))

    def _fault(self, answer: Function, case: Case) -> str | None:
        try:
            given: object = answer(*(np.copy(each) if np.ndim(each) else each for each in case))
        except Exception as error:  # whatever a student's code does, the notebook goes on
            return f"Your function raised {type(error).__name__}: {error}. {self.hint}"
        if given is ...:
            return UNANSWERED.message
        if given is None:
            return "Your function returns nothing. Does it end with return?"
        if (result := as_numbers(given)) is None:
            return f"Your function must return a number, or one array of numbers. {self.hint}"

        expected = np.asarray(self.solution(*case), dtype=float)
        if _agree(result, expected):
            return None
        slip = next((hint for hint, wrong in self.slips if _agree(result, wrong(*case))), None)
        return slip or f"{_difference(result, expected)} {self.hint}"


def as_numbers(value: object) -> np.ndarray | None:
    """`value` as an array of floats; None if it is ragged, or holds anything but real numbers."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def _agree(a: np.ndarray, b: ArrayLike) -> bool:
    return a.shape == np.shape(b) and np.allclose(a, b, atol=1e-5, equal_nan=True)


def _difference(result: np.ndarray, expected: np.ndarray) -> str:
    """The mistakes that any formula allows."""
    if result.shape != expected.shape:
        shapes = f"The shape is {result.shape}, not {expected.shape}."
        is_transposed = result.shape[::-1] == expected.shape
        return (
            f"{shapes} Yours is transposed: rows and columns are swapped."
            if is_transposed
            else shapes
        )
    if not np.isfinite(result).all():
        return "Some values are infinite or NaN. Check your brackets, and what you divide by."
    factor = np.vdot(result, expected) / np.vdot(expected, expected)
    if expected.size > 1 and factor and _agree(result / factor, expected):
        if factor < 0:
            return "The sign is reversed."
        return f"Every value is {factor:.3g} times what it should be. Check what you divide by."
    return "The values differ."
