"""The `Bank` model: its parameters and their validation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from math import isclose
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
import simpy
from pydantic import (
    Field,
    NonNegativeFloat,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from ...sim.arrays import FloatArray
from ...sim.distributions import Duration, Integers
from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.metric_ranges import NON_NEGATIVE, UNIT_INTERVAL
from ...sim.model import Model
from ...sim.run import Metrics, Run
from ...sim.schedule import Schedule
from ...sim.time_rounding import round_times
from ..readers.time_columns import MINUTES_PER_DAY, format_time_of_day
from .customers import (
    MAX_CUSTOMER_COUNT,
    CustomerClass,
    CustomerSample,
    complete_logged_customers,
    estimate_customer_count,
    provide_draw_times,
    sample_customers,
)
from .drawing import draw_bank
from .history import build_history
from .log import Log
from .metrics import compute_metrics
from .processes import start_customers
from .records import CustomerRecords
from .schedule_parsing import parse_non_negative_number_or_schedule, parse_positive_number_or_schedule
from .uncertainty import InputUncertainty

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_WINDOW_COUNT = 10_000
DEFAULT_CLOSE_MINUTE = 480
DEFAULT_MIN_CLOSED_MINUTES = 240.0
FRAME_COUNT = 80
SHARE_SUM_TOLERANCE = 0.011  # Accepts three shares of 0.33.
SAMPLING_PARAMETER_NAMES = ("gap", "rate", "busyness", "service")


def _get_default_close(params: dict[str, Any]) -> float:
    rate = params.get("rate")
    if not isinstance(rate, Schedule):
        return DEFAULT_CLOSE_MINUTE
    # A cyclic schedule has no end.
    return max(DEFAULT_CLOSE_MINUTE, rate.duration) if rate.cyclic else rate.duration


class Bank(Model):
    """Simulate customers who queue at the windows of a bank. Time is in minutes.

    Parameters
    ----------
    windows
        Open windows: a number or a schedule.
    gap
        Minutes between arrivals.
    rate
        Poisson arrivals per hour, instead of gap: a number or a schedule.
    busyness
        A factor on rate, sampled once per day.
    service
        Service time in minutes.
    service_factor
        A factor on every service time, by time of arrival: a positive number or a schedule.
    close
        The last minute of arrivals: the end of the rate schedule, or else 480.
    line
        How customers select a queue.
    ties
        The order of a simultaneous arrival and departure.
    log
        Recorded customers to replay: a file with the columns arrival and duration.
    min_closed_time
        The shortest gap, in minutes, between two days of log that is closed time; none if always open.
    patience
        Minutes after which a waiting customer abandons the queue.
    room
        The maximum number of customers inside, including those in service.
    jockey
        After a departure, the last customer of a longer queue switches to that window.
    classes
        Customer classes: a list of dicts of name, share, service and priority.
    target_wait
        The longest wait, in minutes, that counts towards service_level.
    warm_up
        Metrics exclude customers who arrive before this minute.
    opens
        The time of day of minute 0, in minutes: 540 is 09:00.
    uncertainty
        The sampling errors of a fitted bank, for which staff plans. They do not affect a run.

    Raises
    ------
    InputError
        If a parameter is invalid, or for these combinations: `gap` with `rate`; `busyness` without `rate`;
        `log` with `gap`, `rate`, `busyness` or `service`.

    Notes
    -----
    A run has the table `customers`, with one row per arrival, and the metrics `wait`, `time_in_bank`,
    `customers`, `max_wait`, `queue_length`, `utilisation`, `last_exit`, `abandoned`, `balked` and
    `service_level`. It continues after `close` until the last customer has left.

    Examples
    --------
    >>> from tickwise.models import Bank
    >>> day = Bank(windows=1, gap=2, service=3, close=6).run()
    >>> day["customers"]["wait"].tolist()
    [0.0, 1.0, 2.0, 3.0]
    >>> day.metrics["wait"]
    1.5
    """

    windows: Annotated[int | Schedule, PlainValidator(parse_non_negative_number_or_schedule)] = 4
    gap: Duration = Integers(1, 5)
    rate: Annotated[float | Schedule, PlainValidator(parse_non_negative_number_or_schedule)] | None = None
    busyness: Duration | None = None
    service: Duration = Integers(1, 30)
    service_factor: Annotated[float | Schedule, PlainValidator(parse_positive_number_or_schedule)] = 1
    close: NonNegativeFloat = Field(default_factory=_get_default_close)
    line: Literal["shortest", "shared", "random"] = "shortest"
    ties: Literal["arrivals_first", "departures_first"] = "arrivals_first"
    log: Log | None = None
    min_closed_time: PositiveFloat | None = DEFAULT_MIN_CLOSED_MINUTES
    patience: Duration | None = None
    room: PositiveInt | None = None
    jockey: bool = False
    classes: tuple[CustomerClass, ...] = ()
    target_wait: NonNegativeFloat = 5
    warm_up: NonNegativeFloat = 0
    opens: NonNegativeFloat = 0
    uncertainty: InputUncertainty | None = None

    length_parameter: ClassVar[str | None] = "close"
    units: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(["time", "wait", "time_in_bank", "max_wait", "last_exit"], "min"),
        **dict.fromkeys(["gap", "service", "close", "patience", "target_wait", "warm_up"], "min"),
        **dict.fromkeys(["abandoned", "balked", "service_level"], "share of arrivals"),
        **dict.fromkeys(["queue_length", "room"], "people"),
        "utilisation": "share of open time",
        "min_closed_time": "min",
        "rate": "per hour",
    }
    metric_ranges: ClassVar = {
        **dict.fromkeys(
            ["wait", "time_in_bank", "customers", "max_wait", "queue_length", "last_exit"], NON_NEGATIVE
        ),
        **dict.fromkeys(["utilisation", "abandoned", "balked", "service_level"], UNIT_INTERVAL),
    }

    @property
    def logged_arrivals(self) -> FloatArray:
        """The arrival times of `log`, in minutes after `opens`."""
        assert self.log is not None
        return round_times(self.log.arrival - self.opens)

    @classmethod
    def merge_params(cls, params: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
        """Merge parameter values. A `log` in `changes` replaces the parameters of arrivals and services.

        Parameters
        ----------
        params
            The current explicit values.
        changes
            The values that override them.
        """
        if changes.get("log") is not None:
            # Logged service times already include the differences that a fitted `service_factor` describes.
            replaced_names = (*SAMPLING_PARAMETER_NAMES, "service_factor")
            params = {name: value for name, value in params.items() if name not in replaced_names}
        return params | changes

    def process(self, env: simpy.Environment, run: Run[CustomerRecords]) -> None:
        records = CustomerRecords(self, self._create_customers(run))
        run.state = records
        run.provide("customers", records.build_table)
        run.provide_history(lambda history: build_history(records, history.end_time))
        provide_draw_times(self, run, records.customers, np.asarray(records.start))
        start_customers(self, run, records)

    def measure(self, run: Run[CustomerRecords]) -> Metrics:
        return compute_metrics(run.state, run.end)

    def frames(self, run: Run[CustomerRecords]) -> list[float]:
        start_time = run.state.customers.start_time
        duration = run.metrics["last_exit"] - start_time
        return [start_time + duration * index / (FRAME_COUNT - 1) for index in range(FRAME_COUNT)]

    def draw(self, ax: Axes, run: Run[CustomerRecords], time: float) -> None:
        draw_bank(ax, run.state, run.get_history(), time)

    def _create_customers(self, run: Run) -> CustomerSample:
        if self.log is None:
            return sample_customers(self, run)
        class_index = self.log.get_class_indices(self.classes)
        return complete_logged_customers(
            self, run, self.logged_arrivals, self.log.duration, class_index, self.log.outcome
        )

    @field_validator("windows")
    @classmethod
    def _validate_windows(cls, windows: int | Schedule) -> int | Schedule:
        schedule = Schedule.from_constant(windows)
        window_counts = schedule.values
        if not all(isinstance(count, int) and count <= MAX_WINDOW_COUNT for count in window_counts):
            raise InputError(
                f"must be an integer of at most {MAX_WINDOW_COUNT:,}, or a schedule of such integers, "
                f"got {truncate_repr(windows)}"
            )
        if any(schedule.final_values):
            return windows
        if len(window_counts) == 1 or schedule.cyclic:
            raise InputError(f"must be at least 1, got {truncate_repr(windows)}")
        raise InputError(
            "must be at least 1 in the last period, which lasts until all customers are served, "
            f"got {truncate_repr(windows)}"
        )

    @field_validator("classes")
    @classmethod
    def _validate_classes(cls, classes: tuple[CustomerClass, ...]) -> tuple[CustomerClass, ...]:
        """Check the shares and names, and name each unnamed class after its index."""
        if not classes:
            return classes
        share_sum = sum(customer_class.share for customer_class in classes)
        if not isclose(share_sum, 1, abs_tol=SHARE_SUM_TOLERANCE):
            raise InputError(f"must have shares that sum to 1, got {share_sum:g}")
        named_classes = tuple(
            customer_class if customer_class.name else customer_class.replace(name=str(index))
            for index, customer_class in enumerate(classes)
        )
        name_counts = Counter(customer_class.name for customer_class in named_classes)
        name, name_count = name_counts.most_common(1)[0]
        if name_count > 1:
            raise InputError(f"must have unique names, got {name!r} {name_count} times")
        return named_classes

    @model_validator(mode="after")
    def _validate_arrival_source(self) -> Self:
        explicit_names = {name for name, value in self.get_explicit_params().items() if value is not None}
        if self.log is None:
            self._validate_sampling_parameters(explicit_names)
            return self
        conflicting_names = explicit_names.intersection(SAMPLING_PARAMETER_NAMES)
        if conflicting_names:
            name = min(conflicting_names)
            raise InputError(
                f"{name} must be omitted when log supplies the arrival and service times, "
                f"got {name}={truncate_repr(getattr(self, name))}"
            )
        self.log.get_class_indices(self.classes)  # Raises if a logged class is not in `classes`.
        self._validate_log_overlaps_schedule()
        return self

    def _validate_sampling_parameters(self, explicit_names: set[str]) -> None:
        if {"gap", "rate"} <= explicit_names:
            raise InputError(
                "gap and rate are mutually exclusive, "
                f"got gap={truncate_repr(self.gap)} and rate={truncate_repr(self.rate)}"
            )
        if self.rate is None and self.busyness is not None:
            raise InputError(
                f"busyness requires rate, which it multiplies, got busyness={truncate_repr(self.busyness)} "
                "and rate=None"
            )
        rate = self.rate
        is_open_ended = (
            isinstance(rate, Schedule) and rate.every is None and not rate.cyclic and rate.values[-1] > 0
        )
        if is_open_ended and "close" not in explicit_names:
            raise InputError(
                f"close is required when the last period of rate has no end, got rate={truncate_repr(rate)}"
            )
        if self.gap.support[1] == 0:
            raise InputError(f"gap must have a positive mean, got {truncate_repr(self.gap)}")
        expected_count = estimate_customer_count(self)
        if expected_count > MAX_CUSTOMER_COUNT:
            source_name = "gap" if self.rate is None else "rate"
            raise InputError(
                f"close and {source_name} must give at most {MAX_CUSTOMER_COUNT:,} customers per run, "
                f"got about {expected_count:.3g}"
            )
        if self.warm_up > self.close:
            raise InputError(f"warm_up must be at most close ({self.close:g}), got {self.warm_up:g}")

    def _validate_log_overlaps_schedule(self) -> None:
        first_arrival, last_arrival = self.logged_arrivals[[0, -1]]
        log_start = format_time_of_day(first_arrival + self.opens)
        if first_arrival < 0:
            raise InputError(
                f"opens must not be after the first arrival of log ({log_start}), "
                f"got {self.opens:g} ({format_time_of_day(self.opens)})"
            )
        schedule = Schedule.from_constant(self.windows)
        if len(schedule.values) == 1 or schedule.cyclic:
            return
        schedule_duration = schedule.duration
        if first_arrival >= schedule_duration:
            raise InputError(
                f"windows must overlap log, got a schedule of {schedule_duration:g} minutes that is over "
                f"before the first arrival ({log_start}). "
                "Set opens to the start of the schedule, such as opens=540 for 09:00."
            )
        if self.opens and schedule_duration <= MINUTES_PER_DAY <= last_arrival:
            raise InputError(
                f"windows must cover every day of log, got a schedule for one day ({schedule_duration:g} "
                f"minutes) and arrivals up to minute {last_arrival:g}. Select one day of the log with days=."
            )
