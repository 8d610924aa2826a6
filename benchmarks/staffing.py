"""A bank with every feature that Ciw also supports, and the search for a staffing plan."""

from statistics import fmean
from time import process_time

import tickwise as tw
from tickwise.models import Bank

from .peers import ciw_bank
from .peers.ciw_bank import CustomerClass
from .timing import measure_min_cpu_times, print_timings

HOURLY_RATES = [20, 35, 50, 75, 80, 45, 30, 40]
HOURLY_WINDOWS = [2, 3, 4, 6, 7, 5, 3, 4]
CUSTOMER_CLASSES = {
    "business": CustomerClass(proportion=0.2, mean_service_time=8, priority=0),
    "private": CustomerClass(proportion=0.8, mean_service_time=4, priority=1),
}
SYSTEM_CAPACITY = 15
MEAN_ABANDONMENT_TIME = 10
DAY_COUNT = 100
VALIDATION_DAY_COUNT = 10_000
CALL_CENTRE_HOURLY_RATES = [40, 90, 130, 140, 130, 110, 105, 120, 125, 110, 80, 70, 60, 50, 45, 40, 30]


def build_scheduled_bank():
    classes = [
        {
            "name": name,
            "share": customer_class.proportion,
            "service": tw.Exponential(customer_class.mean_service_time),
            "priority": customer_class.priority,
        }
        for name, customer_class in CUSTOMER_CLASSES.items()
    ]
    return Bank(
        rate=tw.Schedule(HOURLY_RATES),
        windows=tw.Schedule(HOURLY_WINDOWS),
        line="shared",
        room=SYSTEM_CAPACITY,
        patience=tw.Exponential(MEAN_ABANDONMENT_TIME),
        classes=classes,
    )


def simulate_ciw_day(seed):
    return ciw_bank.simulate_scheduled_day(
        seed, HOURLY_RATES, HOURLY_WINDOWS, SYSTEM_CAPACITY, MEAN_ABANDONMENT_TIME, CUSTOMER_CLASSES
    )


def compare_with_ciw():
    bank = build_scheduled_bank()
    implementations = {
        "Tickwise": lambda: tw.sweep(bank, reps=DAY_COUNT, progress=False)["wait"].mean(),
        "Ciw": lambda: fmean(simulate_ciw_day(seed) for seed in range(DAY_COUNT)),
    }
    seconds_by_name = measure_min_cpu_times(implementations)
    print_timings("A day with schedules, patience, room and priorities", seconds_by_name, per=DAY_COUNT)
    mean_waits = ", ".join(f"{simulate():.2f}" for simulate in implementations.values())
    print(f"  mean wait: {mean_waits} (Ciw's new shift starts while the old one finishes)")


def measure_bank_staffing(seed):
    """Time the search for a plan, and validate the plan on days that the search did not simulate."""
    bank = Bank(rate=tw.Schedule(HOURLY_RATES), service=tw.LogNormal(5, 5), line="shared")
    start_time = process_time()
    plan = tw.staff(bank, seed=seed, progress=False)
    seconds = process_time() - start_time

    hourly_metrics = tw.by_period(plan.bank, reps=VALIDATION_DAY_COUNT, seed=1000 + seed, jobs=2)
    min_service_level = hourly_metrics.xs("service_level", level="metric")["mean"].min()
    print(
        f"Staffing, seed {seed}: {plan.windows.values}, {plan.hours:g} teller-hours, in {seconds:.0f} s on "
        f"one core; its worst hour on {VALIDATION_DAY_COUNT:,} other days: {min_service_level:.1%}",
        flush=True,
    )


def measure_call_centre_staffing():
    call_centre = Bank(
        rate=tw.Schedule(CALL_CENTRE_HOURLY_RATES),
        busyness=tw.Gamma(1, 0.15),
        service=tw.LogNormal(3, 3.5),
        line="shared",
        patience=tw.Exponential(6),
        target_wait=0.5,
    )
    start_time = process_time()
    plan = tw.staff(call_centre, progress=False)
    seconds = process_time() - start_time
    print(f"A call centre of 17 hours and 1,475 calls: {plan.hours:g} hours, in {seconds:.0f} s on one core")


def main():
    compare_with_ciw()
    for seed in range(3):
        measure_bank_staffing(seed)
    measure_call_centre_staffing()


if __name__ == "__main__":
    main()
