"""One animation frame: the windows and queues at a given time."""

from __future__ import annotations

from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from ...sim import look
from ...sim.arrays import BoolArray, FloatArray, IntArray
from ...sim.history import RunHistory
from ...sim.schedule import Schedule
from .records import CustomerRecords

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DRAWN_QUEUE_LENGTH = 24
"""A longer queue is truncated, and labelled with the number of omitted customers."""
MAX_WINDOW_LABEL_COUNT = 8


def draw_bank(ax: Axes, records: CustomerRecords, history: RunHistory, time: float) -> None:
    """Draw one row per window with its customer and queue, above a chart of the queue length up to `time`."""
    columns = records.get_columns()
    arrival, window, start, end = columns
    has_started = start <= time
    has_left = end <= time
    is_present = (arrival <= time) & ~has_left & columns.has_entered
    is_waiting = is_present & ~has_started
    busy_windows = window[is_present & has_started]

    schedule = Schedule.from_constant(records.bank.windows)
    window_count = int(max(schedule.values))
    window_indices = np.arange(window_count)
    marker_size = min(110, 12_000 / window_count**2)
    window_colours = np.where(window_indices < schedule.at(time), look.TEXT_COLOUR, look.LIGHT_GREY)
    ax.scatter(np.zeros(window_count), window_indices, 2.2 * marker_size, window_colours, marker="s")
    ax.scatter(np.ones(len(busy_windows)), busy_windows, marker_size, look.BLUE)

    if records.bank.line == "shared":
        _draw_queues(ax, np.array([window_indices.mean()]), np.array([is_waiting.sum()]), marker_size)
    else:
        queue_lengths = _count_waiting_per_queue(records, is_waiting, time, window_count)
        _draw_queues(ax, window_indices, queue_lengths, marker_size)

    _format_axes(ax, window_count)
    summary = f"{len(busy_windows)} being served, {is_waiting.sum()} waiting, {has_left.sum()} gone"
    look.heading(ax, f"Minute {time:.0f}: {summary}")
    _draw_queue_length_chart(ax, history, time)


def _count_waiting_per_queue(
    records: CustomerRecords, is_waiting: BoolArray, time: float, window_count: int
) -> IntArray:
    queue_indices = np.array(records.initial_queue_index[: records.arrival_count])
    for switch_time, customer_index, queue_index in records.queue_switches:
        if switch_time <= time:
            queue_indices[customer_index] = queue_index
    return np.bincount(queue_indices[is_waiting], minlength=window_count)


def _draw_queues(
    ax: Axes, y_positions: FloatArray | IntArray, queue_lengths: IntArray, marker_size: float
) -> None:
    queue_indices, queue_positions = np.nonzero(np.arange(MAX_DRAWN_QUEUE_LENGTH) < queue_lengths[:, None])
    ax.scatter(2.5 + queue_positions, y_positions[queue_indices], marker_size, look.ORANGE)
    for y_position, omitted_count in zip(y_positions, queue_lengths - MAX_DRAWN_QUEUE_LENGTH):
        if omitted_count > 0:
            ax.text(2.2 + MAX_DRAWN_QUEUE_LENGTH, y_position, f"+{omitted_count}", va="center")


def _format_axes(ax: Axes, window_count: int) -> None:
    # The y range extends below the last window, to leave space for the inset chart.
    ax.set(xlim=(-1, MAX_DRAWN_QUEUE_LENGTH + 4), ylim=(1.9 * window_count - 0.6, -0.6), xticks=[])
    labelled_indices = range(0, window_count, ceil(window_count / MAX_WINDOW_LABEL_COUNT))
    ax.set_yticks(labelled_indices, [f"window {index}" for index in labelled_indices])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _draw_queue_length_chart(ax: Axes, history: RunHistory, time: float) -> None:
    times, queue_lengths = history.compute_queue_length_series("window")
    inset = look.chart(ax.inset_axes((0, 0, 1, 0.38)), "time (min)", "waiting")
    inset.fill_between(np.minimum(times, time), queue_lengths, step="post", color=look.ORANGE, linewidth=0)
    inset.set(xlim=(times[0], max(times[-1], times[0] + 1)), ylim=(0, queue_lengths.max() + 1))
    inset.locator_params(axis="y", integer=True, nbins=3)
