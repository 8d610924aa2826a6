"""Sampling of one day's customers.

All customers are sampled before the simulation starts, so scenarios that differ only in how they serve
customers use common random numbers.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice, takewhile
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ...sim.arrays import FloatArray, IntArray
from ...sim.arrival_times import STANDARD_EXPONENTIAL, generate_poisson_times
from ...sim.distributions import Distribution, Duration, Uniform
from ...sim.errors import InputError
from ...sim.parameters import Parameters
from ...sim.run import Run
from ...sim.schedule import Schedule
from ...sim.time_rounding import RELATIVE_TIME_TOLERANCE, round_times
from .closed_periods import find_opening_indices

MAX_CUSTOMER_COUNT = 20_000_000
"""The limit on the expected number of customers in a run."""
MAX_SAMPLED_CUSTOMER_COUNT = 2 * MAX_CUSTOMER_COUNT
MINUTES_PER_HOUR = 60
STANDARD_UNIFORM = Uniform(0, 1)


class CustomerClass(Parameters):
    """Define a class of customers, for the `classes` parameter of `Bank`.

    Parameters
    ----------
    name
        Label in tables and logs. Defaults to the index of the class in `classes`.
    share
        Proportion of arrivals in this class, from 0 to 1.
    service
        Service time in minutes. Defaults to the bank's `service`.
    priority
        Lower values are served first. A service in progress is never pre-empted.

    Raises
    ------
    InputError
        If `share` is missing or outside [0, 1], or `service` can be negative.

    Examples
    --------
    >>> from tickwise.models import Bank, CustomerClass
    >>> business = CustomerClass(name="business", share=0.2, service=8, priority=-1)
    >>> private = CustomerClass(name="private", share=0.8)
    >>> customers = Bank(classes=[business, private]).run(seed=1)["customers"]
    >>> waits = customers.groupby("class")["wait"].mean()
    >>> bool(waits["business"] < waits["private"])
    True
    """

    name: str = ""
    share: float = Field(ge=0, le=1)
    service: Duration | None = None
    priority: int = 0


class SamplingParameters(Protocol):
    """The parameters of `Bank` that determine its customers."""

    gap: Distribution
    rate: float | Schedule | None
    busyness: Distribution | None
    service: Distribution
    service_factor: float | Schedule
    patience: Distribution | None
    close: float
    min_closed_time: float | None
    classes: tuple[CustomerClass, ...]


@dataclass(frozen=True)
class CustomerSample:
    """The customers of one day, in order of arrival. Times are in minutes."""

    start_time: float
    """When the day starts: 0, or the first arrival of a log."""
    arrival: FloatArray
    duration: FloatArray
    class_index: IntArray
    patience: FloatArray | None
    logged_outcome: NDArray[np.str_] | None = None
    """The outcomes in a log that has unserved customers."""
    opening_indices: IntArray | None = None
    """The customers of a log whose arrival opens the bank for a day."""


def sample_customers(bank: SamplingParameters, run: Run) -> CustomerSample:
    """Sample the customers of `run` from the bank's distributions."""
    arrival = _sample_arrival_times(bank, run)
    class_index = _sample_class_indices(bank, run, len(arrival))
    duration = _scale_service_times(bank, arrival, _sample_service_times(bank, run, class_index))
    patience = _sample_patience(bank, run, len(arrival))
    return CustomerSample(0, arrival, duration, class_index, patience)


def complete_logged_customers(
    bank: SamplingParameters,
    run: Run,
    arrival: FloatArray,
    duration: FloatArray,
    class_index: IntArray | None,
    outcome: NDArray[np.str_] | None,
) -> CustomerSample:
    """Sample what a log does not record: `patience`, and the classes if `class_index` is None."""
    if class_index is None:
        class_index = _sample_class_indices(bank, run, len(arrival))
    patience = _sample_patience(bank, run, len(arrival))
    duration = _scale_service_times(bank, arrival, duration)
    # A call that is missed at night does not open the bank.
    served_indices = np.arange(len(arrival)) if outcome is None else np.flatnonzero(outcome == "served")
    opening_indices = served_indices[find_opening_indices(arrival[served_indices], bank.min_closed_time)]
    return CustomerSample(
        float(arrival[0]), arrival, duration, class_index, patience, outcome, opening_indices
    )


def provide_draw_times(
    bank: SamplingParameters, run: Run, customers: CustomerSample, start_times: FloatArray
) -> None:
    """Declare when each sample takes effect. `start_times` is filled as the services start."""
    arrival = customers.arrival
    # With `rate`, the first gap precedes the first arrival.
    run.provide_draw_times("gap", lambda: arrival if bank.rate is None else np.append(0, arrival))
    run.provide_draw_times("class", lambda: arrival)
    run.provide_draw_times("patience", lambda: arrival)
    run.provide_draw_times("service", lambda: start_times)

    def get_class_start_times(class_index: int) -> FloatArray:
        return start_times.compress(customers.class_index == class_index)

    for index, customer_class in enumerate(bank.classes):
        run.provide_draw_times(
            _get_service_stream_name(customer_class), partial(get_class_start_times, index)
        )


