import numpy as np
import pytest

from tickwise.analysis.control_variates import regression
from tickwise.analysis.control_variates.regression import fit_controls

RUN_COUNT = 60


def fit_matrix(controls, values):
    """Fit with each three columns of `controls` as one stream."""
    runs = [{index: np.append(sums, 0) for index, sums in enumerate(row.reshape(-1, 3))} for row in controls]
    return fit_controls(runs, values[:, None])


@pytest.fixture
def controls():
    return np.random.default_rng(0).normal(size=(RUN_COUNT, 3)) * [1, 100, 1e6]


@pytest.fixture
def values(controls):
    return controls[:, 0] ** 2 + controls @ [3, 0.03, 3e-6]


def test_mean_correction_matches_explicit_refit_without_each_run(controls, values, monkeypatch):
    penalty = 0.01
    monkeypatch.setattr(regression, "RIDGE_PENALTIES", np.array([penalty]))
    scaled = controls / controls.std(axis=0)
    expected_corrections = []
    for index in range(RUN_COUNT):
        others = np.delete(scaled, index, axis=0)
        others -= others.mean(axis=0)
        gram_matrix = others.T @ others + RUN_COUNT * penalty * np.eye(3)
        expected_corrections.append(
            scaled[index] @ np.linalg.solve(gram_matrix, others.T @ np.delete(values, index))
        )

    assert fit_matrix(controls, values).corrections.mean() == pytest.approx(np.mean(expected_corrections))


def test_corrected_values_have_jackknife_variance_of_intercept(controls, values, monkeypatch):
    monkeypatch.setattr(regression, "RIDGE_PENALTIES", np.array([1e-12]))
    design_matrix = np.column_stack([np.ones(RUN_COUNT), controls])
    intercepts = [
        np.linalg.lstsq(np.delete(design_matrix, index, axis=0), np.delete(values, index))[0][0]
        for index in range(RUN_COUNT)
    ]
    expected_variance = (RUN_COUNT - 1) * np.var(intercepts)

    corrected_values = values - fit_matrix(controls, values).corrections[:, 0]

    assert corrected_values.var(ddof=1) / RUN_COUNT == pytest.approx(expected_variance, rel=0.02)


def test_fit_recovers_exact_coefficients_despite_duplicate_and_constant_columns(controls):
    redundant_controls = np.column_stack([controls, controls[:, :2], np.zeros(RUN_COUNT)])
    values = 7 + controls[:, 1]

    fit = fit_matrix(redundant_controls, values)

    assert values - fit.corrections[:, 0] == pytest.approx(7, abs=1e-4)
    assert redundant_controls @ fit.coefficients[:, 0] == pytest.approx(values - 7, abs=1e-4)


def test_fit_gives_no_correction_when_controls_are_noise():
    rng = np.random.default_rng(1)

    assert not fit_matrix(rng.normal(size=(200, 90)), rng.normal(size=200)).corrections.any()


def test_fit_omits_stream_whose_rare_value_was_not_drawn(controls):
    draw_counts = 20 + controls[:, 0]
    rare_stream = np.column_stack([-1e-4 * draw_counts, controls[:, 0], controls[:, 0]])

    fit = fit_matrix(rare_stream, draw_counts)

    assert fit.lacks_rare_value
    assert not fit.corrections.any()
