"""Coverage of `summarize`, `compare` and `by_period`, and the width of their intervals on normal data."""

import numpy as np
import pandas as pd
from scipy import stats

import tickwise as tw
from tickwise.analysis.bank.group_totals import GroupTotalsBank, build_pooled_table
from tickwise.models import Bank

TRIAL_COUNT = 1000
RUN_COUNT = 30
SEED = 2026
REFERENCE_SEED = 2027
REFERENCE_RUN_COUNT = 60_000
BALKING_BANK = Bank(windows=6, line="shared", room=15)
QUIET_BANK = Bank(rate=30, service=tw.Exponential(4), windows=4, line="shared", close=120)


def print_miss_rates(title, has_missed, has_declined):
    """Print the shares of all trials that miss and that decline, and the miss rate of those that answer."""
    print(
        f"{title}: {has_missed.mean():.1%} miss, {has_declined.mean():.1%} decline, "
        f"{has_missed[~has_declined].mean():.1%} of the answers miss",
        flush=True,
    )


def print_coverage(title, summary, true_mean):
    """Print the miss rates of a table with one row per trial."""
    has_missed = (summary["low"] > true_mean) | (summary["high"] < true_mean)
    print_miss_rates(title, has_missed, summary["low"].isna())


def build_runs(values, parameter="trial"):
    """Build runs from an array with one row per value of `parameter` and one column per replication."""
    index = pd.MultiIndex.from_product(map(range, values.shape), names=[parameter, "rep"])
    return pd.DataFrame({"value": values.ravel()}, index)


def measure_distributions(rng):
    for title, distribution in [
        ("exponential", stats.expon()),
        ("lognormal with sigma 1", stats.lognorm(1)),
        ("lognormal with sigma 2", stats.lognorm(2)),
    ]:
        for run_count in (5, 10, RUN_COUNT):
            summary = tw.summarize(build_runs(distribution.rvs((TRIAL_COUNT, run_count), random_state=rng)))
            print_coverage(f"summarize, {title}, {run_count} runs", summary, distribution.mean())


def measure_rare_cost(rng):
    for run_count in (RUN_COUNT, 200, 1000):
        losses = 1000 * (rng.random((TRIAL_COUNT, run_count)) < 0.005)
        title = f"summarize, 100 plus 1,000 in 0.5% of {run_count:,} runs"
        print_coverage(title, tw.summarize(build_runs(100 + losses)), 105)
        noisy_costs = rng.normal(100, 10, losses.shape) + losses
        print_coverage(f"{title}, with noise of sd 10", tw.summarize(build_runs(noisy_costs)), 105)


def measure_rare_share():
    """Split one sweep into trials. Its mean is the true value, to 3% of the standard error of a trial."""
    shares = tw.sweep(BALKING_BANK, reps=TRIAL_COUNT * RUN_COUNT, seed=SEED, progress=False)["balked"]
    runs = build_runs(shares.to_numpy().reshape(TRIAL_COUNT, RUN_COUNT))
    runs.attrs["metric_ranges"] = {"value": Bank.metric_ranges["balked"]}
    title = f"summarize, a share that is 0 in {(shares == 0).mean():.0%} of the runs, {RUN_COUNT} runs"
    print_coverage(title, tw.summarize(runs), shares.mean())


def measure_by_period():
    """Apply the table builder of `by_period` to consecutive days of one sweep."""
    bank = GroupTotalsBank(**QUIET_BANK.get_explicit_params(), every=60)

    def build_last_period(daily_totals):
        return build_pooled_table(daily_totals, ["first", "last"], "period").loc["last"]

    reference_totals = tw.sweep(bank, reps=REFERENCE_RUN_COUNT, seed=REFERENCE_SEED, progress=False)
    true_means = build_last_period(reference_totals.to_numpy())["mean"]
    daily_totals = tw.sweep(bank, reps=TRIAL_COUNT * RUN_COUNT, seed=SEED, progress=False).to_numpy()
    for day_count in (5, RUN_COUNT):
        tables = pd.concat(
            build_last_period(days[:day_count]) for days in np.split(daily_totals, TRIAL_COUNT)
        )
        for metric in ("service_level", "wait"):
            title = f"by_period, {metric} of {true_means[metric]:.3g}, {day_count} days"
            print_coverage(title, tables.loc[metric], true_means[metric])


def measure_null_comparisons(rng):
    """Compare ten scenarios with a baseline of the same mean. A trial misses if any interval excludes 0."""
    for title, sample in [("normal", rng.normal), ("lognormal", rng.lognormal)]:
        trials = [build_runs(sample(size=(11, RUN_COUNT)), "design") for _ in range(TRIAL_COUNT)]
        for simultaneous in (False, True):
            tables = [tw.compare(runs, design=0, simultaneous=simultaneous) for runs in trials]
            low, high = np.transpose([table[["low", "high"]] for table in tables], (2, 0, 1))
            print_miss_rates(
                f"compare, ten null differences, {title}, {simultaneous=}",
                has_missed=((low > 0) | (high < 0)).any(axis=1),
                has_declined=np.isnan(low).any(axis=1),
            )


def measure_normal_widths(rng):
    for run_count in (3, 5, 10, RUN_COUNT, 100, 1000):
        values = rng.normal(size=(TRIAL_COUNT, run_count))
        summary = tw.summarize(build_runs(values))
        t_widths = 2 * stats.t.ppf(0.975, run_count - 1) * stats.sem(values, axis=1)
        width_ratio = ((summary["high"] - summary["low"]) / t_widths).mean()
        title = f"summarize, normal, {run_count:,} runs ({width_ratio:.2f} times the width of Student's t)"
        print_coverage(title, summary, 0)


def main():
    rng = np.random.default_rng(SEED)
    measure_normal_widths(rng)
    measure_distributions(rng)
    measure_rare_cost(rng)
    measure_null_comparisons(rng)
    measure_by_period()
    measure_rare_share()


if __name__ == "__main__":
    main()
