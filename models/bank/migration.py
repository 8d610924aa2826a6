"""Conversion of the parameters in a bank's scenario file from format 1 to the current format."""

from contextlib import suppress
from typing import Any

from ...sim.errors import InputError
from ...sim.schedule import Schedule
from .closed_periods import find_opening_indices
from .log import Log
from .model import DEFAULT_CLOSE_MINUTE, DEFAULT_MIN_CLOSED_MINUTES


def migrate_format_1(parameters: dict[str, Any]) -> dict[str, Any]:
    """Make explicit the defaults of format 1 that have changed. `Bank` reports any invalid value later."""
    migrated = dict(parameters)
    with suppress(InputError):
        rate = Schedule.of(parameters.get("rate"))
        if rate.every is not None and not rate.cyclic and rate.duration < DEFAULT_CLOSE_MINUTE:
            migrated.setdefault("close", DEFAULT_CLOSE_MINUTE)
    with suppress(InputError):
        # In format 1 every row is served, and the time between days is open time.
        migrated["log"] = log = Log.of(parameters.get("log"), outcome=False)
        if len(find_opening_indices(log.arrival, DEFAULT_MIN_CLOSED_MINUTES)) > 1:
            migrated.setdefault("min_closed_time", None)
    return migrated
