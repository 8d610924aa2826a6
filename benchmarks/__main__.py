"""Run all benchmarks (`python -m benchmarks`) or the named ones (`python -m benchmarks bank scaling`)."""

import platform
import sys
from importlib import import_module

BENCHMARK_NAMES = [
    "bank",
    "monitored",
    "staffing",
    "short_logs",
    "cat_and_mouse",
    "micromouse",
    "mms",
    "rush_hour",
    "precision",
    "studies",
    "dask_client",
    "startup",
    "scaling",
    "coverage",
]


def main():
    selected_names = sys.argv[1:] or BENCHMARK_NAMES
    unknown_names = [name for name in selected_names if name not in BENCHMARK_NAMES]
    if unknown_names:
        sys.exit(f"benchmark must be one of {', '.join(BENCHMARK_NAMES)}, got {', '.join(unknown_names)}")
    del sys.argv[1:]  # some benchmarks parse sys.argv themselves

    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    for name in selected_names:
        print(f"\n== {name} ==", flush=True)
        import_module(f".{name}", __package__).main()


if __name__ == "__main__":
    main()
