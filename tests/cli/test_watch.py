"""Playback in the terminal."""

import pytest
import simpy.rt

WATCH_COMMAND = "cat-and-mouse --board C...*M --horizon 4 --watch"


class FakeWallClock:
    """A replacement for the wall clock that advances only when SimPy sleeps."""

    def __init__(self):
        self.seconds = 0.0

    def get_time(self):
        return self.seconds

    def advance_time(self, seconds):
        self.seconds += seconds


@pytest.fixture
def wall_clock(monkeypatch):
    clock = FakeWallClock()
    monkeypatch.setattr(simpy.rt, "monotonic", clock.get_time)
    monkeypatch.setattr(simpy.rt, "sleep", clock.advance_time)
    return clock


def test_watch_prints_every_tick(run_cli):
    expected_headings = ["Tick 0", "Tick 1", "Tick 2", "Tick 3", "Tick 4: still free"]

    stdout = run_cli(f"{WATCH_COMMAND} --pace 0")

    assert [line for line in stdout.splitlines() if line.startswith("Tick")] == expected_headings


def test_watch_sleeps_for_pace_seconds_per_tick(run_cli, wall_clock):
    run_cli(f"{WATCH_COMMAND} --pace 2")

    assert wall_clock.seconds == 4 * 2
