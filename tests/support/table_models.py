"""Models with each kind of table, and a reference simulation of their queue."""

from typing import ClassVar

import numpy as np
import pandas as pd

import tickwise as tw


class SingleServer(tw.Model):
    """An M/M/1 queue with arrival rate 1, whose `size` is the number in the system."""

    load: float = 0.5
    warm_up: float = 0
    close: float = 50
    units: ClassVar = {"time": "min", "size": "jobs"}

    def process(self, env, run):
        run.set_observation_window(self.warm_up)
        server = run.add_resource("server", 1)
        size = run.level("size")
        service_times = run.draws("service", tw.Exponential(self.load))

        def visit_server(index):
            size.add(1)
            yield from server.serve_entity(next(service_times))
            size.add(-1)
            run.record("exits", time=run.now, label=f"job {index}", is_even=index % 2 == 0)

        run.start_arrivals("job", visit_server, rate=1, end=self.close)


def build_rows(values_by_run, **other_columns):
    """Build a flat table with a column `x`, from an array with one row per run."""
    run_count, row_count = np.shape(values_by_run)
    reps = np.arange(run_count).repeat(row_count)
    return pd.DataFrame({"rep": reps, "x": np.ravel(values_by_run), **other_columns})