def estimate_customer_count(bank: SamplingParameters) -> float:
    """Estimate the mean number of arrivals in a day."""
    if bank.rate is None:
        return bank.close / bank.gap.mean
    hourly_rate = Schedule.from_constant(bank.rate)
    return get_mean_busyness(bank) * float(hourly_rate.integrate(bank.close)) / MINUTES_PER_HOUR


def get_mean_busyness(bank: SamplingParameters) -> float:
    """Return the mean of the daily factor on `rate`, which is 1 without `busyness`."""
    return 1 if bank.busyness is None else bank.busyness.mean


def get_service_distributions(bank: SamplingParameters) -> list[Distribution]:
    """Return the service time distribution of each class. A bank without `classes` has one class."""
    if not bank.classes:
        return [bank.service]
    return [customer_class.service or bank.service for customer_class in bank.classes]


def get_class_shares(bank: SamplingParameters) -> FloatArray:
    """Return the `share` of each class, not normalised. A bank without `classes` has one class."""
    return np.array([customer_class.share for customer_class in bank.classes] or [1.0])


def get_class_priorities(bank: SamplingParameters) -> list[int]:
    """Return the `priority` of each class. A bank without `classes` has one class."""
    return [customer_class.priority for customer_class in bank.classes] or [0]


def _sample_arrival_times(bank: SamplingParameters, run: Run) -> FloatArray:
    if bank.rate is None:
        times = accumulate(run.draws("gap", bank.gap), initial=0.0)
        return round_times(_take_up_to_limit(times, bank.close * (1 + RELATIVE_TIME_TOLERANCE)))

    busyness = 1 if bank.busyness is None else next(run.draws("busyness", bank.busyness))
    unit_gaps = run.draws("gap", STANDARD_EXPONENTIAL)
    hourly_rate = Schedule.from_constant(bank.rate)
    return _take_up_to_limit(
        generate_poisson_times(hourly_rate, unit_gaps, MINUTES_PER_HOUR, busyness), bank.close
    )


def _take_up_to_limit(ascending_times: Iterator[float], limit: float) -> FloatArray:
    is_within_limit = partial(operator.ge, float(limit))  # avoids one Python call per customer
    times_within_limit = takewhile(is_within_limit, ascending_times)
    times = np.fromiter(islice(times_within_limit, MAX_SAMPLED_CUSTOMER_COUNT), float)
    if len(times) == MAX_SAMPLED_CUSTOMER_COUNT:
        raise InputError(
            f"gap, rate and busyness must give at most {MAX_CUSTOMER_COUNT:,} customers per run, "
            f"got at least {MAX_SAMPLED_CUSTOMER_COUNT:,}"
        )
    return times


def _sample_class_indices(bank: SamplingParameters, run: Run, customer_count: int) -> IntArray:
    if not bank.classes:
        return np.zeros(customer_count, np.intp)
    cumulative_shares = np.cumsum(get_class_shares(bank))
    uniform_samples = _sample_array(run, "class", STANDARD_UNIFORM, customer_count)
    return np.searchsorted(cumulative_shares / cumulative_shares[-1], uniform_samples, side="right")


def _sample_service_times(bank: SamplingParameters, run: Run, class_index: IntArray) -> FloatArray:
    if not bank.classes:
        return _sample_array(run, "service", bank.service, len(class_index))
    duration = np.empty(len(class_index))
    for index, service in enumerate(get_service_distributions(bank)):
        is_in_class = class_index == index
        stream_name = _get_service_stream_name(bank.classes[index])
        duration[is_in_class] = _sample_array(run, stream_name, service, int(is_in_class.sum()))
    return duration


def _scale_service_times(bank: SamplingParameters, arrival: FloatArray, duration: FloatArray) -> FloatArray:
    """Multiply each service time by the value of `service_factor` at the customer's arrival."""
    factor = bank.service_factor
    if not isinstance(factor, Schedule):
        return duration if factor == 1 else duration * factor
    start_times, factors = factor.list_periods(until=arrival.max(initial=0) + 1)
    return duration * factors[round_times(start_times).searchsorted(arrival, "right") - 1]


def _get_service_stream_name(customer_class: CustomerClass) -> str:
    return f"service {customer_class.name}"


def _sample_patience(bank: SamplingParameters, run: Run, customer_count: int) -> FloatArray | None:
    if bank.patience is None:
        return None
    return _sample_array(run, "patience", bank.patience, customer_count)


def _sample_array(run: Run, stream_name: str, distribution: Distribution, sample_size: int) -> FloatArray:
    return np.fromiter(run.draws(stream_name, distribution), float, sample_size)
