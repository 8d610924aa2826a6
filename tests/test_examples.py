"""The published studies in examples/ reproduce the figures of independent implementations.

The treatment centre's figures are from 300 runs of a port of treat-sim with exact Poisson arrivals. The
machine shop's figure is from SimPy's own example. Each has the half-width of its 95% confidence interval.
"""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import tickwise as tw

EXAMPLES_DIRECTORY = Path(__file__).resolve().parents[1] / "examples"
CENTRE_RUN_COUNT = 300
SHOP_RUN_COUNT = 20
MAX_Z_SCORE = 3
Z_95 = 1.96


def load_model(file_name, class_name):
    return runpy.run_path(str(EXAMPLES_DIRECTORY / file_name))[class_name]()


def get_started_waits(run, station):
    return run.column(station, "wait")[~np.isnan(run.column(station, "start_time"))]


def approximate_reference(expected, half_width, standard_error):
    """Match an estimate that is within `MAX_Z_SCORE` combined standard errors of `expected`."""
    return pytest.approx(expected, abs=MAX_Z_SCORE * np.hypot(half_width / Z_95, standard_error))


@pytest.fixture(scope="module")
def centre_runs():
    model = load_model("treatment_centre.py", "TreatmentCentre")
    return [model.run(rep=rep) for rep in range(CENTRE_RUN_COUNT)]


@pytest.mark.parametrize(
    ("station", "expected_wait", "half_width"),
    [
        ("triage", 31.7, 2.0),
        ("registration", 103.7, 2.7),
        ("examination", 25.3, 1.0),
        ("cubicle", 133.5, 2.9),
    ],
)
def test_treatment_centre_reproduces_mean_wait(centre_runs, station, expected_wait, half_width):
    mean_waits = [get_started_waits(run, station).mean() for run in centre_runs]

    assert np.mean(mean_waits) == approximate_reference(expected_wait, half_width, stats.sem(mean_waits))


def test_treatment_centre_reproduces_finished_patient_count(centre_runs):
    counts = [np.isfinite(run.column("patient", "exit_time")).sum() for run in centre_runs]

    assert np.mean(counts) == approximate_reference(166.1, 0.9, stats.sem(counts))


def test_treatment_centre_reproduces_pooled_triage_wait_percentile(centre_runs):
    waits_by_run = [get_started_waits(run, "triage") for run in centre_runs]

    def compute_pooled_percentile(run_indices):
        return np.percentile(np.concatenate([waits_by_run[index] for index in run_indices]), 95)

    # The bootstrap resamples whole runs, because the waits within a run are correlated.
    run_indices = np.arange(CENTRE_RUN_COUNT)
    bootstrap = stats.bootstrap(
        [run_indices], compute_pooled_percentile, n_resamples=200, method="percentile", rng=0
    )

    assert compute_pooled_percentile(run_indices) == approximate_reference(96.6, 7, bootstrap.standard_error)


def test_treatment_centre_reproduces_per_run_triage_wait_percentile(centre_runs):
    percentiles = [np.percentile(get_started_waits(run, "triage"), 95) for run in centre_runs]
    standard_error = stats.sem(percentiles)
    half_width = Z_95 * standard_error  # the reference has no interval, but has the same number of runs

    assert np.mean(percentiles) == approximate_reference(73.6, half_width, standard_error)


def test_machine_shop_reproduces_part_count():
    model = load_model("machine_shop.py", "MachineShop")

    counts = tw.sweep(model, reps=SHOP_RUN_COUNT)["part_count"]

    assert counts.mean() == approximate_reference(33_114, 127, counts.sem())
