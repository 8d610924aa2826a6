"""The commands `fit`, `staff`, `breakdown` and `theory`."""

from pathlib import Path

import pandas as pd

import tickwise as tw
from tickwise.models import Bank


def test_fit_saves_same_bank_as_python_api(run_cli):
    rows = [f"2026-03-0{day},{minute},{2 + minute % 5}" for day in (2, 3) for minute in range(0, 120, 3)]
    Path("log.csv").write_text("\n".join(["day,entered,minutes", *rows]))
    expected_result = tw.fit("log.csv", "entered", "minutes", date="day", every=30)

    stdout = run_cli(
        "fit log.csv --arrival entered --duration minutes --date day --every 30 --save bank.toml"
    )

    assert stdout.startswith(str(expected_result))
    assert tw.load_scenario("bank.toml") == expected_result.bank


def test_fit_prints_check_with_given_windows_when_log_has_waits(run_cli):
    rows = [f"{3 * index},{1 + index % 2},0" for index in range(20)]
    Path("waits.csv").write_text("\n".join(["arrival,duration,wait", *rows]))

    stdout = run_cli("fit waits.csv --windows 9 --reps 20")

    assert "Check with the given windows 9: 2 of 2 observed means" in stdout


def test_staff_saves_same_plan_as_python_api(run_cli):
    expected_result = tw.staff(Bank(rate=10, service=3, close=60), share=0.7, seed=1)

    stdout = run_cli("staff --rate 10 --service 3 --close 60 --share 0.7 --seed 1 --plan plan.toml")

    assert stdout == f"{expected_result}\n"
    assert tw.load_scenario("plan.toml").windows == expected_result.bank.windows


def test_breakdown_matches_python_api(run_cli):
    expected_table = tw.by_period(Bank(), reps=3)

    stdout = run_cli("breakdown --reps 3 --out periods.csv --plot periods.png")

    assert "07:00" in stdout
    pd.testing.assert_series_equal(
        pd.read_csv("periods.csv")["mean"], expected_table["mean"], check_index=False
    )
    assert Path("periods.png").read_bytes().startswith(b"\x89PNG")


def test_breakdown_groups_by_class_when_requested(run_cli):
    classes = "[{'name':'retail','share':0.5},{'name':'business','share':0.5}]"

    run_cli(f"breakdown --by class --classes {classes} --reps 3 --out classes.csv")

    assert set(pd.read_csv("classes.csv")["class"]) == {"retail", "business"}


def test_theory_prints_exact_and_simulated_wait(run_cli):
    bank = Bank(rate=30, service=tw.Exponential(4), line="shared")
    exact_wait = tw.theory(bank)["wait"]
    simulated_wait = tw.sweep(bank, reps=3)["wait"].mean()
    expected_row = ["wait", f"{exact_wait:.6g}", f"{simulated_wait:.6g}"]

    stdout = run_cli("theory --rate 30 --service exponential(4) --line shared --reps 3")

    assert "Erlang C" in stdout
    assert expected_row in [line.split()[:3] for line in stdout.splitlines()]
