"""Selection of the queueing formula that applies to a `Bank`."""

from dataclasses import replace
from math import inf, nan

import numpy as np
import pandas as pd

from ...models.bank import Bank
from ...models.bank.customers import (
    MINUTES_PER_HOUR,
    get_class_priorities,
    get_class_shares,
    get_mean_busyness,
    get_service_distributions,
)
from ...sim.arrays import FloatArray
from ...sim.distributions import Exponential
from ...sim.errors import InputError
from ...sim.formatting import truncate_repr
from ...sim.schedule import Schedule
from ..queueing import (
    QueueMetrics,
    compute_cobham_waits,
    compute_erlang_c,
    compute_pollaczek_khinchine,
    solve_birth_death_chain,
)


def theory(bank: Bank) -> pd.Series:
    """Compute the exact steady-state metrics of a bank from queueing theory.

    Parameters
    ----------
    bank
        A bank with Poisson arrivals at a constant rate, constant `windows` and `service_factor`, and a single
        queue.

    Returns
    -------
    pandas.Series
        The metrics that the formula gives, and `waited`, the proportion of arrivals who must wait. With
        priorities, also `wait of NAME` for each class. The name of the series is the name of the formula.

    Raises
    ------
    InputError
        If no formula applies. The message names the requirement that is not met.

    Notes
    -----
    The formulas are Erlang B, Erlang C, Erlang A, M/M/c/K, Pollaczek-Khinchine, and Cobham's for priorities.
    A simulated day starts empty and is finite, so it agrees with them only for a large `close` and `warm_up`.

    Examples
    --------
    >>> import tickwise as tw
    >>> from tickwise.models import Bank
    >>> exact = tw.theory(Bank(windows=3, rate=30, service=tw.Exponential(4), line="shared"))
    >>> exact.name, round(float(exact["wait"]), 4)
    ('Erlang C', 1.7778)
    """
    if not isinstance(bank, Bank):
        raise InputError(f"bank must be a Bank, got {truncate_repr(bank)}")
    queue = _SteadyStateQueue(bank)
    formula_name, metrics = queue.apply_formula()
    class_waits = {}
    if queue.has_priorities and not queue.is_loss_system:
        formula_name += ", with Cobham's priorities"
        waits = queue.compute_class_waits(metrics.mean_wait)
        metrics = replace(metrics, mean_wait=queue.shares @ waits, service_level=nan)
        class_waits = {
            f"wait of {customer_class.name}": wait for customer_class, wait in zip(bank.classes, waits)
        }
    values = queue.convert_to_bank_metrics(metrics) | class_waits
    return pd.Series(values, name=formula_name, dtype=float).dropna().rename_axis("metric")


def compute_mean_service_time(bank: Bank, shares: FloatArray) -> float:
    """Compute the sum of the classes' mean service times, weighted by `shares`, without `service_factor`."""
    return float(shares @ np.array([service.mean for service in get_service_distributions(bank)]))


