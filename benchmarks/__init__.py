"""Speed, memory and interval coverage benchmarks. `python -m benchmarks` runs all of them."""
