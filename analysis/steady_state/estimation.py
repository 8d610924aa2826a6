"""The function `steady_state`."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.model import Model
from ...sim.run import Run
from ...sim.validation import validate_integer, validate_until
from ..intervals import DEFAULT_CONFIDENCE, validate_confidence
from ..tolerance import parse_tolerance
from .batch_means import MIN_OBSERVATION_COUNT, estimate_long_run_mean
from .result import SteadyStateResult
from .run_length import determine_run_length
from .sampling import SeriesSampler
from .sequential import estimate_to_precision
from .series import convert_to_series, extract_series

if TYPE_CHECKING:
    from distributed import Client

DEFAULT_MAX_ROWS = 4_000_000


def steady_state(
    source: Model | Run | ArrayLike,
    column: str | None = None,
    *,
    within: float | str | None = None,
    seed: int = 0,
    until: float | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    length_parameter: str | None = None,
    max_rows: int = DEFAULT_MAX_ROWS,
    jobs: int = 1,
    client: Client | None = None,
    progress: bool = True,
) -> SteadyStateResult:
    """Estimate a long-run mean after discarding the warm-up, from one run or to a target precision.

    Parameters
    ----------
    source
        A model; a finished run; or observations in time order. NaN values are ignored.
    column
        Name of a level, of a column that only one table has, or `table.column`, such as `nurse.wait`.
        Defaults to the name of the first metric.
    within
        Maximum distance from the mean to either bound: a number, or a percentage of the mean such as `"2%"`.
        Eight runs of the model are lengthened until they reach it. Without it, the model is run once.
    seed
        Seed of the runs, if `source` is a model.
    until
        Simulation time at which the run stops. With `within`, the limit on the length of a run.
    confidence
        Two-sided confidence level, in (0, 1).
    length_parameter
        With `within`, the parameter to increase for a longer run, if the model has an end of its own.
        Defaults to `Model.length_parameter`.
    max_rows
        With `within`, the approximate limit on the rows in all tables of one run, and so on its memory.
    jobs
        Number of worker processes, or -1 for all cores. The result does not depend on it.
    client
        A Dask client that executes the runs, instead of `jobs`.
    progress
        Whether to show a progress bar in a terminal or a notebook.

    Returns
    -------
    SteadyStateResult
        The mean and its interval, or the reason why there is none.

    Raises
    ------
    InputError
        If `column` is unknown or ambiguous, the observations are not a one-dimensional series of finite
        numbers, or `within` is given without a model.
    RunError
        If the model raises an exception.

    Warns
    -----
    UserWarning
        If there is an interval, but it is less precise than `within`.

    Notes
    -----
    MSER-5 determines the warm-up. The means of 24 batches give a t interval with Willink's correction for
    skewness, which is widened as the effective sample size approaches its minimum of 70. Below that minimum
    there is no interval. A level is first averaged over equal time bins.

    Examples
    --------
    The mean wait in an M/M/1 queue with utilisation 0.5 equals the mean service time:

    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> bank = Bank(windows=1, rate=30, service=tw.Exponential(1))
    >>> result = tw.steady_state(bank, "wait", within="10%")
    >>> result.reached, result.low < 1 < result.high
    (True, True)
    """
    validate_confidence(confidence)
    until = validate_until(until)
    sampler = SeriesSampler(column, validate_integer("seed", seed), jobs, client)
    if within is not None:
        if not isinstance(source, Model):
            raise InputError(f"source must be a model if within is given, got {truncate_repr(source)}")
        tolerance = parse_tolerance(within)
        max_rows = validate_integer("max_rows", max_rows, minimum=MIN_OBSERVATION_COUNT)
        length = determine_run_length(source, length_parameter, until, sampler.seed)
        result = estimate_to_precision(length, sampler, tolerance, confidence, max_rows, progress)
        if result.steady and not result.reached:
            warnings.warn(f"within={within!r} was not reached: {result.reason}", stacklevel=2)
        return result

    if length_parameter is not None:
        raise InputError(f"length_parameter requires within, got {length_parameter!r} and within=None")
    if isinstance(source, Run):
        series = extract_series(source, column)
    elif not isinstance(source, Model):
        series = convert_to_series(source, "source")
    else:
        series = sampler.sample_one_run(source, until, progress)
    return estimate_long_run_mean([series], confidence)
