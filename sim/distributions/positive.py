"""Parametric distributions on (0, inf)."""

from dataclasses import dataclass
from math import exp, expm1, gamma, inf, lgamma, log, log1p, sqrt
from typing import Any

import numpy as np

from .base import Distribution, Sample
from .scipy_interop import get_scipy_family

MIN_WEIBULL_SHAPE = 0.01
"""Below this, samples and moments overflow."""


@dataclass(frozen=True)
class _PositiveDistribution(Distribution):
    """A distribution on (0, inf) whose parameters are all positive."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in vars(self).items():
            self._check_constraint(value > 0, f"{name} must be greater than 0")

    @property
    def support(self) -> tuple[float, float]:
        return 0, inf

    @property
    def moments(self) -> tuple[float, float]:
        return self.mean, self.sd


@dataclass(frozen=True)
class Exponential(_PositiveDistribution):
    """The exponential distribution: the time between the events of a Poisson process.

    Parameters
    ----------
    mean
        The mean, greater than 0. It is the reciprocal of the rate.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Exponential(15).sd
    15
    """

    mean: float

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return rng.exponential(self.mean, size)

    @property
    def moments(self) -> tuple[float, float]:
        return self.mean, self.mean

    def convert_to_scipy(self) -> Any:
        return get_scipy_family("expon")(scale=self.mean)


@dataclass(frozen=True)
class LogNormal(_PositiveDistribution):
    """The lognormal distribution.

    Parameters
    ----------
    mean
        The mean of the samples, not of their logarithm. Greater than 0.
    sd
        The standard deviation of the samples, not of their logarithm. Greater than 0.

    Examples
    --------
    >>> import tickwise as tw
    >>> round(float(tw.LogNormal(5, 3).convert_to_scipy().median()), 2)
    4.29
    """

    mean: float
    sd: float

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return rng.lognormal(*self._compute_log_moments(), size)

    def convert_to_scipy(self) -> Any:
        log_mean, log_sd = self._compute_log_moments()
        return get_scipy_family("lognorm")(log_sd, scale=exp(log_mean))

    def _compute_log_moments(self) -> tuple[float, float]:
        log_variance = log1p((self.sd / self.mean) ** 2)
        return log(self.mean) - log_variance / 2, sqrt(log_variance)


@dataclass(frozen=True)
class Gamma(_PositiveDistribution):
    """The gamma distribution.

    Parameters
    ----------
    mean
        The mean, greater than 0.
    sd
        The standard deviation, greater than 0.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Gamma(10, 2).support
    (0, inf)
    """

    mean: float
    sd: float

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return rng.gamma(*self._compute_shape_and_scale(), size)

    def convert_to_scipy(self) -> Any:
        shape, scale = self._compute_shape_and_scale()
        return get_scipy_family("gamma")(shape, scale=scale)

    def _compute_shape_and_scale(self) -> tuple[float, float]:
        shape = (self.mean / self.sd) ** 2
        return shape, self.mean / shape


@dataclass(frozen=True)
class Erlang(_PositiveDistribution):
    """The Erlang distribution: the sum of independent exponential phases with equal means.

    Parameters
    ----------
    shape
        The number of phases, an integer of at least 1.
    mean
        The mean of the sum, not of one phase. Greater than 0.

    Examples
    --------
    >>> import tickwise as tw
    >>> tw.Erlang(4, mean=10).sd
    5.0
    """

    shape: int
    mean: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_constraint(isinstance(self.shape, int), "shape must be an integer")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        from scipy.special import gammaincinv

        # Inversion keeps scenarios with other shapes synchronized; rng.gamma does not.
        samples: Sample = gammaincinv(self.shape, rng.random(size)) * (self.mean / self.shape)
        return samples

    @property
    def moments(self) -> tuple[float, float]:
        return self.mean, self.mean / sqrt(self.shape)

    def convert_to_scipy(self) -> Any:
        return get_scipy_family("erlang")(self.shape, scale=self.mean / self.shape)


@dataclass(frozen=True)
class Weibull(_PositiveDistribution):
    """The Weibull distribution, whose survival function is `exp(-(x / scale) ** shape)`.

    Parameters
    ----------
    shape
        At least 0.01. The hazard rate decreases with time if it is less than 1, and increases if greater.
    scale
        The 63.2nd percentile, greater than 0.

    Examples
    --------
    >>> import tickwise as tw
    >>> round(tw.Weibull(2, scale=100).mean, 1)
    88.6
    """

    shape: float
    scale: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_constraint(self.shape >= MIN_WEIBULL_SHAPE, f"shape must be at least {MIN_WEIBULL_SHAPE}")

    def sample(self, rng: np.random.Generator, size: int) -> Sample:
        return self.scale * rng.weibull(self.shape, size)

    @property
    def moments(self) -> tuple[float, float]:
        mean = self.scale * gamma(1 + 1 / self.shape)
        relative_variance = expm1(lgamma(1 + 2 / self.shape) - 2 * lgamma(1 + 1 / self.shape))
        return mean, mean * sqrt(max(relative_variance, 0))

    def convert_to_scipy(self) -> Any:
        return get_scipy_family("weibull_min")(self.shape, scale=self.scale)
