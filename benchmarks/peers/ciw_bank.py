"""The bank in Ciw."""

import random
from math import inf
from statistics import fmean
from typing import NamedTuple

import ciw

END_OF_LAST_SHIFT = 10**6
ROUTER_NODE = 1


class CustomerClass(NamedTuple):
    proportion: float
    mean_service_time: float
    priority: int


class UniformInterarrivalTime(ciw.dists.Distribution):
    """1 to 5 minutes, with no arrival after `closing_time`."""

    def __init__(self, closing_time):
        self.closing_time = closing_time

    def sample(self, t, ind=None):
        interarrival_time = random.randint(1, 5)
        return interarrival_time if t + interarrival_time <= self.closing_time else inf


class UniformServiceTime(ciw.dists.Distribution):
    """1 to 30 minutes."""

    def sample(self, t=None, ind=None):
        return random.randint(1, 30)


class HourlyPoissonInterarrivalTime(ciw.dists.Distribution):
    """Non-homogeneous Poisson arrivals by thinning. Ciw's `PoissonIntervals` fails on Python 3.14."""

    def __init__(self, hourly_rates):
        self.hourly_rates = hourly_rates

    def sample(self, t, ind=None):
        max_rate = max(self.hourly_rates)
        arrival_time = t
        while True:
            arrival_time += random.expovariate(max_rate / 60)
            if arrival_time >= 60 * len(self.hourly_rates):
                return inf
            if random.random() * max_rate < self.hourly_rates[int(arrival_time // 60)]:
                return arrival_time - t


def simulate_day(seed, windows=4, close=480):
    """Return the mean minutes in the classic bank. The first node routes to the least loaded window."""
    window_nodes = list(range(ROUTER_NODE + 1, ROUTER_NODE + 1 + windows))
    router = ciw.routing.LoadBalancing(window_nodes, tie_break="order")
    network = ciw.create_network(
        arrival_distributions=[UniformInterarrivalTime(close)] + [None] * windows,
        service_distributions=[ciw.dists.Deterministic(0)] + [UniformServiceTime()] * windows,
        number_of_servers=[inf] + [1] * windows,
        routing=ciw.routing.NetworkRouting([router] + [ciw.routing.Leave() for _ in range(windows)]),
    )
    records = _simulate_network(network, seed)
    return fmean(record.exit_date - record.arrival_date for record in records if record.node != ROUTER_NODE)


def simulate_scheduled_day(seed, hourly_rates, hourly_windows, capacity, mean_abandonment_time, classes):
    """Return the mean wait in a shared queue. `classes` maps each name to a `CustomerClass`."""
    arrivals, services, abandonments, priorities = {}, {}, {}, {}
    for name, customer_class in classes.items():
        class_rates = [customer_class.proportion * rate for rate in hourly_rates]
        arrivals[name] = [HourlyPoissonInterarrivalTime(class_rates)]
        services[name] = [ciw.dists.Exponential(1 / customer_class.mean_service_time)]
        abandonments[name] = [ciw.dists.Exponential(1 / mean_abandonment_time)]
        priorities[name] = customer_class.priority
    shift_end_times = [60 * hour for hour in range(1, len(hourly_windows))] + [END_OF_LAST_SHIFT]
    network = ciw.create_network(
        arrival_distributions=arrivals,
        service_distributions=services,
        reneging_time_distributions=abandonments,
        priority_classes=priorities,
        number_of_servers=[ciw.Schedule(hourly_windows, shift_end_times)],
        system_capacity=capacity,
    )
    records = _simulate_network(network, seed)
    return fmean(record.waiting_time for record in records if record.record_type != "rejection")


def _simulate_network(network, seed):
    ciw.seed(seed)
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_time(END_OF_LAST_SHIFT - 1)
    return simulation.get_all_records()
