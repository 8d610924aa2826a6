"""A day at the bank as a `RunHistory`, which the generic plots and the event log read."""

import numpy as np

from ...sim.history import ArrivalHistory, Attempts, HistoryLabels, ResourceHistory, RunHistory
from ...sim.requests import ABANDONED, IN_SERVICE, SERVED, WAITING
from ...sim.schedule import Schedule
from .customers import get_class_priorities
from .records import CustomerRecords


def build_history(records: CustomerRecords, end_time: float) -> RunHistory:
    """Describe the windows as one resource, whose queue holds all waiting customers."""
    bank, customers = records.bank, records.customers
    columns = records.get_columns()
    arrival, window, start, end = columns
    entity = np.arange(len(arrival))
    priority = np.array(get_class_priorities(bank), dtype=float)[customers.class_index[: len(arrival)]]
    has_window = window >= 0
    outcome = np.where(
        np.isnan(end), np.where(has_window, IN_SERVICE, WAITING), np.where(has_window, SERVED, ABANDONED)
    )
    has_entered = columns.has_entered
    attempts = Attempts(entity, priority, window, arrival, start, end, outcome, np.zeros_like(entity))
    capacity_times, capacities = Schedule.from_constant(bank.windows).list_periods(end_time)
    windows = ResourceHistory(
        attempts.select_rows(has_entered),
        np.maximum(capacity_times, customers.start_time),
        capacities,
        downtimes=np.empty((0, 3)),
    )
    return RunHistory(
        resources={"window": windows},
        arrivals={"customer": ArrivalHistory(entity, arrival, np.where(has_entered, end, arrival))},
        observation_start=max(customers.start_time, bank.warm_up),
        end_time=max(end_time, customers.start_time),
        start_time=customers.start_time,
        labels=HistoryLabels("customer", "window", "people", bank.opens or None),
    )
