"""Sequential estimation of a mean to a requested precision."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from ..sim.study.scenarios import ModelOrFunction
from ..sim.study.study import Study
from ..sim.validation import validate_integer
from .intervals import DEFAULT_CONFIDENCE, validate_confidence
from .precision import DEFAULT_MAX_REPS, run_to_precision
from .tolerance import parse_tolerance

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class EstimateResult:
    """The result of `estimate`: a mean and its confidence interval.

    Attributes
    ----------
    metric
        Name of the estimated metric.
    mean
        Point estimate of the mean.
    low, high
        Bounds of the confidence interval.
    n
        Number of runs that have a value for the metric.
    reached
        Whether the requested precision was reached before `max_reps`.
    missing
        Number of runs without a value for the metric. `n` excludes them.
    gain
        Factor by which the control variates reduced the variance, and so the number of runs. At least 1.
    confidence
        Confidence level of the interval.
    runs
        All runs, in the format of `sweep`.
    reason
        Why `low` and `high` are NaN, such as `"all values equal"`; otherwise empty.

    Examples
    --------
    >>> import tickwise as tw
    >>> result = tw.estimate(lambda seed: seed % 2 == 0, within=0.1)
    >>> result.n, result.missing, result.reached
    (200, 0, True)
    """

    metric: str
    mean: float
    low: float
    high: float
    n: int
    reached: bool
    missing: int
    gain: float
    confidence: float
    runs: pd.DataFrame = field(repr=False, compare=False)
    reason: str = ""

    def __repr__(self) -> str:
        interval = f"{self.confidence * 100:g}% interval {self.low:.6g} to {self.high:.6g}"
        notes = [f"no interval: {self.reason}" if self.reason else interval, f"{self.n:,} runs"]
        if 1.5 <= self.gain < 1e6:
            notes.append(f"worth {self.n * self.gain:,.0f} plain ones")
        if self.missing > 0:
            notes.append(f"{self.missing:,} more had no value")
        if not self.reached:
            notes.append("stopped at max_reps")
        condition = ", in the runs that have a value" if self.missing else ""
        return f"{self.metric}{condition}: {self.mean:.6g} ({', '.join(notes)})"


def estimate(
    model: ModelOrFunction,
    metric: str | None = None,
    *,
    within: float | str,
    seed: int = 0,
    jobs: int = 1,
    max_reps: int = DEFAULT_MAX_REPS,
    confidence: float = DEFAULT_CONFIDENCE,
    until: float | None = None,
    client: Client | None = None,
    progress: bool = True,
) -> EstimateResult:
    """Run replications until the mean of a metric is known to the requested precision.

    Parameters
    ----------
    model
        A model, or a function that takes `seed` and returns metrics.
    metric
        Name of the metric. Defaults to the first numeric or boolean metric.
    within
        Maximum distance from the mean to either bound of the interval. A number is in the metric's unit;
        a string such as `"2%"` is relative to the mean.
    seed
        Seed from which all random streams are derived.
    jobs
        Number of worker processes, or -1 for one per core. The result does not depend on it.
    max_reps
        Maximum number of replications, at least 2.
    confidence
        Two-sided confidence level, in (0, 1).
    until
        Simulation time at which each run stops. By default a run ends when no event is left.
    client
        Dask client that executes the runs.
    progress
        Whether to show a progress bar during long studies.

    Returns
    -------
    EstimateResult
        The mean, its interval and the runs.

    Raises
    ------
    InputError
        If an argument is invalid, or if the metric is infinite in any run or missing in all runs.
    RunError
        If a replication raises an exception.

    Warns
    -----
    UserWarning
        If `max_reps` is reached before the requested precision.

    Notes
    -----
    The first stage has 200 runs. Each later stage is sized from the current width of the interval and from
    the skewness of the metric. A metric without a known range that is equal in all runs gets no interval,
    unless the runs drew no random number. Samples from `Run.draws`, weighted by the state of the monitors,
    serve as control variates (Henderson and Glynn, 2002), which often saves most of the runs.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> result = tw.estimate(Bank(), "time_in_bank", within=0.5)
    >>> round(result.mean), result.high - result.mean <= 0.5
    (87, True)
    """
    tolerance = parse_tolerance(within)
    validate_integer("max_reps", max_reps, minimum=2)
    validate_confidence(confidence)
    study = Study(model, None, seed=seed, until=until, jobs=jobs, client=client)
    [metric], results_by_scenario, runs = run_to_precision(
        study,
        {metric: tolerance},
        baseline_by_scenario={0: None},
        confidence=confidence,
        max_reps=max_reps,
        progress=progress,
    )
    [outcome] = results_by_scenario[0]
    result = EstimateResult(
        metric=metric,
        mean=outcome.estimate.mean,
        low=outcome.estimate.low,
        high=outcome.estimate.high,
        n=outcome.value_count,
        reached=outcome.is_reached,
        missing=outcome.run_count - outcome.value_count,
        gain=outcome.estimate.gain,
        confidence=confidence,
        runs=runs,
        reason=outcome.estimate.reason,
    )
    if not result.reached:
        warnings.warn(f"{result}; {outcome.format_advice(max_reps)}", stacklevel=2)
    return result
