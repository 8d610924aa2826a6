"""A store resumes while the user's code is unchanged, and rejects a sweep after any edit."""

import importlib
import sys

import pytest
from pandas.testing import assert_frame_equal
from support.scripts import execute_as_main

import tickwise as tw
from tickwise.sim.fingerprint import digest

# Each of the digits 1 to 8 occurs once, in a different kind of definition.
MODEL_SOURCE = """
import functools
import numpy as np
import tickwise as tw

SETTINGS = {"speed": 1}
TABLE = np.array([2])

@functools.cache
def compute_offset(scale=3):
    return 4 * scale

class Part:
    size = 5

class UserModel(tw.Model):
    def process(self, env, run):
        yield env.timeout(6)

    @property
    def bias(self):
        return 7

    def measure(self, run):
        total = SETTINGS["speed"] + TABLE[0] + compute_offset() + Part.size + self.bias
        return {"x": total + sum(8 for _ in "a")}
"""

# In each script, `simulate` depends on the constant 5, either directly or through `sibling.DURATION`.
SCRIPTS = {
    "mutated global": """
SETTINGS = {"duration": 5}
def simulate(seed):
    SETTINGS["last_seed"] = seed
    return SETTINGS["duration"]
""",
    "field default": """
import tickwise as tw
class InnerModel(tw.Model):
    duration: int = 5
    process = measure = lambda *_: 0
def simulate(seed):
    return InnerModel().duration
""",
    "function-level import": """
def simulate(seed):
    from sibling import DURATION
    return DURATION
""",
    "module as argument": """
import sibling
def get_duration(settings):
    return settings.DURATION
def simulate(seed):
    return get_duration(sibling)
""",
    "scipy distribution": """
from scipy import stats
DURATIONS = stats.rv_discrete(values=([5], [1])).freeze()
def simulate(seed):
    return DURATIONS.mean()
""",
    "default of a defaultdict": """
import collections
DURATIONS = collections.defaultdict(lambda: 5)
def simulate(seed):
    return DURATIONS["x"]
""",
    "method of a NamedTuple": """
import typing
class Settings(typing.NamedTuple):
    count: int
    def get_duration(self):
        return 5
SETTINGS = Settings(1)
def simulate(seed):
    return SETTINGS.get_duration()
""",
    "method of an IntEnum": """
import enum
class Level(enum.IntEnum):
    LOW = 1
    def get_duration(self):
        return 5
LEVEL = Level.LOW
def simulate(seed):
    return LEVEL.get_duration()
""",
    "property setter": """
class Job:
    duration = property(lambda self: self.scaled)
    @duration.setter
    def duration(self, value):
        self.scaled = value * 5
def simulate(seed):
    job = Job()
    job.duration = 1
    return job.duration
""",
    "function attribute": """
def simulate(seed):
    return simulate.duration
simulate.duration = 5
""",
    "function looked up by name": """
def fifo():
    return 5
def simulate(seed, policy="fifo"):
    return globals()[policy]()
""",
    "list of results": """
RESULTS = []
def simulate(seed):
    RESULTS.append(seed)
    return 5
""",
    "global generator": """
import random
RNG = random.Random()
def simulate(seed):
    RNG.seed(seed)
    return 5 + RNG.random()
""",
}


def define_model_from_source(source):
    return execute_as_main(source)["UserModel"]()


@pytest.fixture(params=SCRIPTS.values(), ids=SCRIPTS)
def load_script(request, tmp_path, monkeypatch):
    """Provide a function that loads the script as a new process would, with `duration` in place of 5."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load_with_duration(duration):
        (tmp_path / "sibling.py").write_text(f"DURATION = {duration}")
        sys.modules.pop("sibling", None)
        return execute_as_main(request.param.replace("5", str(duration)))["simulate"]

    return load_with_duration


def test_store_resumes_when_comment_is_added(tmp_path):
    tw.sweep(define_model_from_source(MODEL_SOURCE), store=tmp_path)

    runs = tw.sweep(define_model_from_source("# A comment.\n" + MODEL_SOURCE), reps=2, store=tmp_path)

    assert runs.index.tolist() == [0, 1]


@pytest.mark.parametrize("digit", "12345678")
def test_store_rejects_model_when_constant_is_edited(tmp_path, digit):
    tw.sweep(define_model_from_source(MODEL_SOURCE), store=tmp_path)
    tw.sweep(define_model_from_source(MODEL_SOURCE), reps=2, store=tmp_path)
    edited_model = define_model_from_source(MODEL_SOURCE.replace(digit, "9"))

    with pytest.raises(tw.InputError, match="edited"):
        tw.sweep(edited_model, reps=3, store=tmp_path)


def test_store_resumes_when_script_is_unchanged(tmp_path, load_script):
    store_directory = tmp_path / "store"
    expected_runs = tw.sweep(load_script(duration=5), reps=4)

    for rep_counts in ([1, 2], [3, 4]):
        simulate = load_script(duration=5)
        for reps in rep_counts:
            runs = tw.sweep(simulate, reps=reps, store=store_directory)
            assert_frame_equal(runs, expected_runs.head(reps))

    assert_frame_equal(tw.load(store_directory), expected_runs)


def test_store_rejects_script_when_constant_is_edited(tmp_path, load_script):
    simulate = load_script(duration=5)
    for reps in (1, 2):
        tw.sweep(simulate, reps=reps, store=tmp_path / "store")

    with pytest.raises(tw.InputError, match="edited"):
        tw.sweep(load_script(duration=9), reps=3, store=tmp_path / "store")


def test_store_covers_function_that_swept_value_names(tmp_path):
    source = "fifo = lambda: 1\nlifo = lambda: 5\ndef simulate(seed, policy): return globals()[policy]()"
    for policies in (["fifo"], ["fifo", "lifo"], ["lifo"]):
        tw.sweep(execute_as_main(source)["simulate"], {"policy": policies}, store=tmp_path)

    with pytest.raises(tw.InputError, match=r"edited.*lifo"):
        tw.sweep(execute_as_main(source.replace("5", "9"))["simulate"], {"policy": ["lifo"]}, store=tmp_path)


def test_store_rejects_edit_when_model_is_installed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(digest, "is_user_module", lambda module_name: False)

    def sweep_with_duration(duration):
        source = f"def get_duration(): return {duration}\ndef simulate(seed): return get_duration()"
        (tmp_path / "installed_model.py").write_text(source)
        importlib.invalidate_caches()
        simulate = importlib.import_module("installed_model").simulate
        del sys.modules["installed_model"]
        tw.sweep(simulate, store=tmp_path / "store")

    sweep_with_duration(5)

    with pytest.raises(tw.InputError, match=r"edited \(get_duration\)"):
        sweep_with_duration(9)
