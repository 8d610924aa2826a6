"""What the plots of a `RunHistory` share: the choice of a resource, and the time axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...models.readers.time_columns import format_time_of_day
from ...sim import look
from ...sim.errors import InputError
from ...sim.formatting import format_unknown_name, truncate_repr
from ...sim.history import RunHistory
from ...sim.run import Run
from ...sim.units import TIME_UNIT_KEY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_TIME_TICK_COUNT = 10
MINUTES_PER_HOUR = 60
WARM_UP_LABEL = "warm-up"


def validate_run(run: object, day: object = None) -> Run:
    """Return the run that was passed as `run` or as its alias `day`."""
    if run is not None and day is not None:
        raise InputError("run and its alias day are mutually exclusive, got both")
    value = day if run is None else run
    if not isinstance(value, Run):
        raise InputError(f"run must be a Run returned by Model.run(), got {truncate_repr(value)}")
    return value


def select_resources(run: Run, history: RunHistory, resource: object) -> list[str]:
    """Return the name `resource`, which may also be the resource itself, or all names if it is None."""
    names = list(history.resources)
    if not names:
        raise InputError(
            f"run must have a monitored resource, got a run of {type(run.model).__name__} with none. "
            "Create resources with run.add_resource(name, capacity)."
        )
    if resource is None:
        return names
    name = getattr(resource, "name", resource)
    if not isinstance(name, str) or name not in names:
        raise InputError(format_unknown_name("resource", name, names))
    return [name]


def select_single_resource(run: Run, history: RunHistory, resource: object) -> str:
    """Return the name `resource`, which may be None only if the run has one resource."""
    names = select_resources(run, history, resource)
    if len(names) > 1:
        raise InputError(f"resource must be one of {', '.join(map(repr, names))}, got None")
    return names[0]


def get_time_unit(run: Run) -> str:
    """Return the model's unit of time, or an empty string."""
    return run.model.units.get(TIME_UNIT_KEY, "")


def append_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def format_time_axis(ax: Axes, run: Run, history: RunHistory, end_time: float) -> str:
    """Shade the warm-up, show the time of day if the history has one, and return the axis label."""
    is_shaded = any(patch.get_label() == WARM_UP_LABEL for patch in ax.patches)
    if history.observation_start > history.start_time and not is_shaded:
        span = history.start_time, min(history.observation_start, end_time)
        ax.axvspan(*span, color=look.SKY_BLUE, alpha=0.2, linewidth=0, zorder=0, label=WARM_UP_LABEL)

    origin = history.labels.time_of_day_origin
    if origin is None:
        return append_unit("time", get_time_unit(run))
    return set_time_of_day_ticks(ax, origin, end_time)


def set_time_of_day_ticks(ax: Axes, origin: float, end_time: float) -> str:
    """Label an x axis of minutes after `origin` with the time of day, and return the axis label."""
    from matplotlib.ticker import MultipleLocator

    hours_per_tick = end_time // (MAX_TIME_TICK_COUNT * MINUTES_PER_HOUR) + 1
    first_full_hour = -origin % MINUTES_PER_HOUR
    ax.xaxis.set_major_locator(MultipleLocator(MINUTES_PER_HOUR * hours_per_tick, offset=first_full_hour))
    ax.xaxis.set_major_formatter(lambda minutes, _: format_time_of_day(origin + minutes))
    return "time of day (hh:mm)"
