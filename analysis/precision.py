"""The procedure that adds runs to each scenario until its means, or its differences, are precise enough."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..sim.errors import InputError
from ..sim.study.progress import ProgressBar
from ..sim.study.study import Study
from .control_variates.study import ControlledStudy
from .exact_scenarios import find_exact_scenarios
from .runs_frame import get_value_range, is_boolean_metric, resolve_metric
from .sequential import (
    INITIAL_RUN_COUNT,
    MetricSample,
    SequentialEstimate,
    choose_estimate,
    find_next_run_count,
    linearize_missing_values,
)
from .summary_table import build_summary_table, get_summary_units
from .tolerance import Tolerance

DEFAULT_MAX_REPS = 100_000


class MetricResult(NamedTuple):
    estimate: SequentialEstimate
    value_count: int
    run_count: int
    next_run_count: int
    target_half_width: float

    @property
    def is_reached(self) -> bool:
        return self.next_run_count == self.run_count

    def format_advice(self, max_reps: int) -> str:
        """Say why the runs do not suffice, and what to change."""
        if self.estimate.reason:
            return f"increase max_reps={max_reps}, or declare a finite range in metric_ranges"
        if self.estimate.half_width > self.target_half_width:
            return f"the interval is wider than within; increase that, or max_reps={max_reps}"
        return f"the interval may be too narrow for a skewed or rare value; increase max_reps={max_reps}"


class PrecisionResult(NamedTuple):
    metrics: list[str]
    results_by_scenario: dict[int, list[MetricResult]]
    """By scenario index, with an element for each metric."""
    runs: pd.DataFrame

    def build_table(self, study: Study, confidence: float, simultaneous: bool = False) -> pd.DataFrame:
        """Build a table in the format of `summarize`."""
        rows = [
            {
                "mean": result.estimate.mean,
                "low": result.estimate.low,
                "high": result.estimate.high,
                "n": result.value_count,
                "missing": result.run_count - result.value_count,
                "reason": result.estimate.reason or ("" if result.is_reached else "stopped at max_reps"),
            }
            for results in self.results_by_scenario.values()
            for result in results
        ]
        columns = {name: np.reshape([row[name] for row in rows], (-1, len(self.metrics))) for name in rows[0]}
        return build_summary_table(
            build_scenario_keys(study).iloc[list(self.results_by_scenario)],
            self.metrics,
            **columns,
            confidence=confidence,
            simultaneous=simultaneous,
            units=get_summary_units(self.runs),
        )


def build_scenario_keys(study: Study) -> pd.DataFrame:
    """Build a frame with a row of labels for each scenario."""
    labels = [scenario.labels for scenario in study.scenarios]
    return pd.DataFrame(labels, index=range(len(labels)), columns=list(study.scenarios[0].index_names))


def run_to_precision(
    study: Study,
    tolerances: Mapping[str | None, Tolerance],
    *,
    baseline_by_scenario: Mapping[int, int | None],
    confidence: float,
    max_reps: int,
    progress: bool,
) -> PrecisionResult:
    """Estimate the metrics in `tolerances` for each scenario index, minus those of its baseline, if any."""
    with study, ProgressBar(enabled=progress) as progress_bar:
        controlled = ControlledStudy(study, progress_bar)
        controlled.metrics = metrics = [resolve_metric(controlled.runs, metric) for metric in tolerances]
        results_by_scenario = {}
        run_counts = dict.fromkeys(baseline_by_scenario, min(INITIAL_RUN_COUNT, max_reps))
        while run_counts:
            controlled.extend_samples(_add_baseline_counts(run_counts, baseline_by_scenario))
            _reject_empty_metrics(controlled.runs, metrics)
            evaluator = StageEvaluator(controlled, list(tolerances.values()), confidence)
            next_run_counts = {}
            for index, run_count in run_counts.items():
                results = evaluator.evaluate_scenario(index, baseline_by_scenario[index])
                results_by_scenario[index] = results
                next_count = min(max(result.next_run_count for result in results), max_reps)
                if next_count > run_count:
                    next_run_counts[index] = next_count
                else:
                    controlled.samples[index].finalize_fit()
            run_counts = next_run_counts
    return PrecisionResult(metrics, results_by_scenario, controlled.runs)


def _add_baseline_counts(
    run_counts: dict[int, int], baseline_by_scenario: Mapping[int, int | None]
) -> dict[int, int]:
    all_counts = dict(run_counts)
    for index, run_count in run_counts.items():
        if (baseline_index := baseline_by_scenario[index]) is not None:
            all_counts[baseline_index] = max(all_counts.get(baseline_index, 0), run_count)
    return dict(sorted(all_counts.items()))


def _reject_empty_metrics(runs: pd.DataFrame, metrics: list[str]) -> None:
    for metric in metrics:
        if not runs[metric].count():
            raise InputError(
                f"metric {metric!r} must have a value in at least one run, got 0 in {len(runs):,} runs"
            )


class StageEvaluator:
    """Estimates the means from the runs so far, and the runs that they need."""

    def __init__(self, study: ControlledStudy, tolerances: Sequence[Tolerance], confidence: float) -> None:
        self._samples = study.samples
        self._tolerances = tolerances
        self._confidence = confidence
        self._is_exact = find_exact_scenarios(study.runs)
        self._value_ranges = [get_value_range(study.runs, metric) for metric in study.metrics]
        self._is_boolean = [is_boolean_metric(study.runs[metric]) for metric in study.metrics]

    def evaluate_scenario(self, index: int, baseline_index: int | None) -> list[MetricResult]:
        run_count = self._samples[index].run_count
        # The metric may depend heavily on a rare value of a stream, so the study waits for one.
        min_next_count = 2 * run_count if self._samples[index].lacks_rare_value else run_count
        results = []
        for metric_index, tolerance in enumerate(self._tolerances):
            sample = reference = self._get_metric_sample(index, metric_index, run_count)
            if baseline_index is not None:
                reference = self._get_metric_sample(baseline_index, metric_index, run_count)
                sample = _subtract_samples(sample, reference)
            target = tolerance.get_half_width(float(linearize_missing_values(reference.values).mean()))
            estimate = choose_estimate(sample, self._confidence, target)
            if baseline_index is None:
                target = tolerance.get_half_width(np.nan_to_num(estimate.mean))
            next_run_count = max(find_next_run_count(estimate, run_count, target), min_next_count)
            value_count = int(np.count_nonzero(~np.isnan(sample.values)))
            results.append(MetricResult(estimate, value_count, run_count, next_run_count, target))
        return results

    def _get_metric_sample(self, index: int, metric_index: int, run_count: int) -> MetricSample:
        sample = self._samples[index]
        return MetricSample(
            sample.values[:run_count, metric_index],
            sample.corrections[:run_count, metric_index],
            self._value_ranges[metric_index],
            self._is_boolean[metric_index],
            bool(self._is_exact[index]),
            sample.has_light_tails,
        )


def _subtract_samples(sample: MetricSample, baseline: MetricSample) -> MetricSample:
    minimum, maximum = sample.value_range
    return MetricSample(
        sample.values - baseline.values,
        sample.corrections - baseline.corrections,
        (minimum - maximum, maximum - minimum),
        is_boolean=False,
        is_exact=sample.is_exact and baseline.is_exact,
        has_light_tails=sample.has_light_tails and baseline.has_light_tails,
    )
