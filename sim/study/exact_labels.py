"""The record of a sweep's exact scenarios in `DataFrame.attrs`.

It is JSON text, because pandas deep-copies attrs in every operation: the fewest index levels that tell the
exact scenarios from the others, and their labels on those levels. It so remains valid for any selection of
rows. If all scenarios are exact it names no level, and so survives `concat`, which needs equal attrs.
"""

import json
from collections.abc import Iterable, Sequence

import pandas as pd

from .scenarios import ScenarioLabels

EXACT_SCENARIOS_KEY = "exact_scenarios"


def set_exact_labels(
    runs: pd.DataFrame, exact_labels: Sequence[ScenarioLabels], other_labels: Sequence[ScenarioLabels]
) -> None:
    """Record the labels of the exact scenarios of `runs`, whose index levels precede `rep`."""
    if not exact_labels:
        return
    axes = list(range(runs.index.nlevels - 1))
    for candidate in axes.copy():
        remaining_axes = [axis for axis in axes if axis != candidate]
        if _select_levels(exact_labels, remaining_axes).isdisjoint(
            _select_levels(other_labels, remaining_axes)
        ):
            axes = remaining_axes
    level_names = [runs.index.names[axis] for axis in axes]
    labels = sorted(_select_levels(exact_labels, axes), key=repr)
    runs.attrs[EXACT_SCENARIOS_KEY] = json.dumps({"levels": level_names, "labels": labels})


def get_exact_labels(runs: pd.DataFrame) -> tuple[list[str], set[ScenarioLabels]]:
    """Return the names of some index levels, and the labels that the exact scenarios have on them."""
    if EXACT_SCENARIOS_KEY not in runs.attrs:
        return [], set()
    record = json.loads(runs.attrs[EXACT_SCENARIOS_KEY])
    return record["levels"], set(map(tuple, record["labels"]))


def _select_levels(scenario_labels: Iterable[ScenarioLabels], axes: list[int]) -> set[ScenarioLabels]:
    return {tuple(map(labels.__getitem__, axes)) for labels in scenario_labels}
