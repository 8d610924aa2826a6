"""Two reference simulations of the bank with `line="shortest"`. They share no code with Tickwise.

Both return the departure time of each customer.
"""

import heapq


def simulate_with_event_list(arrivals, durations, window_count, ties):
    """Simulate with a heap of (time, event type, customer index) events."""
    arrival_event, departure_event = (0, 1) if ties == "arrivals_first" else (1, 0)
    events = [(time, arrival_event, customer) for customer, time in enumerate(arrivals)]
    heapq.heapify(events)
    queues = [[] for _ in range(window_count)]
    queue_by_customer = {}
    departures = {}
    while events:
        time, event_type, customer = heapq.heappop(events)
        if event_type == arrival_event:
            queue = min(queues, key=len)
            queue.append(customer)
            queue_by_customer[customer] = queue
            service_starts = len(queue) == 1
        else:
            departures[customer] = time
            queue = queue_by_customer[customer]
            queue.pop(0)
            service_starts = len(queue) > 0
        if service_starts:
            heapq.heappush(events, (time + durations[queue[0]], departure_event, queue[0]))
    return [departures[customer] for customer in range(len(arrivals))]


def simulate_with_time_steps(arrivals, durations, window_count, ties):
    """Simulate in steps of one minute. Times must be integers, and durations positive."""
    queues = [[] for _ in range(window_count)]
    remaining_durations = list(durations)
    departures = {}

    def process_arrivals(minute):
        for customer, time in enumerate(arrivals):
            if time == minute:
                min(queues, key=len).append(customer)

    def process_departures(minute):
        for queue in queues:
            if queue and remaining_durations[queue[0]] == 0:
                departures[queue.pop(0)] = minute

    phases = [process_arrivals, process_departures]
    if ties == "departures_first":
        phases.reverse()
    minute = 0
    while len(departures) < len(arrivals):
        for process_phase in phases:
            process_phase(minute)
        for queue in queues:
            if queue:
                remaining_durations[queue[0]] -= 1
        minute += 1
    return [departures[customer] for customer in range(len(arrivals))]
