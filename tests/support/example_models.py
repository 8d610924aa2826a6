"""Models and functions as a user would write them."""

import importlib.util
import random
import sys
from pathlib import Path

from pydantic import PositiveInt

import tickwise as tw

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"


def import_example(name):
    """Import examples/NAME.py under a module name that cannot collide with a copy that a test loads."""
    spec = importlib.util.spec_from_file_location(f"example_{name}", EXAMPLES_DIRECTORY / f"{name}.py")
    if spec.name not in sys.modules:
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]


CarWash = import_example("car_wash").CarWash


class Dice(tw.Model):
    """Ten throws of a die, one per time unit, with a metric of every supported type."""

    sides: PositiveInt = 6
    bonus: float = 0
    failing_rep: int | None = None

    def process(self, env, run):
        if run.rep == self.failing_rep:
            raise ZeroDivisionError("rep equals failing_rep")
        throws = run.draws("throw", tw.Integers(1, self.sides))
        for _ in range(10):
            yield env.timeout(1)
            run.record("throws", value=next(throws))

    def measure(self, run):
        values = run.column("throws", "value")
        first_value, second_value = values[:2]
        return {
            "score": values.max() + self.bonus,
            "total": values.sum(),
            "first_is_one": first_value == 1,
            "optional_integer": second_value if first_value > 3 else None,
            "optional_boolean": second_value > 3 if first_value % 2 == 0 else None,
            "first_parity": "odd" if first_value % 2 else "even",
        }


def sample_normal(seed, mean=0.0, sd=1.0):
    """Return one normal sample. Samples with different `mean` are independent, even for the same `seed`."""
    return {"x": random.Random(f"{seed} {mean}").gauss(mean, sd)}
