"""The correspondence between the scenarios of a sweep and those of a store.

The first sweep decides which parameters a store sweeps. A later one may order them differently, fix one of
them, or sweep a fixed parameter over its one value: the command line cannot tell one value from a sweep.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

from ..distributions import Constant
from ..dotted_names import get_named_value, get_root_name
from ..errors import InputError
from ..fingerprint.digest import compute_digest
from ..formatting import IndexLabel
from ..model import Model
from .grid import SCENARIO_LEVEL, NamedScenario, get_named_scenario
from .scenarios import ModelOrFunction, Scenario, ScenarioLabels, build_scenarios
from .store_chunks import Chunk, StoredScenario

MAX_REBUILD_ATTEMPT_COUNT = 20


class ScenarioIndex:
    """`entries[i]` identifies `scenarios[i]` in the store, in terms of the store's `swept_names`."""

    def __init__(
        self,
        base: ModelOrFunction,
        scenarios: Sequence[Scenario],
        chunks: Sequence[Chunk],
        format_version: int,
    ) -> None:
        self.scenarios = scenarios
        self._base = base
        self.swept_names = list(scenarios[0].index_names)
        if chunks and _can_sweep_names(scenarios, chunks[0].manifest["swept"]):
            self.swept_names = chunks[0].manifest["swept"]
        self._format_version = format_version
        self._stored_entries = [entry for chunk in chunks for entry in chunk.scenarios]
        self._values_by_label: dict[tuple[str, IndexLabel], Any] = {}
        self.entries = self._build_entries()
        self._adopt_stored_labels()

    def get_indices_by_labels(self) -> dict[ScenarioLabels, int]:
        """Return the index of each scenario, by its labels in the store."""
        return {entry["labels"]: index for index, entry in enumerate(self.entries)}

    def find_value_mismatch(self) -> str | None:
        """Describe a point whose labels stand for other values in the store."""
        edited_name = self._find_edited_name()
        if edited_name is not None:
            return f"the scenario {edited_name!r} had other parameter values"
        digests = {entry["labels"]: entry["values"] for entry in self.entries}
        for entry in self._stored_entries:
            if digests.get(entry["labels"], entry["values"]) != entry["values"]:
                point = ", ".join(f"{name}={label}" for name, label in zip(self.swept_names, entry["labels"]))
                return f"the point {point} had other values"
        return None

    def rebuild_other_scenarios(self) -> dict[ScenarioLabels, Scenario]:
        """Rebuild stored scenarios that this sweep lacks. Each label must be a value, or occur in it."""
        template, own_labels = self.scenarios[0], self.get_indices_by_labels()
        other_entries = {
            entry["labels"]: entry for entry in self._stored_entries if entry["labels"] not in own_labels
        }
        rebuilt = {}
        for entry in islice(other_entries.values(), MAX_REBUILD_ATTEMPT_COUNT):
            point = {
                name: self._values_by_label.get((name, label), label)
                for name, label in zip(self.swept_names, entry["labels"])
            }
            with suppress(InputError):
                [scenario] = build_scenarios(self._base, [template.index_values | point])
                if self._compute_values_digest(scenario, entry["labels"], {}) == entry["values"]:
                    rebuilt[entry["labels"]] = scenario
        return rebuilt

    def _find_edited_name(self) -> IndexLabel | None:
        """Compare what each name stands for, even if the store has it only at other points of the grid."""
        if SCENARIO_LEVEL not in self.swept_names:
            return None
        axis = self.swept_names.index(SCENARIO_LEVEL)
        definitions = {entry["labels"][axis]: entry.get("definition") for entry in self.entries}
        for entry in self._stored_entries:
            name, definition = entry["labels"][axis], entry.get("definition")
            if definitions.get(name, definition) != definition:
                return name
        return None

    def _build_entries(self) -> list[StoredScenario]:
        first = self.scenarios[0]
        fixed_labels = {
            name: _label_fixed_value(self._base, first, name)
            for name in self.swept_names
            if name not in first.index_values
        }
        digest_cache: dict[tuple[str, str], str] = {}
        entries = []
        for index, scenario in enumerate(self.scenarios):
            labels_by_name = fixed_labels | dict(zip(scenario.index_values, scenario.labels))
            labels = tuple(labels_by_name[name] for name in self.swept_names)
            for name, label in zip(self.swept_names, labels):
                self._values_by_label[name, label] = _get_value(scenario, name)
            digest = self._compute_values_digest(scenario, labels, digest_cache)
            entry = StoredScenario(labels=labels, values=digest, position=index)
            if get_named_scenario(scenario.index_values):
                entry["definition"] = digest_cache[SCENARIO_LEVEL, repr(labels_by_name[SCENARIO_LEVEL])]
            entries.append(entry)
        return entries

    def _compute_values_digest(
        self, scenario: Scenario, labels: ScenarioLabels, cache: dict[tuple[str, str], str]
    ) -> str:
        values = {name: _get_value(scenario, name) for name in self.swept_names}
        if self._format_version == 1:
            return compute_digest(values)
        digests = []
        for (name, value), label in zip(values.items(), labels):
            key = name, repr(label)  # within a sweep, a label identifies a value
            if key not in cache:
                is_named = isinstance(value, NamedScenario)
                cache[key] = compute_digest(sorted(value.changes.items()) if is_named else value)
            digests.append(cache[key])
        return compute_digest(digests)

    def _adopt_stored_labels(self) -> None:
        """Use the store's spelling of equal values: a constant has the label 3 or "3", as it was given."""
        own_labels = {entry["labels"] for entry in self.entries}
        stored_labels = {entry["labels"] for entry in self._stored_entries}
        unmatched_labels = {
            _get_spelling_key(entry): entry["labels"]
            for entry in self._stored_entries
            if entry["labels"] not in own_labels
        }
        for entry in self.entries if unmatched_labels else ():
            if entry["labels"] not in stored_labels:
                entry["labels"] = unmatched_labels.pop(_get_spelling_key(entry), entry["labels"])


