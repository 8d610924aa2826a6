"""A user's model with monitored resources, through `sweep`, compared with the same model in plain SimPy."""

from functools import partial
from statistics import fmean

import tickwise as tw

from .timing import measure_in_subprocess, measure_min_cpu_times, print_timings
from .yardsticks import tandem as baseline

MEMORY_SETUP = "from benchmarks.monitored import Tandem"


class Tandem(tw.Model):
    """Poisson arrivals visit stations in series, each given as (server count, mean service time)."""

    stations: tuple[tuple[int, float], ...] = baseline.STATIONS
    close: float = 600
    uses_serve_entity: bool = False

    def process(self, env, run):
        stations = [
            (
                run.add_resource(f"station {index}", server_count),
                run.draws(f"service {index}", tw.Exponential(mean)),
            )
            for index, (server_count, mean) in enumerate(self.stations)
        ]

        def request_stations(_):
            for resource, service_times in stations:
                with resource.request() as request:
                    yield request
                    yield env.timeout(next(service_times))

        def serve_at_stations(_):
            for resource, service_times in stations:
                yield from resource.serve_entity(next(service_times))

        visit_stations = serve_at_stations if self.uses_serve_entity else request_stations
        run.start_arrivals("job", visit_stations, rate=1, end=self.close)


def run_tickwise(day_count, **params):
    return tw.sweep(Tandem(**params), reps=day_count, progress=False)["job.time_in_system"].mean()


def run_baseline(day_count, **params):
    return fmean(baseline.simulate_day(seed, **params)[0] for seed in range(day_count))


def compare_implementations(title, day_count, rounds=5, **params):
    implementations = {
        "Tickwise": partial(run_tickwise, day_count, **params),
        "Tickwise, serve_entity": partial(run_tickwise, day_count, uses_serve_entity=True, **params),
        "plain SimPy": partial(run_baseline, day_count, **params),
    }
    print_timings(title, measure_min_cpu_times(implementations, rounds), per=day_count)
    print("  mean time in system:", ", ".join(f"{simulate():.1f}" for simulate in implementations.values()))


def measure_million_requests():
    for title, expression in (
        ("metrics", "run.metrics"),
        ("tables", "run.metrics, [run[name] for name in run.tables]"),
    ):
        seconds, megabytes = measure_in_subprocess(
            MEMORY_SETUP, f"run = Tandem(close=333_334).run(); {expression}"
        )
        print(f"A million requests and their {title}: {seconds:.1f} s, {megabytes:.0f} MB")


def main():
    compare_implementations("Three stations, 600 jobs", day_count=30)
    compare_implementations("One station", day_count=60, stations=((1, 0.8),))
    compare_implementations("Twelve stations", day_count=8, stations=baseline.STATIONS * 4)
    compare_implementations("Three stations, one run of 50,000 jobs", day_count=1, rounds=3, close=50_000)
    measure_million_requests()


if __name__ == "__main__":
    main()
