"""Ranking and selection of distributions for a sample."""

import numpy as np
import pytest

import tickwise as tw
from tickwise.analysis.distribution_fitting import (
    MAX_EMPIRICAL_VALUE_COUNT,
    rank_distributions,
    select_distribution,
)


def test_rank_distributions_reports_kolmogorov_smirnov_statistic():
    # The fitted exponential has mean 2. It is farthest from the empirical CDF just below the value 1.
    expected_statistic = 1 - np.exp(-1 / 2)

    ranking = rank_distributions(np.array([3.0, 1.0, 2.0]))

    assert ranking.loc["Exponential", "gap"] == pytest.approx(expected_statistic)


def test_rank_distributions_fits_only_exponential_when_sample_is_constant():
    assert rank_distributions(np.full(20, 3.0)).index.tolist() == ["Exponential"]


def test_select_distribution_preserves_mean_when_large_sample_is_binned():
    sample = np.repeat([9.0, 1.0], [1001, 2000])

    distribution = select_distribution(rank_distributions(sample), sample)

    assert isinstance(distribution, tw.Empirical)
    assert len(distribution.values) == MAX_EMPIRICAL_VALUE_COUNT
    assert distribution.mean == pytest.approx(sample.mean(), rel=1e-5)
