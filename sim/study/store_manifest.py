"""The description of the study in a store, and the check that two studies are the same."""

import platform
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from inspect import signature
from itertools import chain
from textwrap import shorten
from typing import Any, NotRequired, TypedDict

from ..dotted_names import omit_parts
from ..errors import InputError
from ..fingerprint.digest import compute_code_digests, compute_digest
from ..formatting import IndexLabel, make_index_label
from ..metric_ranges import MetricRanges
from ..model import Model
from .batch import RunSettings
from .functions import get_default_arguments
from .grid import SCENARIO_LEVEL, get_named_scenario
from .scenarios import ModelOrFunction, Scenario

RESULTS_VERSION = "2f4fa0138af79b6be0c5"
"""An opaque identifier. Change it whenever a seed gives other numbers, so that older stores do not resume."""

MAX_TEXT_LENGTH = 200
"""The text of a fixed parameter is only for messages, and every chunk repeats it."""

_LIBRARY_NAMES = ("simpy", "numpy", "scipy", "pandas")

type CodeDigests = dict[str, str]

_initial_digests: dict[tuple[IndexLabel, str, str], str] = {}
"""The digest that a variable had before runs changed it, by subject, variable name and later digest."""


class FixedParameter(TypedDict):
    text: str
    digest: str


class Manifest(TypedDict):
    """The `study` object in a chunk's metadata. The keys are part of the store format."""

    subject: IndexLabel  # the name of the model class or the function
    seed: int
    until: float | None
    swept: list[str]
    fixed: dict[str, FixedParameter]
    code: CodeDigests
    engine: str  # RESULTS_VERSION
    versions: dict[str, str]
    units: dict[str, str]
    metric_ranges: NotRequired[MetricRanges]


class CodeFingerprint:
    """The digests of the user code that a sweep can reach."""

    def __init__(self, base: ModelOrFunction, scenarios: Sequence[Scenario], format_version: int) -> None:
        self.subject, self.fixed_values = _split_target(base, scenarios[0], format_version)
        self.subject_name = make_index_label(getattr(self.subject, "func", self.subject))
        swept_values = (value for scenario in scenarios for value in scenario.params.values())
        values = chain(self.fixed_values.values(), swept_values)
        self._lookup_names = {value for value in values if isinstance(value, str)}
        self._digests = compute_code_digests(self.subject, self._lookup_names)

    def get_initial_digests(self, stored_digests: CodeDigests) -> CodeDigests:
        """Return the digests without the changes that runs in this process have made to global variables."""
        return {
            name: digest if digest == stored_digests.get(name) else self._get_initial_digest(name, digest)
            for name, digest in self._digests.items()
        }

    def record_changes_by_runs(self) -> None:
        """Record what the runs have changed, such as a list of results, which is not an edit of the code."""
        for name, digest in compute_code_digests(self.subject, self._lookup_names).items():
            if self._digests.get(name, digest) != digest:
                initial_digest = self._get_initial_digest(name, self._digests[name])
                _initial_digests[self.subject_name, name, digest] = initial_digest

    def _get_initial_digest(self, name: str, digest: str) -> str:
        return _initial_digests.get((self.subject_name, name, digest), digest)


def _split_target(
    base: ModelOrFunction, scenario: Scenario, format_version: int
) -> tuple[Any, dict[str, Any]]:
    """Split a scenario into its code, a model class or a function, and its parameter values.

    The values omit the changes of a named scenario, so that a new name may change any parameter.
    """
    target = scenario.target
    params = dict(target) if isinstance(target, Model) else scenario.params
    if get_named_scenario(scenario.index_values):
        grid_values = {name: value for name, value in scenario.index_values.items() if name != SCENARIO_LEVEL}
        params = _get_base_values(base) | grid_values
    if isinstance(target, Model):
        return type(target), params
    if isinstance(target, partial) and format_version > 1:  # format 1 treats fixed arguments as code
        function = partial(target.func, *target.args) if target.args else target.func
        return function, target.keywords | params
    return target, params


