"""References for pre-emptive priorities. This module shares no code with Tickwise."""

import simpy


def simulate_preemptive_resume(entities, capacity):
    """Return the end time of each (arrival time, duration, priority), with `simpy.PreemptiveResource`."""
    env = simpy.Environment()
    resource = simpy.PreemptiveResource(env, capacity)

    def serve_entity(arrival_time, remaining_time, priority):
        yield env.timeout(arrival_time)
        while True:
            # The arrival time in the key keeps a pre-empted entity ahead of later arrivals.
            with resource.request(priority=(priority, arrival_time)) as request:
                yield request
                try:
                    yield env.timeout(remaining_time)
                    return env.now
                except simpy.Interrupt as interrupt:
                    remaining_time -= env.now - interrupt.cause.usage_since

    processes = [env.process(serve_entity(*entity)) for entity in entities]
    env.run()
    return [process.value for process in processes]


def compute_preemptive_sojourn_times(arrival_rates, service_means):
    """Return the mean time in an M/M/1 pre-emptive resume system of each class, highest priority first."""
    sojourn_times, load, residual_work = [], 0, 0
    for arrival_rate, service_mean in zip(arrival_rates, service_means):
        higher_load = load
        load += arrival_rate * service_mean
        residual_work += arrival_rate * service_mean**2
        sojourn_times.append((service_mean + residual_work / (1 - load)) / (1 - higher_load))
    return sojourn_times
