"""Models that a test defines by a function."""

import tickwise as tw


def create_model(process, measure=None):
    """Create a model from the functions `process(env, run)` and `measure(run)`."""

    class InlineModel(tw.Model):
        def process(self, env, run):
            return process(env, run)

        def measure(self, run):
            return measure(run) if measure else run.get_monitor_metrics()

    return InlineModel()


def serve_after_delay(env, resource, delay, *args, **options):
    """Call `resource.serve_entity(*args, **options)` after `delay`."""
    yield env.timeout(delay)
    return (yield from resource.serve_entity(*args, **options))


def create_station(entities, window=(), **resource_options):
    """Create a model with the resource `desk`. An entity is (arrival time, *arguments of `serve_entity`)."""

    def process(env, run):
        run.set_observation_window(*window)
        run.state.desk = run.add_resource("desk", **resource_options)
        for entity in entities:
            env.process(serve_after_delay(env, run.state.desk, *entity))

    return create_model(process)
