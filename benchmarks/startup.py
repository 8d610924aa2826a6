"""Wall-clock time of each model's command, with a warm and with an empty Numba cache."""

import os
import subprocess
import sys
import tempfile
from math import inf

from tickwise.models.registry import BUILT_IN_MODELS

from .timing import measure_wall_time, print_timings

TICKWISE_ARGV = [sys.executable, "-m", "tickwise"]
MODEL_COMMANDS = [package.replace("_", "-") for package in BUILT_IN_MODELS]
COMPILED_MODEL_COMMANDS = [command for command in MODEL_COMMANDS if command != "bank"]
ROUND_COUNT = 7


def measure_command_time(argv, **extra_environment):
    environment = os.environ | extra_environment
    return measure_wall_time(lambda: subprocess.run(argv, check=True, capture_output=True, env=environment))


def measure_warm_starts():
    argv_by_name = {"import pandas, simpy": [sys.executable, "-c", "import pandas, simpy"]}
    for argument in ["--help", *MODEL_COMMANDS]:
        argv_by_name[f"tickwise {argument}"] = [*TICKWISE_ARGV, argument]
    min_seconds = dict.fromkeys(argv_by_name, inf)
    for _ in range(ROUND_COUNT):
        for name, argv in argv_by_name.items():
            min_seconds[name] = min(min_seconds[name], measure_command_time(argv))
    print_timings("With warm caches", min_seconds)


def measure_cold_starts():
    print("A first run, which compiles")
    for command in COMPILED_MODEL_COMMANDS:
        with tempfile.TemporaryDirectory() as cache_directory:
            seconds = measure_command_time([*TICKWISE_ARGV, command], NUMBA_CACHE_DIR=cache_directory)
        print(f"  tickwise {command:<19} {seconds:>11.1f} s")


def main():
    measure_warm_starts()
    measure_cold_starts()


if __name__ == "__main__":
    main()
