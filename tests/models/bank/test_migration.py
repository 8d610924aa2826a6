"""The default of `close`, and the files of Tickwise 0.1.0 that depend on former defaults."""

from pathlib import Path

import pytest

import tickwise as tw
from tickwise.models import Bank

FOUR_HOURS = tw.Schedule([26, 30, 24, 20])
RATE_TEXT = 'rate = "schedule([26, 30, 24, 20], every=60)"'
RELEASED_STORE = Path(__file__).parents[2] / "data/stores_0_1/bank_short_rate"


def load_bank(directory, parameters, header="format = 1"):
    path = directory / "bank.toml"
    path.write_text(f'{header}\nmodel = "Bank"\n[parameters]\n{parameters}')
    return tw.load_scenario(path)


@pytest.mark.parametrize(
    ("rate", "expected_close"),
    [
        (FOUR_HOURS, 240),
        (tw.Schedule([30], every=90), 90),
        (tw.Schedule({0: 30, 100: 0}), 100),
        (tw.Schedule([10, 20], cyclic=True), 480),
        (30, 480),
    ],
)
def test_close_defaults_to_end_of_rate_schedule(rate, expected_close):
    assert Bank(rate=rate).close == expected_close
    assert Bank(rate=tw.Schedule([5, 5])).replace(rate=rate).close == expected_close


def test_mean_customer_count_is_sum_of_hourly_rates():
    runs = tw.sweep(Bank(rate=FOUR_HOURS, service=1), reps=100)

    assert runs["customers"].mean() == pytest.approx(100, abs=4)  # 4 standard errors


@pytest.mark.parametrize(
    ("header", "parameters", "expected_close"),
    [
        ("format = 1", RATE_TEXT, 480),
        ("", RATE_TEXT, 480),
        ("format = 2", RATE_TEXT, 240),
        ("format = 1", f"{RATE_TEXT}\nclose = 200", 200),
        ("format = 1", 'rate = "schedule([1, 2], every=300)"', 600),
    ],
)
def test_load_scenario_keeps_close_of_its_format(tmp_path, header, parameters, expected_close):
    bank = load_bank(tmp_path, parameters, header)
    tw.save_scenario(bank, tmp_path / "saved.toml")

    assert bank.close == tw.load_scenario(tmp_path / "saved.toml").close == expected_close


@pytest.mark.parametrize(("version", "expected_utilisation"), [(1, 60 / 1470), (2, 1)])
def test_load_scenario_counts_nights_only_in_format_1(tmp_path, version, expected_utilisation):
    parameters = "windows = 1\nlog = {arrival = [540, 1980], duration = [30, 30]}"

    bank = load_bank(tmp_path, parameters, f"format = {version}")

    assert bank.run().metrics["utilisation"] == pytest.approx(expected_utilisation)


@pytest.mark.parametrize("log_text", ["calls.csv", "log('calls.csv')"])
@pytest.mark.parametrize(("version", "expected_share"), [(1, 0), (2, 0.5)])
def test_load_scenario_ignores_outcomes_only_in_format_1(
    tmp_path, monkeypatch, log_text, version, expected_share
):
    monkeypatch.chdir(tmp_path)
    Path("calls.csv").write_text("arrival,duration,outcome\n9:00,2,served\n9:01,0,abandoned\n")

    bank = load_bank(tmp_path, f'log = "{log_text}"', f"format = {version}")

    assert bank.run().metrics["abandoned"] == expected_share


@pytest.mark.parametrize("rates", [[6, FOUR_HOURS], [6, tw.Schedule([9, 9])], [7]])
def test_released_store_loads_but_does_not_resume_when_close_has_changed(tmp_path, rates):
    """Tickwise 0.1.0 wrote the store with `rate` in `[6, FOUR_HOURS]` and `reps=1`."""
    store_directory = RELEASED_STORE.copy(tmp_path / "store")

    with pytest.raises(tw.InputError, match="when replayed"):
        tw.sweep(Bank(service=1), {"rate": rates}, reps=2, store=store_directory)

    assert len(tw.load(store_directory)) == 2
