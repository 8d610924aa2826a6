import threading
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tickwise as tw
from tickwise.sim.isolation import copy_mutable_values


def pop_stock(seed, stock=[1, 2, 3]):  # noqa: B006
    return stock.pop()


class StockModel(tw.Model):
    stock: list[int] = [1, 2, 3]  # noqa: RUF012

    def process(self, env, run):
        self.stock.pop()

    def measure(self, run):
        return {"value": len(self.stock) + 1}


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (pop_stock, None),
        (pop_stock, {"stock": [[1, 2, 3]]}),
        (partial(pop_stock, stock=[1, 2, 3]), None),
        (StockModel(), None),
    ],
    ids=["default", "swept", "partial", "model"],
)
def test_each_run_gets_copy_of_list_parameter(model, grid):
    assert tw.sweep(model, grid, reps=5)["value"].tolist() == [3] * 5


def test_copy_is_independent_at_every_depth():
    original = SimpleNamespace(rows=[[1], {"a": np.zeros(2)}], frame=pd.DataFrame({"x": [1]}))

    copied = copy_mutable_values({"value": original})["value"]
    copied.rows[0].append(2)
    copied.rows[1]["a"][0] = 5
    copied.frame.loc[0, "x"] = 7

    assert (original.rows[0], original.rows[1]["a"][0], original.frame.loc[0, "x"]) == ([1], 0, 1)


def test_copy_preserves_aliasing():
    row = [1]

    first, second = copy_mutable_values({"value": [row, row]})["value"]

    assert first is second is not row


def test_copy_shares_objects_that_compare_by_identity():
    class Policy:
        pass

    original = [threading.Lock(), Policy()]

    assert copy_mutable_values({"value": original})["value"] == original


def test_sweep_rejects_generator_inside_parameter():
    sampler = SimpleNamespace(rng=np.random.default_rng(1))

    with pytest.raises(tw.InputError, match="runs must repeat"):
        tw.sweep(partial(lambda seed, sampler: sampler.rng.random(), sampler=sampler), reps=3)
