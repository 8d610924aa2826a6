"""The queue length and the waits at the monitored resources of one run."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...sim import look
from ...sim.arrays import FloatArray, IntArray
from ...sim.requests import WAITING
from ...sim.run import Run
from .history_axes import (
    append_unit,
    format_time_axis,
    get_time_unit,
    select_resources,
    select_single_resource,
    validate_run,
)
from .labels import format_labels
from .legends import add_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HISTOGRAM_BIN_COUNT = 30
MAX_POINT_COUNT = 20_000


def plot_queue(
    run: Run | None = None,
    resource: str | None = None,
    *,
    ax: Axes | None = None,
    label: str | None = None,
    day: Run | None = None,
) -> Axes:
    """Plot the number of waiting requests against time. The warm-up period is shaded.

    Parameters
    ----------
    run
        A run with monitored resources, or a run of a `Bank`.
    resource
        The name of a resource. By default, each resource gets a line.
    ax
        The axes to draw on. By default, a new figure is created.
    label
        The legend entry, to distinguish several runs on the same axes.
    day
        An alias of `run`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `run` has no monitored resource, or none named `resource`.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> ax = tw.plot_queue(Bank(windows=4).run(), label="4 windows")
    >>> ax = tw.plot_queue(Bank(windows=6).run(), label="6 windows", ax=ax)
    >>> [line.get_label() for line in ax.lines]
    ['4 windows', '6 windows']
    """
    run = validate_run(run, day)
    history = run.get_history()
    names = select_resources(run, history, resource)
    ax = look.get_or_create_axes(ax)
    run_label = look.escape_mathtext(label) if label else ""
    name_labels = format_labels(names) if len(names) > 1 else [""]
    line_labels = [", ".join(filter(None, [run_label, name_label])) for name_label in name_labels]
    for name, line_label in zip(names, line_labels):
        times, queue_lengths = _downsample_series(*history.compute_queue_length_series(name))
        style_index, colour_index = divmod(len(ax.lines), len(look.SERIES_COLOURS))
        ax.step(
            times,
            queue_lengths,
            where="post",
            color=look.SERIES_COLOURS[colour_index],
            linestyle=look.LINE_STYLES[style_index % len(look.LINE_STYLES)],
            linewidth=1.2,
            label=line_label or None,
        )
    ax.update_datalim([(history.start_time, 0), (history.start_time, 1)])
    ax.locator_params(axis="y", integer=True, min_n_ticks=1)
    x_label = format_time_axis(ax, run, history, history.end_time)
    add_legend(ax, line_labels)
    title = history.format_title("Length of the queue", names[0]) if len(names) == 1 else "Queue lengths"
    return look.chart(ax, x_label, append_unit("waiting", history.labels.queue_unit), title)


def plot_waits(
    run: Run | None = None, resource: str | None = None, *, ax: Axes | None = None, day: Run | None = None
) -> Axes:
    """Plot a histogram of the waits at a resource, with a line at their mean.

    Like the metric `wait`, it covers the requests made in the observation window. One that is still waiting
    at the end counts with its time so far, in another colour.

    Parameters
    ----------
    run
        A run with monitored resources, or a run of a `Bank`, whose customers who balked are excluded.
    resource
        The name of a resource. It is required if the run has several.
    ax
        The axes to draw on. By default, a new figure is created.
    day
        An alias of `run`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.

    Raises
    ------
    InputError
        If `resource` does not identify one monitored resource of `run`.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> ax = tw.plot_waits(Bank(windows=1, gap=2, service=3, close=6).run())
    >>> ax.lines[0].get_label()
    'mean 1.5 min'
    """
    run = validate_run(run, day)
    history = run.get_history()
    name = select_single_resource(run, history, resource)
    requests, waits = history.resources[name].attempts.merge_resumptions(history.end_time)
    is_observed = requests.request_time >= history.observation_start
    waits, is_censored = waits[is_observed], requests.outcome[is_observed] == WAITING
    bin_edges = _compute_bin_edges(waits)
    unit = get_time_unit(run)

    ax = look.get_or_create_axes(ax)
    counts, _, _ = ax.hist(waits[~is_censored], bin_edges, color=look.BLUE, edgecolor="white")
    if is_censored.any():
        label = "still waiting at the end"
        ax.hist(waits[is_censored], bin_edges, bottom=counts, color=look.ORANGE, ec="white", label=label)
        ax.use_sticky_edges = False  # The base of a stacked bar would otherwise limit the y axis.
        ax.set_ylim(bottom=0)
    if len(waits):
        mean_text = f"{waits.mean():.3g}" if waits.mean() < 999 else f"{waits.mean():,.0f}"
        label = look.escape_mathtext(f"mean {mean_text} {unit}".rstrip())
        ax.axvline(waits.mean(), color=look.TEXT_COLOUR, linestyle="--", label=label)
        ax.legend(frameon=False)
    else:
        ax.set_ylim(0, 1)
    ax.locator_params(axis="y", integer=True)
    title = history.format_title("Waits", name)
    return look.chart(ax, append_unit("wait", unit), f"{history.labels.request}s", title)


def _compute_bin_edges(waits: FloatArray) -> list[float]:
    max_wait = waits.max(initial=0) or 1
    bin_width = max_wait / HISTOGRAM_BIN_COUNT
    if np.all(waits == waits.round()):  # Each bin must contain equally many integers.
        bin_width = np.ceil(bin_width)
    bin_edges: list[float] = np.arange(0, max_wait + 1.5 * bin_width, bin_width).tolist()
    return bin_edges


def _downsample_series(times: FloatArray, values: IntArray) -> tuple[FloatArray, IntArray]:
    """Reduce a long step function to the minimum, maximum and last value of intervals below a pixel wide."""
    if len(times) <= MAX_POINT_COUNT:
        return times, values
    first_indices = np.unique(times.searchsorted(np.linspace(times[0], times[-1], MAX_POINT_COUNT // 4)))
    last_indices = np.append(first_indices[1:], len(times)) - 1
    extrema = [reducer.reduceat(values, first_indices) for reducer in (np.minimum, np.maximum)]
    return (
        times[np.column_stack([first_indices, first_indices, last_indices])].ravel(),
        np.column_stack([*extrema, values[last_indices]]).ravel(),
    )
