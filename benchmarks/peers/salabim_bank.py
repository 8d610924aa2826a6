"""The classic bank in salabim."""

import random
from statistics import fmean

import salabim as sim


def count_customers(server):
    return len(server.claimers()) + len(server.requesters())


class Customer(sim.Component):
    def process(self, servers, sojourn_times):
        yield self.request(min(servers, key=count_customers))
        yield self.hold(random.randint(1, 30))
        sojourn_times.append(self.env.now() - self.creation_time())


class CustomerGenerator(sim.Component):
    def process(self, servers, sojourn_times, closing_time):
        while self.env.now() <= closing_time:
            Customer(servers=servers, sojourn_times=sojourn_times)
            yield self.hold(random.randint(1, 5))


def simulate_day(seed, windows=4, close=480):
    """Return the mean minutes in the bank, with salabim's monitors disabled."""
    env = sim.Environment(random_seed=seed, yieldless=False)
    servers = [sim.Resource(monitor=False) for _ in range(windows)]
    sojourn_times = []
    CustomerGenerator(servers=servers, sojourn_times=sojourn_times, closing_time=close)
    env.run()
    return fmean(sojourn_times)
