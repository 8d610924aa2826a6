"""The control variates of one run.

Let z be a sample minus its mean, and w any function of what happened before the model saw that sample. In
every model, the sums of z * w and of (z * z - variance) * w have expectation 0 (Henderson and Glynn, 2002).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...sim.arrays import FloatArray
from ...sim.history import RunHistory
from ...sim.monitors import Level
from ...sim.run import Run
from ...sim.streams import Draws, log_draw_times
from .layout import ControlLayout, choose_layout
from .states import DrawTimes, ResourceStates, compute_level_state

INDEX_CONTROL_COUNT = 3
"""A stream's first control variates are weighted by 1, by the sample's index and by its square."""

type RunControls = dict[str, FloatArray]
"""The control variates of each stream, and last the plain sum of z * z - variance, as a diagnostic.

A stream that the run did not use has no entry, which stands for zeros.
"""


def extract_layout(execute_run: Callable[[], Run]) -> tuple[Run, tuple[ControlLayout, RunControls]]:
    """Execute a scenario's first run, choose the layout from it, and compute its control variates."""
    run, observation = observe_run(execute_run)
    layout = choose_layout(*observation)
    return run, (layout, _compute_controls(layout, observation))


def extract_controls(layout: ControlLayout, execute_run: Callable[[], Run]) -> tuple[Run, RunControls]:
    """Execute a run, and compute its control variates."""
    run, observation = observe_run(execute_run)
    return run, _compute_controls(layout, observation)


class Observation(NamedTuple):
    history: RunHistory
    levels: dict[str, Level]
    all_draws: list[Draws]


def observe_run(execute_run: Callable[[], Run]) -> tuple[Run, Observation]:
    """Execute a run, and collect its history, its levels and its samples with their times."""
    with log_draw_times.set(True):
        run = execute_run()
    _ = run.metrics  # `measure` may draw samples too
    sources = {name: run.get_table_source(name) for name in run.tables}
    levels = {name: source for name, source in sources.items() if isinstance(source, Level)}
    history = run.build_history(renumber_entities=False)
    return run, Observation(history, levels, list(run.streams.iterate_draws()))


def _compute_controls(layout: ControlLayout, observation: Observation) -> RunControls:
    columns_by_stream: dict[str, list[FloatArray]] = {}
    for name, distribution, samples, times in observation.all_draws:
        deviations = distribution.compute_deviations(samples)
        if deviations is not None:
            columns = np.array([*deviations, np.arange(len(samples)), times])
            columns_by_stream.setdefault(name, []).append(columns)
    if not columns_by_stream:
        return {}

    weights = _StateWeights(layout, observation)
    controls = {}
    for name, parts in columns_by_stream.items():
        columns = np.concatenate(parts, axis=1)
        first_deviations, _, indices, times = columns
        weighted = first_deviations * indices
        sums = [np.array([first_deviations.sum(), weighted.sum(), weighted @ indices])]
        if name in layout.weighted_streams:
            first_deviations, second_deviations, _, times = columns[:, times == times]
            sums += weights.compute_sums(name, first_deviations, second_deviations, times)
        controls[name] = np.concatenate([*sums, columns[1].sum(keepdims=True)])
    return controls


class _StateWeights:
    """Products of a function of time and a function of one state.

    A resource's state is its workload, which predicts waits far better than its count of requests does.
    """

    def __init__(self, layout: ControlLayout, observation: Observation) -> None:
        history, levels, all_draws = observation
        self._layout = layout
        self._draw_times = draw_times = DrawTimes(all_draws)
        state_count = len(layout.resources) + len(layout.level_names)
        self._states, self._counts = np.zeros((2, state_count, len(draw_times.times)))
        self._resource_index_by_stream: dict[str, int] = {}
        for index, (name, service_streams, mean_service_time) in enumerate(layout.resources):
            self._resource_index_by_stream |= dict.fromkeys(service_streams, index)
            if name in history.resources:
                resource = ResourceStates(draw_times, history.resources[name].attempts)
                self._states[index] = self._counts[index] = resource.count
                if service_draws := [draws for draws in all_draws if draws.stream_name in service_streams]:
                    self._states[index] = resource.compute_workload(service_draws, mean_service_time)
        for index, name in enumerate(layout.level_names, len(layout.resources)):
            if name in levels:
                self._states[index] = compute_level_state(draw_times, levels[name])

    def compute_sums(
        self, stream_name: str, first_deviations: FloatArray, second_deviations: FloatArray, times: FloatArray
    ) -> list[FloatArray]:
        """Compute the weighted sums of one stream's deviations, which take effect at `times`."""
        remaining_share = np.maximum(1 - times / self._layout.horizon, 0)
        time_weights = [np.ones(len(times)), remaining_share, np.sqrt(remaining_share)]
        if self._layout.observation_start > 0:
            time_weights.append(times >= self._layout.observation_start)
        time_matrix = np.array(time_weights)
        weighted = time_matrix * first_deviations
        sums = [weighted @ remaining_share, weighted[2:].sum(axis=1)]

        indices = self._draw_times.times.searchsorted(times)
        states = self._states.take(indices, axis=1)
        roots = np.sqrt(np.abs(states))
        rows = slice(None)
        if stream_name in self._resource_index_by_stream:
            # A service time matters mostly through its own resource, and weak control variates add noise.
            own_index = self._resource_index_by_stream[stream_name]
            rows = slice(own_index, own_index + 1)
            sums += [np.delete(powers @ weighted[2], own_index) for powers in (states, roots)]
        powers = [roots[rows], states[rows]]
        if self._layout.has_light_tails:
            powers.append(roots[rows] * states[rows])
            sums.append(time_matrix @ second_deviations)
        sums.append(self._counts[rows].take(indices, axis=1) @ first_deviations)
        return [*sums, (np.concatenate(powers) @ weighted.T).ravel()]
