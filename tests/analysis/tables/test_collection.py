import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from support.table_models import SingleServer

import tickwise as tw
from tickwise.analysis.tables import collection
from tickwise.cli import main
from tickwise.models import Bank


class Orders(tw.Model):
    """Records `size` rows in each odd replication. It declares no table and has no metrics."""

    size: int = 2

    def process(self, env, run):
        for index in range(self.size * (run.rep % 2)):
            yield env.timeout(1)
            extra_cells = {"note": "late"} if run.rep == 3 else {}
            run.record("orders", time=run.now, size=10 * index, rep=-1, **extra_cells)


@pytest.fixture
def executed_reps(monkeypatch):
    reps = []
    run_model = tw.Model.run

    def record_run(model, seed, rep, until):
        reps.append(rep)
        return run_model(model, seed, rep, until)

    monkeypatch.setattr(tw.Model, "run", record_run)
    return reps


def concatenate_runs(model, table, name, values, rep_count, until=None):
    frames = {
        (value, rep): model.replace(**{name: value}).run(3, rep, until)[table]
        for value in values
        for rep in range(rep_count)
    }
    return pd.concat(frames, names=[name, "rep"]).droplevel(-1)


@pytest.mark.parametrize("rows_per_chunk", [1, 150, 10**6])
@pytest.mark.parametrize("table", ["server", "job", "exits"])
def test_collect_table_equals_observed_rows_of_single_runs(table, rows_per_chunk, monkeypatch):
    monkeypatch.setattr(collection, "ROWS_PER_CHUNK", rows_per_chunk)
    model, loads = SingleServer(warm_up=10), [0.9, 0.5, 0.7]
    expected = concatenate_runs(model, table, "load", loads, 4, until=40)
    if table != "exits":
        expected = expected[expected["is_observed"]]

    rows = tw.collect_table(model, table, {"load": loads}, reps=4, seed=3, until=40)

    assert_frame_equal(rows, expected)


def test_collect_table_drops_warm_up_of_provided_table():
    bank = Bank(warm_up=100, patience=20)
    expected = concatenate_runs(bank, "customers", "windows", [30, 3], 2).query("arrival >= 100")

    assert_frame_equal(tw.collect_table(bank, "customers", {"windows": [30, 3]}, reps=2, seed=3), expected)


def test_collect_table_keeps_all_rows_of_provided_table_without_time_column():
    class Cells(tw.Model):
        size: int = 1

        def process(self, env, run):
            run.provide("cells", lambda: {"cell": [(0, run.rep)] * self.size, "kind": "wall"})

    expected = concatenate_runs(Cells(), "cells", "size", [2, 1], 3)

    assert_frame_equal(tw.collect_table(Cells, "cells", {"size": [2, 1]}, 3, seed=3), expected)


def test_collect_table_weights_level_by_its_time_in_window():
    model = SingleServer(warm_up=10)
    run = model.run(rep=1)

    rows = tw.collect_table(model, "size", reps=2).loc[1]

    assert rows["time"].iloc[0] == 10
    assert rows["level_duration"].sum() == pytest.approx(run.end - 10)
    assert np.average(rows["value"], weights=rows["level_duration"]) == pytest.approx(
        run.level("size").mean()
    )


def test_collect_table_prefixes_columns_named_like_index_levels():
    rows = tw.collect_table(Orders, "orders", {"size": [2]}, reps=4)

    assert list(rows.reset_index()) == ["size", "rep", "time", "orders.size", "orders.rep", "note"]
    assert rows["note"].fillna("").tolist() == ["", "", "late", "late"]
    assert tw.estimate_quantile(rows, "size")["value"].tolist() == [10]


def test_statistics_count_runs_and_scenarios_without_rows():
    rows = tw.collect_table(Orders, "orders", scenarios={"none": {"size": 0}, "some": {}}, reps=6)
    selected_rows = rows[rows["size"] > 0]

    quantiles = tw.estimate_quantile(selected_rows, "size")

    assert json.loads(json.dumps(selected_rows.attrs)) == rows.attrs
    assert quantiles["n"].to_dict() == {"some": 6, "none": 6}
    assert quantiles.loc["none", "reason"] == "no values"
    assert tw.summarize_by_time(selected_rows, "size", every=5)["n"].tolist() == [6, 6]


@pytest.mark.parametrize(("model", "table"), [(SingleServer, "sever"), (Bank, "xyz")])
def test_collect_table_rejects_misspelt_table_after_one_run(model, table, executed_reps):
    with pytest.raises(tw.InputError, match=f"unknown table '{table}'"):
        tw.collect_table(model, table, reps=1000)

    assert executed_reps == [0]


def test_collect_table_rejects_table_that_no_early_run_records(executed_reps):
    with pytest.raises(tw.InputError, match=r"run\.declare\('xyz'"):
        tw.collect_table(Orders, "xyz", reps=1000)

    assert len(executed_reps) < 40


def test_collect_table_rejects_too_many_rows_after_one_run(executed_reps):
    with pytest.raises(tw.InputError, match="at most max_rows=50,000,000 rows"):
        tw.collect_table(Bank, "customers", reps=5_000_000)

    assert executed_reps == [0]


def test_collect_table_enforces_exact_row_limit():
    assert len(tw.collect_table(Bank(gap=5, close=60), "customers", reps=10, max_rows=130)) == 130
    with pytest.raises(tw.InputError, match="max_rows=129"):
        tw.collect_table(Bank(gap=5, close=60), "customers", reps=10, max_rows=129)


def test_collect_table_rejects_function():
    with pytest.raises(tw.InputError, match="model must be a Model"):
        tw.collect_table(lambda seed: 1, "rows")


def test_collect_table_needs_little_more_memory_than_its_result(monkeypatch):
    monkeypatch.setattr(collection, "ROWS_PER_CHUNK", 5000)

    class Table(tw.Model):
        offset: int = 0

        def process(self, env, run):
            run.provide("rows", lambda: {name: np.ones(1000) for name in "abcdefgh"})

    tracemalloc.start()
    rows = tw.collect_table(Table, "rows", {"offset": [0, 1]}, reps=100)
    _, peak_size = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak_size < 1.5 * rows.memory_usage().sum()


def test_collect_table_is_independent_of_back_end(tmp_path):
    arguments = Bank(close=60), "customers", {"windows": [4, 5]}, 6
    expected = tw.collect_table(*arguments)
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    command = f"table bank --close 60 --table customers --windows 4 5 --reps 6 --out {tmp_path}/rows.parquet"

    assert_frame_equal(tw.collect_table(*arguments, jobs=2), expected)
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        assert_frame_equal(tw.collect_table(*arguments, client=client), expected)
        for option in (["--jobs", "2"], ["--scheduler", cluster.scheduler_address]):
            assert main([*command.split(), *option]) == 0
            assert_frame_equal(pd.read_parquet(tmp_path / "rows.parquet"), expected.reset_index())