class _SteadyStateQueue:
    """A bank reduced to the inputs of the queueing formulas. Times are in minutes."""

    def __init__(self, bank: Bank) -> None:
        self.bank = bank
        self.arrival_rate = _get_arrival_rate(bank)
        self.window_count = int(_require_constant("windows", bank.windows))
        if bank.line != "shared" and self.window_count > 1:
            raise _build_unsupported_error("line='shared' for more than one window", line=bank.line)

        shares = get_class_shares(bank)
        self.shares = shares / shares.sum()
        services = get_service_distributions(bank)
        self.distinct_services = list(dict.fromkeys(services))
        factor = _require_constant("service_factor", bank.service_factor)
        self.class_means, class_sds = factor * np.transpose([service.moments for service in services])
        self.mean_service_time = factor * compute_mean_service_time(bank, self.shares)
        self.service_second_moment = float(self.shares @ (self.class_means**2 + class_sds**2))
        if not (0 < self.mean_service_time < inf and self.service_second_moment < inf):
            raise self._build_service_error("a service with a positive mean and a finite variance")

        self.is_service_exponential = len(set(services)) == 1 and isinstance(services[0], Exponential)
        self.priorities = get_class_priorities(bank)
        self.has_priorities = len(set(self.priorities)) > 1
        self.is_loss_system = bank.room is not None and bank.room <= self.window_count

    def apply_formula(self) -> tuple[str, QueueMetrics]:
        """Return the name of the applicable formula, and its metrics for first-in, first-out service."""
        bank = self.bank
        if bank.room is None and bank.patience is None:
            return self._solve_unbounded_queue()
        if bank.room is not None and self.is_loss_system:
            # No customer waits, so the result depends on the service distribution only through its mean.
            return "Erlang B", self._solve_chain(server_count=bank.room, mean_patience=inf)

        if not self.is_service_exponential:
            raise self._build_service_error("a single Exponential service when room or patience is set")
        if not isinstance(bank.patience, Exponential | None):
            raise _build_unsupported_error("an Exponential patience", patience=bank.patience)
        if self.has_priorities:
            raise _build_unsupported_error(
                "classes of equal priority when room or patience is set", priorities=self.priorities
            )
        if bank.patience is None:
            return "M/M/c/K", self._solve_chain(self.window_count, mean_patience=inf)
        return "Erlang A", self._solve_chain(self.window_count, bank.patience.mean)

    def compute_class_waits(self, fifo_wait: float) -> FloatArray:
        """Compute the mean wait of each class from the mean wait without priorities."""
        utilisations = self.arrival_rate * self.shares * self.class_means / self.window_count
        return compute_cobham_waits(fifo_wait, utilisations, np.array(self.priorities))

    def convert_to_bank_metrics(self, metrics: QueueMetrics) -> dict[str, float]:
        """Rename `metrics` to the metrics of `Bank`, and derive the remaining ones by Little's law."""
        entered_proportion = 1 - metrics.blocking_probability
        served_proportion = entered_proportion - metrics.abandonment_probability
        mean_time_in_service = self.mean_service_time * served_proportion / entered_proportion
        return {
            "wait": metrics.mean_wait,
            "time_in_bank": metrics.mean_wait + mean_time_in_service,
            "queue_length": self.arrival_rate * entered_proportion * metrics.mean_wait,
            "utilisation": self.arrival_rate * served_proportion * self.mean_service_time / self.window_count,
            "abandoned": metrics.abandonment_probability,
            "balked": metrics.blocking_probability,
            "service_level": metrics.service_level,
            "waited": metrics.wait_probability,
        }

    def _solve_unbounded_queue(self) -> tuple[str, QueueMetrics]:
        offered_load = self.arrival_rate * self.mean_service_time
        if offered_load >= self.window_count:
            raise InputError(
                f"theory() requires a load per window below 1, got {offered_load / self.window_count:.3g}: "
                "the queue is unstable. Increase windows, or set room or patience."
            )
        if self.is_service_exponential:
            return "Erlang C", compute_erlang_c(
                self.arrival_rate, self.mean_service_time, self.window_count, self.bank.target_wait
            )
        if self.window_count > 1:
            raise self._build_service_error("a single Exponential service for more than one window")
        return "Pollaczek-Khinchine", compute_pollaczek_khinchine(
            self.arrival_rate, self.mean_service_time, self.service_second_moment
        )

    def _solve_chain(self, server_count: int, mean_patience: float) -> QueueMetrics:
        try:
            return solve_birth_death_chain(
                self.arrival_rate,
                self.mean_service_time,
                server_count,
                self.bank.target_wait,
                capacity=self.bank.room or inf,
                mean_patience=mean_patience,
            )
        except InputError as error:
            raise InputError(f"theory() requires a smaller room or patience: {error}") from None

    def _build_service_error(self, requirement: str) -> InputError:
        services = self.distinct_services
        return _build_unsupported_error(requirement, service=services[0] if len(services) == 1 else services)


def _get_arrival_rate(bank: Bank) -> float:
    """Return the Poisson arrival rate per minute."""
    poisson_requirement = "Poisson arrivals (rate, or an Exponential gap)"
    if bank.log is not None:
        raise _build_unsupported_error(poisson_requirement, log=bank.log)
    if bank.rate is None:
        if not isinstance(bank.gap, Exponential):
            raise _build_unsupported_error(poisson_requirement, gap=bank.gap)
        return 1 / bank.gap.mean
    if bank.busyness is not None and bank.busyness.sd > 0:
        raise _build_unsupported_error("constant busyness", busyness=bank.busyness)
    hourly_rate = _require_constant("rate", bank.rate)
    if hourly_rate == 0:
        raise _build_unsupported_error("rate > 0", rate=bank.rate)
    arrival_rate = hourly_rate * get_mean_busyness(bank) / MINUTES_PER_HOUR
    if arrival_rate == 0:
        raise _build_unsupported_error("rate * busyness > 0", rate=bank.rate, busyness=bank.busyness)
    return arrival_rate


def _require_constant(name: str, value: float | Schedule) -> float:
    period_values = Schedule.from_constant(value).values
    if len(set(period_values)) > 1:
        raise _build_unsupported_error(f"constant {name}", **{name: value})
    return period_values[0]


def _build_unsupported_error(requirement: str, **received_values: object) -> InputError:
    received = " and ".join(f"{name}={truncate_repr(value)}" for name, value in received_values.items())
    return InputError(f"theory() requires {requirement}, got {received}")
