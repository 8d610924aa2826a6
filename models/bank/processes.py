"""The SimPy processes of one day: one for each customer."""

from simpy.events import ProcessGenerator

from ...sim.environment import PRIORITY_EARLY, PRIORITY_LATE, create_timeout_at, start_detached_process
from ...sim.run import Run
from ...sim.schedule import Schedule
from ...sim.time_rounding import round_time
from .customers import get_class_priorities
from .parameters import BankParameters
from .queues import create_queues
from .records import BALKED, NO_WINDOW, CustomerRecords

WINDOW_PRIORITY_STEP = 2**-20
"""Orders simultaneous departures by window index, so that a shared queue takes the lowest free window."""


def start_customers(bank: BankParameters, run: Run, records: CustomerRecords) -> None:
    """Start the process of each customer at the arrival time."""
    env, origin = run.env, float(run.start_time)
    customers, window_indices, start_times, end_times = (
        records.customers,
        records.window,
        records.start,
        records.end,
    )
    patience = customers.patience
    queues = create_queues(bank, run, records)
    request_window, release_window = queues.request_window, queues.release_window
    if bank.ties == "arrivals_first":
        arrival_priority, departure_priority = PRIORITY_EARLY, PRIORITY_LATE
    else:
        arrival_priority, departure_priority = PRIORITY_LATE, PRIORITY_EARLY
    window_count = int(max(Schedule.from_constant(bank.windows).values))
    departure_priorities = [
        departure_priority + index * WINDOW_PRIORITY_STEP for index in range(window_count)
    ]
    free_room = bank.room or len(customers.arrival)

    # Memoryviews yield Python numbers, which are faster than NumPy scalars.
    arrival_times, durations, class_indices = (
        customers.arrival.data,
        customers.duration.data,
        customers.class_index.data,
    )
    class_priorities = get_class_priorities(bank)
    customer_count = len(arrival_times)
    has_logged_outcomes = customers.logged_outcome is not None

    def serve_customer(index: int) -> ProcessGenerator:
        """Schedule the next arrival, request a window, and hold it unless the customer balks or abandons."""
        nonlocal free_room
        records.arrival_count = next_index = index + 1
        if next_index < customer_count:
            arrival = create_timeout_at(env, origin + arrival_times[next_index], arrival_priority)
            start_detached_process(env, serve_customer(next_index), arrival)
        if has_logged_outcomes and window_indices[index] != NO_WINDOW:
            return
        if not free_room:
            window_indices[index] = BALKED
            return
        free_room -= 1
        request = request_window(index, class_priorities[class_indices[index]])
        if patience is not None:
            request.schedule_abandonment(origin + round_time(env.now - origin + patience.item(index)))
        window_index = request.result if request.callbacks is None else (yield request)
        now = env.now - origin
        if window_index is not None:
            window_indices[index] = window_index
            start_times[index] = now
            now = round_time(now + durations[index])
            yield create_timeout_at(env, origin + now, departure_priorities[window_index])
        end_times[index] = now
        release_window(request)
        free_room += 1

    if customer_count:
        first_arrival = create_timeout_at(env, origin + arrival_times[0], arrival_priority)
        start_detached_process(env, serve_customer(0), first_arrival)
