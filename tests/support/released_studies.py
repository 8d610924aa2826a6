"""The studies whose stores in tests/data/stores_0_1 were written by Tickwise 0.1.0, with `reps=2`."""

from functools import partial

import tickwise as tw
from support.scripts import execute_as_main
from tickwise.models import Bank, CatAndMouse, Micromouse, RushHour

USER_SOURCE = """
import tickwise as tw

class Timer(tw.Model):
    def process(self, env, run):
        yield env.timeout(3)

    def measure(self, run):
        return {"end": run.end}

def scale_seed(seed, factor, offset=0):
    return seed % 100 * factor + offset
"""
_user_code = execute_as_main(USER_SOURCE)

RELEASED_STUDIES = {
    "bank": {"model": Bank(patience=tw.Exponential(3)), "grid": {"service": [tw.Gamma(9, 3), "8"]}},
    "cat_and_mouse": {"model": CatAndMouse()},
    "micromouse": {"model": Micromouse(size=8)},
    "rush_hour": {"model": RushHour()},
    "user_function": {"model": partial(_user_code["scale_seed"], offset=1), "grid": {"factor": [1, 2]}},
    "user_model": {"model": _user_code["Timer"]()},
    "user_model_with_until": {"model": _user_code["Timer"](), "until": 10},
}
