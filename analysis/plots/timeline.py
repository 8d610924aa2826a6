"""The Gantt chart of a monitored resource."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...sim import look
from ...sim.arrays import FloatArray
from ...sim.history import NO_SERVER, Attempts, ResourceHistory
from ...sim.requests import PREEMPTED
from ...sim.run import Run
from .history_axes import append_unit, format_time_axis, get_time_unit, select_single_resource, validate_run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection

MAX_BAR_COUNT = 5000
OUTLINED_BAR_COUNT_LIMIT = 600
"""From this many bars on, white outlines would hide the colours."""
MAX_UNUSED_ROW_COUNT = 20
BAR_HALF_HEIGHT = 0.4


def plot_timeline(
    run: Run | None = None, resource: str | None = None, *, ax: Axes | None = None, day: Run | None = None
) -> Axes:
    """Plot a Gantt chart of a resource: a row per server, and a bar per service, coloured by its wait.

    It also shows the warm-up period, breakdowns, time off shift, and where a service was pre-empted.

    Parameters
    ----------
    run
        A run with monitored resources, or a run of a `Bank`. Only the first 5,000 services are drawn.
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
    >>> ax = tw.plot_timeline(Bank(gap=5, close=60).run())
    >>> len(ax.collections[0].get_paths())
    13
    """
    run = validate_run(run, day)
    history = run.get_history()
    name = select_single_resource(run, history, resource)
    resource_history = history.resources[name]
    attempts = resource_history.attempts
    indices = np.flatnonzero(attempts.server != NO_SERVER)
    indices = indices[np.argsort(attempts.start_time[indices], kind="stable")]
    services = attempts.select_rows(indices[:MAX_BAR_COUNT])
    services = services._replace(end_time=np.fmin(services.end_time, history.end_time))
    title, end_time = "Services", history.end_time
    if len(indices) > MAX_BAR_COUNT:
        title = f"The first {MAX_BAR_COUNT:,} of {len(indices):,} services"
        end_time = services.end_time.max()

    ax = look.get_or_create_axes(ax)
    row_count = _count_rows(resource_history, services)
    bars = _draw_services(ax, services)
    _draw_unavailability(ax, resource_history, row_count, end_time)
    wait_label = append_unit(f"the {history.labels.request}'s wait", get_time_unit(run))
    ax.figure.colorbar(bars, ax=ax, label=look.escape_mathtext(wait_label))
    x_label = format_time_axis(ax, run, history, end_time)
    ax.update_datalim([(history.start_time, 0), (end_time, 0)])
    ax.autoscale_view()
    ax.set_ylim(row_count - 0.4, -0.6)
    ax.locator_params(axis="y", integer=True, min_n_ticks=1)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=4, fontsize="small")
    return look.chart(ax, x_label, history.labels.server, history.format_title(title, name))


def _count_rows(history: ResourceHistory, services: Attempts) -> int:
    """Count the servers to show: those that were used, and the others unless they are many."""
    used_count = services.server.max(initial=0) + 1
    capacity = history.capacities.max(initial=0)
    return int(max(used_count, capacity) if capacity <= used_count + MAX_UNUSED_ROW_COUNT else used_count)


def _draw_services(ax: Axes, services: Attempts) -> PolyCollection:
    rows, waits = services.server.astype(float), services.start_time - services.request_time
    outline_width = 0.5 if len(rows) < OUTLINED_BAR_COUNT_LIMIT else 0
    style = {"array": waits, "cmap": look.COLOUR_MAP, "ec": "white", "lw": outline_width}
    top, bottom = rows - BAR_HALF_HEIGHT, rows + BAR_HALF_HEIGHT
    bars = _add_rectangles(ax, services.start_time, services.end_time, top, bottom, **style)
    bars.set_clim(0, waits.max(initial=0) or 1)
    is_preempted = services.outcome == PREEMPTED
    if is_preempted.any():
        style = {
            "marker": "v",
            "color": look.PURPLE,
            "ec": "white",
            "lw": 0.5,
            "zorder": 3,
            "label": "pre-empted",
        }
        ax.scatter(services.end_time[is_preempted], top[is_preempted], 60, **style)  # type: ignore[arg-type]
    return bars


def _draw_unavailability(ax: Axes, history: ResourceHistory, row_count: int, end_time: float) -> None:
    period_starts = history.capacity_times
    period_ends = np.minimum(np.append(period_starts[1:], end_time), end_time)
    is_reduced = (history.capacities < row_count) & (period_starts < period_ends)
    if is_reduced.any():
        left, right = period_starts[is_reduced], period_ends[is_reduced]
        top, bottom = history.capacities[is_reduced] - 0.5, row_count - 0.5
        _add_rectangles(ax, left, right, top, bottom, fc=look.LIGHT_GREY, lw=0, zorder=0.6, label="off shift")

    rows, left, right = history.downtimes[history.downtimes[:, 1] < end_time].T
    if len(rows):
        top, bottom = rows - BAR_HALF_HEIGHT, rows + BAR_HALF_HEIGHT
        _add_rectangles(ax, left, np.minimum(right, end_time), top, bottom, fc=look.RED, lw=0, label="failed")


def _add_rectangles(
    ax: Axes, left: FloatArray, right: FloatArray, top: FloatArray, bottom: ArrayLike, **style: Any
) -> PolyCollection:
    from matplotlib.collections import PolyCollection

    bottom = np.broadcast_to(bottom, top.shape)
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    rectangles = PolyCollection(list(corners.transpose(2, 0, 1)), **style)
    ax.add_collection(rectangles)
    return rectangles
