"""The command `steady`."""

from distributed import LocalCluster

import tickwise as tw
from tickwise.models import Bank


def test_steady_matches_python_api(run_cli):
    run = Bank(windows=7, close=20_000).run(seed=1)
    expected_result = tw.steady_state(run, "wait", confidence=0.9)

    stdout = run_cli("steady bank --windows 7 --close 20000 --column wait --confidence 0.9 --seed 1")

    assert stdout == f"{expected_result}\n"


def test_steady_reports_no_steady_state_when_bank_is_overloaded(run_cli):
    assert "No steady state" in run_cli("steady bank")


def test_steady_within_matches_python_api_for_each_scenario(run_cli):
    expected_stdout = "".join(
        f"windows={windows}: {tw.steady_state(Bank(windows=windows), within='20%', seed=2)}\n"
        for windows in (7, 8)
    )

    assert run_cli("steady bank --windows 7 8 --within 20% --seed 2") == expected_stdout


def test_steady_runs_on_dask_cluster(run_cli):
    expected_result = tw.steady_state(Bank(windows=7), within=0.5)
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}

    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        stdout = run_cli(f"steady bank --windows 7 --within 0.5 --scheduler {cluster.scheduler_address}")

    assert stdout == f"{expected_result}\n"


def test_steady_reports_failure_of_model_without_traceback(run_failing_cli):
    stderr = run_failing_cli("steady counter.py --failing-rep 0", expected_exit_status=1)

    assert "failure requested by the test" in stderr
