"""Coverage of `estimate` and `estimate_grid`, the probability that `best` is right, and their run counts."""

import random
import warnings
from math import exp

import numpy as np
from joblib import Parallel, delayed

import tickwise as tw
from tickwise.models import Bank, CatAndMouse

TRIAL_COUNT = 1000
REFERENCE_SEED = TRIAL_COUNT  # the trials use the seeds below it
REFERENCE_DAY_COUNT = 4_000_000
JOB_COUNT = 60


class Line(tw.Model):
    """`JOB_COUNT` Poisson arrivals visit stations in series, each given as (server count, service time)."""

    stations: tuple[tuple[int, tw.Distribution], ...]

    def process(self, env, run):
        stations = [
            (run.add_resource(f"station {index}", server_count), run.draws(f"service {index}", service))
            for index, (server_count, service) in enumerate(self.stations)
        ]

        def visit_stations(_):
            for resource, service_times in stations:
                with resource.request() as request:
                    yield request
                    yield env.timeout(next(service_times))

        run.start_arrivals("job", visit_stations, rate=1, max_count=JOB_COUNT)


class Shop(tw.Model):
    """Parts are made for 20 time units, and one in 10,000 is scrap."""

    def process(self, env, run):
        gaps, scraps = run.draws("gap", tw.Exponential(1)), run.draws("scrap", tw.Bernoulli(1e-4))
        run.state.part_count = 0
        while (yield env.timeout(next(gaps))) or env.now < 20:
            run.state.part_count += 1 - next(scraps)

    def measure(self, run):
        return {"part_count": run.state.part_count}


