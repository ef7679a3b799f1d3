"""The grey models of Pai et al. 2011 (doi:10.1177/0734242X10367862). Time runs along axis 0."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.learning.network import Scaling

WINDOW = 4
"""The fewest readings that a grey model can be fitted to, and the rolling model's window."""

# Singular values below this share of the largest come from collinear oxides and rounding.
_RANK_TOLERANCE = 1e-10
_RIDGE = 0.01


def ago(series: Floats, order: int = 1) -> Floats:
    """Apply the accumulated generating operation `order` times."""
    for _ in range(order):
        series = np.cumsum(series, axis=0)
    return series


def inverse_ago(series: Floats, order: int = 1) -> Floats:
    """Undo `ago`."""
    for _ in range(order):
        series = np.diff(series, axis=0, prepend=0)
    return series


def background(series: Floats) -> Floats:
    """Return z(k), the mean of two neighbouring accumulated values, for k = 2..n."""
    return ago(series)[1:] - series[1:] / 2


def mape_pct(measured: Floats, predicted: Floats) -> float:
    """Return the mean absolute percentage error (Eq. 10)."""
    return float(100 * np.mean(np.abs((measured - predicted) / measured)))


@dataclass(frozen=True)
class GM11:
    """x(k) + a·z(k) = b. The fields hold one model, or one for each of many series."""

    a: Floats
    b: Floats
    first: Floats

    def at(self, k: Floats | int) -> Floats:
        """Return the value at position k ≥ 2, counted from 1.

        The textbook form divides by a. This one is the same number, and holds at a = 0.
        """
        flat = self.a == 0
        step = np.where(flat, 1, np.expm1(self.a) / np.where(flat, 1, self.a))
        return (self.b - self.a * self.first) * step * np.exp(-self.a * (k - 1))


def _gm11_from_moments(
    z_mean: Floats, x_mean: Floats, covariance: Floats, variance: Floats, first: Floats
) -> GM11:
    a = -covariance / np.where(variance > 0, variance, np.inf)
    return GM11(a, x_mean + a * z_mean, first)


def fit_gm11(series: Floats) -> GM11:
    """Fit an (n,) series, or each column of (n, m)."""
    x, z = series[1:], background(series)
    x_mean, z_mean = x.mean(axis=0), z.mean(axis=0)
    x, z = x - x_mean, z - z_mean
    return _gm11_from_moments(z_mean, x_mean, (z * x).sum(axis=0), (z * z).sum(axis=0), series[0])


def rolling_gm11(series: Floats, window: int = WINDOW) -> Floats:
    """Return the forecast that follows each run of `window` readings: (n − window + 1,)."""
    count = len(series) - window + 1
    windows = np.stack([series[start : start + count] for start in range(window)])
    return fit_gm11(windows).at(window + 1)


def growing_gm11(series: Floats) -> Floats:
    """Return the forecast of GM(1,1) on the first 4, 5, ... n readings, in one pass: (n − 3,)."""
    x, z = series[1:] - series[1], background(series)
    count = np.arange(1.0, len(series))
    x_mean, z_mean, zx_mean, zz_mean = (ago(term) / count for term in (x, z, z * x, z * z))
    models = _gm11_from_moments(
        z_mean, x_mean + series[1], zx_mean - z_mean * x_mean, zz_mean - z_mean**2, series[0]
    )
    return models.at(count + 2)[WINDOW - 2 :]


def _least_squares(columns: Floats, target: Floats) -> Floats:
    """The shortest solution: the paper's normal equations are singular for collinear oxides."""
    return np.linalg.lstsq(columns, target, rcond=_RANK_TOLERANCE)[0].astype(float)


def gm0n_weights(series: Floats, drivers: Floats) -> Floats:
    """Return the weight of each column of `drivers` (Eq. 8)."""
    return _least_squares(ago(drivers)[1:], background(series))


def scale_free_weights(series: Floats, drivers: Floats) -> Floats:
    """Return GM(0,N)'s change for one standard deviation of each driver, about the means.

    Oxides total about 100, so a light ridge keeps their weights from cancelling each other.
    """
    columns = background(Scaling.of(drivers).apply(drivers))
    gram = columns.T @ columns
    ridge = _RIDGE * gram.diagonal().mean() * np.eye(len(gram))
    return _least_squares(gram + ridge, columns.T @ background(series - series.mean()))


@dataclass(frozen=True)
class GM1N:
    """y(k) + a·z(k) = Σ b·x¹(k) (Eq. 2)."""

    a: float
    b: Floats

    def following(self, series_sum: Floats | float, driver_sums: Floats) -> Floats:
        """Solve Eq. 5 for y(k), from y¹(k − 1) and x¹(k). As printed, it needs y(k) itself."""
        return (driver_sums @ self.b - self.a * series_sum) / (1 + self.a / 2)

    def fitted(self, series: Floats, drivers: Floats) -> Floats:
        """Predict each of the readings 2..n, from those before it."""
        return self.following(ago(series)[:-1], ago(drivers)[1:])


def fit_gm1n(series: Floats, drivers: Floats) -> GM1N:
    """Fit Eq. 4, for an (n,) series and (n, N − 1) drivers."""
    solution = _least_squares(np.column_stack([-background(series), ago(drivers)[1:]]), series[1:])
    if abs(1 + solution[0] / 2) < 1e-6:
        # At a = −2, y(k) cancels out of Eq. 2 and nothing follows from it: fit b alone.
        return GM1N(0.0, _least_squares(ago(drivers)[1:], series[1:]))
    return GM1N(float(solution[0]), solution[1:])
