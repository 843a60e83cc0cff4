"""Fits a Gabor function to a filter."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

GOOD_FIT = 0.7  # the least R²
_PADDED = 64
_NEAR = 1e-3  # of a parameter's range. The solver only ever comes close to a bound.


class Gabor(NamedTuple):
    r_squared: float
    x: float
    y: float
    orientation: float  # of the wave's direction, in degrees from 0 to 180
    frequency: float  # cycles a pixel
    width: float  # the envelope's standard deviation across the stripes, in pixels
    length: float  # and along them
    orientedness: float  # of the filter itself: 0 for a dot, 1 for a grating
    on_bound: bool  # a parameter ended at its limit, so it is the limit's value, not the filter's

    @property
    def is_good(self) -> bool:
        return self.r_squared >= GOOD_FIT and not self.on_bound


def fit_gabor(image: np.ndarray) -> Gabor:
    """The best least-squares fit from three starts. Amplitude and phase are solved exactly."""
    side = max(image.shape)
    ys, xs = (axis.ravel() for axis in np.indices(image.shape))
    target = image.ravel().astype(np.float64)
    target /= np.linalg.norm(target) or 1

    def residual(parameters: np.ndarray) -> np.ndarray:
        return _nearest(parameters, xs, ys, target) - target

    power = np.abs(np.fft.fft2(target.reshape(image.shape), (_PADDED, _PADDED))) ** 2
    fy, fx = np.meshgrid(*[np.fft.fftfreq(_PADDED)] * 2, indexing="ij")
    waves, peak = fx + 1j * fy, np.argmax(power)
    angle, frequency = np.angle(waves.flat[peak]), np.clip(abs(waves.flat[peak]), 0.03, 0.49)
    energy = target**4 + 1e-30
    x, y = np.average(xs, weights=energy), np.average(ys, weights=energy)

    bounds = _bounds(side)
    starts = (
        [x, y, angle, frequency, max(w * side, 0.5), max(h * side, 0.5)] for w, h in _ENVELOPES
    )
    fits = (
        least_squares(residual, start, bounds=bounds, ftol=1e-4, max_nfev=40) for start in starts
    )
    best = min(fits, key=lambda fit: fit.cost)
    x, y, angle, frequency, width, length = best.x
    spread = np.sum((target - target.mean()) ** 2)
    r_squared = 1 - 2 * best.cost / spread if spread else 0.0
    doubled = np.exp(2j * np.angle(waves)) * (waves != 0)
    orientedness = abs(np.sum(power * doubled)) / (power.sum() or 1)
    angle, on_bound = np.degrees(angle) % 180, _is_on_bound(best.x, side)
    return Gabor(r_squared, x, y, angle, frequency, width, length, orientedness, on_bound)


def drawn(fit: Gabor, image: np.ndarray) -> np.ndarray:
    """The Gabor function that was `fit` to `image`, in its shape and units."""
    ys, xs = (axis.ravel() for axis in np.indices(image.shape))
    angle = np.radians(fit.orientation)
    parameters = np.array([fit.x, fit.y, angle, fit.frequency, fit.width, fit.length])
    return _nearest(parameters, xs, ys, image.ravel()).reshape(image.shape)


def _nearest(
    parameters: np.ndarray, xs: np.ndarray, ys: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """The Gabor function at (xs, ys), with the amplitude and phase that best match `target`."""
    x, y, angle, frequency, width, length = parameters
    across = (xs - x) * np.cos(angle) + (ys - y) * np.sin(angle)
    along = (ys - y) * np.cos(angle) - (xs - x) * np.sin(angle)
    envelope = np.exp(-0.5 * ((across / width) ** 2 + (along / length) ** 2))
    phase = 2 * np.pi * frequency * across
    basis = envelope * np.array([np.cos(phase), np.sin(phase)])
    return np.linalg.solve(basis @ basis.T + 1e-9 * np.eye(2), basis @ target) @ basis


def _bounds(side: int) -> np.ndarray:
    """The least and the greatest x, y, angle, frequency, width and length."""
    return np.array([[-1, -1, -np.inf, 0.02, 0.4, 0.4], [side, side, np.inf, 0.5, side, side]])


def _is_on_bound(parameters: np.ndarray, side: int) -> bool:
    low, high = _bounds(side)
    return bool((np.minimum(parameters - low, high - parameters) < _NEAR * (high - low)).any())


_ENVELOPES = ((0.08, 0.12), (0.12, 0.3), (0.3, 0.3))  # width and length, as shares of the side
