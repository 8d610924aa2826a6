"""The normal distribution and its truncation."""

from dataclasses import dataclass
from functools import cache, cached_property
from math import hypot, inf, sqrt
from typing import Any

import numpy as np

from ..arrays import FloatArray
from ..validation import validate_finite_number, validate_number
from .base import Distribution, Sample
from .scipy_interop import get_scipy_family

MAX_TAIL_DISTANCE = 1e5
"""In standard deviations. Further out, the spacing of floats is too coarse to resolve the tail."""

_MIN_UNIFORM = 2.0**-54
_NEGLIGIBLE_DISTANCE = 10
"""The density at this many standard deviations is e**-50 of its maximum."""
_QUADRATURE_NODE_COUNT = 96


@dataclass(frozen=True)
class Normal(Distribution):
    """The normal distribution. Its samples can be negative, so use `Gamma` or `LogNormal` for a duration.

    Parameters
    ----------
    mean
        The mean.
    sd
        The standard deviation, greater than 0.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Normal(10, 2).support
    (-inf, inf)
    """

    mean: float
    sd: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_constraint(self.sd > 0, "sd must be greater than 0")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return rng.normal(self.mean, self.sd, size)

    @property
    def support(self) -> tuple[float, float]:
        return -inf, inf

    @property
    def moments(self) -> tuple[float, float]:
        return self.mean, self.sd


@dataclass(frozen=True, init=False, repr=False)
class TruncatedNormal(Distribution):
    """The normal distribution, conditioned on an interval: as if samples outside it were drawn again.

    Parameters
    ----------
    mean
        The mean of the normal distribution before truncation.
    sd
        The standard deviation before truncation, greater than 0.
    low
        The minimum, which may be `-math.inf`.
    high
        The maximum, greater than `low`.

    Attributes
    ----------
    normal_mean, normal_sd
        The arguments `mean` and `sd`. As in every distribution, the attributes `mean` and `sd` are the
        moments of the samples.

    Examples
    --------
    >>> import tickwise as tw
    >>> service_time = tw.TruncatedNormal(1, 2)
    >>> service_time.support, round(service_time.mean, 3), service_time.normal_mean
    ((0, inf), 2.018, 1)
    """

    normal_mean: float
    normal_sd: float
    low: float
    high: float

    def __init__(self, mean: float, sd: float, low: float = 0, high: float = inf) -> None:
        vars(self).update(
            normal_mean=validate_finite_number("TruncatedNormal: mean", mean),
            normal_sd=validate_finite_number("TruncatedNormal: sd", sd),
            low=validate_number("TruncatedNormal: low", low),
            high=validate_number("TruncatedNormal: high", high),
        )
        self._check_constraint(self.normal_sd > 0, "sd must be greater than 0")
        self._check_constraint(self.low < self.high, "low must be less than high")
        self._check_constraint(
            abs(self._compute_z_score(self._mode)) <= MAX_TAIL_DISTANCE,
            f"mean must be within {MAX_TAIL_DISTANCE:,.0f} sd of the interval from low to high",
        )

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        from scipy.special import log_ndtr, ndtri_exp

        # Inversion uses one uniform number per sample, which keeps scenarios synchronized. The logarithm of
        # the CDF is accurate in the left tail, so an interval in the right tail is reflected.
        sign = -1 if self.low > self.normal_mean else 1
        log_cdf_low = log_ndtr(sign * self._compute_z_score(self.low))
        log_cdf_high = log_ndtr(sign * self._compute_z_score(self.high))
        uniforms = np.maximum(rng.random(size), _MIN_UNIFORM)
        log_cdfs = np.logaddexp(np.log1p(-uniforms) + log_cdf_low, np.log(uniforms) + log_cdf_high)
        samples: Sample = self.normal_mean + sign * self.normal_sd * ndtri_exp(log_cdfs)
        return samples.clip(self.low, self.high)

    @property
    def support(self) -> tuple[float, float]:
        return self.low, self.high

    @cached_property
    def moments(self) -> tuple[float, float]:
        # Quadrature around the mode: the closed form cancels in a far tail and on a narrow interval.
        mode, sd = self._mode, self.normal_sd
        mode_score = self._compute_z_score(mode)
        max_offset = hypot(mode_score, _NEGLIGIBLE_DISTANCE) - abs(mode_score)
        start, end = max((self.low - mode) / sd, -max_offset), min((self.high - mode) / sd, max_offset)
        nodes, node_weights = _compute_quadrature_rule()
        offsets = start + (end - start) * (nodes + 1) / 2
        weights = node_weights * np.exp(-offsets * (mode_score + offsets / 2))
        mean_offset = float(np.average(offsets, weights=weights))
        return mode + sd * mean_offset, sd * sqrt(np.average((offsets - mean_offset) ** 2, weights=weights))

    def convert_to_scipy(self) -> Any:
        bounds = self._compute_z_score(self.low), self._compute_z_score(self.high)
        return get_scipy_family("truncnorm")(*bounds, loc=self.normal_mean, scale=self.normal_sd)

    @property
    def _mode(self) -> float:
        return min(max(self.normal_mean, self.low), self.high)

    def _compute_z_score(self, value: float) -> float:
        return (value - self.normal_mean) / self.normal_sd

    def __repr__(self) -> str:
        arguments = f"mean={self.normal_mean}, sd={self.normal_sd}, low={self.low}, high={self.high}"
        return f"{type(self).__name__}({arguments})"


@cache
def _compute_quadrature_rule() -> tuple[FloatArray, FloatArray]:
    """Compute the Gauss-Legendre nodes and weights on [-1, 1]."""
    return np.polynomial.legendre.leggauss(_QUADRATURE_NODE_COUNT)
