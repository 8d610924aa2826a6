"""How often a plan from a short log meets its target in the true branch, and the hours that this costs."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

import tickwise as tw
from tickwise.models import Bank

BRANCH_COUNT = 100
SHARE = 0.8
CHECK_DAY_COUNT = 1500
OPENING_TIME = pd.Timestamp("2026-03-02 09:00")


def generate_branch(seed):
    """Generate a branch of three to six hours. One in three has longer services in its busiest hour."""
    rng = np.random.default_rng(seed)
    rates = (rng.uniform(20, 50) * rng.uniform(0.6, 1.4, rng.integers(3, 7))).round(1)
    mean_service_time = rng.uniform(3, 8)
    factors = np.where((rates == rates.max()) & (seed % 3 == 0), 1.3, 1)
    return Bank(
        rate=tw.Schedule(rates.tolist()),
        close=60 * len(rates),
        busyness=tw.Gamma(1, rng.uniform(0.03, 0.25)),
        service=tw.LogNormal(mean_service_time, mean_service_time * rng.uniform(0.5, 1.1)),
        service_factor=tw.Schedule(factors.tolist()),
        line="shared",
        windows=50,
    )


def generate_log(branch, day_count, seed):
    customers = tw.collect_table(branch, "customers", reps=day_count, seed=seed, progress=False).reset_index()
    minutes = 1440 * customers["rep"] + customers["arrival"]
    arrival = OPENING_TIME + pd.to_timedelta(minutes, unit="min").dt.floor("s")
    return pd.DataFrame({"arrival": arrival, "duration": customers["end"] - customers["start"]})


def simulate_true_levels(branch, plan, seed):
    table = tw.by_period(branch.replace(windows=plan.windows), reps=CHECK_DAY_COUNT, seed=BRANCH_COUNT + seed)
    return table.xs("service_level", level="metric")["mean"].to_numpy()


def evaluate_upper_bound_plan(seed, day_count):
    """Return the worst true service level and the hours of a plan for each rate's one-sided 95% bound."""
    branch = generate_branch(seed)
    log = generate_log(branch, day_count, seed)
    counts = pd.crosstab(log["arrival"].dt.date, log["arrival"].dt.hour)
    bounds = counts.mean() + stats.t.ppf(0.95, day_count - 1) * counts.sem()
    bank = tw.fit(log).bank.replace(rate=tw.Schedule(bounds.tolist()), uncertainty=None)
    plan = tw.staff(bank, SHARE, seed=seed, progress=False)
    return simulate_true_levels(branch, plan, seed).min(), plan.hours


def evaluate_plan(seed, day_count):
    """Return the true service level of the worst period, the hours, and those that are due to the log."""
    branch = generate_branch(seed)
    plan = tw.staff(tw.fit(generate_log(branch, day_count, seed)).bank, SHARE, seed=seed, progress=False)
    true_levels = simulate_true_levels(branch, plan, seed)
    is_covered = (plan.service_level["low"] <= true_levels) & (true_levels <= plan.service_level["high"])
    return true_levels.min(), plan.hours, plan.uncertainty_hours, is_covered.mean()


def measure_upper_bound_plans(day_count):
    results = Parallel(n_jobs=-1)(
        delayed(evaluate_upper_bound_plan)(seed, day_count) for seed in range(BRANCH_COUNT)
    )
    worst_levels, hours = np.transpose(results)
    print(
        f"{day_count} days, each rate at its upper bound: {np.mean(worst_levels >= SHARE):.0%} meet the "
        f"target, with {hours.mean():.2f} hours"
    )


def main():
    for day_count in (5, 20):
        results = Parallel(n_jobs=-1)(delayed(evaluate_plan)(seed, day_count) for seed in range(BRANCH_COUNT))
        worst_levels, hours, extra_hours, covered_shares = np.transpose(results)
        extra_share = extra_hours.sum() / (hours - extra_hours).sum()
        print(
            f"{day_count} days: {np.mean(worst_levels >= SHARE):.0%} of {BRANCH_COUNT} plans meet the target "
            f"in every period (worst {worst_levels.min():.1%}), for {extra_share:.1%} more hours "
            f"({hours.mean():.2f} hours); "
            f"{covered_shares.mean():.1%} of the intervals hold the true level",
            flush=True,
        )
    measure_upper_bound_plans(day_count=5)


if __name__ == "__main__":
    main()
