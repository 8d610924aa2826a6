"""The time to a target precision: `estimate`, compared with plain replications of the same model."""

import runpy
from pathlib import Path
from statistics import fmean, variance
from time import process_time

import tickwise as tw
from tickwise.models import Bank

from .monitored import Tandem
from .yardsticks import bank, tandem

SEED_COUNT = 8
CALIBRATION_SECONDS = 2.5
"""The plain model runs for this long after each seed, which gives its variance and its time per run."""
MM1_DAY = {"stations": ((1, 0.9),), "close": 480}
TREATMENT_CENTRE_PATH = Path(__file__).parents[1] / "examples" / "treatment_centre.py"


def compare_time_to_precision(title, model, metric, within, simulate_day):
    results, samples = [], []
    estimate_seconds = plain_seconds = 0
    for seed in range(SEED_COUNT):
        start_time = process_time()
        results.append(tw.estimate(model, metric, within=within, seed=seed, progress=False))
        calibration_start_time = process_time()
        estimate_seconds += (calibration_start_time - start_time) / SEED_COUNT
        while process_time() < calibration_start_time + CALIBRATION_SECONDS:
            samples.append(float(simulate_day(len(samples))))
        plain_seconds += process_time() - calibration_start_time

    required_run_count = variance(samples) * (1.96 / within) ** 2
    required_seconds = required_run_count * plain_seconds / len(samples)
    print(
        f"{title}, ±{within}: {required_seconds / estimate_seconds:.0f}x\n"
        f"  estimate: {estimate_seconds:.2f} s, {fmean(result.n for result in results):,.0f} runs, "
        f"gain {fmean(result.gain for result in results):.0f}, "
        f"mean {fmean(result.mean for result in results):.2f}\n"
        f"  plain: {required_seconds:.1f} s, {required_run_count:,.0f} runs, mean {fmean(samples):.2f}",
        flush=True,
    )


def main():
    tw.estimate(Bank(close=10), within=1, progress=False)  # imports scipy
    compare_time_to_precision("Bank, 4 windows", Bank(), "time_in_bank", 0.15, bank.day)
    compare_time_to_precision(
        "Bank, 6 windows", Bank(windows=6), "time_in_bank", 0.06, lambda seed: bank.day(seed, windows=6)
    )
    metric = "job.time_in_system"
    compare_time_to_precision("Tandem", Tandem(), metric, 0.06, lambda seed: tandem.simulate_day(seed)[0])
    compare_time_to_precision(
        "M/M/1 day", Tandem(**MM1_DAY), metric, 0.06, lambda seed: tandem.simulate_day(seed, **MM1_DAY)[0]
    )
    # It has no plain SimPy version, so these plain replications are Tickwise's own.
    centre, metric = runpy.run_path(str(TREATMENT_CENTRE_PATH))["TreatmentCentre"](), "patient.time_in_system"
    compare_time_to_precision(
        "Treatment centre", centre, metric, 1, lambda seed: centre.run(seed).metrics[metric]
    )


if __name__ == "__main__":
    main()
