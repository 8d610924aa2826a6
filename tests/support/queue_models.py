"""Monitored queues, and exact results for them."""

import numpy as np

import tickwise as tw


class SingleQueue(tw.Model):
    """`job_count` Poisson arrivals at rate 1, at one resource."""

    server_count: int = 1
    service: tw.Distribution = tw.Exponential(0.9)
    job_count: int = 40
    draws_on_arrival: bool = False

    def process(self, env, run):
        desk = run.add_resource("desk", self.server_count)
        service_times = run.draws("service", self.service)

        def draw_on_arrival(_):
            return desk.serve_entity(next(service_times))

        def draw_on_start(_):
            with desk.request() as request:
                yield request
                yield env.timeout(next(service_times))

        visit_desk = draw_on_arrival if self.draws_on_arrival else draw_on_start
        run.start_arrivals("job", visit_desk, rate=1, max_count=self.job_count)


def compute_transient_mm1_wait(mean_service_time, job_count):
    """Compute the mean wait of the first jobs of an empty M/M/1 queue, from the count that each one finds."""
    departure_probability = 1 / (1 + mean_service_time)  # that a service ends before the next arrival
    counts = np.arange(job_count + 1)
    departures = counts[:, None] + 1 - counts  # between an arrival that finds i and one that finds j
    transitions = np.where(departures >= 0, departure_probability ** np.abs(departures), 0)
    transitions[:, 1:] *= 1 - departure_probability
    probabilities, total_count = np.eye(job_count + 1)[0], 0
    for _ in range(job_count):
        total_count += probabilities @ counts
        probabilities = probabilities @ transitions
    return mean_service_time * total_count / job_count
