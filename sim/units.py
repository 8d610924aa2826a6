"""The units of the monitors' metrics, which follow from the model's unit of time."""

from collections.abc import Iterable, Mapping

TIME_UNIT_KEY = "time"
UNIT_TEMPLATES = {"wait": "{}", "time_in_system": "{}", "throughput": "per {}"}


def add_monitor_units(units: Mapping[str, str], metric_names: Iterable[str]) -> dict[str, str]:
    """Return `units` with those of metrics such as `nurse.wait`, if it has the unit of time."""
    monitor_units = {}
    for name in metric_names if TIME_UNIT_KEY in units else ():
        monitor_name, _, quantity = name.rpartition(".")
        if monitor_name and quantity in UNIT_TEMPLATES:
            monitor_units[name] = UNIT_TEMPLATES[quantity].format(units[TIME_UNIT_KEY])
    return monitor_units | dict(units)
