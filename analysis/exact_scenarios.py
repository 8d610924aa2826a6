"""The scenarios of a sweep that drew no random number, whose means need no interval."""

import numpy as np
import pandas as pd

from ..sim.arrays import BoolArray
from ..sim.study.exact_labels import get_exact_labels
from .runs_frame import factorize_scenarios


def find_exact_scenarios(runs: pd.DataFrame) -> BoolArray:
    """Return whether each scenario is exact, in the order of `factorize_scenarios`."""
    scenario_indices, parameters = factorize_scenarios(runs)
    level_names, exact_labels = get_exact_labels(runs)
    if not exact_labels or not set(level_names) <= set(parameters.columns):
        return np.zeros(len(parameters), dtype=bool)
    rows = parameters[level_names].to_numpy(dtype=object).tolist()
    is_recorded = np.array([tuple(row) in exact_labels for row in rows], dtype=bool)
    # attrs outlive the insertion of rows or columns from another sweep, so the runs must be equal too.
    value_counts = runs.groupby(scenario_indices).nunique(dropna=False).to_numpy()
    is_exact: BoolArray = is_recorded & (value_counts <= 1).all(axis=1)
    return is_exact
