"""The failure and repair times of a resource's servers."""

import random
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from .distributions import Distribution
from .durations import parse_duration
from .errors import InputError
from .streams import RandomStreams
from .validation import validate_integer

type Sampler = Callable[[str, Distribution], Iterator[Any]]
"""Returns the samples of a distribution from a named random stream."""

active_streams: ContextVar[RandomStreams | None] = ContextVar("active_streams", default=None)
"""The random streams of the run whose code is executing."""


@dataclass(frozen=True)
class Breakdowns:
    time_to_failure: Distribution
    repair_time: Distribution
    get_samples: Sampler

    def generate_downtimes(self, server: int, start_time: float) -> Iterator[tuple[float, float]]:
        """Yield the failure time and the repair time of each breakdown of `server`."""
        uptimes = self.get_samples(f"time to failure {server}", self.time_to_failure)
        repair_times = self.get_samples(f"repair time {server}", self.repair_time)
        time = start_time
        while True:
            failure_time = time + next(uptimes)
            time = failure_time + next(repair_times)
            yield failure_time, time


def parse_breakdowns(
    time_to_failure: object, repair_time: object, create_sampler: Callable[[], Sampler]
) -> Breakdowns | None:
    """Validate the breakdown options of a resource. Return None if it has none."""
    if time_to_failure is None and repair_time is None:
        return None
    if time_to_failure is None or repair_time is None:
        raise InputError(
            "time_to_failure and repair_time must be given together, "
            f"got time_to_failure={time_to_failure!r} and repair_time={repair_time!r}"
        )
    uptime = parse_duration("time_to_failure", time_to_failure, must_be_positive=True)
    return Breakdowns(uptime, parse_duration("repair_time", repair_time), create_sampler())


def create_default_sampler(seed: int | None) -> Sampler:
    """Create the sampler of an unmonitored resource: from `seed`, the active run, or the `random` module."""
    if seed is None:
        streams = active_streams.get()
        seed = int(streams.get_generator("breakdowns").integers(2**63)) if streams else random.getrandbits(63)
    return RandomStreams(validate_integer("seed", seed), rep=0).get_sample_iterator
