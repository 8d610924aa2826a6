"""The pairing of scenarios with the baseline scenarios of a comparison."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..sim.errors import InputError
from ..sim.formatting import format_unknown_name, make_index_label


class BaselinePairing(NamedTuple):
    """The scenarios that a comparison reports, and the baseline scenario of each."""

    scenario_indices: NDArray[np.intp]
    baseline_indices: NDArray[np.intp]
    """-1 for a scenario that is part of no pair."""
    reasons: NDArray[np.str_]
    """Why a scenario is part of no pair. Empty for the others."""
    label: str
    """The baseline as text, such as `line=shortest`."""


def pair_with_baseline(scenarios: pd.DataFrame, baseline: Mapping[str, object]) -> BaselinePairing:
    """Pair each row of `scenarios` with the one that has the values of `baseline` and is otherwise equal.

    Every scenario is either reported or the baseline of a reported one.
    """
    parameter_names = list(scenarios.columns)
    if not baseline:
        raise InputError(
            "compare() requires a baseline as parameter=value, got none; "
            f"swept parameters: {', '.join(parameter_names) or 'none'}"
        )
    label = ", ".join(f"{name}={make_index_label(value)}" for name, value in baseline.items())
    is_baseline = np.ones(len(scenarios), bool)
    for name, value in baseline.items():
        if name not in parameter_names:
            raise InputError(format_unknown_name("swept parameter", name, parameter_names))
        is_baseline &= _match_rows(scenarios[name], value)
    if is_baseline.all() or not is_baseline.any():
        raise InputError(
            f"baseline {label} must match some but not all scenarios, "
            f"got {is_baseline.sum():,} of {len(scenarios):,}"
        )

    other_names = [name for name in parameter_names if name not in baseline]
    group_indices: NDArray[np.integer] = np.zeros(len(scenarios), np.intp)
    if other_names:
        group_indices = scenarios.groupby(other_names, sort=False, dropna=False).ngroup().to_numpy()
    baseline_by_group = np.full(len(scenarios), -1)
    baseline_by_group[group_indices[is_baseline]] = np.flatnonzero(is_baseline)
    baseline_indices = np.where(is_baseline, -1, baseline_by_group[group_indices])
    if (baseline_indices < 0).all():
        raise InputError(
            f"baseline {label} must pair at least two scenarios with equal {', '.join(other_names)}, got no "
            "pair. To compare all scenarios with one, give its value of every swept parameter."
        )

    reasons = np.select(
        [is_baseline, baseline_indices < 0], ["baseline of no scenario", "no baseline scenario"], ""
    )
    reported_indices = np.setdiff1d(np.arange(len(scenarios)), baseline_indices)
    return BaselinePairing(
        reported_indices, baseline_indices[reported_indices], reasons[reported_indices], label
    )


def _match_rows(column: pd.Series, value: object) -> NDArray[np.bool]:
    """Return a mask of the rows labelled `value`. Without an exact match, compare normalised labels."""
    target_label = make_index_label(value)
    labels = column.unique()
    matches = [label for label in labels if label == target_label]
    if not matches:
        matches = [label for label in labels if _normalize_label(label) == _normalize_label(target_label)]
    if not matches:
        raise InputError(f"{column.name}: {format_unknown_name('value', target_label, labels)}")
    return column.isin(matches).to_numpy()


def _normalize_label(label: object) -> str:
    return str(label).replace(" ", "").removesuffix(".0").lower()
