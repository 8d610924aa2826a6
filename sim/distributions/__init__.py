"""Probability distributions as frozen values."""

from .base import Constant, Distribution, Duration, Sample, ScipyDistribution, ScipyRandomVariable
from .bounded import Bernoulli, Integers, Triangular, Uniform
from .normal import Normal, TruncatedNormal
from .positive import Erlang, Exponential, Gamma, LogNormal, Weibull
from .tabular import Categorical, Empirical

__all__ = [
    "Bernoulli",
    "Categorical",
    "Constant",
    "Distribution",
    "Duration",
    "Empirical",
    "Erlang",
    "Exponential",
    "Gamma",
    "Integers",
    "LogNormal",
    "Normal",
    "Sample",
    "ScipyDistribution",
    "ScipyRandomVariable",
    "Triangular",
    "TruncatedNormal",
    "Uniform",
    "Weibull",
]

# Stores hash the module name of a class, so it must not depend on the file that defines the class.
for _exported in map(globals().get, __all__):
    if isinstance(_exported, type):
        _exported.__module__ = __name__