def _get_base_values(base: ModelOrFunction) -> dict[str, Any]:
    if isinstance(base, type) and issubclass(base, Model):
        try:
            return dict(base())
        except InputError:  # it has a required parameter; the digest of the class covers its defaults
            return {}
    return dict(base) if isinstance(base, Model) else {}


def build_manifest(
    scenario: Scenario,
    settings: RunSettings,
    swept_names: list[str],
    code: CodeFingerprint,
    stored: Manifest | None,
) -> Manifest:
    """Describe the study that `scenario` belongs to, for a store that has the manifest `stored`."""
    # The digest of a function covers its defaults, so passing a default value changes nothing.
    defaults = {} if isinstance(scenario.target, Model) else get_default_arguments(signature(code.subject))
    if stored and isinstance(scenario.target, Model):
        # A parameter that a later release has added is at its default in the stored runs.
        fields = type(scenario.target).model_fields
        defaults = {name: field.default for name, field in fields.items() if name not in stored["fixed"]}
    fixed = {}
    has_names = get_named_scenario(scenario.index_values) is not None
    swept_parameter_names = [name for name in swept_names if not (has_names and name == SCENARIO_LEVEL)]
    for name, whole_value in code.fixed_values.items():
        if name not in swept_parameter_names:
            value = omit_parts(whole_value, name, swept_names)
            digest = compute_digest(value)
            if name not in defaults or digest != compute_digest(
                omit_parts(defaults[name], name, swept_names)
            ):
                fixed[name] = FixedParameter(text=str(value)[:MAX_TEXT_LENGTH], digest=digest)
    versions = {"python": platform.python_version().rpartition(".")[0]}
    versions |= {package: version(package) for package in ("tickwise", *_LIBRARY_NAMES)}
    return Manifest(
        subject=code.subject_name,
        seed=settings.seed,
        until=settings.until,
        swept=swept_names,
        fixed=fixed,
        code=code.get_initial_digests(stored["code"] if stored else {}),
        engine=RESULTS_VERSION,
        versions=versions,
        units=scenario.units,
        metric_ranges=scenario.metric_ranges,
    )


def find_manifest_mismatch(stored: Manifest, current: Manifest) -> str | None:
    """Return why the runs of two studies must not be mixed, or None if they may be."""
    settings = [
        ("model", stored["subject"], current["subject"]),
        ("seed", stored["seed"], current["seed"]),
        ("until", stored["until"], current["until"]),
        ("swept parameters", stored["swept"], current["swept"]),
    ]
    for name, stored_value, current_value in settings:
        if stored_value != current_value:
            return f"{name} must be {stored_value}, got {current_value}"
    absent = FixedParameter(text="its default", digest="")
    for name in stored["fixed"] | current["fixed"]:
        stored_parameter = stored["fixed"].get(name, absent)
        current_parameter = current["fixed"].get(name, absent)
        if stored_parameter["digest"] != current_parameter["digest"]:
            stored_text, current_text = stored_parameter["text"], current_parameter["text"]
            if stored_text == current_text:
                return f"the content or code of {name} has changed"
            return f"{name} has changed from {shorten(stored_text, 100)} to {shorten(current_text, 100)}"
    if stored["engine"] != current["engine"] or stored["versions"]["python"] != current["versions"]["python"]:
        return f"it was run by another release of Tickwise or Python ({stored['versions']})"
    for name, digest in stored["code"].items():
        if current["code"].get(name, digest) != digest:  # the names depend on the grid and on the release
            return f"the model's code has been edited ({name})"
    return None


def find_version_mismatch(stored: Manifest, current: Manifest) -> str | None:
    """Return which library has changed, for a store whose runs cannot be replayed."""
    for name in _LIBRARY_NAMES:
        current_version = current["versions"][name]
        stored_version = stored["versions"].get(name, current_version)
        if stored_version != current_version:
            return (
                f"no stored run can be replayed, so the version of {name} must be {stored_version}, "
                f"got {current_version}"
            )
    return None
