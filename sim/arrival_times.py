"""The options of an arrival process, and the sampling of its arrival times."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, islice, repeat
from math import inf

from .distributions import Distribution, Exponential
from .durations import parse_duration
from .errors import InputError
from .formatting import truncate_repr
from .schedule import Schedule
from .streams import RandomStreams
from .time_rounding import round_time
from .validation import validate_finite_number, validate_integer, validate_positive_number

STANDARD_EXPONENTIAL = Exponential(1)


def generate_poisson_times(
    rate: Schedule, unit_gaps: Iterator[float], per: float, factor: float = 1, start_time: float = 0
) -> Iterator[float]:
    """Yield the times of a Poisson process with `factor * rate` arrivals in `per` units of time.

    A unit-rate process, with the standard exponential `unit_gaps`, is mapped through the inverse of the
    integrated rate. That is exact for any schedule, including periods with a rate of 0.
    """
    if factor == 0 or not any(rate.values):
        return
    offset = float(rate.integrate(start_time)) if start_time else 0.0
    per, factor = float(per), float(factor)  # arithmetic on mixed types is slower
    periods = rate.iterate_periods()
    period_start, value, start_integral, end_integral = next(periods)
    for unit_time in accumulate(unit_gaps):
        integral = offset + unit_time * per / factor
        while integral > end_integral or value == 0.0:
            period = next(periods, None)
            if period is None:
                return
            period_start, value, start_integral, end_integral = period
        yield period_start + (integral - start_integral) / value


@dataclass(frozen=True)
class ArrivalPlan:
    """The validated options of `Run.start_arrivals`. Exactly one of `rate` and `interarrival_time` is set."""

    rate: Schedule | None
    interarrival_time: Distribution | None
    per: float
    end: float
    max_count: float
    batch_size: Distribution

    def generate_times(self, streams: RandomStreams, name: str, start_time: float) -> Iterator[float]:
        """Return the arrival time of each entity, also after `end`. A batch repeats its time."""
        gaps = streams.get_sample_iterator(f"{name} arrivals", self.interarrival_time or STANDARD_EXPONENTIAL)
        if self.rate is not None:
            times = generate_poisson_times(self.rate, gaps, self.per, start_time=start_time)
        else:
            times = map(round_time, accumulate(gaps, initial=float(start_time)))
            next(times)
        if self.batch_size.support != (1, 1):
            batch_sizes = streams.get_sample_iterator(f"{name} batch size", self.batch_size)
            times = chain.from_iterable(
                map(repeat, times, map(_validate_batch_size, batch_sizes), strict=False)
            )
        return times if self.max_count == inf else islice(times, int(self.max_count))

    def estimate_count(self, stop_time: float) -> float:
        """Estimate the number of entities up to `stop_time`, which may be infinite."""
        end = min(self.end, stop_time)
        if self.rate is None:
            assert self.interarrival_time is not None
            mean_gap = self.interarrival_time.moments[0]
            batch_count = end / mean_gap if end < inf and mean_gap > 0 else inf
        elif end < inf:
            batch_count = float(self.rate.integrate(end)) / self.per
        elif any(self.rate.final_values):
            batch_count = inf
        else:
            batch_count = float(self.rate.integrate(self.rate.duration)) / self.per
        return min(self.max_count, batch_count * self.batch_size.moments[0])


def parse_arrival_plan(
    rate: object, interarrival_time: object, per: object, end: object, max_count: object, batch_size: object
) -> ArrivalPlan:
    """Validate the options of `Run.start_arrivals`."""
    if (rate is None) == (interarrival_time is None):
        raise InputError(
            "exactly one of rate and interarrival_time must be given, "
            f"got rate={truncate_repr(rate)} and interarrival_time={truncate_repr(interarrival_time)}"
        )
    if rate is None and per != 1:
        raise InputError(f"per must be 1 with interarrival_time, because it is the unit of rate, got {per}")
    if end is not None and end != inf and validate_finite_number("end", end) < 0:
        raise InputError(f"end must be at least 0, got {end}")
    return ArrivalPlan(
        rate=None if rate is None else _parse_rate(rate),
        interarrival_time=None
        if interarrival_time is None
        else parse_duration("interarrival_time", interarrival_time, must_be_positive=max_count is None),
        per=validate_positive_number("per", per),
        end=inf if end is None or end == inf else validate_finite_number("end", end),
        max_count=inf if max_count is None else validate_integer("max_count", max_count),
        batch_size=parse_duration("batch_size", batch_size, must_be_positive=True),
    )


def _validate_batch_size(batch_size: float) -> int:
    if batch_size != int(batch_size):
        raise InputError(f"batch_size must be an integer or a distribution of integers, got {batch_size}")
    return int(batch_size)


def _parse_rate(rate: object) -> Schedule:
    schedule = (
        rate if isinstance(rate, Schedule) else Schedule.from_constant(validate_finite_number("rate", rate))
    )
    if min(schedule.values) < 0:
        raise InputError(f"rate must be at least 0, got {truncate_repr(rate)}")
    return schedule