def compute_line_time(stations):
    """Estimate the mean time in a `Line` by Kiefer and Wolfowitz's recursion, vectorised over the days."""
    rng = np.random.default_rng(0)
    chunk_size, means = 50_000, []
    days = np.arange(chunk_size)
    for _ in range(REFERENCE_DAY_COUNT // chunk_size):
        times = arrival_times = rng.exponential(1, (JOB_COUNT, chunk_size)).cumsum(axis=0)
        for server_count, service in stations:
            times, free_times = np.sort(times, axis=0), np.zeros((server_count, chunk_size))
            for job_times in times:
                servers = free_times.argmin(axis=0)
                job_times[:] = np.maximum(job_times, free_times[servers, days]) + service.sample(
                    rng, chunk_size
                )
                free_times[servers, days] = job_times
        means.append((times - arrival_times).mean())
    return np.mean(means)


def compute_mm1_daily_wait(close):
    """Estimate the mean wait of a day at load 0.9 by Lindley's recursion, vectorised over the days."""
    rng = np.random.default_rng(0)
    arrival_times, waits, total_waits, customer_counts = np.zeros((4, REFERENCE_DAY_COUNT // 4))
    while (is_open := arrival_times <= close).any():
        total_waits += np.where(is_open, waits, 0)
        customer_counts += is_open
        interarrival_times = rng.exponential(1, len(waits))
        arrival_times += interarrival_times
        waits = np.maximum(waits + rng.exponential(0.9, len(waits)) - interarrival_times, 0)
    return (total_waits / customer_counts).mean()


def run_trials(run_trial):
    """Return an array with the result of `run_trial(seed)` for each of `TRIAL_COUNT` seeds."""

    def run_silently(seed):
        with warnings.catch_warnings(action="ignore"):
            return run_trial(seed)

    return np.array(Parallel(n_jobs=-1)(delayed(run_silently)(seed) for seed in range(TRIAL_COUNT)))


def report_coverage(title, true_mean, trials):
    low, high, run_counts = trials.T
    is_declined = np.isnan(low)
    is_missed = (low > true_mean) | (high < true_mean)
    print(
        f"{title} (true mean {true_mean:.5g}): {is_missed[~is_declined].mean():.1%} miss, "
        f"{is_declined.mean():.1%} decline, {run_counts.mean():,.0f} runs",
        flush=True,
    )


def measure_estimate(title, model, metric, within, true_mean):
    def run_trial(seed):
        result = tw.estimate(model, metric, within=within, seed=seed, progress=False)
        return result.low, result.high, result.n

    report_coverage(f"estimate, {title}, ±{within}", true_mean, run_trials(run_trial))


def measure_skewed_metrics():
    measure_estimate("a rare value of a stream", Shop(), None, 0.5, true_mean=20 * (1 - 1e-4))
    measure_estimate("a rare cost", lambda: 100 + 1000 * (random.random() < 0.005), None, "5%", true_mean=105)
    measure_estimate("lognormal, sigma 2", lambda: random.lognormvariate(0, 2), None, "25%", true_mean=exp(2))


def measure_line(title, stations, within):
    measure_estimate(
        title, Line(stations=stations), "job.time_in_system", within, compute_line_time(stations)
    )


def measure_monitored_models():
    measure_line("M/M/3", ((3, tw.Exponential(2.5)),), "5%")
    measure_line("two stations", ((2, tw.Gamma(1.6, 1)), (1, tw.Exponential(0.8))), "5%")
    measure_line("M/G/1, lognormal with cv 1", ((1, tw.LogNormal(0.8, 0.8)),), "5%")


def measure_heavy_tail():
    measure_line("M/G/1, lognormal with cv 2.9", ((1, tw.LogNormal(0.7, 2.03)),), "30%")


def measure_built_in_models():
    measure_estimate("bank, 4 windows", Bank(), "time_in_bank", 0.4, true_mean=87.08)
    measure_estimate("bank, 6 windows", Bank(windows=6), "time_in_bank", 0.2, true_mean=20.00)
    mm1_bank = Bank(windows=1, gap=tw.Exponential(1), service=tw.Exponential(0.9), close=200)
    measure_estimate("a day of M/M/1 at load 0.9", mm1_bank, "wait", 0.25, compute_mm1_daily_wait(close=200))
    chase = CatAndMouse(mouse="greedy")
    reference_runs = tw.sweep(chase, reps=100_000, seed=REFERENCE_SEED, jobs=-1, progress=False)
    measure_estimate("capture rate", chase, "caught", 0.05, reference_runs["caught"].mean())


def measure_difference():
    baseline, alternative = ((1, tw.Exponential(0.8)),), ((2, tw.Exponential(1.6)),)
    scenarios = {"baseline": {"stations": baseline}, "alternative": {"stations": alternative}}

    def run_trial(seed):
        options = {"within": 0.1, "baseline": {"scenario": "baseline"}, "seed": seed, "progress": False}
        table = tw.estimate_grid(Line, None, "job.time_in_system", scenarios=scenarios, **options)
        return table[["low", "high", "n"]].to_numpy()[0]

    true_difference = compute_line_time(alternative) - compute_line_time(baseline)
    report_coverage("estimate_grid, M/M/2 minus M/M/1, ±0.1", true_difference, run_trials(run_trial))


def sample_normal(seed, mean):
    return random.Random(f"{seed} {mean}").gauss(mean, 3)


def sample_rare_loss(seed, mean):
    """The worse scenario is lower by 1 in most runs, but loses 100 in 2% of them."""
    rng = random.Random(f"{seed} {mean}")
    return rng.gauss(0, 1) + (100 * (rng.random() < 0.02) - 1 if mean else 0)


def sample_lognormal(seed, mean):
    """The worse scenario is skewed, so its samples are usually the lower ones."""
    rng = random.Random(f"{seed} {mean}")
    return rng.lognormvariate(0, 2) - exp(2) + mean if mean else rng.gauss(0, 1)


def measure_selection(title, model, grid, within, expected_params):
    def run_trial(seed):
        result = tw.best(model, grid, within=within, seed=seed, progress=False)
        return not expected_params.items() <= result.params.items(), len(result.runs)

    error_rate, run_count = run_trials(run_trial).mean(axis=0)
    print(f"best, {title}: {error_rate:.1%} wrong, {run_count:,.0f} runs", flush=True)


def measure_selections():
    # The least favourable configuration: every other scenario is worse by `within`.
    normal_grid = {"mean": [0.5, 0.500001, 0, 0.500002, 0.500003]}
    measure_selection("five normal scenarios", sample_normal, normal_grid, 0.5, {"mean": 0})
    measure_selection("a loss in 2% of runs", sample_rare_loss, {"mean": [0, 1]}, 1, {"mean": 0})
    measure_selection("lognormal, sigma 2", sample_lognormal, {"mean": [0, 2]}, 2, {"mean": 0})
    bank_grid = {"ties": ["arrivals_first", "departures_first"], "line": ["shortest", "shared"]}
    measure_selection("four banks", Bank(windows=6), bank_grid, 0.5, {"line": "shared"})


def main():
    measure_skewed_metrics()
    measure_monitored_models()
    measure_heavy_tail()
    measure_built_in_models()
    measure_difference()
    measure_selections()