def _get_spelling_key(entry: StoredScenario) -> tuple[str, ...]:
    return entry["values"], *(str(label).removesuffix(".0") for label in entry["labels"])


def _can_sweep_names(scenarios: Sequence[Scenario], names: list[str]) -> bool:
    """Return whether `scenarios` have all the parameters in `names`, and differ in no other."""
    first = scenarios[0]
    fixed_names = [name for name in names if name not in first.index_values]
    extra_names = [name for name in first.index_values if name not in names]
    if get_named_scenario(first.index_values):
        changed_roots = {
            get_root_name(name)
            for scenario in scenarios
            for name in scenario.index_values[SCENARIO_LEVEL].changes
        }
        if SCENARIO_LEVEL in extra_names or not changed_roots.isdisjoint(map(get_root_name, fixed_names)):
            return False
    # A parameter and its part depend on each other, so neither can change between fixed and swept.
    if any(_may_contain(*pair) for pair in product([*fixed_names, *extra_names], [*names, *extra_names])):
        return False
    try:
        for name in fixed_names:
            _get_value(first, name)
    except InputError:
        return False
    extra_axes = [first.index_names.index(name) for name in extra_names]
    return all(scenario.labels[axis] == first.labels[axis] for axis in extra_axes for scenario in scenarios)


def _may_contain(first_name: str, second_name: str) -> bool:
    """Return whether one name may be a part of the other. An item has two names, so prefixes do not tell."""
    have_same_root = get_root_name(first_name) == get_root_name(second_name)
    return have_same_root and first_name.count(".") != second_name.count(".")


def _get_value(scenario: Scenario, name: str) -> Any:
    if name in scenario.index_values:
        return scenario.index_values[name]
    if isinstance(scenario.target, Model):
        return get_named_value(vars(scenario.target), name)
    return get_named_value(scenario.defaults | scenario.params, name)


def _label_fixed_value(base: ModelOrFunction, scenario: Scenario, name: str) -> IndexLabel:
    """Return the label that the parameter `name` would have in a grid."""
    value = _get_value(scenario, name)
    if isinstance(value, Constant):
        return value.value
    [swept_scenario] = build_scenarios(base, [scenario.index_values | {name: value}])
    return swept_scenario.labels[-1]
