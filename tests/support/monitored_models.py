"""Small models with monitors, for the tests of plots and event logs."""

from typing import Any, ClassVar

import tickwise as tw


class Scripted(tw.Model):
    """Each entity is an arrival time and its visits: a resource's name and `serve_entity`'s arguments."""

    resources: dict[str, dict[str, Any]]
    entities: list[tuple[float, list[tuple]]]
    observation_start: float = 0
    units: ClassVar = {"time": "h"}

    def process(self, env, run):
        run.set_observation_window(self.observation_start)
        resources = {name: run.add_resource(name, **options) for name, options in self.resources.items()}

        def visit_resources(arrival_time, visits):
            yield env.timeout(arrival_time)
            for name, *arguments in visits:
                yield from resources[name].serve_entity(*arguments)

        for entity in self.entities:
            env.process(visit_resources(*entity))


class Network(tw.Model):
    """Jobs arrive at every unit of time, and take the routes in turn."""

    routes: list[list[str]]
    capacity: Any = 1
    service_time: tw.Duration = tw.Integers(0, 3)
    job_count: int = 60

    def process(self, env, run):
        names = dict.fromkeys(name for route in self.routes for name in route)
        resources = {name: run.add_resource(name, self.capacity) for name in names}
        service_times = run.draws("service", self.service_time)

        def follow_route(index):
            for name in self.routes[index % len(self.routes)]:
                yield from resources[name].serve_entity(next(service_times))

        run.start_arrivals("job", follow_route, interarrival_time=1, max_count=self.job_count)
