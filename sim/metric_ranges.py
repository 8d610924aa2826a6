"""The least and the greatest value that a metric can take, which bound its confidence intervals."""

from collections.abc import Iterable, Mapping
from math import inf
from numbers import Real

from .errors import InputError
from .formatting import truncate_repr

type MetricRanges = dict[str, list[float | None]]
"""The [minimum, maximum] of each metric. An unknown bound is None, because JSON has no infinity."""

NON_NEGATIVE = (0, inf)
UNIT_INTERVAL = (0, 1)
MONITOR_RANGES = {
    **dict.fromkeys(["wait", "queue_length", "busy_servers", "throughput", "still_waiting"], NON_NEGATIVE),
    **dict.fromkeys(["count", "time_in_system"], NON_NEGATIVE),
    **dict.fromkeys(["utilisation", "abandoned"], UNIT_INTERVAL),
}


def parse_metric_ranges(declared_ranges: object) -> MetricRanges:
    """Validate the `metric_ranges` attribute of a model or a function."""
    if not isinstance(declared_ranges, Mapping):
        raise InputError(
            f"metric_ranges must map metric names to (minimum, maximum), got {truncate_repr(declared_ranges)}"
        )
    return {str(name): _parse_range(name, bounds) for name, bounds in declared_ranges.items()}


def add_monitor_ranges(metric_ranges: MetricRanges, metric_names: Iterable[str]) -> MetricRanges:
    """Return `metric_ranges` with those of metrics such as `nurse.wait`."""
    monitor_ranges = {}
    for name in metric_names:
        monitor_name, _, quantity = name.rpartition(".")
        if monitor_name and quantity in MONITOR_RANGES:
            monitor_ranges[name] = MONITOR_RANGES[quantity]
    return parse_metric_ranges(monitor_ranges) | metric_ranges


def _parse_range(metric: object, bounds: object) -> list[float | None]:
    match bounds:
        case (Real() | None as low, Real() | None as high):
            minimum = -inf if low is None else float(low)
            maximum = inf if high is None else float(high)
            if minimum <= maximum and minimum < inf and maximum > -inf:
                return [None if minimum == -inf else minimum, None if maximum == inf else maximum]
    raise InputError(
        f"metric_ranges[{metric!r}] must be (minimum, maximum) with minimum <= maximum, "
        f"got {truncate_repr(bounds)}"
    )
