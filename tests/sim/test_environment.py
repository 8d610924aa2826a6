import pytest
import simpy
from support.oracles.random_programs import RandomProgram

import tickwise as tw


def run_program(environment_class, seed):
    return RandomProgram(environment_class(), seed).run_stages()


@pytest.mark.parametrize("first_seed", range(0, 800, 200))
def test_environment_matches_simpy_order_in_random_programs(first_seed):
    for seed in range(first_seed, first_seed + 200):
        assert run_program(tw.Environment, seed) == run_program(simpy.Environment, seed), f"seed {seed}"


class UrgentZeroDelayEnvironment(simpy.Environment):
    def schedule(self, event, priority=1, delay=0):
        super().schedule(event, 0 if isinstance(event, simpy.Timeout) and delay == 0 else priority, delay)


class UrgentProcessEndEnvironment(simpy.Environment):
    def schedule(self, event, priority=1, delay=0):
        super().schedule(event, 0 if isinstance(event, simpy.Process) else priority, delay)


class LateInterruptEnvironment(simpy.Environment):
    def schedule(self, event, priority=1, delay=0):
        super().schedule(event, 1 if isinstance(event, simpy.events.Interruption) else priority, delay)


@pytest.mark.parametrize(
    "environment_class", [UrgentZeroDelayEnvironment, UrgentProcessEndEnvironment, LateInterruptEnvironment]
)
def test_random_programs_detect_wrong_order_of_simultaneous_events(environment_class):
    assert any(
        run_program(environment_class, seed) != run_program(simpy.Environment, seed) for seed in range(30)
    )


def test_environment_creates_instances_of_simpy_classes():
    env = tw.Environment()

    assert isinstance(env, simpy.Environment)
    assert isinstance(env.timeout(1), simpy.Timeout)
    assert isinstance(env.process(event for event in []), simpy.Process)


def test_timeout_rejects_negative_delay():
    with pytest.raises(ValueError, match="Negative delay -1"):
        tw.Environment().timeout(-1)


@pytest.mark.parametrize("until", [4, 5])
def test_run_rejects_until_that_is_not_in_future(until):
    with pytest.raises(ValueError, match="must be greater than the current simulation time"):
        tw.Environment(initial_time=5).run(until)


def test_peek_returns_current_time_when_event_is_triggered():
    env = tw.Environment(initial_time=3)
    env.timeout(2)
    assert env.peek() == 5

    env.event().succeed()

    assert env.peek() == 3


def test_run_calls_patched_step():
    env = tw.Environment()
    step, times = env.step, []
    env.step = lambda: (step(), times.append(env.now))
    env.timeout(1)
    env.timeout(2)

    env.run()

    assert times == [1, 2]
