"""Lengthening of a fixed number of runs until their long-run mean has a target precision."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from ...sim.study.progress import ProgressBar
from ..tolerance import MAX_GROWTH_FACTOR, Tolerance, predict_sample_size
from .batch_means import MIN_EFFECTIVE_SAMPLE_SIZE, compute_diagnostics, estimate_long_run_mean, stack_series
from .result import SteadyStateResult
from .run_length import PILOT_EVENT_COUNT, RunLength, find_length_parameters
from .sampling import RunExtract, SeriesSampler

RUN_COUNT = 8
"""Fixed, so that the result does not depend on the number of workers."""
BINS_PER_RUN = 2000
MIN_GROWTH_FACTOR = 1.5
"""Each stage starts its runs again. This factor bounds all stages by 3 times the work of the last."""
EVENTS_PER_ROW = 25
"""So many events count as one row, which limits a model that rarely records one."""

DIVERGENCE_EXPONENT = 0.75
"""The spread of the values grows with this power of the run length: 1 in overload, 0.5 for a random walk."""
DIVERGENCE_ROW_FRACTION = 0.01
"""Below this fraction of `max_rows`, growth is taken for a warm-up."""


class Stage(NamedTuple):
    """The outcome of the runs of one length."""

    scale: float
    result: SteadyStateResult
    observation_count: int
    row_count: float
    """The size of the largest run."""
    spread: float
    """The standard deviation over time of the mean of the runs."""
    effective_sample_size: float


def estimate_to_precision(
    length: RunLength,
    sampler: SeriesSampler,
    tolerance: Tolerance,
    confidence: float,
    max_rows: int,
    progress: bool,
) -> SteadyStateResult:
    """Repeat the runs at increasing lengths, until the interval meets `tolerance` or cannot meet it."""
    stages: list[Stage] = []
    scale = 1.0
    with ProgressBar(enabled=progress) as progress_bar:
        while True:
            progress_bar.total = RUN_COUNT * (len(stages) + 1)
            model, until = length.build_model(scale), length.get_until(scale)
            progress_bar.description = f"{scale:,.0f} times the initial length"
            extracts = sampler.sample_runs(model, until, RUN_COUNT, progress_bar, BINS_PER_RUN)
            stage = _summarize_stage(scale, extracts, length, confidence)
            stages.append(stage)
            result = stage.result
            half_width = max(result.high - result.mean, result.mean - result.low) if result.steady else inf
            target = tolerance.get_half_width(result.mean) if result.steady else 0
            if half_width <= target:
                return result
            if reason := _describe_divergence(stages, max_rows):
                return replace(result, reason=reason)
            if reason := _describe_end(stages, length, sampler) or _describe_limit(stage, max_rows):
                detail = "" if result.steady else f". In the last runs, {result.reason}"
                return replace(result, reached=False, reason=reason + detail)
            growth = predict_sample_size(result.n, half_width, target) / result.n if result.steady else inf
            scale *= min(max(growth, MIN_GROWTH_FACTOR), MAX_GROWTH_FACTOR, max_rows / stage.row_count)


def _summarize_stage(scale: float, extracts: list[RunExtract], length: RunLength, confidence: float) -> Stage:
    runs = [extract.series for extract in extracts]
    values = stack_series(runs)
    event_count = scale * PILOT_EVENT_COUNT if length.parameter is None else scale
    return Stage(
        scale=scale,
        result=estimate_long_run_mean(runs, confidence),
        observation_count=sum(series.observation_count + series.censored_count for series in runs),
        row_count=max(event_count / EVENTS_PER_ROW, *(extract.row_count for extract in extracts)),
        spread=float(values.mean(axis=0).std()) if values.size else 0,
        effective_sample_size=compute_diagnostics(values.ravel())[0] if values.size else inf,
    )


def _describe_divergence(stages: list[Stage], max_rows: int) -> str:
    """Describe values whose spread has grown almost in proportion to the run length, twice in succession."""
    last = stages[-1]
    if len(stages) < 3 or last.result.steady or last.row_count < DIVERGENCE_ROW_FRACTION * max_rows:
        return ""
    for shorter, longer in pairwise(stages[-3:]):
        if not 0 < shorter.spread * (longer.scale / shorter.scale) ** DIVERGENCE_EXPONENT < longer.spread:
            return ""
    return (
        f"the model is unstable: the values grow in proportion to the run length, up to time "
        f"{last.result.run_length:,.7g}. Check for a load above 1. If the warm-up is longer than that, "
        f"increase max_rows={max_rows}"
    )


def _describe_end(stages: list[Stage], length: RunLength, sampler: SeriesSampler) -> str:
    """Describe why a greater scale would add no observation."""
    last = stages[-1]
    end_time = last.result.run_length
    if length.max_until is not None and np.isclose(end_time, length.max_until):
        return f"the runs reached until={length.max_until:g}"
    if len(stages) == 1 or last.observation_count != stages[-2].observation_count:
        return ""
    # Equal counts can be chance while there are hardly any observations.
    if last.observation_count < RUN_COUNT and end_time != stages[-2].result.run_length:
        return ""
    if length.parameter is not None:
        return f"increasing length_parameter={length.parameter!r} adds no observation"
    names = find_length_parameters(length.model, sampler.column, sampler.seed, end_time)
    if names:
        advice = f"Pass length_parameter={' or '.join(map(repr, names))} to increase that parameter"
    else:
        advice = (
            "Remove the end of its arrivals and of its observation window, or make that end a parameter "
            "and pass its name as length_parameter"
        )
    return f"{type(length.model).__name__} has a fixed end, so a later until adds no observation. {advice}"


def _describe_limit(stage: Stage, max_rows: int) -> str:
    """Describe why runs of `max_rows` rows would not suffice."""
    max_growth = max_rows / stage.row_count
    if max_growth < MIN_GROWTH_FACTOR or stage.effective_sample_size * max_growth < MIN_EFFECTIVE_SAMPLE_SIZE:
        return f"the runs would have to exceed max_rows={max_rows}"
    return ""
