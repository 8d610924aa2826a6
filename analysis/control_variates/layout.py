"""The choice of a scenario's states and streams, from its first run.

Every layout gives valid control variates, so these rules affect only the variance.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from ...sim.distributions import Distribution
from ...sim.history import RunHistory
from ...sim.monitors import Level
from ...sim.streams import Draws
from ..intervals import compute_skewness
from .states import DrawTimes, ResourceStates, compute_level_state

MAX_STATE_COUNT = 12
MAX_WEIGHTED_STREAM_COUNT = 24
SKEWNESS_SAMPLE_SIZE = 10_000
MAX_LIGHT_TAIL_SKEWNESS = 4.5
MAX_WORKLOAD_ERROR = 0.75
"""The relative distance from a resource's count of requests beyond which a workload is implausible."""


class ResourceLayout(NamedTuple):
    name: str
    service_streams: frozenset[str] = frozenset()
    """The streams that supply the service times. Without any, the state is the count of requests."""
    mean_service_time: float = 1


class ControlLayout(NamedTuple):
    horizon: float
    """The time of the last arrival or, without monitored arrivals, the end of the run."""
    observation_start: float
    resources: tuple[ResourceLayout, ...]
    level_names: tuple[str, ...]
    weighted_streams: frozenset[str]
    """The streams that are weighted by time and state, and not only by index."""
    has_light_tails: bool
    """If not, control variates that grow faster than the samples would be extrapolated to a rare huge one."""


def choose_layout(history: RunHistory, levels: dict[str, Level], all_draws: list[Draws]) -> ControlLayout:
    """Choose the streams with most samples, and the resources and then the levels that vary most."""
    draws_by_stream: dict[str, list[Draws]] = {}
    for draws in all_draws:
        draws_by_stream.setdefault(draws.stream_name, []).append(draws)
    sample_counts = {
        name: sum(len(item.samples) for item in items) for name, items in draws_by_stream.items()
    }
    stream_names = sorted(sample_counts, key=lambda name: -sample_counts[name])[:MAX_WEIGHTED_STREAM_COUNT]
    durations_by_stream = {
        name: draws_by_stream[name] for name in stream_names if _can_be_durations(draws_by_stream[name])
    }

    draw_times = DrawTimes(all_draws)
    variations = {
        name: ResourceStates(draw_times, resource.attempts).count.std()
        for name, resource in history.resources.items()
    }
    resources = tuple(
        _choose_service_streams(
            name, ResourceStates(draw_times, history.resources[name].attempts), durations_by_stream
        )
        for name in sorted(variations, key=lambda name: -variations[name])[:MAX_STATE_COUNT]
    )
    level_names = sorted(levels, key=lambda name: -compute_level_state(draw_times, levels[name]).std())
    last_arrival = max((item.arrival_time.max(initial=0) for item in history.arrivals.values()), default=0)
    return ControlLayout(
        horizon=float(last_arrival or history.end_time or 1),
        observation_start=history.observation_start,
        resources=resources,
        level_names=tuple(level_names[: MAX_STATE_COUNT - len(resources)]),
        weighted_streams=frozenset(stream_names),
        has_light_tails=all(_has_light_tail(draws_by_stream[name][0].distribution) for name in stream_names),
    )


def _has_light_tail(distribution: Distribution) -> bool:
    if not distribution.is_numeric:
        return True
    samples = distribution.sample(np.random.default_rng(0), SKEWNESS_SAMPLE_SIZE)
    return bool(abs(compute_skewness(samples)) < MAX_LIGHT_TAIL_SKEWNESS)


def _can_be_durations(stream_draws: list[Draws]) -> bool:
    is_numeric = all(draws.distribution.is_numeric for draws in stream_draws)
    return is_numeric and 0 < sum(draws.samples.sum() for draws in stream_draws) < inf


def _choose_service_streams(
    name: str, states: ResourceStates, draws_by_stream: dict[str, list[Draws]]
) -> ResourceLayout:
    """Add streams, one at a time, while that brings the workload closer to the count of requests."""

    def evaluate_streams(stream_names: frozenset[str]) -> tuple[float, ResourceLayout]:
        service_draws = [draws for stream in sorted(stream_names) for draws in draws_by_stream[stream]]
        mean_service_time = float(np.concatenate([draws.samples for draws in service_draws]).mean())
        workload = states.compute_workload(service_draws, mean_service_time)
        error = float(np.abs(workload - states.count).sum())
        return error, ResourceLayout(name, stream_names, mean_service_time)

    best_error, best_layout = inf, ResourceLayout(name)
    while unused_names := [stream for stream in draws_by_stream if stream not in best_layout.service_streams]:
        candidates = [evaluate_streams(best_layout.service_streams | {stream}) for stream in unused_names]
        error, layout = min(candidates, key=lambda candidate: candidate[0])
        if not error < best_error:
            break
        best_error, best_layout = error, layout
    return best_layout if best_error < MAX_WORKLOAD_ERROR * states.count.sum() else ResourceLayout(name)
